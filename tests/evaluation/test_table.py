import csv
import io
import json

import numpy as np
import pytest

from golfswing import GolfSwingError
from golfswing_eval import evaluate, table, write_submission
from tests.evaluation.cases import noisy_boxes, true_poses


def lifted(release, club_mm):
    columns = true_poses(release)
    columns["keypoints_3d"][:, 17:, 0] += club_mm / 1000
    return columns


def test_seeds_give_a_mean_and_a_deviation_and_results_join_submissions(command, swings, tmp_path):
    for name, club_mm in (("mine_seed0", 10), ("mine_seed1", 14), ("mine_seed2", 18), ("other", 30)):
        write_submission(tmp_path / f"{name}.npz", lifted(swings, club_mm))
    write_submission(tmp_path / "b.json", noisy_boxes(swings, {"golfer": 1}))
    data = ("--dataset", swings.folder)
    command("boxes", "b.json", "--part", "golfer", "--json", "result.json", *data)
    files = (*(f"mine_seed{n}.npz" for n in range(3)), "other.npz", "My detector=result.json")
    status, out, _ = command("table", *files, *data)
    header, _, mine, other, detector, _, caption = out.splitlines()
    assert status == 0 and "| Club (mm) |" in header and "| AP |" in header
    assert mine.startswith("| mine | pose3d: golfer_with_club | 3 |") and "| 14.0 ± 4.0 |" in mine
    assert "| 30.0 (30.0 to 30.0) |" in other and detector.startswith("| My detector | boxes: golfer | 1 |")
    assert swings.manifest.identity in caption and "Simulated data" in caption

    assert command("table", *files, *data, "--out", "t.csv", "--metrics", "mpjpe_club_mm,AP")[0] == 0
    rows = list(csv.DictReader(io.StringIO((tmp_path / "t.csv").read_text())))
    assert (float(rows[0]["mpjpe_club_mm"]), float(rows[0]["mpjpe_club_mm_sd"])) == pytest.approx((14, 4))
    assert float(rows[2]["AP"]) == json.loads((tmp_path / "result.json").read_text())["metrics"]["AP"]
    assert "exists already" in command("table", "other.npz", *data, "--out", "t.csv")[2]
    assert "named twice" in command("table", "other.npz", "./other.npz", *data)[2]


def test_names_stay_text(swings):
    models = {"=1+1 <b>_a_ | 5% \\input{x}\nb": evaluate("pose3d", lifted(swings, 1), swings)}
    assert r"| =1+1 \<b\>\_a\_ \| 5% \\input{x} b | " in table(models)
    latex = r"=1+1 \textless{}b\textgreater{}\_a\_ \textbar{} 5\% "
    latex += r"\textbackslash{}input\{x\} b & pose3d: golfer\_with"
    assert latex in table(models, "latex")
    assert list(csv.reader(io.StringIO(table(models, "csv"))))[1][0] == "'" + next(iter(models))


def test_unlike_scores_are_told_apart_or_refused(swings, release):
    plain, paper = (evaluate("pose3d", lifted(swings, 1), swings, protocol=p) for p in ("default", "paper"))
    assert "protocol paper" in table({"a": plain, "b": paper})
    with pytest.raises(GolfSwingError, match="different options"):
        table({"a": [plain, paper]})
    with pytest.raises(GolfSwingError, match="one split of one dataset"):
        table({"a": plain, "b": evaluate("pose3d", true_poses(release), release)})
    with pytest.raises(GolfSwingError, match="No model has the metric AP"):
        table({"a": plain}, metrics=["AP"])


def test_every_against_is_compared(command, swings, tmp_path):
    for name, club_mm in zip("abc", (10, 14, 20), strict=True):
        write_submission(tmp_path / f"{name}.npz", lifted(swings, club_mm))
    against = ("--against", "b.npz", "--against", "c.npz")
    _, out, _ = command("pose3d", "a.npz", *against, "--dataset", swings.folder, "--json", "s.json")
    found = json.loads((tmp_path / "s.json").read_text())["comparisons"]
    assert np.round([found[name]["mpjpe_club_mm"]["difference"] for name in found], 6).tolist() == [-4, -10]
    assert "Against b.npz" in out and "Against c.npz" in out
