from dataclasses import replace

import cv2
import numpy as np
import pytest
import tomli_w

from golfswing.geometry.projection import project
from golfswing.geometry.transform import camera_from_world
from golfswing_builders.calibration.nearby import known_cameras
from golfswing_builders.multiview import reconstruct
from golfswing_builders.multiview.checks import compare_dates
from golfswing_builders.multiview.clocks import SyncedTrial
from golfswing_builders.simulator import CLUBS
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


def elbows_astray(points):
    """Along the epipolar lines, so that the views still agree."""
    points[:, [12, 15], 0] += 150 * np.sin(np.arange(len(points)) / 9)[:, None]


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
    "limbs change their length .* different swings, or": lambda: edited(LINE.film(), elbows_astray),
    "two views show only": lambda: edited(LINE.film(), mostly_lost),
    "found in under 15 frames": lambda: edited(LINE.film(), lambda points: points[5:].fill(np.nan)),
}


@pytest.mark.parametrize("cause", MISTAKES)
def test_a_mistake_is_refused_with_its_cause(cause):
    with pytest.raises(GolfSwingError, match=f"trial swing: .*{cause}"):
        reconstruct({"swing": {"front": FRONT.film(), "line": MISTAKES[cause]()}}, GOLFPOSE, HEIGHT_M)


def test_swings_that_are_alike_are_told_apart_by_what_follows_them():
    def lower_the_arms(points):
        points[-35:, [12, 13, 15, 16], 1] += 80

    views = {"front": FRONT.film(more_s=1), "line": edited(LINE.film(more_s=1), lower_the_arms)}
    with pytest.raises(GolfSwingError, match=r"different poses [23]\.\d s into the first"):
        reconstruct({"swing": views}, GOLFPOSE, HEIGHT_M)
    # If the phones' dates say that it is one swing, the poses are wrong there, and only they are lost.
    dated = {name: replace(view, recorded_s=0) for name, view in views.items()}
    wrists = reconstruct({"swing": dated}, GOLFPOSE, HEIGHT_M).trials["swing"].track.positions_m[:, 13]
    assert np.isnan(wrists[-40:]).all() and np.isfinite(wrists[:200]).mean() > 0.9


def test_a_swing_with_another_club_at_the_same_tempo_is_refused():
    driver, iron = swing(0, CLUBS[0]), swing(0, CLUBS[2])

    def in_step(times_s):
        events = [[one.takeaway_s, one.top_s, one.impact_s, one.finish_s] for one in (driver, iron)]
        return np.interp(times_s + LINE.offset_s, *events) - LINE.offset_s

    views = {"front": FRONT.film(club=CLUBS[0]), "line": LINE.film(club=CLUBS[2], clock=in_step)}
    with pytest.raises(GolfSwingError, match="disagree on the points that move most"):
        reconstruct({"swing": views}, GOLFPOSE, HEIGHT_M)


def test_a_phone_whose_clock_is_wrong_by_the_same_in_most_trials_is_believed():
    def dated(front_s, line_s):
        views = {"front": replace(FRONT.film(), recorded_s=front_s), "line": LINE.film()}
        return SyncedTrial(views | {"line": replace(views["line"], recorded_s=line_s)}, 1, {}, {})

    trials = {"a": dated(0, 600), "b": dated(50, 651), "mixed": dated(90, 730), "undated": dated(0, np.nan)}
    assert list(compare_dates(trials)[0]) == ["a", "b", "mixed"]
    refused, confirmed = compare_dates(trials | {"c": dated(200, 800)})
    assert list(refused) == ["mixed"] and confirmed == {"a", "b", "c"}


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
