from dataclasses import replace

import numpy as np
import pytest

from golfswing.geometry.transform import camera_from_world
from golfswing_builders.jobs.cache import from_json, to_json
from golfswing_builders.multiview import Reconstruction, reconstruct
from golfswing_builders.simulator import true_keypoints
from golfswing_schemas.skeleton import COCO_17, GOLFPOSE
from tests.builders.multiview.phones import (
    FRONT,
    HEIGHT_M,
    LINE,
    MIRROR,
    Phone,
    camera_at,
    edited,
    errors_mm,
    swing,
)

KNEE, ELBOW, WRIST, HOSEL = map(GOLFPOSE.index, ("left_knee", "right_elbow", "left_wrist", "hosel"))
PHONES = {"front": FRONT, "line": LINE}
LEGS = slice(1, 7)
SWAPPED, WRONG, HIDDEN, ALONG = slice(40, 62), slice(10, 30), slice(70, 90), slice(20, 36)


def spoil(points):
    points[SWAPPED, LEGS] = points[SWAPPED][:, MIRROR][:, LEGS]
    points[WRONG, GOLFPOSE.index("head"), 1] += 60
    points[HIDDEN, GOLFPOSE.index("right_hip")] = np.nan
    points[ALONG, WRIST, 0] += 110  # Along its epipolar line, so that the views still agree.


@pytest.fixture(scope="module")
def found():
    views = {"front": edited(FRONT.film(), spoil), "line": LINE.film()}
    return reconstruct({"swing": views}, GOLFPOSE, HEIGHT_M)


def during(found, frames, keypoint):
    trial = found.trials["swing"]
    return trial.track.at(trial.views["front"].times_s[frames][2:-2])[0][:, keypoint]


def test_poses_clocks_and_cameras_come_from_the_2d_points_and_a_height(found):
    errors, trial = errors_mm(found), found.trials["swing"]
    assert np.nanmean(errors) < 22 and np.nanmean(errors[:, HOSEL:]) < 30
    assert np.isfinite(errors).mean() > 0.9
    assert trial.views["line"].offset_s == pytest.approx(LINE.offset_s - FRONT.offset_s, abs=0.002)
    assert found.angle_deg == pytest.approx(85, abs=3)
    assert [camera.lens.focal_px[0] for camera in found.cameras.values()] == pytest.approx(
        [900, 1100], rel=0.1
    )
    assert (found.size, found.refused) == ("height", {})


def test_up_is_z_and_the_floor_is_at_zero(found):
    up = camera_from_world(found.cameras["front"]).rotation[:, 2]
    assert np.degrees(np.arccos(up @ camera_from_world(FRONT.camera).rotation[:, 2])) < 2.5
    track = found.trials["swing"].track
    truth = true_keypoints(swing(), track.times_s + FRONT.offset_s)
    assert np.nanmedian(np.abs(track.positions_m - truth)[..., 2]) < 0.03


def test_the_stated_uncertainty_covers_nine_errors_in_ten_and_is_not_idle(found):
    errors, stated = errors_mm(found)[:, 1:], found.trials["swing"].uncertainty_mm[:, 1:]
    assert (errors < stated)[np.isfinite(errors)].mean() > 0.9
    assert found.uncertainty_mm < 2.5 * np.nanpercentile(errors, 90)
    root = camera_from_world(found.cameras["front"]).apply(found.trials["swing"].track.positions_m[20, 0])
    true_root = camera_from_world(FRONT.camera).apply(true_keypoints(swing(), [0.2])[0, 0])
    assert 1000 * np.linalg.norm(root - true_root) < found.place_uncertainty_mm


def test_bones_are_steady_and_the_club_is_rigid(found):
    points = found.trials["swing"].track.positions_m
    assert np.nanstd(np.linalg.norm(points[:, KNEE] - points[:, KNEE + 1], axis=-1)) < 0.004
    assert np.nanstd(np.linalg.norm(points[:, HOSEL - 1] - points[:, -1], axis=-1)) < 1e-9


def test_legs_that_one_view_swaps_are_put_back(found):
    front, line = found.trials["swing"].views.values()
    assert np.flatnonzero(front.swapped[:, KNEE]).tolist() == [*range(SWAPPED.start, SWAPPED.stop)]
    assert not front.swapped[:, ELBOW].any() and not line.swapped.any()
    assert np.nanmax(errors_mm(found)[:, LEGS]) < 60


def test_a_wrong_point_is_missing_and_a_hidden_one_is_placed_by_its_bones(found):
    assert np.isnan(during(found, WRONG, GOLFPOSE.index("head"))).all()
    assert np.isnan(during(found, ALONG, WRIST)).all()
    assert np.isfinite(during(found, HIDDEN, GOLFPOSE.index("right_hip"))).mean() > 0.8
    assert not found.trials["swing"].views["front"].used[HIDDEN, GOLFPOSE.index("right_hip")].any()


def test_it_can_be_kept_as_json(found):
    again = from_json(to_json(found), Reconstruction)
    np.testing.assert_array_equal(errors_mm(again), errors_mm(found))


@pytest.mark.slow
def test_a_third_view_outvotes_a_wrong_point_and_slow_motion_is_undone():
    rear = Phone(camera_at(140), 120, 0.02).film()
    views = {"front": edited(FRONT.film(), spoil), "line": LINE.film(), "rear": rear.retimed(0, 1 / 4)}
    found = reconstruct({"swing": views}, GOLFPOSE, HEIGHT_M)
    assert np.nanmean(errors_mm(found)) < 20
    assert np.isfinite(during(found, WRONG, GOLFPOSE.index("head"))).mean() > 0.9
    assert found.trials["swing"].views["rear"].times_s == pytest.approx(0.12 + rear.times_s, abs=0.002)
    assert "swing/rear (4 times)" in found.notes[-1]


@pytest.mark.slow
def test_views_that_are_both_in_slow_motion_keep_their_clock():
    slow = {name: phone.film().retimed(0, 1 / 6) for name, phone in PHONES.items()}
    trial = reconstruct({"swing": slow}, GOLFPOSE, HEIGHT_M).trials["swing"]
    assert trial.views["line"].times_s == pytest.approx(6 * 0.1637 + slow["line"].times_s, abs=6 * 0.002)


def test_another_skeleton_with_no_club_and_no_height():
    names = [name.replace("ankle", "foot") for name in COCO_17.keypoints]
    columns = [GOLFPOSE.index(name if name in GOLFPOSE.keypoints else "head") for name in names]
    views = {name: phone.film() for name, phone in PHONES.items()}
    for name, view in views.items():
        views[name] = replace(
            view, keypoints_2d=view.keypoints_2d[:, columns], confidence=view.confidence[:, columns]
        )
    found = reconstruct({"swing": views}, COCO_17)
    assert found.size == "assumed" and "size is assumed" in found.notes[1]
    assert found.angle_deg == pytest.approx(85, abs=5)
    assert found.trials["swing"].views["line"].offset_s == pytest.approx(0.1637, abs=0.006)


def test_a_calibration_gives_the_size_and_many_trials_share_it(monkeypatch):
    monkeypatch.setattr("golfswing_builders.multiview.cameras._MOST_TRIALS", 1)
    trials = {str(seed): {"front": FRONT.film(seed), "line": LINE.film(seed)} for seed in (0, 1)}
    found = reconstruct(trials, GOLFPOSE, 1.2, {"front": FRONT.camera, "line": LINE.camera})
    assert found.size == "calibration" and found.cameras["line"].lens == LINE.camera.lens
    for seed in (0, 1):
        assert np.nanmean(errors_mm(found, str(seed), seed)) < 18
        assert found.trials[str(seed)].views["line"].offset_s == pytest.approx(0.1637, abs=0.002)
