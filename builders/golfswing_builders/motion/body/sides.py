"""Whether left and right are the subject's own."""

from collections.abc import Collection

import numpy as np

from golfswing.arrays import Floats
from golfswing.geometry.track import Track
from golfswing.geometry.vectors import lengths, unit
from golfswing_builders.motion.body.bones import RELABEL, body_scale
from golfswing_builders.motion.body.joints import SIDES, joint, middle, percentile
from golfswing_schemas.errors import GolfSwingError

# Each pair of joints, and the pair that it is attached to. Parents come first.
_PARENTS = {
    "knee": "hip", "ankle": "knee", "heel": "ankle", "big_toe": "ankle", "small_toe": "ankle",
    "shoulder": "hip", "elbow": "shoulder", "wrist": "elbow", "ear": "shoulder", "eye": "shoulder",
}  # fmt: skip
_NO_BONE = ("shoulder", "ear", "eye")
# Hands cross on a grip, so their sides tell nothing unless they are this far apart.
_MAY_CROSS, _HANDS_APART_M = ("wrist",), 0.12
_CROSSED_M = 0.03
# Bones that stray by less than this are steady, whatever an exchange would gain.
_STEADY_M = 0.02
# How far a knee must move out of line, as the leg shortens, to show the front.
_BEND_M = 0.04
_HANDS_TOGETHER_M, _HANDS_AWAY_M = 0.25, 0.15


def check_sides(track: Track) -> None:
    """Refuse a trial in which left and right are swapped throughout, for some joints or for all."""
    # Whether each pair's labels are the other way round than the hips'.
    flipped = {"hip": False}
    for pair, parent in _PARENTS.items():
        flipped[pair] = flipped[parent] != _is_crossed(track, pair, parent)
    seen = [pair for pair in flipped if np.isfinite(middle(track, pair)).any()]
    hips_swapped = faces_backward(track, [pair for pair in flipped if flipped[pair]])
    if hips_swapped is None:
        hips_swapped = 2 * sum(flipped[pair] for pair in seen) > len(seen)
    swapped = [pair for pair in seen if flipped[pair] != hips_swapped]
    if swapped == seen and seen:
        raise GolfSwingError(
            "left and right are swapped for the whole body: by its labels it faces backward. Either the "
            f"markers are labelled from the viewer's side, or the export mirrors an axis. {RELABEL}"
        )
    if swapped:
        names = ", ".join(f"{pair.replace('_', ' ')}s" for pair in swapped)
        raise GolfSwingError(f"left and right are swapped for the {names}. {RELABEL}")


def _across(track: Track, pair: str) -> Floats:
    return joint(track, f"left_{pair}") - joint(track, f"right_{pair}")


def _is_crossed(track: Track, pair: str, parent: str) -> bool:
    """Whether the left of `pair` belongs to the right of `parent`.

    Joints that are mostly on their own sides are not crossed. If they are not, their bones may still show
    that they belong there, as bones are steady only when rightly joined. Bones alone prove no swap: those of
    markerless points change by centimetres.
    """
    leftward_m = percentile(np.vecdot(_across(track, pair), unit(_across(track, parent))))
    if leftward_m > (_HANDS_APART_M if pair in _MAY_CROSS else 0):
        return False
    if pair not in _NO_BONE:
        as_is, exchanged = (_unsteadiness_m(track, pair, parent, sides) for sides in (SIDES, SIDES[::-1]))
        if as_is > max(_STEADY_M, 1.5 * exchanged):
            return True
        if exchanged > max(_STEADY_M, 1.5 * as_is):
            return False
    return pair not in _MAY_CROSS and leftward_m < -_CROSSED_M


def _unsteadiness_m(track: Track, pair: str, parent: str, sides: tuple[str, ...]) -> float:
    """The mean range of the two bones' lengths, when the `sides` of `pair` are joined to left and right."""
    bones = (
        lengths(joint(track, f"{own}_{pair}") - joint(track, f"{side}_{parent}"))
        for own, side in zip(sides, SIDES, strict=True)
    )
    return sum(percentile(bone, 90) - percentile(bone, 10) for bone in bones) / 2


def faces_backward(track: Track, flipped: Collection[str] = ()) -> bool | None:
    """Whether the front of the body is behind it, going by the hips' labels; None if nothing shows the front.

    Knees go forward as they bend, and hands that hold something together are in front of the chest. The
    pairs in `flipped` are labelled the other way round than the hips.
    """
    scale = body_scale(track)
    bends_m = []
    for side, other in (SIDES, SIDES[::-1]):
        hip, knee, ankle = (
            joint(track, f"{other if x in flipped else side}_{x}") for x in ("hip", "knee", "ankle")
        )
        ahead_m = np.vecdot(knee - ankle, unit(np.cross(_across(track, "hip"), hip - ankle)))
        # The change alone counts: where a straight knee lies depends on where its markers were put.
        reach_m = lengths(hip - ankle)
        bent, straight = reach_m <= percentile(reach_m, 10), reach_m >= percentile(reach_m, 90)
        bends_m.append(percentile(ahead_m[bent]) - percentile(ahead_m[straight]))
    if abs(bend_m := float(np.mean(bends_m))) > _BEND_M * scale:
        return bend_m < 0

    shoulders = middle(track, "shoulder")
    forward = unit(np.cross(_across(track, "shoulder"), shoulders - middle(track, "hip")))
    together = lengths(_across(track, "wrist")) < _HANDS_TOGETHER_M * scale
    hands_m = percentile(np.vecdot(middle(track, "wrist") - shoulders, forward)[together])
    if "shoulder" in flipped:
        hands_m = -hands_m
    # Hands can be clasped behind the back, but not far behind it.
    if together.mean() > 0.25 and (hands_m > _HANDS_AWAY_M * scale or hands_m < -1.5 * _HANDS_AWAY_M * scale):
        return hands_m < 0
    return None
