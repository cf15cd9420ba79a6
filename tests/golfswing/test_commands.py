import json
import subprocess
import sys

import cv2
import numpy as np
import pytest
from rerun.chunk import RrdReader

from golfswing import open_release
from golfswing.cli.progress import with_bar
from golfswing_builders.video.reader import open_video
from tests.commands import command
from tests.releases import make_clip, make_release, two_subjects, wandering_points


def test_list_info_and_use(tmp_path, monkeypatch):
    assert "built on first use" in command("golfswing", "list").out
    release = make_release(None)
    assert ["tiny", "1.0.0", "simulated", "37", release.manifest.fingerprint[:12]] in [
        line.split() for line in command("golfswing", "list").out.splitlines()
    ]
    assert command("golfswing", "use", "tiny").status == 0
    assert release.manifest.identity in command("golfswing", "info").out
    assert json.loads(command("golfswing", "info", "--json").out)["splits"] == {
        "train": ["S1"],
        "test": ["S2"],
    }

    assert command("golfswing", "use", "absent").status == 1
    assert open_release("golfswing").folder == release.folder

    monkeypatch.chdir(tmp_path)
    make_release(tmp_path / "mine", name="mine")
    command("golfswing", "use", "mine")
    monkeypatch.chdir("/")
    assert open_release().manifest.name == "mine"


def test_verify_tells_missing_from_changed(tmp_path):
    folder = make_release(tmp_path / "r").folder
    (folder / "notes.txt").write_text("mine")
    assert command("golfswing", "verify", folder).status == 0
    (folder / "npz/test.npz").unlink()
    (folder / "cameras.json").write_text("{}")
    outcome = command("golfswing", "verify", folder)
    assert outcome.status == 1
    assert outcome.err.splitlines()[-2:] == ["  changed: cameras.json", "  missing: npz/test.npz"]


def test_diff_names_what_changed(tmp_path):
    clips = two_subjects()
    moved = wandering_points(5, 2)
    moved[0, 3, 2] += 0.004
    changed = [clips[0], make_clip("S1", "t2", world=moved[:4], images=False), clips[3], make_clip("S3")]
    old = make_release(tmp_path / "a").folder
    new = make_release(tmp_path / "b", changed, {"train": ["S1", "S2"], "test": ["S3"]}, license="MIT").folder
    assert "the same data" in command("golfswing", "diff", old, old).out
    lines = command("golfswing", "diff", old, new).out.splitlines()[2:]
    assert lines[:-1] == [
        "license: '' -> 'MIT'",
        "subject S2: moved from test to train",
        "subject S3: added",
        "clip S1/t1/side: removed",
        "clip S3/t1/front: added",
    ]
    assert lines[-1].startswith("clip S1/t2/front: 1 frames removed;")
    assert "keypoints_world moved by up to 4 mm" in lines[-1]


@pytest.fixture(scope="module")
def release(tmp_path_factory):
    return make_release(tmp_path_factory.mktemp("show") / "r")


def test_show_draws_the_labels_where_they_are(release, tmp_path):
    assert command("golfswing", "show", release.folder, "--out", tmp_path / "a.mp4").status == 0
    video = open_video(tmp_path / "a.mp4")
    assert (len(video.times_s), video.size_px) == (10, (1920, 720))
    picture, labels = next(video.frames([7])), release.arrays("train")
    for row, left in ((7, 0), (17, 960)):
        x, y = (3 * labels["keypoints_2d"][row, 21] + 1).round().astype(int)
        blue, green, red = picture[y, left + x].astype(int)
        assert min(blue, red) > green + 80  # The club's magenta.

    assert (
        command("golfswing", "show", release.folder, "--trial", "t2", "--out", tmp_path / "a.png").status == 0
    )
    assert cv2.imread(str(tmp_path / "a.png")).shape == (326, 2400, 3)


def test_show_refuses_an_unclear_trial_and_an_existing_file(release, tmp_path):
    outcome = command("golfswing", "show", release.folder, "--trial", "t1", "--out", tmp_path / "a.png")
    assert "S1/t1, S2/t1" in outcome.err
    (tmp_path / "a.png").write_text("mine")
    assert "exists" in command("golfswing", "show", release.folder, "--out", tmp_path / "a.png").err
    assert (tmp_path / "a.png").read_text() == "mine"


def test_a_rerun_recording_holds_cameras_images_and_the_pose(release, tmp_path):
    assert command("golfswing", "show", release.folder, "--out", tmp_path / "a.rrd").status == 0
    rows = {}
    for chunk in RrdReader(tmp_path / "a.rrd").stream():
        rows.setdefault(chunk.entity_path, []).extend(chunk.to_record_batch().to_pylist())
    first = release.arrays("train")
    assert rows["/world/cameras/side/image"][3]["mocap"].total_seconds() == pytest.approx(0.03)
    assert bytes(rows["/world/cameras/side/image"][3]["EncodedImage:blob"][0]) == release.image(
        first["id"][13]
    )
    assert np.allclose(
        rows["/world/pose/points"][0]["Points3D:positions"], first["keypoints_world"][0], atol=1e-6
    )
    placed = next(row for row in rows["/world/cameras/front"] if row.get("Transform3D:translation"))
    assert placed["Transform3D:translation"][0] == pytest.approx([4, 0, 1])


@pytest.mark.parametrize("package", ["golfswing.cli.app", "golfswing_builders.cli.app", "golfswing_eval.cli"])
def test_help_imports_nothing_heavy(package):
    code = f"""
import sys, {package}
sys.argv = ["x", "--help"]
try:
    {package}.main()
except SystemExit:
    print([name for name in ("numpy", "pyarrow", "pydantic", "cv2", "torch") if name in sys.modules])
"""
    printed = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert printed.startswith("Usage:")
    assert printed.endswith("[]\n")


@pytest.mark.parametrize(("items", "shown"), [([], []), (["a", "b"], ["2/2"])])
def test_a_bar_counts_a_list_and_an_empty_one_gets_none(capsys, items, shown):
    assert list(with_bar(items, "Reading")) == items
    assert capsys.readouterr().err.split()[-1:] == shown
