"""Each mistake is named, and a model that is merely bad is still scored."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from golfswing.posefiles import point_mapping
from golfswing_eval import diagnose, evaluate, score
from golfswing_schemas.skeleton import COCO_17, GOLFPOSE
from tests.evaluation.cases import coco_file, noisy_boxes, refusal

FLIP = GOLFPOSE.flip_order()


@pytest.fixture(scope="module")
def labels(swings):
    return swings.arrays("test")


def submission(labels, poses):
    column = "keypoints_3d" if poses.shape[2] == 3 else "keypoints_2d"
    task = "pose3d" if poses.shape[2] == 3 else "keypoints"
    return task, {"id": labels["id"], "score": np.ones(len(poses)), column: poses}


def noisy(poses, deviation, seed=0):
    return poses + np.random.default_rng(seed).normal(0, deviation, poses.shape)


def coco_order(poses):
    """The face's five points all lie on the head."""
    body = point_mapping(GOLFPOSE.keypoints, COCO_17.keypoints).points(poses)
    return np.concatenate([np.where(np.isnan(body), poses[:, 10:11], body), poses[:, 17:]], axis=1)


def with_root(poses, root):
    return np.concatenate([np.broadcast_to(root, poses[:, :1].shape), poses[:, 1:]], axis=1)


MISTAKES = {
    "left and right are swapped": lambda p: p[:, FLIP],
    "COCO's order, nose first. Put": coco_order,
    "root lies far from the body": lambda p: with_root(p, 0),
}
MISTAKES_3D = MISTAKES | {
    "y points up. Scores need x right, y down and z away from the camera: write (x, -y, z)": lambda p: (
        p * (1, -1, 1)
    ),
    "write (x, -y, -z)": lambda p: p * (1, -1, -1),
    "z points up": lambda p: p[..., [0, 2, 1]] * (1, 1, -1),
    "not the camera's": lambda p: p * (-1, 1, 1),
    "COCO's order, nose first. Give --layout coco": lambda p: coco_order(p)[:, :17],
    "the root is left out, so": lambda p: p[:, 1:],
    "each point stands one place early": lambda p: p[:, 1:18],
    "If the root is left out": lambda p: p[:, 1:17],
    "holds the trajectory": lambda p: with_root(p - p[:, :1], p[:, :1]),
    "millimetres": lambda p: p * 1000,
    "centimetres": lambda p: p * 100,
    "sees them. Also, y points up": lambda p: p[:, FLIP] * (1, -1, 1),
}
MISTAKES_2D = MISTAKES | {
    "y points up": lambda p: p * (1, -1) + (0, 240),
    "mirrored": lambda p: p * (-1, 1) + (320, 0),
    "x and y are exchanged": lambda p: p[..., ::-1],
    "If the root is left out": lambda p: p[:, 1:],
    "of a resized picture": lambda p: p * (2, 2.67),
    "pixels of a crop": lambda p: (p - p.min(axis=1, keepdims=True)) * 1.3,
    "normalised": lambda p: p / (320, 240),
}


@pytest.mark.parametrize("deviation_m", [0, 0.03])  # The second scores 65 mm.
@pytest.mark.parametrize("words", MISTAKES_3D)
@pytest.mark.slow
def test_a_mistake_in_3d_is_named(swings, labels, words, deviation_m):
    poses = MISTAKES_3D[words](noisy(labels["keypoints_3d"], deviation_m))
    message = refusal(*submission(labels, poses), swings)
    assert words in message and ("Also" in message) == ("Also" in words)


@pytest.mark.parametrize("up", [[0, 1, 2], [1, 2, 0]])
def test_the_world_frame_is_named(swings, labels, up):
    poses = noisy(labels["keypoints_world"][..., up], 0.02)
    assert "world's frame" in refusal(*submission(labels, poses), swings)


@pytest.mark.parametrize("deviation_px", [0, 2])
@pytest.mark.parametrize("words", MISTAKES_2D)
def test_a_mistake_in_2d_is_named(swings, labels, words, deviation_px):
    poses = MISTAKES_2D[words](noisy(labels["keypoints_2d"], deviation_px))
    message = refusal(*submission(labels, poses), swings)
    assert words in message and "Also" not in message


def test_mistakes_are_named_against_a_coco_file_too(swings, labels):
    for words in ("left and right are swapped", "y points up"):
        poses = MISTAKES_2D[words](labels["keypoints_2d"])
        assert words in refusal(*submission(labels, poses), annotations=coco_file(swings, "golfer_with_club"))


def bad_models(labels, column, seed):
    true, rng = labels[column], np.random.default_rng(seed)
    if column == "keypoints_3d":
        true = true - true[:, :1]
    middle, size = true.mean(axis=1, keepdims=True), true.std(axis=1).mean()
    front = (labels["camera"] == "front")[:, None, None]
    yield noisy(true, size * rng.uniform(0.1, 2), seed)
    yield noisy(np.broadcast_to(middle, true.shape), size * rng.uniform(0.01, 1), seed)  # Untrained.
    yield np.broadcast_to(rng.normal(middle[0], size, true.shape[1:]), true.shape)
    yield np.broadcast_to(true[rng.integers(len(true))], true.shape)  # One pose for all.
    yield np.broadcast_to(true[front[:, 0, 0]].mean(axis=0), true.shape)  # One view's mean for all.
    yield np.broadcast_to(true[~front[:, 0, 0]].mean(axis=0), true.shape)
    yield np.roll(true, rng.integers(1, 60), axis=0)
    yield middle + (true - middle) * rng.uniform(0.4, 0.7)  # Timid.
    yield np.where(front, true, true[:, FLIP])  # Confused from one side.
    yield np.where(rng.random((len(true), 1, 1)) < 0.4, true[:, FLIP], true)
    yield np.where(np.arange(22)[:, None] < 17, true, 0)  # Blind to the club.


@settings(max_examples=3)
@given(seed=st.integers(0, 2**32), camera=st.sampled_from(["front", "side", None]))
@pytest.mark.parametrize("column", ["keypoints_2d", "keypoints_3d"])
@pytest.mark.slow
def test_a_bad_model_is_scored(swings, labels, column, seed, camera):
    only = labels["id"][labels["camera"] == camera] if camera else None
    for number, poses in enumerate(bad_models(labels, column, seed)):
        if (number, camera) != (8, "side"):  # There the sides are swapped in every frame.
            assert len(diagnose(*submission(labels, poses), swings, only=only)["id"]) >= 60


def test_depth_that_is_reversed_in_one_view_is_a_bad_model_and_in_all_a_mistake(swings, labels):
    reversed_depth = submission(labels, labels["keypoints_3d"] * (1, 1, -1))
    assert "write (x, y, -z)" in refusal(*reversed_depth, swings)
    side = labels["id"][labels["camera"] == "side"]
    assert evaluate(*reversed_depth, swings, only=side).metrics["mpjpe_mm"] > 100


def test_score_never_doubts(swings, labels):
    swapped = submission(labels, labels["keypoints_3d"][:, FLIP])
    assert "--as-given" in refusal(*swapped, swings) and score(*swapped, swings).metrics["mpjpe_mm"] > 100


def test_boxes_by_their_centres_are_named_and_loose_ones_scored(swings):
    columns = noisy_boxes(swings, {"golfer": 1, "club": 2})
    centred = columns["box"] + np.pad(columns["box"][:, 2:] / 2, ((0, 0), (0, 2)))
    assert "by their centres" in refusal("boxes", columns | {"box": centred}, swings)
    assert evaluate("boxes", columns | {"box": np.abs(noisy(columns["box"], 25))}, swings).metrics["AP"] < 0.3


def test_diagnose_gives_the_predictions_as_they_were_understood(swings, labels):
    found = diagnose(*submission(labels, labels["keypoints_2d"][:, 17:]), swings)["keypoints_2d"]
    assert np.isnan(found[:, :17]).all() and (found[:, 17:] == labels["keypoints_2d"][:, 17:]).all()
    boxes = diagnose("boxes", noisy_boxes(swings, {"golfer": 1, "club": 2}), swings, part="club")
    assert set(boxes["category"]) == {"club"} and len(boxes["box"]) == 120
