import json

import cv2
import numpy as np
import pytest
import tomli_w
from scipy.spatial.transform import Rotation

from golfswing.geometry.projection import project
from golfswing_builders.calibration.files import describe_calibration, read_calibration
from golfswing_builders.calibration.rig import calibrate_camera
from golfswing_schemas.errors import GolfSwingError
from golfswing_schemas.recipe import CameraSettings, MocapSettings
from tests.builders.calibration import scene
from tests.builders.calibration.scene import DISTORTION, LEVEL, MATRIX, SIZE, worst_error_px
from tests.builders.calibration.xcp_files import write_xcp, xcp_camera


def load(path, camera_id=None):
    return calibrate_camera(CameraSettings(calibration=path.name, id=camera_id), MocapSettings(), path.parent)


def write_toml(folder, per_metre=1, metadata=None, **changes):
    camera = {
        "name": "left",
        "size": list(SIZE),
        "matrix": MATRIX.tolist(),
        "distortions": DISTORTION.tolist(),
        "rotation": Rotation.from_matrix(LEVEL.rotation).as_rotvec().tolist(),
        "translation": (LEVEL.translation_m * per_metre).tolist(),
    }
    (folder / "rig.toml").write_text(tomli_w.dumps({"cam_0": camera | changes, "metadata": metadata or {}}))
    return folder / "rig.toml"


@pytest.mark.parametrize(("per_metre", "metadata"), [(1, {}), (1000, {}), (100, {"units": "cm"})])
def test_toml_in_any_unit_gives_the_same_camera(per_metre, metadata, tmp_path):
    found = load(write_toml(tmp_path, per_metre, metadata), "left")
    assert worst_error_px(found.candidates[0], LEVEL) < 1e-6
    assert bool(found.quality.warnings) == (per_metre == 1000)


def test_a_doubtful_unit_stops_the_pose_but_not_the_lens(tmp_path):
    with pytest.raises(GolfSwingError, match="could be in cm or mm"):
        load(write_toml(tmp_path, 100))
    settings = scene.write_anchor(tmp_path).model_copy(update={"calibration": "rig.toml"})
    assert worst_error_px(calibrate_camera(settings, MocapSettings(), tmp_path).candidates[0], LEVEL) < 0.15


def test_a_fisheye_in_toml_projects_as_in_opencv(tmp_path):
    distortion, points = [0.05, -0.01, 0.002, 0.0], np.array([[0.9, 0, 1.6], [-0.8, 0.1, 0.3]])
    (camera,) = load(write_toml(tmp_path, fisheye=True, distortions=distortion)).candidates
    zero = np.zeros(3)
    expected, _ = cv2.fisheye.projectPoints(
        LEVEL.apply(points)[None], zero, zero, MATRIX, np.array(distortion)
    )
    np.testing.assert_allclose(project(camera, points)[0], expected[0], atol=1e-6)


def test_the_papers_lens_which_turns_back_yields_a_warning(tmp_path):
    matrix = [[1265.6, 0, 630.8], [0, 1268.8, 377.3], [0, 0, 1]]
    path = write_toml(tmp_path, size=[1280, 720], matrix=matrix, distortions=[-0.78, 5.44, 0, 0, -23.57])
    (warning,) = load(path).quality.warnings
    assert "turns back" in warning
    assert describe_calibration(path)["cameras"]["left"]["warnings"] == [warning]


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"matrix": MATRIX.T.tolist()}, "the matrix must be"),
        ({"size": [320, 240]}, "hold the principal point"),
        ({"distortions": [0.1, 0.2, 0.3]}, "4, 5, 8 or 12"),
        ({"translation": [1, "2,5", 3]}, "`translation` must be 3"),
        ({"rotation": [0, 0, float("nan")]}, "`rotation` must be 3"),
        ({"fisheye": "false"}, "true or false"),
        ({"rotation": [0, 0, 0], "translation": [0, 0, 0]}, "not where the camera stands"),
    ],
)
def test_a_wrong_toml_is_refused(changes, message, tmp_path):
    with pytest.raises(GolfSwingError, match=message):
        load(write_toml(tmp_path, **changes))


def test_yaml_with_four_coefficients_must_name_its_model(tmp_path):
    path = tmp_path / "ros.yaml"
    text = (
        "image_width: 640\nimage_height: 480\ncamera_matrix: {data: [600, 0, 320, 0, 600, 240, 0, 0, 1]}\n"
        "distortion_coefficients: {data: [1e-2, 0., 0, 0]}\n"
    )
    path.write_text(text)
    with pytest.raises(GolfSwingError, match="distortion_model"):
        read_calibration(path)
    path.write_text(text + "distortion_model: equidistant\n")
    lens = read_calibration(path)["camera"].intrinsics.lens
    assert (lens.model, lens.distortion) == ("fisheye", (0.01, 0, 0, 0))


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('VICON_RADIAL2="Vicon3Parameter 320.0 240.0 0', 'VICON_RADIAL="', "older VICON_RADIAL"),
        ("Vicon3Parameter", "Vicon5Parameter", "Vicon5Parameter"),
        ("<KeyFrame ", "<Nothing ", "not calibrated"),
        ('FOCAL_LENGTH="600"', 'FOCAL_LENGTH="0"', "not calibrated"),
        ('FOCAL_LENGTH="600"', 'FOCAL_LENGTH="600,5"', "FOCAL_LENGTH is '600,5'"),
        ('RATIO="1"', 'RATIO="2"', "not square"),
    ],
)
def test_an_unusable_camera_of_an_xcp_is_refused_and_spares_the_others(old, new, message, tmp_path):
    path = write_xcp(tmp_path / "a.xcp", xcp_camera(1, LEVEL), xcp_camera(2, LEVEL).replace(old, new))
    with pytest.raises(GolfSwingError, match=f"camera 2: .*{message}"):
        load(path, "2")
    np.testing.assert_allclose(project(load(path, "1").candidates[0], [0, 0, 1])[0], (320, 240))
    described = json.loads(json.dumps(describe_calibration(path)))["cameras"]
    np.testing.assert_allclose(described["1"]["position_m"], [0.3, -2.2, 1.2])
    assert message in described["2"]["problem"]


def test_a_missing_or_wrong_id_lists_the_choices(tmp_path):
    path = write_xcp(tmp_path / "a.xcp", xcp_camera(2111270, LEVEL), xcp_camera(5, LEVEL, system="MX"))
    with pytest.raises(GolfSwingError, match=r"Give `id`: 2111270\.$"):
        load(path)
    with pytest.raises(GolfSwingError, match="Did you mean '2111270'"):
        load(path, "2111271")


@pytest.mark.parametrize("suffix", [".xcp", ".toml", ".yml", ".json", ".txt", ".qca.txt", ".xml", ".pickle"])
@pytest.mark.parametrize("content", [b"", b"\xff\xd8\x00\x80", b"a = 1", b"[1, 2]", b"a: [", b"<a><Camera"])
def test_a_file_that_is_no_calibration_is_refused_by_name(suffix, content, tmp_path):
    (path := tmp_path / f"other{suffix}").write_bytes(content)
    with pytest.raises(GolfSwingError, match=path.name):
        read_calibration(path)
