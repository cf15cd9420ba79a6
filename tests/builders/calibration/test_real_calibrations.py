import csv
import json
import shutil
import tomllib

import numpy as np
import pytest
import tomli_w

from golfswing.geometry.projection import in_image, project
from golfswing.geometry.transform import Transform, place_camera
from golfswing_builders.calibration.files import read_calibration
from golfswing_builders.calibration.rig import calibrate_camera, calibrate_lens
from golfswing_builders.calibration.standalone import from_recipe
from golfswing_builders.mocap.read import read_mocap
from golfswing_builders.recipe.read import read_recipe
from golfswing_schemas.recipe import Board, Charuco
from tests.builders.calibration.scene import true_pixels
from tests.builders.lab import save_recipe

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("name", ["front", "side"])
def test_the_studio_is_recovered_from_its_photographs(name, samples):
    folder = samples / "studio"
    recipe, truth = read_recipe(folder / "recipe.toml"), json.loads((folder / "truth.json").read_text())[name]
    (camera,) = calibrate_camera(recipe.cameras[name], recipe.mocap, folder).candidates
    points = read_mocap(folder / "driver.c3d").positions_m.reshape(-1, 3)
    points = points[np.isfinite(points).all(axis=1)]
    pose = Transform(np.array(truth["rotation"]), np.array(truth["translation_m"]))
    expected = true_pixels(pose, points, np.array(truth["matrix"]), np.array(truth["distortion"]))
    errors = np.linalg.norm(project(camera, points)[0] - expected, axis=1)[in_image(camera.size_px, expected)]
    assert len(errors) > 15_000
    assert errors.mean() < 0.05
    assert errors.max() < 0.2


@pytest.mark.parametrize(
    ("board", "published_px", "views"),
    [
        (Board(images="chessboard/*.jpg", corners=(9, 6), square_mm=25), 535.9, 13),
        (Board(images="pose2sim/boards", corners=(4, 7), square_mm=60), 1671.5, 7),
    ],
)
def test_real_photographs_give_the_published_focal_length(board, published_px, views, samples):
    found = calibrate_lens(board, samples)
    print(f"{board.images}: focal length {found.lens.focal_px[0] / published_px - 1:+.2%}")
    assert found.lens.focal_px[0] == pytest.approx(published_px, rel=0.01)
    assert found.quality.rms_px < 0.2
    assert found.quality.views_used == views


def test_a_real_charuco_video_that_covers_little_gives_a_rough_lens_and_says_so(samples):
    charuco = Charuco(dictionary="DICT_4X4_1000", marker_mm=40.5)
    found = calibrate_lens(
        Board(video="charuco/cam_3.mp4", corners=(3, 4), square_mm=54, charuco=charuco), samples
    )
    # 1.06% off, which misses the 1% that the photographs meet.
    assert found.lens.focal_px[0] == pytest.approx(640.4, rel=0.015)
    assert found.quality.warnings == (
        "The board covered only 7% of the image. Labels elsewhere in it are less sure.",
    )


def test_an_xcp_projects_onto_vicons_own_centroids(samples):
    def rows(name):
        return list(csv.DictReader((samples / "xcp" / name).read_text().splitlines()))

    wand_m = (
        np.array([[float(row[f"markerPos{axis}"]) for axis in "XYZ"] for row in rows("vero_markers.csv")])
        / 1000
    )
    pixels = {
        device: project(
            place_camera(one.intrinsics.size_px, one.intrinsics.lens, one.camera_from_world), wand_m
        )[0]
        for device, one in read_calibration(samples / "xcp/vero.xcp").items()
    }
    errors = [
        np.linalg.norm(
            pixels[row["cameraName"][-8:-1]] - (float(row["positionX"]), float(row["positionY"])), axis=1
        ).min()
        for row in rows("vero_centroids.csv")
        if row["positionX"]
    ]
    np.testing.assert_allclose(pixels["2123114"][2], (833.666, 1061.374), atol=0.002)
    print(f"Vero: mean {np.mean(errors):.2f} px")
    assert len(errors) == 45
    assert np.mean(errors) < 0.7


def test_the_video_cameras_of_a_nexus_xcp_are_told_from_the_rest(samples):
    cameras = read_calibration(samples / "xcp/vue.xcp")
    assert {camera.description for camera in cameras.values() if camera.is_video} == {"Vue"}
    assert (len(cameras), cameras["2111270"].is_video) == (25, True)


def test_opencvs_own_yaml_is_read(samples):
    found = read_calibration(samples / "chessboard/left_intrinsics.yml")["camera"].intrinsics
    assert found.size_px == (640, 480)
    figures = (found.lens.focal_px[0], *found.lens.centre_px, found.quality.rms_px)
    assert figures == pytest.approx((535.9, 342.3, 235.6, 0.39), abs=0.05)


def test_calibrate_takes_up_from_the_trials_when_the_recipe_does_not_give_it(samples, tmp_path):
    """The studio is y-up. Taken as z-up, the board's turn cannot be told."""
    truth = json.loads((samples / "studio/truth.json").read_text())["front"]
    recipe = tomllib.loads((samples / "studio/recipe.toml").read_text())
    del recipe["mocap"], recipe["cameras"]["front"]["board"]["images"]
    lens = {"size": [1280, 720], "matrix": truth["matrix"], "distortions": truth["distortion"]}
    (tmp_path / "lens.toml").write_text(tomli_w.dumps({"lens": lens}))
    recipe["cameras"]["front"]["calibration"] = "lens.toml"
    (tmp_path / "boards/front").mkdir(parents=True)
    for name in ("driver.c3d", "boards/front/anchor.jpg", "boards/front/anchor.c3d"):
        shutil.copy(samples / "studio" / name, tmp_path / name)
    pose = from_recipe(save_recipe(tmp_path, recipe), None, ["front"])["front"].camera_from_world
    np.testing.assert_allclose(pose.rotation, truth["rotation"], atol=1e-3)
