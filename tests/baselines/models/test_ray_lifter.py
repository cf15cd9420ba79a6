"""The ray lifter with the weights that it comes with, and training it further."""

import json
import re
import shlex
from pathlib import Path

import numpy as np
import pytest

from benchmarks.accuracy.lifters_real import errors_mm, ring_of_cameras, studio_track
from golfswing.geometry.projection import project
from golfswing.geometry.transform import camera_from_world, look_at, place_camera
from golfswing_baselines.checkpoints.checkpoint import load_checkpoint
from golfswing_baselines.data.frames import Frames
from golfswing_baselines.data.view import calibrated_view
from golfswing_baselines.inference.prediction import predict
from golfswing_baselines.inference.scoring import measure
from golfswing_baselines.models.ray_lifter import inference
from golfswing_baselines.models.ray_lifter.training import pretraining
from golfswing_baselines.models.registry import shipped_weights
from golfswing_baselines.training.loop import train
from golfswing_schemas.camera import FisheyeLens
from golfswing_schemas.skeleton import COCO_17
from tests.baselines.swings import UP, mean_error_mm, swing_clip, swing_points
from tests.baselines.tiny import TINY, baseline, refusal, tiny_config
from tests.commands import command
from tests.releases import CAMERAS, make_clip, make_release

SHIPPED = shipped_weights("ray-lifter")
SIDE = CAMERAS["side"]


@pytest.fixture(scope="module")
def model():
    return load_checkpoint(SHIPPED).model


def lifted(model, world, camera=SIDE, fps=100, use="full", up=UP, spoil=lambda pixels: pixels):
    pixels = spoil(project(camera, world)[0])
    return model.lift(pixels, calibrated_view(camera, up, fps, use))


def error_mm(model, world, camera=SIDE, **options):
    return mean_error_mm(lifted(model, world, camera, **options), camera_from_world(camera).apply(world))


def scored(*arguments):
    done = baseline("predict", *arguments)
    assert command(*shlex.split(done.out.splitlines()[-1]), "--json", "scores.json").status == 0
    return json.loads(Path("scores.json").read_text())["metrics"]["mpjpe_mm"], done.err


def test_predict_and_score_with_no_training(tmp_path):
    made = [swing_clip("S1"), swing_clip("S1", "side", fps=150), swing_clip("S2", world=swing_points(1))]
    release = make_release(tmp_path / "release", made, {"test": ["S1", "S2"]})
    error, told = scored("Ray_Lifter", "--dataset", release.folder, "--out", "full.parquet")
    assert error < 25 and "trained on training golfers of the simulator (simulated data)" in told
    blind, _ = scored("ray-lifter", "--dataset", release.folder, "--out", "none.npz", "--calibration", "None")
    assert error < blind < 70
    assert SHIPPED.stat().st_size < 6e6  # 2.5 M parameters, in half precision.


@pytest.mark.slow
def test_a_real_swing_with_markers_on_the_skin(model, samples):
    track = studio_track(samples, "iron")
    assert np.mean([errors_mm(model, track, camera, "full")[0] for camera in ring_of_cameras(track)]) < 50


def test_lens_aim_roll_and_the_worlds_axes_make_no_difference(model):
    world, place = swing_points(), (1, -4, 1.3)
    plain = place_camera(SIDE.size_px, SIDE.lens, look_at(place, (0, 0, 1), UP))
    expected = lifted(model, world, plain) @ camera_from_world(plain).rotation
    # In this world y is up, and the fisheye camera lies on its side and looks past the golfer.
    axes = [1, 2, 0]
    lens = FisheyeLens(focal_px=(700, 690), centre_px=(900, 560), distortion=(0.05, -0.01, 0, 0))
    other = place_camera((1920, 1080), lens, look_at(np.array(place)[axes], (0, 0.3, 1.5), (0, 0.2, 1)))
    found = lifted(model, world[..., axes], other, up=UP[axes]) @ camera_from_world(other).rotation
    assert found == pytest.approx(expected[..., axes], abs=1e-3)


@pytest.mark.parametrize(("fps", "stated"), [(24, 24), (500, 500), (100, None), (240, 30)])
def test_any_frame_rate_even_a_wrong_one(model, fps, stated):
    assert error_mm(model, swing_points(2, fps), fps=stated) < 30


@pytest.mark.parametrize("height_m", [0.05, 0.15, -1.0])
def test_the_height_of_the_worlds_origin_makes_no_difference(model, height_m):
    def seen_from_above(lift):
        camera = place_camera(SIDE.size_px, SIDE.lens, look_at((1, -4, 1.5 + lift), (0, 0, 1 + lift), UP))
        return lifted(model, swing_points() + lift * UP, camera)

    assert seen_from_above(height_m) == pytest.approx(seen_from_above(0), abs=1e-4)


def test_noise_and_dropped_points(model):
    rng = np.random.default_rng(0)

    def spoil(pixels):
        return np.where(rng.random((len(pixels), 22, 1)) < 0.1, np.nan, rng.normal(pixels, 1.4))

    # The noise alone moves a point 33 mm from the root, across the view.
    assert error_mm(model, swing_points(), spoil=spoil) < 33


def test_a_golfer_with_no_club(model):
    world = swing_points().copy()
    world[:, 17:] = np.nan
    assert error_mm(model, world, use="floor") < 25


@pytest.mark.slow
def test_a_long_recording_in_which_the_golfer_is_lost_for_a_while(model):
    swing = swing_points()
    world = np.concatenate([np.repeat(swing[:1], 300, axis=0), swing, np.full((700, 22, 3), np.nan), swing])
    assert np.isfinite(lifted(model, world)).all()
    assert error_mm(model, world, use="floor") < 30


@pytest.mark.parametrize("frames", [1, 2, 5])
def test_a_few_frames_are_enough(model, frames):
    assert error_mm(model, swing_points()[:frames]) < 60


def test_pictures_of_every_other_frame_give_poses_for_all(model):
    def spoil(pixels):
        noisy = np.random.default_rng(0).normal(pixels, 0.5)
        noisy[1::2] = np.nan
        return noisy

    world = swing_points(0, 60)
    found = lifted(model, world, fps=60, spoil=spoil)
    alone = lifted(model, world[::2], fps=30, spoil=lambda _: spoil(project(SIDE, world)[0])[::2])
    assert found[::2] == pytest.approx(alone, abs=1e-6)
    truth = camera_from_world(SIDE).apply(world)
    assert mean_error_mm(found[1::2], truth[1::2]) < 1.1 * mean_error_mm(found[::2], truth[::2])


def test_a_checkpoint_of_the_first_release_predicts_what_it_did(monkeypatch):
    """That release wrote this file, with random weights, and gave these hosels before its fit."""
    monkeypatch.setattr(inference, "fit_body", lambda poses, *_, **__: poses)
    earlier = load_checkpoint(Path(__file__).parent / "data" / "ray-lifter-0.1.safetensors").model
    expected = [
        [-0.9942, 1.0392, 0.127],
        [-0.7626, 0.0071, 0.0944],
        [0.1161, -1.0182, 0.159],
        [-0.7417, -0.2284, 0.139],
    ]
    found = lifted(earlier, swing_points(0, 30), fps=30, use="lens")
    assert found[::20, 18] == pytest.approx(np.array(expected), abs=2e-4)


def test_nobody_gives_no_pose(model):
    assert np.isnan(lifted(model, np.full((9, 22, 3), np.nan))).all()


@pytest.mark.slow
def test_train_starts_from_the_shipped_weights_and_learns_where_the_floor_is(tmp_path):
    """This lab's origin is 12 cm below the floor, and its data has no times, as in the authors'."""
    worlds = [swing_points(seed) + 0.12 * UP for seed in range(3)]
    worlds[0][30:60, 18:] = worlds[0][:4] = np.nan
    made = [swing_clip(f"S{n}", "side", world, time_s=np.nan) for n, world in enumerate(worlds)]
    folder = make_release(tmp_path / "release", made, {"train": ["S0", "S1"], "test": ["S2"]}).folder
    before, _ = scored("ray-lifter", "--dataset", folder, "--calibration", "floor", "--out", "before.npz")
    brief = ["epoch_samples=120", "batch_size=2", "learning_rate=1e-6"]
    words = [
        "train",
        "ray-lifter",
        "--dataset",
        folder,
        "--epochs",
        1,
        *(f"--set=training.{s}" for s in brief),
    ]
    baseline(*words)
    after, told = scored("ray-lifter", "--dataset", folder, "--calibration", "floor", "--out", "after.npz")
    assert after < 25 and before > 1.5 * after
    assert "trained on tiny@1.0.0" in told and "golfers of the simulator (simulated data)" in told
    assert "1 of 1 epochs already" in baseline(*words).err


def test_another_skeleton_is_scored_on_shared_points_and_not_trained_on(tmp_path):
    made = [make_clip(subject, skeleton=COCO_17) for subject in ("S1", "S2")]
    folder = make_release(tmp_path / "release", made, skeleton=COCO_17).folder
    assert "only the skeleton golfpose, not coco-17" in refusal("train", "ray-lifter", "--dataset", folder)
    done = baseline("predict", "ray-lifter", "--dataset", folder, "--out", "a.npz")
    shown = command(*shlex.split(done.out.splitlines()[-1])).out
    assert re.search(r"left_ankle +\d", shown) and not re.search(r"nose +\d", shown)


@pytest.mark.slow
def test_pretraining_films_golfers_and_gives_weights_that_load(monkeypatch):
    monkeypatch.setattr(pretraining, "_VALIDATION_WINDOWS", 8)
    brief = ["training.epochs=1", "training.epoch_samples=8", "training.batch_size=4", *TINY["ray-lifter"]]
    pretraining.main(Path("made"), golfers=5, videos=2, changes=brief)
    assert "after 8 windows" in str(load_checkpoint("made/weights.safetensors"))
    # mobile-pose is right to a few centimetres, across the view.
    with np.load(min(Path("made/filmed").iterdir())) as clip:
        rays = clip["poses"] - clip["camera_m"]
        assert 0.005 < np.nanmedian(np.linalg.norm(clip["errors"], axis=-1)) < 0.08
        assert (
            np.nanmedian(np.abs((clip["errors"] * rays).sum(axis=-1)) / np.linalg.norm(rays, axis=-1)) < 0.01
        )


@pytest.mark.slow
def test_it_learns_from_nothing(tmp_path):
    release = make_release(tmp_path / "release", [swing_clip("S1", "side")], {"train": ["S1"]})
    recipe = ["epochs=1", "batch_size=8", "epoch_samples=1600", "learning_rate=0.01", "warmup_steps=10"]
    plain = ["own_camera=1", "other_bodies=0", "noise_m=0"]
    config = tiny_config(
        "ray-lifter", None, *(f"training.{s}" for s in recipe), *(f"augmentation.{s}" for s in plain)
    )
    train(config, release, tmp_path / "run", device="cpu", precision="fp32")
    frames = Frames.of(release, "train")
    # Untrained, it is 280 mm off.
    assert measure(config, predict(load_checkpoint(tmp_path / "run").model, frames), frames)["mpjpe_mm"] < 30


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("train ray-lifter --preset paper", "has only the preset small"),
        ("train ray-lifter --part golfer", "has no part 'golfer'"),
        ("train triangulation", "learns nothing"),
        ("predict triangulation --out a.npz --calibration lens", "Leave out --calibration"),
    ],
)
def test_what_does_not_apply_is_refused(studio, words, message):
    assert message in refusal(*words.split(), "--dataset", studio.folder)
