from dataclasses import replace

import cv2
import numpy as np
import pytest
import tomli_w

from golfswing.geometry.projection import project
from golfswing.geometry.transform import camera_from_world
from golfswing_builders.multiview import known_cameras, reconstruct
from golfswing_schemas.errors import GolfSwingError
from golfswing_schemas.skeleton import GOLFPOSE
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

pytestmark = pytest.mark.slow

ROOM = cv2.GaussianBlur(
    np.random.default_rng(0).integers(0, 256, (45, 80), np.uint8).repeat(4, 0).repeat(4, 1), (5, 5), 0
)


def selfie(points):
    points[:] = points[:, MIRROR] * (-1, 1) + (1279, 0)


def ramp(times_s):
    """Real time, then a quarter of the speed from the top of the swing, as a phone exports it."""
    return np.interp(times_s, [0, 0.9, 2.9, 5], [0, 0.9, 1.4, 3.5])


def other_tempo(times_s):
    """A quicker backswing, and a downswing that is a tenth slower."""
    top_s = swing(5).top_s - LINE.offset_s
    return (
        times_s
        + np.interp(times_s, [0.2, top_s, top_s + 0.2], [-0.06, 0, 0])
        - 0.1 * (times_s - top_s).clip(0)
    )


def scrambled(points):
    points[:] = np.random.default_rng(0).permutation(points)


def mostly_lost(points):
    """Found for a fifth of a second at a time, and at the very end."""
    frames = np.arange(len(points))
    points[(frames % 30 >= 10) & (frames < len(points) - 2)] = np.nan


def panned(view, shift_px):
    return replace(view, stills=[np.roll(ROOM, shift, axis=1) for shift in shift_px])


MISTAKES = {
    "two different swings": lambda: LINE.film(seed=5, clock=other_tempo),
    "mirrored": lambda: edited(LINE.film(), selfie),
    "ramp": lambda: LINE.film(clock=ramp),
    "too close together, or": lambda: Phone(camera_at(-9), 50, 0.03).film(),
    "too close together": FRONT.film,
    "opposite": lambda: Phone(camera_at(180), 50, 0.03).film(),
    "camera line moved while it filmed": lambda: panned(LINE.film(), [0, 0, 0, 0, 0, 4, 4, 4]),
    "moves too little": lambda: LINE.film(clock=np.zeros_like),
    "do not show the same motion": lambda: edited(LINE.film(), scrambled),
    "two views show only": lambda: edited(LINE.film(), mostly_lost),
    "found in under 15 frames": lambda: edited(LINE.film(), lambda points: points[5:].fill(np.nan)),
}


@pytest.mark.parametrize("cause", MISTAKES)
def test_a_mistake_is_refused_with_its_cause(cause):
    with pytest.raises(GolfSwingError, match=f"trial swing: .*{cause}"):
        reconstruct({"swing": {"front": FRONT.film(), "line": MISTAKES[cause]()}}, GOLFPOSE, HEIGHT_M)


def test_a_height_in_centimetres_is_refused():
    with pytest.raises(GolfSwingError, match="in metres"):
        reconstruct({}, GOLFPOSE, 180)


def test_trials_after_a_camera_moved_are_refused_and_the_others_kept():
    tilted = replace(LINE, camera=camera_at(-80, 4.2, 1100, aside_m=0.12))
    lines = {
        "swing": panned(LINE.film(), [0] * 3),
        "again": panned(LINE.film(), [0] * 3),
        "panned": panned(LINE.film(), [4] * 3),
        "tilted": tilted.film(),
    }
    trials = {name: {"front": FRONT.film(), "line": line} for name, line in lines.items()}
    found = reconstruct(trials | {"alone": {"front": FRONT.film()}}, GOLFPOSE, HEIGHT_M)
    assert list(found.trials) == ["swing", "again"] and np.nanmean(errors_mm(found)) < 22
    assert "line moved between" in found.refused["panned"] and "one was moved" in found.refused["tilted"]
    assert "only one camera" in found.refused["alone"]


def test_a_calibration_of_another_day_is_refused():
    known = {"front": FRONT.camera, "line": camera_at(-80, 4.2, 1100, aside_m=0.1)}
    with pytest.raises(GolfSwingError, match="calibration does not fit"):
        reconstruct({"swing": {"front": FRONT.film(), "line": LINE.film()}}, GOLFPOSE, None, known)


def test_a_calibration_in_the_folder_is_found_and_scaled_to_the_videos(tmp_path):
    def table(camera):
        (focal, _), (x, y), pose = camera.lens.focal_px, camera.lens.centre_px, camera_from_world(camera)
        return {
            "size": camera.size_px,
            "matrix": [[focal, 0, x], [0, focal, y], [0, 0, 1]],
            "distortions": camera.lens.distortion,
            "rotation": pose.rotation.tolist(),
            "translation": pose.translation_m.tolist(),
        }

    (tmp_path / "rig.toml").write_text(
        tomli_w.dumps({"cam_01": table(FRONT.camera), "cam_02": table(LINE.camera)})
    )
    (tmp_path / "other").mkdir()  # Another subject's.
    (tmp_path / "other/a.cam1.mp4").touch()
    (tmp_path / "other/rig.toml").write_text(tomli_w.dumps({"cam_01": table(LINE.camera)}))
    known = known_cameras(tmp_path, {"cam1": (640, 360), "cam2": (1280, 720), "third": (64, 48)})
    assert list(known) == ["cam1", "cam2"] and known["cam2"] == LINE.camera
    point = (0.9, 0.1, 1.5)
    assert project(known["cam1"], point)[0] == pytest.approx(project(FRONT.camera, point)[0] / 2 - 0.25)
    with pytest.raises(GolfSwingError, match="videos of camera cam1 are 720 × 1280"):
        known_cameras(tmp_path, {"cam1": (720, 1280)})


def test_board_photographs_give_the_lens(samples, tmp_path):
    (tmp_path / "boards/left").mkdir(parents=True)
    for picture in sorted((samples / "chessboard").glob("*.jpg"))[:8]:
        (tmp_path / "boards/left" / picture.name).symlink_to(picture)
    known = known_cameras(tmp_path, {"left": (640, 480), "right": (640, 480)})
    assert list(known) == ["left"] and known["left"].focal_px[0] == pytest.approx(535.9, rel=0.01)
