import numpy as np
import pytest

from golfswing.geometry.projection import project
from golfswing.geometry.transform import camera_from_world
from golfswing_builders import import_release
from golfswing_builders.importing.golfpose.paper import paper_cameras
from golfswing_schemas.errors import GolfSwingError
from tests.builders.importing.golfpose.stand_in import to_pixels

pytestmark = pytest.mark.usefixtures("no_report")

VICON_M = np.array([[300, 0, 1000], [0, -400, 30], [500, 600, 2100]]) / 1000
# What the authors' own code gives for those points: millimetres in the camera's frame, and pixels.
THEIRS = {
    "cam0": (
        [[8.829, -90.077, 4214.923], [347.167, 888.83, 3869.646], [-552.95, -1189.63, 4510.326]],
        [[633.467, 350.197], [740.879, 658.916], [482.412, 56.111]],
    ),
    "cam1": (
        [[207.145, -155.391, 3516.728], [739.5, 797.113, 3542.371], [-414.433, -1237.568, 3285.742]],
        [[1025.832, 561.117], [1267.887, 1001.938], [723.022, 21.261]],
    ),
}


@pytest.mark.parametrize("name", THEIRS)
def test_the_cameras_give_the_authors_coordinates(name):
    camera, (camera_mm, pixels) = paper_cameras()[name], THEIRS[name]
    np.testing.assert_allclose(camera_from_world(camera).apply(VICON_M) * 1000, camera_mm, rtol=0, atol=0.01)
    np.testing.assert_allclose(project(camera, VICON_M)[0], pixels, rtol=0, atol=0.01)
    np.testing.assert_allclose(to_pixels(VICON_M, name), pixels, rtol=0, atol=0.01)


def test_a_small_residual_is_reported_and_the_2d_is_kept(npz_only):
    for swings in npz_only.pixels.values():
        for cameras in swings.values():
            cameras[1] += (3, 4)
    npz_only.save_npz()
    release = import_release(npz_only.folder)
    assert "cam1, the 3D differs from the file's 2D by 5.000 px (median)" in " ".join(release.manifest.notes)
    labels = release.arrays("test")
    rows = (labels["subject"] == "G6") & (labels["camera"] == "cam1")
    np.testing.assert_array_equal(labels["keypoints_2d"][rows], npz_only.pixels["G6"]["Swing04"][1])


@pytest.mark.parametrize(
    "change",
    [
        lambda world, pixels: np.add(pixels[0], 20, out=pixels[0]),
        lambda world, pixels: np.multiply(world, 1000, out=world),
        lambda world, pixels: pixels.reverse(),
    ],
    ids=["camera moved", "millimetres", "cameras swapped"],
)
def test_one_swing_from_another_rig_is_refused(npz_only, change, data_home):
    change(npz_only.world["G2"]["Swing02"], npz_only.pixels["G2"]["Swing02"])
    npz_only.save_npz()
    with pytest.raises(GolfSwingError, match=r"G2/Swing02 in cam0.*another rig"):
        import_release(npz_only.folder)
    assert not any(data_home.iterdir())


def test_a_point_that_the_lens_folds_into_the_image_is_not_visible(npz_only):
    far = camera_from_world(paper_cameras()["cam0"]).inverse().apply([0.6 * 4, 0, 4])
    world = npz_only.world["G6"]["Swing04"]
    world[0, 21] = far
    npz_only.pixels["G6"]["Swing04"] = [to_pixels(world, name) for name in THEIRS]
    npz_only.save_npz()
    labels = import_release(npz_only.folder).arrays("test")
    row = np.flatnonzero(labels["subject"] == "G6")[0]
    assert labels["keypoints_2d"][row, 21, 0] == pytest.approx(882, abs=1)
    assert labels["visibility"][row, 20:].tolist() == [2, 0]
