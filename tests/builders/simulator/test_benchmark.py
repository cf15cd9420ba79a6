"""`golfswing-sim`. If a change to the simulator fails a test here, see docs/reference/simulator.md."""

import os
import platform
import subprocess
import sys
from collections import Counter
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
import pytest

import golfswing
from golfswing.maintenance.verification import verify
from golfswing.view.drawing import decode_image
from golfswing_builders import resplit
from golfswing_builders.simulator import builtin, draw_golfer, draw_swing, training_swing, true_keypoints
from golfswing_builders.simulator.benchmark import frozen, pictures
from golfswing_builders.simulator.benchmark.frozen import FINGERPRINT, FrozenLabels
from golfswing_builders.simulator.benchmark.remake import remake
from golfswing_builders.simulator.benchmark.subjects import SUBJECTS, draw_take
from tests.builders.simulator.reference import opencv_pixels

HELD_OUT = "The camera rear is in the test split alone."


@pytest.fixture(scope="module")
def first_use(tmp_path_factory):
    home = tmp_path_factory.mktemp("empty-home")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("GOLFSWING_HOME", str(home))
        frames, release = golfswing.load_dataset("golfswing"), golfswing.open_release("golfswing")
        return frames, release, list(home.rglob("frames/*"))


@pytest.fixture(scope="module")
def release(first_use):
    return first_use[1]


@pytest.fixture(scope="module")
def labels(release):
    return release.arrays()


def rows_of(labels, subject, camera):
    return np.flatnonzero((labels["subject"] == subject) & (labels["camera"] == camera))


@pytest.mark.slow
def test_first_use_gives_the_documented_labels_and_draws_no_picture(first_use):
    frames, release, shards = first_use
    manifest = release.manifest
    assert (manifest.name, manifest.version, manifest.origin) == ("golfswing-sim", "2.0.0", "simulated")
    assert manifest.fingerprint == FINGERPRINT and not shards
    assert FINGERPRINT in (Path(__file__).parents[3] / "docs/reference/simulator.md").read_text("utf-8")
    assert {split: len(subjects) for split, subjects in manifest.splits.items()} == {
        "train": 80,
        "validation": 16,
        "test": 32,
    }
    assert frames.num_rows == {"train": 3315, "validation": 663, "test": 8688}
    assert sum(clip.rows for clip in manifest.clips) == 55_890 and len(release.table("swings")) == 128
    cached = sum(
        Path(file["filename"]).stat().st_size for rows in frames.values() for file in rows.cache_files
    )
    assert cached + sum(file.bytes for file in manifest.files.values()) < 150e6
    assert frozen.FILE.stat().st_size < 5e6


def test_one_camera_is_held_out_and_the_test_split_is_video_of_one_size(release, labels):
    cameras = {split: Counter(clip.camera for clip in release.clips(split)) for split in release.splits}
    assert cameras["train"] == {"front": 80, "side": 80, "down_the_line": 80}
    assert cameras["test"]["rear"] == 32 and "rear" not in cameras["validation"]
    assert set(labels["width"]) == set(labels["height"]) == {480}
    rows = rows_of(labels, release.manifest.splits["test"][0], "rear")
    assert np.diff(labels["time_s"][rows][labels["has_image"][rows]]) == pytest.approx(1 / 30)


@pytest.mark.skipif(platform.machine() not in ("x86_64", "AMD64"), reason="It names x86's features.")
@pytest.mark.slow
def test_the_labels_are_the_same_bits_on_an_old_processor():
    usable = np.show_config("dicts")["SIMD Extensions"]["found"]
    old = {"OPENBLAS_CORETYPE": "Nehalem", "NPY_DISABLE_CPU_FEATURES": " ".join(usable)}
    code = f"from {frozen.__name__} import FrozenLabels; print(FrozenLabels.read().content().fingerprint())"
    done = subprocess.run(
        [sys.executable, "-c", code], env=os.environ | old, capture_output=True, text=True, check=True
    )
    assert done.stdout.strip() == FINGERPRINT


@pytest.mark.parametrize("subject", SUBJECTS[1::24])
def test_labels_are_where_opencv_projects_the_simulated_swing(release, labels, subject):
    swing = draw_take(subject).swing
    for clip in (clip for clip in release.clips() if clip.subject == subject):
        rows, camera = rows_of(labels, subject, clip.camera), release.camera(clip.session, clip.camera)
        pixels = labels["keypoints_2d"][rows]
        assert pixels == pytest.approx(opencv_pixels(camera, labels["keypoints_world"][rows]), abs=1e-8)
        errors = np.linalg.norm(
            pixels - opencv_pixels(camera, true_keypoints(swing, labels["time_s"][rows])), axis=-1
        )
        assert errors.mean() < 0.1 and errors.max() < 1


def test_down_the_line_looks_at_the_target_past_either_hands_trail_side(release, labels):
    for subject, facts in release.manifest.subjects.items():
        depths = labels["keypoints_3d"][rows_of(labels, subject, "down_the_line")[0], :, 2]
        left, right = (depths[release.skeleton.index(f"{side}_foot")] for side in ("left", "right"))
        assert (left - right) * (1 if facts["handedness"] == "right" else -1) > 0.2


def test_the_builder_remakes_the_shipped_labels(tmp_path):
    remake(tmp_path / "labels.npz", SUBJECTS[:1])
    again, shipped = FrozenLabels.read(tmp_path / "labels.npz"), FrozenLabels.read()
    assert again.header.frames == {SUBJECTS[0]: shipped.header.frames[SUBJECTS[0]]}
    assert again.world_m == pytest.approx(shipped.world_m[: len(again.world_m)], abs=2e-4)


# The mean gray of 4 × 2 patches on and around the golfer.
@pytest.mark.parametrize(
    ("subject", "pinned"),
    [
        ("golfer001", [194, 188, 161, 88, 121, 103, 110, 103]),
        ("golfer004", [116, 156, 45, 98, 90, 132, 129, 126]),
    ],
)
def test_a_picture_is_drawn_when_wanted_and_is_that_of_this_version(release, labels, subject, pinned):
    picture = decode_image(release.image(int(labels["id"][rows_of(labels, subject, "front")[60]])))
    assert picture.shape == (480, 480, 3)
    gray = cv2.cvtColor(picture[160:440, 190:290], cv2.COLOR_BGR2GRAY)
    assert gray.reshape(4, 70, 2, 50).mean(axis=(1, 3)).ravel() == pytest.approx(pinned, abs=1.5)


def test_a_release_with_some_pictures_drawn_is_whole(release, labels):
    release.image(int(labels["id"][rows_of(labels, "golfer001", "front")[0]]))
    assert verify(release).whole


def test_no_picture_is_drawn_of_a_swing_that_the_labels_do_not_show(release, labels, monkeypatch):
    own = draw_take("golfer005")
    moved = replace(own.swing, position_m=own.swing.position_m + np.array([0, 0.02, 0]))
    monkeypatch.setattr(pictures, "draw_take", lambda _: replace(own, swing=moved))
    with pytest.raises(golfswing.GolfSwingError, match="golfer005 does not move as the labels do"):
        release.image(int(labels["id"][rows_of(labels, "golfer005", "front")[0]]))
    (clip,) = (clip for clip in release.clips() if (clip.subject, clip.camera) == ("golfer005", "front"))
    assert not (release.folder / clip.shard).exists()


def test_labels_that_are_not_this_versions_are_not_given_its_name(monkeypatch):
    shipped = FrozenLabels.read()
    shipped.world_m[0, 0, 0] += 1e-4
    monkeypatch.setattr(FrozenLabels, "read", lambda: shipped)
    with pytest.raises(golfswing.GolfSwingError, match="Install golfswing again"):
        builtin.build()


def test_a_benchmark_golfer_is_no_other_golfer_of_the_same_number():
    for number in (1, 2, 6):
        others = training_swing(number), draw_swing(draw_golfer(number, varied=True), number)
        assert len({swing.golfer.habit_seed for swing in (draw_take(SUBJECTS[number]).swing, *others)}) == 3


@pytest.mark.slow
def test_a_new_split_draws_nothing_and_shares_what_is_drawn(release, labels, monkeypatch):
    monkeypatch.setenv("GOLFSWING_HOME", str(release.folder.parents[1]))
    drawn, due = (int(labels["id"][rows_of(labels, "golfer001", camera)[0]]) for camera in ("front", "side"))
    picture, before = release.image(drawn), sorted(release.folder.rglob("frames/*/*.parquet"))
    new = resplit(release, {"validation": ["golfer001"]}, "1.0.0", "mine")
    assert not (new.folder / "frames").exists() and new.manifest.notes.count(HELD_OUT) == 1
    assert new.image(drawn) == picture and (new.folder / new.image_place(drawn)[0]).stat().st_nlink == 2
    assert decode_image(new.image(due)).shape == (480, 480, 3)
    assert sorted(release.folder.rglob("frames/*/*.parquet")) == before
