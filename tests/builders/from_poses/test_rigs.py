"""Releases from two views of a simulated swing. The geometry itself is tested in tests/builders/multiview."""

from functools import cache
from xml.etree import ElementTree

import cv2
import numpy as np
import pytest

from golfswing import GolfSwingError
from golfswing.geometry.projection import project
from golfswing.geometry.transform import camera_from_world
from golfswing.labels import take
from golfswing_builders import correct
from golfswing_builders.calibration.files.saved import calibration_text
from golfswing_builders.calibration.results import Intrinsics, StoredCamera
from golfswing_builders.simulator import draw_golfer, draw_swing, studio_cameras, true_keypoints
from golfswing_schemas.skeleton import GOLFPOSE
from tests.builders.from_poses.footage import add_video, build, clips_of
from tests.builders.videos import write_video
from tests.commands import command
from tests.contract import Contract

pytestmark = pytest.mark.slow

CAMERAS = studio_cameras(width_px=320)
GOLFER = draw_golfer(3, "right")
#: Each camera's rate, and the swing's time at its first frame.
CLOCKS = {"front": (30, 0.0), "side": (50, 0.307)}
KNEE, ELBOW, HOSEL = map(GOLFPOSE.index, ("left_knee", "right_elbow", "hosel"))

IPHONE = {"com.apple.quicktime.creationdate": "2026-05-01T12:00:00+0200"}


def android(end):
    return {"com.android.capture.fps": "50.000000", "creation_time": f"2026-05-01T{end}.000000Z"}


@cache
def truth(camera):
    """The swing's times and true points in each frame of a camera."""
    swing, (fps, start_s) = draw_swing(GOLFER, 4), CLOCKS[camera]
    times_s = np.arange(start_s, swing.duration_s, 1 / fps)
    return times_s, true_keypoints(swing, times_s)


def add_view(folder, trial, camera, spoil=lambda poses: None, tags=()):
    """A video of a room that stays still, and the true poses with a little noise."""
    generator, pixels = np.random.default_rng(0), project(CAMERAS[camera], truth(camera)[1])[0]
    room = np.random.default_rng(len(camera)).integers(0, 255, (18, 32, 3), np.uint8)
    room = cv2.resize(room, CAMERAS[camera].size_px)
    pictures = [cv2.circle(room.copy(), pose[13].astype(int), 4, (255, 255, 255), -1) for pose in pixels]
    folder.mkdir(parents=True, exist_ok=True)
    write_video(
        folder / f"{trial}.{camera}.mp4",
        pictures,
        CLOCKS[camera][0],
        prepare=lambda stream: stream.container.metadata.update(tags),
        options={"preset": "ultrafast"},
        movflags="use_metadata_tags",
    )
    poses = np.dstack([pixels + generator.normal(0, 0.2, pixels.shape), np.full(pixels.shape[:2], 0.9)])
    spoil(poses)
    np.save(folder / f"{trial}.{camera}.npy", poses)


def view_of(release, camera):
    labels = release.arrays()
    return take(labels, labels["camera"] == camera)


class TestTwoViews(Contract):
    @pytest.fixture(scope="class")
    @classmethod
    def release(cls, tmp_path_factory):
        def spoil(poses):
            poses[20:23, KNEE, 2] = 0.05  # Hidden.
            poses[40:60, ELBOW, 1] += 40  # Sure, and wrong.
            poses[65:, HOSEL:] = np.nan

        folder = tmp_path_factory.mktemp("rig")
        add_view(folder / "videos/anna", "drive", "front", tags=IPHONE)
        add_view(folder / "videos/anna", "drive", "side", spoil, android(end="10:00:04"))
        add_video(folder / "videos", "anna/alone.mp4", 0)
        return build(folder / "videos", out=folder / "release", height_m=GOLFER.body.height_m, image_every=5)

    @pytest.mark.parametrize("camera", CAMERAS)
    def test_each_view_has_the_true_2d_and_3d(self, release, camera):
        labels, (times_s, world) = view_of(release, camera), truth(camera)
        solid = camera_from_world(CAMERAS[camera]).apply(world)
        ours = labels["keypoints_3d"]
        errors_m = np.linalg.norm(ours - ours[:, :1] - solid + solid[:, :1], axis=-1)
        assert np.isfinite(errors_m).mean() > 0.75 and np.nanmean(errors_m) < 0.05
        errors_px = np.linalg.norm(labels["keypoints_2d"] - project(CAMERAS[camera], world)[0], axis=-1)
        assert errors_px[labels["visibility"] > 0].max() < 6
        clock_s = labels["time_s"] - view_of(release, "front")["time_s"][0]
        assert clock_s == pytest.approx(times_s, abs=0.003)

    def test_a_point_that_one_view_lacks_is_hidden_there_and_a_disputed_one_is_missing(self, release):
        side, front = view_of(release, "side"), view_of(release, "front")
        assert side["visibility"][18:25, KNEE].tolist() == [2, 2, 1, 1, 1, 2, 2]
        assert not side["visibility"][40:60, ELBOW].any() and not front["visibility"][35:44, ELBOW].any()
        # The side has no hosel for too long to fill, so the front keeps its own 2D of it.
        assert np.isnan(front["keypoints_3d"][55:62, HOSEL]).all() and front["visibility"][55:62, HOSEL].all()
        # Before the second phone started, the first keeps its own 2D.
        assert np.isnan(front["keypoints_world"][:8]).all() and (front["visibility"][:8, KNEE] == 2).all()

    def test_a_trial_has_one_swing_and_a_single_view_has_no_3d(self, release):
        swings = [row for row in release.table("swings").to_pylist() if row["trial"] == "drive"]
        start_s = view_of(release, "front")["time_s"][0]
        assert [row["impact_s"] - start_s for row in swings] == pytest.approx(
            [draw_swing(GOLFER, 4).impact_s], abs=0.015
        )
        assert swings[0]["peak_speed_mps"] is None  # These cameras are too slow for it.
        assert list(release.cameras) == ["anna-rig1"] and len(clips_of(release)) == 3
        assert np.isnan(view_of(release, "main")["keypoints_3d"]).all()

    def test_the_phones_dates_confirm_that_it_is_one_swing(self, release):
        assert not [note for note in release.manifest.notes if "Only the motion" in note]

    def test_the_report_shows_the_rig_the_disagreement_and_the_worst_frames(self, release):
        (rig,) = release.quality.rigs
        assert rig.size == "height" and rig.angle_deg == pytest.approx(57, abs=6)
        section = (release.folder / "report.html").read_text("utf-8").split('class="rig"')[1]
        section = section.split("</section>")[0]
        assert "The cameras from above" in section and "<td>right_elbow</td>" in section
        assert section.count("<img") == sum(len(view.worst) for view in rig.views) == 4

    def test_a_corrected_point_loses_its_3d_in_every_view(self, release, tmp_path):
        command("golfswing", "review", release.folder, "--out", tmp_path / "r", "--frames", 99)
        side, task = view_of(release, "side"), ElementTree.parse(tmp_path / "r/annotations.xml")
        image = next(one for one in task.iter("image") if one.get("name").startswith(str(side["id"][10])))
        image[0][KNEE].set("points", "150,120")
        task.write(tmp_path / "a.xml")
        new = correct(release, tmp_path / "a.xml", "1.1.0")
        before, after = (np.isnan(one.arrays()["keypoints_world"][..., 0]) for one in (release, new))
        rows, points = np.nonzero(after & ~before)
        labels = new.arrays()
        assert labels["camera"][rows].tolist() == ["front", "side"] and points.tolist() == [KNEE, KNEE]
        assert labels["frame"][rows].tolist() == [15, 10]
        assert labels["keypoints_2d"][rows[1], KNEE].tolist() == [150, 120]


def test_a_refused_trial_ships_nothing_and_can_be_had_in_2d(tmp_path):
    add_view(tmp_path, "drive", "front", tags=IPHONE)
    add_view(tmp_path, "drive", "side", tags=android(end="10:00:42"))
    with pytest.raises(
        GolfSwingError, match=r"no video can be labelled.\n.*drive.side.mp4: .*drive: .*40 s apart.*--no-3d"
    ):
        build(tmp_path, image_every=50)
    release = build(tmp_path, triangulate=False, image_every=50)
    assert len(release.clips()) == 2 and not release.has("keypoints_3d")


def test_a_calibration_in_a_folder_above_gives_the_cameras_and_the_size(tmp_path):
    for camera in CAMERAS:
        add_view(tmp_path / "anna/monday", "drive", camera)
    stored = {
        name: StoredCamera(Intrinsics(camera.size_px, camera.lens), camera_from_world(camera))
        for name, camera in CAMERAS.items()
    }
    (tmp_path / "rig.json").write_text(calibration_text(stored))
    release = build(tmp_path, image_every=50)
    assert release.quality.rigs[0].size == "calibration" and not release.manifest.solved_cameras
    assert [note for note in release.manifest.notes if "Only the motion" in note]
    solid = camera_from_world(CAMERAS["side"]).apply(truth("side")[1])
    assert np.nanmean(np.linalg.norm(view_of(release, "side")["keypoints_3d"] - solid, axis=-1)) < 0.01


def test_a_rerun_keeps_the_height_under_the_subjects_new_name(tmp_path):
    for camera in ("front", "side"):
        add_view(tmp_path / "anna", "drive", camera)
    first = build(tmp_path, height_m=1.65, image_every=50)
    assert build(tmp_path).folder == first.folder
    build(tmp_path, triangulate=False)
    (tmp_path / "anna").rename(tmp_path / "anne")
    assert build(tmp_path, triangulate=True).manifest.subjects == {"anne": {"height_m": 1.65}}


def test_a_height_is_asked_for_again_when_two_subjects_folders_are_swapped(tmp_path):
    for seed, name in enumerate(["anna/a.x", "anna/a.y", "anna/b", "ben/a.x", "ben/a.y", "ben/b"]):
        add_video(tmp_path, f"{name}.mp4", seed)
    build(tmp_path, heights_m={"anna": 1.6, "ben": 1.9})
    for old, new in [("anna", "aside"), ("ben", "anna"), ("aside", "ben")]:
        (tmp_path / old).rename(tmp_path / new)
    with pytest.raises(GolfSwingError, match=r"1\.6 or 1\.9 m tall. Give --height anna="):
        build(tmp_path)


def test_one_height_is_not_given_to_two_subjects(tmp_path):
    for seed, name in enumerate(["anna/a.x.mp4", "anna/a.y.mp4", "ben/a.x.mp4", "ben/a.Y.mp4"]):
        add_video(tmp_path, name, seed)
    with pytest.raises(GolfSwingError, match=r"as --height anna=1\.80"):
        build(tmp_path, height_m=1.8)
    with pytest.raises(GolfSwingError, match="Did you mean 'ben'"):
        build(tmp_path, heights_m={"benn": 1.8})
