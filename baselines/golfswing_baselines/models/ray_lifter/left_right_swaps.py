"""Putting left and right back where a 2D model swapped the arms or the legs for a while."""

import numpy as np

from golfswing.arrays import Floats, Mask
from golfswing_baselines.models.ray_lifter.body_fit import RADIUS_M, body_radius
from golfswing_schemas.skeleton import GOLFPOSE

_LIMBS = (("hip", "knee", "foot"), ("shoulder", "elbow", "wrist"))
#: How far the line from a right point to its left twin commonly changes: in any frame, and in a second.
_SHAKE_M, _SPEED_MPS = 0.04, 1.5
#: The costs of a swap's start or end, and of each second that it lasts, as minus the logarithm of a chance.
_SWITCH, _STAY = 3.0, 3.0


def unswapped(rays: Floats, fps: float) -> Floats:
    """Rays (frames, 22, 3), with the sides exchanged in runs of frames that begin and end with a jump."""
    rays, radius = rays.copy(), body_radius(rays[..., :2])
    if len(rays) < 3 or not radius > 0:
        return rays
    usual = (_SHAKE_M + _SPEED_MPS / fps) * radius / RADIUS_M
    for limb in _LIMBS:
        left, right = ([GOLFPOSE.index(f"{side}_{name}") for name in limb] for side in ("left", "right"))
        across = (rays[:, left, :2] - rays[:, right, :2]) / usual
        # Each frame is compared with the last one that showed the pair.
        shown = np.where(np.isfinite(across[..., :1]), np.arange(len(rays))[:, None, None], 0)
        before = np.take_along_axis(across, np.maximum.accumulate(shown)[:-1], axis=0)
        kept, turned = (
            np.nansum(np.log1p(np.square(across[1:] - s * before).sum(-1)), axis=1) for s in (1, -1)
        )
        frames = np.flatnonzero(_likeliest_swaps(turned - kept + _SWITCH, _STAY / fps))[:, None]
        rays[frames, left + right] = rays[frames, right + left]
    return rays


def _likeliest_swaps(switches: Floats, stay: float) -> Mask:
    """Viterbi's choice of the swapped frames, from the cost (frames − 1,) of a change after each frame."""
    plain, swapped, changed = 0.0, stay, []
    for cost in switches.tolist():
        changed.append((swapped + cost < plain, plain + cost < swapped))
        plain, swapped = min(plain, swapped + cost), min(swapped, plain + cost) + stay
    states = [swapped < plain]
    for change in reversed(changed):
        states.append(states[-1] ^ change[states[-1]])
    return np.array(states[::-1])
