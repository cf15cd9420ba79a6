import pickle
from pathlib import Path

import cv2
import numpy as np
import pytest

from golfswing.geometry.projection import project
from golfswing_builders.calibration.files import describe_calibration, read_calibration
from golfswing_builders.motion.keypoints import load_marker_set
from golfswing_builders.motion.trial import read_motion
from golfswing_schemas.errors import GolfSwingError
from golfswing_schemas.recipe import MocapSettings
from golfswing_schemas.skeleton import GOLFPOSE
from tests.builders.calibration.scene import DISTORTION, LEVEL, MATRIX, SIZE, worst_error_px
from tests.builders.calibration.test_files import load

DATA = Path(__file__).parent / "data"
ECHO = """header:
  frame_id: "camera"
height: 800
width: 848
distortion_model: "equidistant"
D: [-0.004, 0.04, -0.035, 0.005, 0.0]
K: [290.0, 0.0, 424.0, 0.0, 290.0, 400.0, 0.0, 0.0, 1.0]
binning_x: 0
binning_y: 0
roi:
  height: 0
  width: 0
---
"""


def edited(name, folder, old, new):
    text = (DATA / name).read_text()
    assert old in text
    (folder / name).write_text(text.replace(old, new, 1))
    return folder / name


@pytest.mark.parametrize(
    ("name", "camera", "size_px", "model", "focal_px", "distortion"),
    [
        ("fisheye.yaml", "camera", (848, 800), "fisheye", 290, (-0.004, 0.04, -0.035, 0.005)),
        ("camchain.yaml", "cam0", (1280, 720), "fisheye", 620, (0.01, -0.002, 0, 0)),
        ("camera.xml", "camera", (1280, 720), "opencv", 900, (-0.1, 0.02, 0, 0, 0)),
    ],
)
def test_lens_files(name, camera, size_px, model, focal_px, distortion):
    found = read_calibration(DATA / name)[camera].intrinsics
    assert (found.size_px, found.lens.model) == (size_px, model)
    assert (found.lens.focal_px, found.lens.distortion) == ((focal_px, focal_px), distortion)


@pytest.mark.parametrize("text", [ECHO, ECHO * 2, ECHO.replace("K:", "k:").replace("D:", "d:")])
def test_an_echo_of_camera_info_is_the_same_lens(text, tmp_path):
    (tmp_path / "echo.yaml").write_text(text)
    found, expected = (
        read_calibration(path)["camera"] for path in (tmp_path / "echo.yaml", DATA / "fisheye.yaml")
    )
    assert (found.intrinsics.size_px, found.intrinsics.lens) == (
        expected.intrinsics.size_px,
        expected.intrinsics.lens,
    )


@pytest.mark.parametrize("suffix", [".xml", ".yml"])
def test_what_opencv_writes_is_read(suffix, tmp_path):
    storage = cv2.FileStorage(str(path := tmp_path / f"lens{suffix}"), cv2.FILE_STORAGE_WRITE)
    storage.write("imageSize", np.array(SIZE, np.int32)[None])
    storage.write("cameraMatrix", MATRIX)
    storage.write("distCoeffs", DISTORTION[None])
    storage.release()
    found = read_calibration(path)["camera"].intrinsics
    assert found.size_px == SIZE
    assert found.lens.distortion == pytest.approx(DISTORTION)
    assert found.lens.centre_px == pytest.approx(MATRIX[:2, 2])


@pytest.mark.parametrize(
    ("name", "old", "new", "message"),
    [
        ("fisheye.yaml", "0.005, 0.0]", "0.005, 0.1]", "at most 4 items"),
        ("fisheye.yaml", "camera_name", "binning_x: 2\ncamera_name", "binned"),
        ("camchain.yaml", "pinhole", "omni", "'omni' is not supported"),
        ("camchain.yaml", "equidistant", "fov", "unknown distortion_model 'fov'"),
        ("camera_array.toml", "[[1.0, 0.0, 0.0]", "[[-1.0, 0.0, 0.0]", "reflection"),
    ],
)
def test_a_model_that_is_not_ours_is_refused(name, old, new, message, tmp_path):
    with pytest.raises(GolfSwingError, match=message):
        load(edited(name, tmp_path, old, new))


def test_caliscope(tmp_path):
    cameras = describe_calibration(DATA / "camera_array.toml")["cameras"]
    assert {name: one["position_m"] for name, one in cameras.items()} == {"0": [0, -4, 1], "1": [-1, -3, 1]}
    pose = "translation = [0.0, 1.0, 4.0]\nrotation = [[1.0, 0.0, 0.0], [0.0, 0.0, -1.0], [0.0, 1.0, 0.0]]"
    path = edited("camera_array.toml", tmp_path, pose, 'translation = "null"\nrotation = "null"')
    assert load(path, "1").candidates
    with pytest.raises(GolfSwingError, match="not where the camera stands"):
        load(path, "0")


def test_a_real_caliscope_rig(samples):
    (camera,) = load(samples / "vendors/camera_array.toml", "0").candidates
    assert camera.rotation[1][0] == pytest.approx(-0.9915778577)
    assert (camera.size_px, round(camera.lens.focal_px[0], 2)) == ((1280, 720), 894.53)


def test_qualisys_gives_the_rig_that_pose2sim_converted(samples):
    for number in range(1, 5):
        (found,) = load(samples / "pose2sim/Calib.qca.txt", f"cam0{number}").candidates
        (twin,) = load(samples / "pose2sim/Pose2Sim_cameras.toml", f"cam_0{number}").candidates
        assert found.size_px == twin.size_px
        np.testing.assert_allclose(found.rotation, twin.rotation, atol=1e-6)
        np.testing.assert_allclose(found.translation_m, twin.translation_m, atol=1e-6)
        np.testing.assert_allclose(
            found.lens.focal_px + found.lens.centre_px, twin.lens.focal_px + twin.lens.centre_px
        )
        # Pose2Sim divides the distortion by 64 too, which the rig's chessboards contradict.
        np.testing.assert_allclose(found.lens.distortion[:4], np.array(twin.lens.distortion) * 64)


def test_opencap_projects_its_own_points(samples):
    settings, rules = MocapSettings(axes=("-z", "x", "-y")), load_marker_set("opencap", samples)
    track = read_motion(samples / "opencap/walk.trc", settings, rules, GOLFPOSE).track
    hip = track.at([3.0])[0][0, GOLFPOSE.index("right_hip")]
    for name, expected in (("cam0", (365.468, 541.944)), ("cam1", (180.355, 545.839))):
        (camera,) = load(samples / "opencap" / name / "cameraIntrinsicsExtrinsics.pickle").candidates
        assert camera.size_px == (720, 1280)
        assert project(camera, hip)[0] == pytest.approx(expected, abs=0.002)


def opencap_pickle(pose=LEVEL):
    return pickle.dumps(
        {
            "distortion": DISTORTION[None],
            "intrinsicMat": MATRIX,
            "imageSize": np.array(SIZE[::-1], float)[:, None],
            "rotation": pose.rotation,
            "translation": pose.translation_m[:, None] * 1000,
        }
    )


def test_a_pickle_is_read_but_never_run(tmp_path):
    (path := tmp_path / "camera.pickle").write_bytes(opencap_pickle())
    assert worst_error_px(load(path).candidates[0], LEVEL) < 1e-6

    class MakesAFile:
        def __reduce__(self):
            return open, (str(tmp_path / "ran"), "w")

    path.write_bytes(pickle.dumps({"intrinsicMat": MakesAFile()}))
    with pytest.raises(GolfSwingError, match="nothing in it was run"):
        load(path)
    assert not (tmp_path / "ran").exists()


def test_a_kind_that_is_not_read_is_named_with_the_way_round(tmp_path):
    (tmp_path / "lab.mcal").write_bytes(b"\xff\xfe<\0")
    with pytest.raises(GolfSwingError, match=r"Motive.*solve = true"):
        load(tmp_path / "lab.mcal")
