import csv
import io
import json
from dataclasses import replace

import numpy as np
import pytest

from golfswing import GolfSwingError
from golfswing_eval import evaluate, table, write_submission
from tests.evaluation.cases import noisy_boxes, noisy_keypoints, true_poses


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
    assert mine.startswith("| mine | pose3d: golfer_with_club | 3 |") and "| **14.0** ± 4.0 |" in mine
    assert "| 30.0 |" in other and detector.startswith("| My detector | boxes: golfer | 1 |")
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
    latex += r"\textbackslash{}input\{x\} b & not stated"
    assert latex in table(models, "latex")
    assert list(csv.reader(io.StringIO(table(models, "csv"))))[1][0] == "'" + next(iter(models))


def test_unlike_scores_are_told_apart_or_refused(swings):
    plain, paper = (evaluate("pose3d", lifted(swings, 1), swings, counting=p) for p in ("default", "paper"))
    assert "counting paper" in table({"a": plain, "b": paper})
    with pytest.raises(GolfSwingError, match="different options"):
        table({"a": [plain, paper]})
    with pytest.raises(GolfSwingError, match="No score is grouped by 'lens'"):
        table({"a": plain}, by="lens")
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


def test_a_papers_table_has_datasets_side_by_side_and_the_best_of_like_rows_in_bold(swings, release):
    def runs(club_mm, given, datasets=(swings, release)):
        return [evaluate("pose3d", lifted(data, club_mm) | {"given": given}, data) for data in datasets]

    models = {"Blind": runs(44, "nothing"), "Mine": runs(22, "pictures")}
    models["Oracle"] = runs(0, "True_2D; several views", [swings])
    header, _, blind, mine, oracle, *_ = table(models, by="camera", metrics=["mpjpe_club_mm"]).splitlines()
    assert header.count("| side |") == 2 and header.count(swings.manifest.identity) == 1
    assert blind.startswith("| Blind | nothing | 44.0 | 44.0 | 44.0 | 44.0")
    assert mine.count("**22.0**") == 6
    assert oracle == "| Oracle | true 2D, several views | 0.0 | 0.0 | 0.0 |  |  |  |"
    latex = table(models, "latex", by="none", intervals=False)
    assert r"\cmidrule(lr){3-3} \cmidrule(lr){4-4}" in latex and r"pictures & \textbf{5.0} &" in latex
    assert all(rule in latex for rule in (r"\toprule", r"\midrule", r"\bottomrule")) and "hline" not in latex
    assert len(table(models, "csv").splitlines()) == 6


@pytest.mark.parametrize("suffix", [".json", ".npz", ".parquet"])
def test_a_submission_records_what_its_model_was_given(command, swings, tmp_path, suffix):
    facts = {"given": ["true boxes", "pictures"], "trained_on": "COCO, then ours"}
    write_submission(tmp_path / f"a{suffix}", noisy_keypoints(swings) | facts)
    scores = evaluate("keypoints", tmp_path / f"a{suffix}", swings, given="Calibration")
    assert "| pictures, calibration, true boxes | COCO, then ours |" in table({"a": scores})
    long = replace(scores, facts=replace(scores.facts, trained_on="COCO, then 600 simulated golfers"))
    text = table({"a": long, "b": scores})
    assert "true boxes | (2) |" in text and "Scored: keypoints: golfer_with_club." in text
    assert "Trained on: (1) COCO, then 600 simulated golfers; (2) COCO, then ours." in text
    assert (
        "Did you mean 'pictures'"
        in command("keypoints", f"a{suffix}", "--dataset", swings.folder, "--given", "picture")[2]
    )
