"""Another tool's pose file, compared with what is seen in the video."""

import json
from pathlib import Path

import numpy as np
import pytest

from golfswing import GolfSwingError
from golfswing.posefiles.table_files import read_run_file
from golfswing_baselines.video.pose2d.people import Person
from golfswing_baselines.video.pose2d.pose_file import track_in_file
from golfswing_builders.video.reader import open_video
from tests.commands import command
from tests.golfswing.pose_files.swing import (
    FOLDER,
    FRAMES,
    LIMBS,
    SIZE,
    TRUTH,
    VIDEO,
    assert_limbs_are_true,
    in_layout,
)

COCO = in_layout()
OTHER_SIDE = [0, 2, 1, 4, 3, 6, 5, 8, 7, 10, 9, 12, 11, 14, 13, 16, 15]


class Numbered:
    """The swing's video, with each frame's number in place of its picture."""

    size_px, times_s = SIZE, open_video(VIDEO).times_s

    def frames(self, indices):
        return indices


def noisy_model(frame):
    """The golfer, with errors of about 3% of the height."""
    return [Person(TRUTH[frame] + np.random.default_rng(frame).normal(0, 4, (22, 2)), np.full(22, 0.9))]


def observe(poses, model=noisy_model, layout=None, name="poses.npy"):
    if name.endswith(".npy"):
        np.save(name, poses)
    else:
        Path(name).write_text(json.dumps(poses))
    return track_in_file(Path(name), Numbered(), model, layout)


@pytest.mark.parametrize("layout", ["coco-17", "h36m-17", "openpose-25", "openpose-25b", "golfpose"])
def test_the_layout_that_fits_the_video_is_taken(layout):
    poses = in_layout(layout)
    poses[:, :5, 2] *= layout != "coco-17"
    poses[poses[..., 2] == 0] = 0  # With no face, the file alone does not tell the two orders of 17 apart.
    assert_limbs_are_true(observe(poses).points)


@pytest.mark.parametrize(
    ("poses", "cause"),
    [
        (COCO[..., [1, 0, 2]], "x and y are exchanged"),
        ((COCO / (*SIZE, 1))[..., [1, 0, 2]], "x and y are exchanged"),
        (COCO * (0.5, 0.5, 1), r"another size or crop, about 2[34]\d × 13\d"),
        (COCO * (1.1, 1.1, 1), "another size"),
        (COCO[:, OTHER_SIDE], "left and right are exchanged"),
        (COCO[:, OTHER_SIDE] * (-1, 1, 1) + (479, 0, 0), "mirrored"),
        (COCO * (1, -1, 1) + (0, 269, 0), "y points up"),
        (COCO[(np.arange(FRAMES) - 3).clip(0)], "3 frames late"),
        (COCO[(np.arange(FRAMES) + 9).clip(max=FRAMES - 1)], "9 frames early"),
        (COCO[:, np.roll(np.arange(17), 4)], "do not lie on the golfer"),
    ],
)
def test_a_file_that_does_not_fit_is_refused_with_the_cause(poses, cause):
    with pytest.raises(GolfSwingError, match=f"poses.npy: .*{cause}"):
        observe(poses)


def test_a_layout_that_is_given_is_tested_too():
    assert_limbs_are_true(observe(COCO, layout="COCO_17").points)
    with pytest.raises(GolfSwingError, match="read as h36m-17"):
        observe(COCO, layout="h36m-17")


@pytest.mark.parametrize("first", [0, 1])
def test_the_video_tells_whether_frames_count_from_0_or_1(first):
    rows = [{"image_id": f"{n + first}.jpg", "keypoints": COCO[n].ravel().tolist()} for n in range(2, 70)]
    assert_limbs_are_true(observe(rows, name="poses.json").points, [0, 1, 70, 71])


def test_the_golfer_is_the_one_with_the_club_and_not_the_largest():
    nearer = (COCO[[0] * FRAMES] - (250, 130, 0)) * (1.3, 1.3, 1) + (90, 140, 0)
    standing = Person((TRUTH[0] - (250, 130)) * 1.3 + (90, 140), np.repeat([0.9, 0], [17, 5]))

    def model(frame):
        return [standing, *noisy_model(frame)]

    assert_limbs_are_true(observe(np.stack([nearer, COCO], axis=1), model).points)
    with pytest.raises(GolfSwingError, match="another person than the one who holds the club"):
        observe(nearer, model)


def test_unsure_points_are_left_out_and_keep_their_confidence():
    poses = COCO.copy()
    poses[20:35] = np.dstack([np.random.default_rng(0).uniform(0, 270, (15, 17, 2)), np.full((15, 17), 0.03)])
    poses[50, 16] = (10, 10, 0.02)
    observed = observe(poses)
    assert np.isnan(observed.points[50, 3]).all() and observed.confidence[50, 3] == 0.02
    observed.points[50, 3] = TRUTH[50, 3]
    assert_limbs_are_true(observed.points, range(20, 35))


def test_a_file_that_cannot_be_compared_is_not_called_right():
    with pytest.warns(UserWarning, match="could not be compared"):
        assert_limbs_are_true(observe(COCO, lambda frame: []).points)


EVENTS = [1, 20, 27, 36, 40, 45, 47, 67]


def run(poses, *options):
    """`run` on the swing's video with the real models: its outcome, and what it wrote."""
    if not isinstance(poses, Path):
        np.save("poses.npy", poses)
    path = poses if isinstance(poses, Path) else "poses.npy"
    outcome = command("golfswing-baseline", "run", VIDEO, "--keypoints", path, "--no-render", *options)
    return outcome, None if outcome.status else read_run_file(Path("swing-pose.parquet"))


def with_faults():
    """Nobody for 15 frames, as MMPose writes that; wrists guessed at the belly; and a bystander for 4."""
    poses = COCO.copy()
    poses[2:17] = np.dstack([np.random.default_rng(0).uniform(0, 270, (15, 17, 2)), np.full((15, 17), 0.03)])
    poses[30:33, 9:11] = (*TRUTH[30, 7], 0.05)
    poses[56:60] = COCO[0] + (150, 0, 0)
    return poses


def mediapipe(visibility):
    shares = in_layout("mediapipe-33")[..., :2] / SIZE
    return np.dstack([shares, np.full((FRAMES, 33), -0.1), np.broadcast_to(visibility, (FRAMES, 33))])


@pytest.mark.parametrize(
    ("poses", "unfound"),
    [
        (FOLDER / "alphapose-keyed-by-picture.json", 0),
        (FOLDER / "csv-with-stacked-headers.csv", 0),
        (FOLDER / "json-frames-under-one-key.json", 0),
        (FOLDER / "ultralytics-video-poses.json", 0),
        (FOLDER / "one-negative-score.npy", 6),
        (in_layout("openpose-25b"), 0),
        (with_faults(), 19 * 12 + 3 * 2),
        (mediapipe(0), 0),
        (mediapipe(np.repeat([0.95, 0.03], [25, 8])), FRAMES * 4),
    ],
    ids=[
        "alphapose",
        "deeplabcut",
        "one key",
        "ultralytics",
        "negative",
        "25b",
        "faults",
        "stuck",
        "no legs",
    ],
)
@pytest.mark.slow
def test_run_reads_a_file_right_and_finds_its_swing(poses, unfound):
    _, written = run(poses)
    found = written.found[:, LIMBS]
    assert (~found).sum() == unfound
    np.testing.assert_allclose(written.poses.points[:, LIMBS][found], TRUTH[:, LIMBS][found], atol=0.1)
    (swing,) = written.swings
    # Address is judged from a slow start, and differs more from one lifter to the next.
    events = list(swing.events_frame.values())
    assert events[2:7] == pytest.approx(EVENTS[2:7], abs=1)
    # Toe-up may be absent only where the golfer was lost just before it.
    assert events[1] == pytest.approx(EVENTS[1], abs=1) or (events[1] is None and not found[16].any())


@pytest.mark.parametrize(
    ("poses", "options", "cause"),
    [
        (FOLDER / "pose-rows-skip-frames.npy", [], "lists 63 frames with no numbers, and the video has 72"),
        (COCO[..., [1, 0, 2]], [], "x and y are exchanged"),
        (COCO * (0.5, 0.5, 1), [], "another size"),
        (COCO, ["--layout", "h36m-17"], "read as h36m-17"),
    ],
    ids=["skipped frames", "on their side", "smaller", "layout"],
)
@pytest.mark.slow
def test_run_refuses_a_file_that_does_not_fit(poses, options, cause):
    outcome, _ = run(poses, *options)
    assert outcome.status == 1 and cause in outcome.err and not list(Path().glob("swing-pose*"))
