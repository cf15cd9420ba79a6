"""Which way is up, and whether a camera stands where it could have filmed the body."""

import math
from typing import Literal

import numpy as np

from golfswing.arrays import Floats
from golfswing.geometry.projection import in_image, project
from golfswing.geometry.track import Track
from golfswing.geometry.transform import Transform, camera_from_world
from golfswing.geometry.vectors import unit
from golfswing_builders.motion.body.joints import SIDES, joint, middle, percentile
from golfswing_schemas.base import Axis, axis_vector
from golfswing_schemas.camera import Camera
from golfswing_schemas.errors import GolfSwingError

UpSource = Literal["recipe", "body", "default"]

_AXES: tuple[Axis, ...] = ("z", "y", "x", "-z", "-y", "-x")
# A golfer leans by up to 20° from the feet, and by 45° from the hips.
_CLEARLY_UP, _POSSIBLY_UP = math.cos(math.radians(35)), math.cos(math.radians(55))
# A camera may stand on the floor beside a raised platform.
_BELOW_FLOOR_M = 0.6
_MOST_FRAMES = 2000


def find_up(track: Track, stated: Axis | None) -> tuple[Axis, UpSource]:
    """The world's up axis, and what gave it. A `stated` one that the body contradicts is refused."""
    rising = _rising(track)
    if not len(rising):
        return (stated, "recipe") if stated else ("z", "default")
    uprightness = {axis: percentile(rising @ axis_vector(axis)) for axis in _AXES}
    likeliest = max(_AXES, key=uprightness.__getitem__)
    if stated is None and uprightness[likeliest] > _CLEARLY_UP:
        return likeliest, "body"
    # A twentieth of the trial is enough: someone may lie down, or bend over, for the rest.
    if percentile(rising @ axis_vector(stated or "z"), 95) > _POSSIBLY_UP:
        return (stated, "recipe") if stated else ("z", "default")
    if stated:
        raise GolfSwingError(
            f'up = "{stated}" under [mocap], but the body stands along {likeliest}. Set up = "{likeliest}", '
            "or leave `up` out. It names an axis of the world, after `axes` is applied."
        )
    raise GolfSwingError(
        f"the body stands along no axis, though nearest to {likeliest}. If that is up, set "
        f'up = "{likeliest}" under [mocap].'
    )


def check_in_view(track: Track, camera: Camera, up: Axis) -> None:
    """Refuse a camera that is under the body's floor or never has it in view: they are not in one world."""
    pose, upward = camera_from_world(camera), axis_vector(up)
    picture_up = picture_up_axis(pose)
    remedy = (
        "Check that the calibration is of this session, and in the mocap's world and unit."
        if picture_up == up
        else f"Up is {up} for the body, but seems to be {picture_up} for the camera. Set `axes` under "
        "[mocap] to the file's axes that are the calibration's x, y and z, such as "
        '["z", "x", "y"] for a file with y up.'
    )
    ankles = np.concatenate([joint(track, f"{side}_ankle") for side in SIDES])
    height_m = float(pose.inverse().translation_m @ upward) - percentile(ankles @ upward, 5)
    if height_m < -_BELOW_FLOOR_M:
        raise GolfSwingError(f"the camera would be {-height_m:.1f} m below the subject's feet. {remedy}")
    if height_m < 0 and picture_up != up:
        raise GolfSwingError(f"the camera would be turned on its side, and lower than the ankles. {remedy}")

    poses = track.positions_m[:: len(track.positions_m) // _MOST_FRAMES + 1]
    in_view = in_image(camera.size_px, project(camera, poses)[0]).sum(axis=1).max()
    if in_view < min(3, math.ceil(np.isfinite(poses[..., 0]).sum(axis=1).max() / 2)):
        raise GolfSwingError(f"the subject is never in the camera's view. {remedy}")


def picture_up_axis(camera_from_world: Transform) -> Axis:
    """The world's axis that is nearest to up in a camera's picture."""
    return max(_AXES, key=lambda axis: -camera_from_world.rotation[1] @ axis_vector(axis))


def _rising(track: Track) -> Floats:
    """(N, 3): the direction from the lowest to the highest pair of joints, where both are seen."""
    for upper, lower in (("shoulder", "ankle"), ("hip", "ankle"), ("shoulder", "knee"), ("shoulder", "hip")):
        rising = unit(middle(track, upper) - middle(track, lower))
        if (seen := np.isfinite(rising[:, 0])).any():
            return np.asarray(rising[seen])
    return np.empty((0, 3))
