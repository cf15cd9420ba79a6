import json
import subprocess
import sys

import numpy as np
import pytest

from golfswing_eval import evaluate, write_submission
from golfswing_eval.report.html import to_html
from golfswing_eval.report.pictures import worst_frames
from tests.evaluation.cases import coco_file, noisy_boxes, noisy_keypoints, scored_release, true_poses
from tests.releases import make_clip


@pytest.mark.parametrize("task", ["boxes", "keypoints", "pose3d"])
def test_every_output_says_what_was_scored(command, release, tmp_path, task):
    columns = {
        "boxes": noisy_boxes(release, {"golfer": 1, "club": 2}),
        "keypoints": noisy_keypoints(release),
        "pose3d": true_poses(release),
    }[task]
    write_submission(tmp_path / "p.parquet", columns)
    status, out, _ = command(
        task, "p.parquet", "--dataset", release.folder, "--json", "s.json", "--html", "s.html"
    )
    result, page = json.loads((tmp_path / "s.json").read_text()), (tmp_path / "s.html").read_text("utf-8")
    assert status == 0 and result["metrics"] == evaluate(task, columns, release).metrics
    assert result["dataset"]["fingerprint"] == release.manifest.fingerprint
    for text in (out, page, json.dumps(result)):
        for words in (release.manifest.identity, "Simulated data", "test", "downswing"):
            assert words in text
        assert result["settings"]["counting"] in text and "sigmas" in text.lower()
    assert page.count("<figure") >= 2 and page.count('src="data:image') == page.count("<img")
    if task == "pose3d":
        assert result["metrics"]["impact_speed_error_mps"] is None
        assert next(line for line in out.splitlines() if "Impact" in line).split()[-2:] == ["n/a", "n/a"]


def test_a_releases_coco_file_still_says_that_it_is_simulated(command, release, tmp_path):
    write_submission(tmp_path / "p.json", noisy_keypoints(release))
    truth = coco_file(release, "golfer_with_club")
    status, out, _ = command("keypoints", "p.json", "--annotations", truth, "--html", "s.html")
    assert status == 0 and "Simulated data" in out and "tiny@1.0.0" in out
    assert "Simulated data" in (tmp_path / "s.html").read_text("utf-8")


def test_against_compares_two_files(command, release, tmp_path):
    for name, noise_px in (("a.npz", 0), ("b.npz", 5)):
        write_submission(tmp_path / name, noisy_keypoints(release, noise_px))
    _, out, _ = command(
        "keypoints", "a.npz", "--against", "b.npz", "--dataset", release.folder, "--json", "s.json"
    )
    found = json.loads((tmp_path / "s.json").read_text())["comparison"]["AP"]
    assert found["difference"] == pytest.approx(1 - evaluate("keypoints", "b.npz", release).metrics["AP"])
    assert f"{found['difference']:.3f}" in out


def test_results_replace_only_earlier_results(command, release, tmp_path):
    write_submission(tmp_path / "p.json", noisy_boxes(release, {"golfer": 1, "club": 2}))
    (tmp_path / "mine.json").write_text('{"metrics": {"AP": 0.9}}')
    score = ("boxes", "p.json", "--dataset", release.folder)
    for part in ("golfer", "club"):
        assert command(*score, "--part", part, "--json", "s.json", "--html", "s.html")[0] == 0
        assert json.loads((tmp_path / "s.json").read_text())["settings"]["part"] == part

    others = [tmp_path / "p.json", tmp_path / "mine.json", coco_file(release, "detection")]
    others.append(release.folder / "report.html")
    before = [path.read_bytes() for path in others]
    for option, earlier in (("--json", "s.html"), ("--html", "s.json")):
        for target in (*others, earlier, tmp_path):
            status, out, error = command(*score, option, target)
            assert (status, out) == (1, "") and "Choose another name" in error
    assert "same file" in command(*score, "--json", "new", "--html", "./new")[2]
    assert "exists already" in command("template", "boxes", "--out", "p.json", "--dataset", release.folder)[2]
    assert [path.read_bytes() for path in others] == before


def test_template_and_a_mistake(command, release):
    status, out, _ = command(
        "template", "keypoints", "--out", "t.npz", "--dataset", release.folder, "--part", "club"
    )
    assert status == 0 and "(36, 5, 2)" in out
    status, out, error = command("keypoints", "t.npz", "--dataset", release.folder, "--json", "s.json")
    assert (status, out) == (1, "") and error.startswith("error: t.npz: keypoints_2d is NaN")
    assert "0=golfer,1=club" in command("boxes", "t.npz", "--categories", "golfer")[2]


def test_names_stay_text_in_the_report_and_the_worst_frame_comes_first(tmp_path):
    release = scored_release(tmp_path / "r", [make_clip("<i>S1", "$\\t$")], origin="recorded")
    columns = noisy_keypoints(release, 0)
    columns["keypoints_2d"][6] += np.array([1e9, 30])
    scores = evaluate("keypoints", columns, release)
    page = to_html(scores)
    assert worst_frames(scores) == [6] and "OKS 0.00: &lt;i&gt;S1" in page
    assert "<i>" not in page and "Simulated" not in page


def test_a_score_waits_for_no_slow_import(release, tmp_path):
    """pyarrow imports pandas on many innocent calls, and that takes longer than most scores do."""
    write_submission(tmp_path / "p.parquet", true_poses(release) | {"given": "true 2D"})
    code = "import sys, golfswing_eval as e; e.evaluate('pose3d', *sys.argv[1:]).metrics; print(*sys.modules)"
    words = [sys.executable, "-c", code, tmp_path / "p.parquet", release.folder]
    loaded = subprocess.run(words, capture_output=True, text=True, check=True).stdout.split()
    assert "pyarrow" in loaded and not {"pandas", "scipy", "cv2", "matplotlib"} & set(loaded)
