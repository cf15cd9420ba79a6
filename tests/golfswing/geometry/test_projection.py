import json

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from golfswing.geometry.projection import in_image, project, project_camera_points, unproject, valid_radius
from golfswing.geometry.transform import Transform, fit_rigid, place_camera
from golfswing_schemas.camera import FisheyeLens, OpenCVLens, ViconLens

PINHOLE = {"focal_px": (1200, 1210), "centre_px": (630, 370)}
MATRIX = np.array([[1200, 0, 630], [0, 1210, 370], [0, 0, 1.0]])
# The first camera of the paper's rig, whose polynomial turns back inside the image.
FOLDED = OpenCVLens(
    focal_px=(1265.566, 1268.815),
    centre_px=(630.815, 377.308),
    distortion=(-0.780607, 5.441218, -0.002399, 0.003650, -23.568186),
)
seeds = st.integers(0, 2**32 - 1)


def points_ahead(rng, spread=0.5):
    return np.column_stack([rng.uniform(-spread, spread, (50, 2)), np.ones(50)]) * rng.uniform(1, 8, (50, 1))


@given(seeds, st.sampled_from([4, 5, 8, 12]))
def test_projection_equals_opencv_and_unprojection_undoes_it(seed, count):
    rng = np.random.default_rng(seed)
    distortion = (
        rng.uniform(-1, 1, count) * [0.2, 0.05, 0.003, 0.003, 0.02, 0.05, 0.02, 0.02, *[0.002] * 4][:count]
    )
    lens = OpenCVLens(**PINHOLE, distortion=distortion)
    turn = Rotation.random(rng=rng)
    pose = Transform(turn.as_matrix(), rng.normal(size=3))
    ahead = points_ahead(rng)
    world = pose.inverse().apply(ahead)
    pixels, valid = project(place_camera((1280, 720), lens, pose), world)
    expected = cv2.projectPoints(world, turn.as_rotvec(), pose.translation_m, MATRIX, distortion)[0]
    assert valid.all()
    assert pixels == pytest.approx(expected.reshape(-1, 2), abs=1e-6)
    assert unproject(lens, pixels) == pytest.approx(ahead[:, :2] / ahead[:, 2:], abs=1e-7)


@given(seeds)
def test_fisheye_equals_opencv(seed):
    rng = np.random.default_rng(seed)
    distortion = rng.uniform(-0.01, 0.01, 4)
    lens, ahead = FisheyeLens(**PINHOLE, distortion=distortion), points_ahead(rng, 1.5)
    ahead[0] = (0, 0, 2)
    expected = cv2.fisheye.projectPoints(ahead[None], np.zeros(3), np.zeros(3), MATRIX, distortion)[0]
    pixels, _ = project_camera_points(lens, ahead)
    assert pixels == pytest.approx(expected.reshape(-1, 2), abs=1e-6)
    assert unproject(lens, pixels) == pytest.approx(ahead[:, :2] / ahead[:, 2:], abs=1e-6)


def test_vicon_lens_on_paper():
    # A raw radius of 1,000 px is an ideal one of 1,000 × (1 + 0.1 + 0.02 + 0.003) = 1,123 px.
    lens = ViconLens(
        focal_px=(1000, 1000),
        centre_px=(900, 500),
        distortion_centre_px=(900, 500),
        distortion=(1e-7, 2e-14, 3e-21),
    )
    assert project_camera_points(lens, [1.123 * 0.6, 1.123 * 0.8, 1])[0] == pytest.approx(
        [1500, 1300], abs=1e-3
    )
    assert unproject(lens, [1500, 1300]) == pytest.approx([1.123 * 0.6, 1.123 * 0.8])


def test_a_point_past_the_fold_or_behind_the_camera_has_no_pixel():
    assert valid_radius(FOLDED) == pytest.approx(0.472, abs=0.002)
    pixels, valid = project_camera_points(
        FOLDED, [[0.6, 0, 1], [0.1, 0, -1], [0, 0, 0], [np.nan] * 3, [0.4, 0, 1]]
    )
    assert valid.tolist() == in_image((1280, 720), pixels).tolist() == [False] * 4 + [True]
    assert np.isnan(pixels[:4]).all()
    assert np.isnan(unproject(FOLDED, [1270, 377])).all()


def test_the_sheared_rig_of_the_paper_can_be_held_and_undone(samples):
    rig = json.loads((samples.parent / "reference/paper-rig.json").read_text())[0]
    origin, x, y = (np.array(rig["board_markers_in_vicon_mm"][key]) for key in ("origin", "x", "y"))
    axes = np.array([x - origin, y - origin, np.cross(x - origin, y - origin)])
    pose = Transform(axes / np.linalg.norm(axes, axis=1, keepdims=True), np.ones(3))
    assert pose.inverse().apply(pose.apply([3.0, -2, 1])) == pytest.approx([3, -2, 1], abs=1e-12)


@given(seeds)
def test_a_rigid_fit_recovers_the_motion_of_three_points(seed):
    rng = np.random.default_rng(seed)
    pose, points = (
        Transform(Rotation.random(rng=rng).as_matrix(), rng.normal(size=3)),
        rng.normal(size=(3, 3)),
    )
    rotation, translation = fit_rigid(points, pose.apply(points))
    assert rotation == pytest.approx(pose.rotation, abs=1e-8)
    assert translation == pytest.approx(pose.translation_m, abs=1e-8)


@pytest.mark.parametrize("diagonal", [(1, 1, -1), (1, 1, 1.1)])
def test_a_reflection_or_a_scale_is_no_pose(diagonal):
    with pytest.raises(ValueError, match="rotation"):
        Transform(np.diag(diagonal), np.zeros(3))
