"""Predictions as people hold them give the score of the plain arrays."""

import csv
import json

import numpy as np
import pandas as pd
import pytest

from golfswing_eval import evaluate
from golfswing_eval.io.submissions import task_of
from golfswing_schemas.skeleton import GOLFPOSE
from tests.evaluation.cases import noisy_boxes, noisy_keypoints, refusal, shown, true_poses, write_json

KEYS = ["subject", "trial", "camera", "frame"]


@pytest.fixture(scope="module")
def answers(swings):
    poses = true_poses(swings)
    poses["keypoints_3d"] += np.random.default_rng(0).normal(0, 0.02, (120, 22, 3))
    found = {"pose3d": poses, "keypoints": noisy_keypoints(swings, 2)}
    found["boxes"] = noisy_boxes(swings, {"golfer": 1, "club": 2})
    return {
        task: (columns, pytest.approx(evaluate(task, columns, swings).metrics))
        for task, columns in found.items()
    }


def flat(columns, release=None, name="{point}_{axis}"):
    """A data frame of one number a cell, keyed by id or, with a release, by name."""
    table = pd.DataFrame({key: values for key, values in columns.items() if values.ndim == 1})
    values = next(values for values in columns.values() if values.ndim > 1)
    names = [
        name.format(point=point, n=n, axis=axis)
        for n, point in enumerate(GOLFPOSE.keypoints)
        for axis in "xyz"[: values.shape[-1]]
    ]
    names = ["x", "y", "width", "height"] if "box" in columns else names
    table = table.join(pd.DataFrame(values.reshape(len(values), -1), columns=names))
    return (
        table.merge(pd.DataFrame(release.arrays("test", ["id", *KEYS]))).drop(columns="id")
        if release
        else table
    )


@pytest.mark.parametrize("task", ["boxes", "keypoints", "pose3d"])
def test_flat_tables_by_id_or_by_name(swings, answers, tmp_path, task):
    columns, expected = answers[task]
    by_id, by_name = flat(columns, name="{axis}{n}"), flat(columns, swings)
    by_id.to_csv(tmp_path / "a.csv")
    by_name[by_name.columns[::-1]].rename(columns=str.upper).to_csv(
        tmp_path / "b.CSV", sep=";", decimal=",", index=False
    )
    by_name.to_parquet(tmp_path / "c.parquet")
    for form in (by_id, by_name, *tmp_path.iterdir()):
        assert evaluate(task, form, swings).metrics == expected
    assert {task_of(path) for path in tmp_path.iterdir()} == {task}


def test_a_row_for_each_point_corners_and_the_releases_own_data_frame(swings, answers, tmp_path):
    columns, expected = answers["pose3d"]
    long = pd.DataFrame(columns["keypoints_3d"].reshape(-1, 3), columns=list("xyz"))
    long.assign(id=columns["id"].repeat(22), joint=GOLFPOSE.keypoints * 120).to_csv(
        tmp_path / "p.csv", index=False
    )
    assert evaluate("pose3d", tmp_path / "p.csv", swings).metrics == expected
    boxes = (
        flat(answers["boxes"][0]).eval("x2 = x + width\ny2 = y + height").drop(columns=["width", "height"])
    )
    assert (
        evaluate("boxes", boxes.rename(columns={"x": "x1", "y": "y1"}), swings).metrics == answers["boxes"][1]
    )
    truth = swings.dataframe("test").assign(score=1)
    assert evaluate("keypoints", truth, swings).metrics["AP"] == pytest.approx(1)
    assert evaluate("pose3d", truth, swings).metrics["mpjpe_mm"] == 0


def test_faults_of_a_csv_are_named(swings, answers, tmp_path):
    def message(table):
        table.to_csv(tmp_path / "p.csv", index=False)
        return refusal("keypoints", tmp_path / "p.csv", swings)

    by_id, by_name = flat(answers["keypoints"][0]), flat(answers["keypoints"][0], swings)
    for digits in (".14e", ".5E"):
        assert "a spreadsheet has rounded" in message(by_id.assign(id=[format(i, digits) for i in by_id.id]))
    assert "has no frame 30. Its rows are frames 0 to 29" in message(by_name.assign(frame=by_name.frame + 1))
    assert "S1/t1/top, S2/t1/top is no subject/trial/camera" in message(by_name.assign(camera="top"))
    assert "write a score of 1" in message(by_id.drop(columns="score"))
    assert "subject, trial, camera and frame for id" in message(by_name.drop(columns="trial"))
    assert "no column for head (y)" in message(by_id.drop(columns="head_y"))
    assert "NaN, empty" in message(by_id.assign(head_y=""))


@pytest.mark.parametrize("task", ["boxes", "keypoints", "pose3d"])
def test_a_csv_template_is_filled_in(command, swings, answers, tmp_path, task):
    assert command("template", task, "--out", "t.csv", "--dataset", swings.folder)[0] == 0
    assert "NaN, empty" in refusal(task, tmp_path / "t.csv", swings)
    with (tmp_path / "t.csv").open(encoding="utf-8-sig") as file:
        header, *rows = csv.reader(file)
    filled = flat(answers[task][0], swings)
    assert set(header) == set(filled) and len(rows) == len(filled)


def test_mmposes_files_for_pictures_and_for_videos(swings, answers, tmp_path):
    (columns, expected), labels = answers["keypoints"], shown(swings)
    people = [
        [
            {
                "keypoints": pose.tolist(),
                "keypoint_scores": [1] * 22,
                "bbox": [[0, 0, 9, 9]],
                "bbox_score": score,
            }
        ]
        for pose, score in zip(columns["keypoints_2d"], columns["score"], strict=True)
    ]
    meta = {"keypoint_id2name": dict(enumerate(GOLFPOSE.keypoints))}
    folders = [tmp_path / name for name in ("inferencer", "demo", "inferencer video", "demo video")]
    for folder in folders:
        folder.mkdir()
    for frame_id, found in zip(columns["id"], people, strict=True):
        write_json(folders[0] / f"{frame_id}.json", found)
        write_json(folders[1] / f"results_{frame_id}.json", {"meta_info": meta, "instance_info": found})
    for start in range(0, 120, 30):
        name = "_".join(labels[key][start] for key in KEYS[:3])
        video = people[start : start + 30] + people[:2]  # It runs on after the mocap.
        first, second = ([{"frame_id": n, "instances": p} for n, p in enumerate(video, s)] for s in (0, 1))
        write_json(folders[2] / f"{name}.json", first)
        write_json(folders[3] / f"results_{name}.json", {"meta_info": meta, "instance_info": second})
    assert all(evaluate("keypoints", folder, swings).metrics == expected for folder in folders)
    assert evaluate("keypoints", folders[2] / f"{name}.json", swings).counts["predictions"] == 30
    assert "SUBJECT_TRIAL_CAMERA.json" in refusal(
        "keypoints", write_json(tmp_path / "a1.json", first), swings
    )


def test_ultralytics_label_folders(swings, answers, tmp_path):
    def folder(name, ids, rows):
        (labels := tmp_path / name / "labels").mkdir(parents=True)
        for frame_id, row in zip(ids, rows, strict=True):
            with (labels / f"{frame_id}.txt").open("a") as file:
                print(*row, file=file)
        return labels.parent

    boxes, expected = answers["boxes"]
    middle, sides = boxes["box"][:, :2] + boxes["box"][:, 2:] / 2, boxes["box"][:, 2:]
    rows = np.column_stack([boxes["category"] - 1, middle / (320, 240), sides / (320, 240), boxes["score"]])
    assert evaluate("boxes", folder("detect", boxes["id"], rows), swings).metrics == expected
    assert "save_conf=True" in refusal("boxes", folder("bare", boxes["id"], rows[:, :5]), swings)
    assert "known set of keypoints" in refusal("keypoints", tmp_path / "detect", swings)
    poses, expected = answers["keypoints"]
    triples = np.pad(poses["keypoints_2d"] / (320, 240), ((0, 0), (0, 0), (0, 1)), constant_values=0.9)
    rows = np.column_stack([rows[:120, :5], triples.reshape(120, -1), poses["score"]])
    assert evaluate("keypoints", folder("pose", poses["id"], rows), swings).metrics == expected
    assert [task_of(tmp_path / name) for name in ("detect", "pose")] == ["boxes", "keypoints"]


@pytest.mark.slow
def test_tensors_of_any_precision_with_gradients(swings, answers):
    torch = pytest.importorskip("torch")
    columns = {name: torch.tensor(values) for name, values in answers["keypoints"][0].items()}
    half = columns | {name: columns[name].bfloat16().requires_grad_() for name in ("score", "keypoints_2d")}
    plain = {name: np.array(values.tolist()) for name, values in half.items()}
    expected = evaluate("keypoints", plain, swings).metrics
    assert evaluate("keypoints", half, swings).metrics == expected
    assert (
        evaluate("keypoints", {name: list(values) for name, values in half.items()}, swings).metrics
        == expected
    )
    assert "lost digits" in refusal("keypoints", half | {"id": columns["id"].bfloat16()}, swings)


def test_a_json_that_is_neither_is_refused(swings, tmp_path):
    (tmp_path / "p.json").write_text(json.dumps([{"image_id": 1, "bbox": [0, 0, 1, 1], "score": 1}]))
    assert "For boxes, run" in refusal("keypoints", tmp_path / "p.json", swings)
