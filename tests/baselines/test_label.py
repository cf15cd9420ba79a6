"""`golfswing-baseline label`, with the real models. The builder's side is in tests/builders/from_poses."""

import hashlib
import pickle
import shutil
from pathlib import Path

import numpy as np
import pytest

from golfswing import open_release
from golfswing.posefiles import read_poses
from golfswing_baselines.models.registry import shipped_weights
from golfswing_baselines.video.labelling import ModelPoses
from tests.builders.videos import write_video
from tests.commands import command
from tests.golfswing.pose_files.swing import FRAMES, LIMBS, TRUTH, VIDEO, in_layout


@pytest.fixture(autouse=True)
def videos(in_scratch):
    Path("videos/anna").mkdir(parents=True)
    shutil.copy(VIDEO, "videos/anna/drive.mp4")


def label(name, *options):
    return command("golfswing-baseline", "label", "videos", "--name", name, *options)


@pytest.mark.slow
def test_the_models_labels_are_right_and_are_those_of_runs_file():
    write_video("videos/anna/wall.mp4", [np.full((96, 128, 3), 90, np.uint8)] * 2)
    assert "wall.mp4: no golfer was found" in label("own").err
    release = open_release("own")
    labels = release.arrays()
    errors = np.linalg.norm(labels["keypoints_2d"] - TRUTH, axis=-1)[:, LIMBS] / np.ptp(TRUTH[0, :17, 1])
    assert np.isfinite(errors).mean() > 0.6 and np.mean(errors[np.isfinite(errors)] < 0.1) >= 0.96
    (swing,) = release.table("swings").to_pylist()
    assert (swing["top_frame"], swing["impact_frame"]) == pytest.approx((36, 45), abs=1)
    assert labels["phase"][[25, 41, 50]].tolist() == ["backswing", "downswing", "follow_through"]
    (model,) = release.manifest.label_models
    assert model.sha256 == hashlib.sha256(shipped_weights("mobile-pose").read_bytes()).hexdigest()

    out = "poses/anna/drive-pose.parquet"
    assert (
        command("golfswing-baseline", "run", "videos/anna/drive.mp4", "--out", out, "--no-render").status == 0
    )
    assert read_poses(out).frame.tolist() == list(range(FRAMES))
    label("again", "--keypoints", "poses")
    again = open_release("again")
    np.testing.assert_array_equal(again.arrays()["keypoints_2d"], labels["keypoints_2d"])
    assert again.manifest.label_models == (model,) and again.table("swings").to_pylist() == [swing]


def test_another_tools_poses_are_tested_and_get_their_swing():
    np.save("videos/anna/drive.npy", in_layout()[..., [1, 0, 2]])
    outcome = label("theirs", "--keypoints", "videos")
    assert outcome.status == 1 and "x and y are exchanged" in outcome.err

    np.save("videos/anna/drive.npy", in_layout())
    Path("about.toml").write_text('license = "cc-by-4.0"\nredistributable = true')
    label("theirs", "--keypoints", "videos", "--made-by", "RTMPose", "--about", "about.toml")
    release = open_release("theirs")
    np.testing.assert_allclose(release.arrays()["keypoints_2d"], in_layout()[..., :2], atol=1e-3)
    assert release.table("swings")["impact_frame"].to_pylist() == pytest.approx([45], abs=1)
    manifest = release.manifest
    assert (manifest.skeleton.name, manifest.label_models[0].name) == ("coco-17", "RTMPose")
    assert manifest.redistributable and not any("not compared" in note for note in manifest.notes)


def test_a_clusters_workers_get_names_and_no_models():
    source = ModelPoses.named([], "cpu", None)
    assert len(pickled := pickle.dumps(source)) < 1000 and pickle.loads(pickled) == source


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--height", "180"], "give metres"),
        (["--height", "1,80"], "no trial has several views"),
        (["--height", "1.8", "--height", "1.7"], "one height for each subject"),
        (["--split", "test=ana"], "Did you mean 'anna'"),
        (["--layout", "coco-17"], "--keypoints"),
        (["--keypoints", "nowhere"], "nowhere: no such folder"),
        (["--name", "golfswing"], "kept for other data"),
    ],
)
def test_mistakes_are_told_before_any_work(options, cause, data_home):
    outcome = label("mine", *options)
    assert outcome.status == 1 and cause in outcome.err and not list(data_home.iterdir())
