"""The lengths of the limbs' bones and of the implement, and whether a person can have them."""

import math
from dataclasses import dataclass
from itertools import combinations, pairwise

import numpy as np

from golfswing.arrays import Floats
from golfswing.geometry.track import Track
from golfswing.geometry.vectors import lengths
from golfswing_builders.motion.body.joints import SIDES, joint, joint_index, middle, percentile, spread
from golfswing_schemas.errors import GolfSwingError

# Each limb's joints, and the lengths between them in an adult. They lie between those of joint centres and
# those of skin markers, which differ by up to a third.
_LIMBS = {("hip", "knee", "ankle"): (0.47, 0.43), ("shoulder", "elbow", "wrist"): (0.33, 0.27)}
_TRUNK_M, ADULT_M = 0.5, 1.75
# As shares of an adult's size: from a child of three to the tallest athlete, with skin markers.
_SMALLEST, _LARGEST = 0.48, 1.45
# How far one bone may be from what the body's size leads one to expect, and from its twin on the other side.
# A shank that ends at a marker on the toe is long.
_SHORTEST, _LONGEST, _MOST_ASYMMETRY = 0.55, 1.8, 1.25
_NARROWEST_M = {"hip": 0.1, "shoulder": 0.15}
# With no known joint, only the span of all keypoints tells the size.
_SPAN_M = (0.03, 6.0)
_UNIT_MISTAKES = {
    0.001: "metres under a header that says mm",
    0.01: "metres under a header that says cm",
    0.1: "centimetres under a header that says mm",
    1 / 25.4: "inches under a header that says mm",
    10: "millimetres under a header that says cm",
    100: "centimetres under a header that says m",
    1000: "millimetres under a header that says m",
}
RELABEL = "Correct the labels in the mocap software, or the markers' names under [keypoints]."


@dataclass(frozen=True)
class Bone:
    """Two keypoints that keep their distance: its median over a trial, and its robust standard deviation."""

    start: str
    end: str
    length_m: float
    spread_m: float


def limb_bones() -> list[tuple[str, str]]:
    """The joints at the ends of each bone of the limbs, and the two hips."""
    pairs = [(f"{side}_{a}", f"{side}_{b}") for limb in _LIMBS for side in SIDES for a, b in pairwise(limb)]
    return [*pairs, ("left_hip", "right_hip")]


def measure_bones(track: Track) -> tuple[Bone, ...]:
    """The bones of the limbs, the width of the hips and the implement's shaft, as far as they are seen."""
    pairs = limb_bones()
    if track.skeleton.implement:
        pairs.append(track.skeleton.implement)
    bones = []
    for start, end in pairs:
        distances = lengths(joint(track, start) - joint(track, end))
        if np.isfinite(distances).any():
            bones.append(
                Bone(_name(track, start), _name(track, end), percentile(distances), spread(distances))
            )
    return tuple(bones)


def body_scale(track: Track) -> float:
    """The body's size as a share of an adult's; NaN if no limb or trunk is seen."""
    shares = [
        _distance_m(track, f"{side}_{a}", f"{side}_{b}") / usual_m
        for limb, usual in _LIMBS.items()
        for side in SIDES
        for (a, b), usual_m in zip(pairwise(limb), usual, strict=True)
    ]
    shares.append(percentile(lengths(middle(track, "shoulder") - middle(track, "hip"))) / _TRUNK_M)
    return percentile(np.array(shares))


def check_size(track: Track) -> None:
    """Refuse a body that is no person's size, which is nearly always a wrong unit."""
    remedy = "Export the file again, or correct the unit in its header or in `units` under [mocap]."
    scale = body_scale(track)
    if scale < _SMALLEST or scale > _LARGEST:
        causes = [cause for factor, cause in _UNIT_MISTAKES.items() if 0.65 < scale / factor < 1.35]
        cause = f" The values may be {causes[0]}." if causes else ""
        raise GolfSwingError(
            f"the subject would be about {_size_text(scale * ADULT_M)} tall.{cause} {remedy}"
        )
    poses = track.positions_m
    span_m = percentile(lengths(np.fmax.reduce(poses, axis=1) - np.fmin.reduce(poses, axis=1)))
    if math.isnan(scale) and span_m > 0 and not _SPAN_M[0] < span_m < _SPAN_M[1]:
        raise GolfSwingError(f"the keypoints span {_size_text(span_m)}, so the unit must be wrong. {remedy}")


def check_implement(track: Track) -> None:
    """Refuse a club or bat whose far end is the one in the hands, or whose head is not at that end."""
    skeleton = track.skeleton
    if not skeleton.implement:
        return
    near, far = skeleton.implement
    # The nearer wrist, as a racket is held in one hand.
    near_m, far_m = (
        percentile(np.fmin(*(lengths(joint(track, end) - joint(track, f"{side}_wrist")) for side in SIDES)))
        for end in (near, far)
    )
    # With no wrists, the far end is the one that travels further, in the steps that show both.
    steps_m = lengths(np.diff([joint(track, near), joint(track, far)], axis=1))
    near_path_m, far_path_m = steps_m[:, np.isfinite(steps_m).all(axis=0)].sum(axis=1)
    if far_m < near_m - 0.05 or (math.isnan(near_m + far_m) and near_path_m > 1.3 * far_path_m + 0.5):
        raise GolfSwingError(
            f"{near} and {far} seem to be swapped: {far} is the nearer to the hands, "
            f"where {near} should be. {RELABEL}"
        )
    if skeleton.implement == ("shaft", "hosel"):
        for name in ("heel", "toe_down", "toe_up"):
            if (apart_m := _distance_m(track, far, name)) > 0.25:
                raise GolfSwingError(
                    f"{name} is {_size_text(apart_m)} from {far}, but belongs on the club head. {RELABEL}"
                )


def check_proportions(track: Track) -> None:
    """Refuse limbs whose joints are out of order, or whose bones do not suit the body."""
    scale = body_scale(track)
    for limb, usual in _LIMBS.items():
        expected_m = np.array(usual) * scale
        for side in SIDES:
            names = [f"{side}_{name}" for name in limb]
            if misfit := _misfit(track, names, expected_m):
                for a, b in combinations(names, 2):
                    exchanged = [{a: b, b: a}.get(name, name) for name in names]
                    if not _misfit(track, exchanged, expected_m):
                        misfit += f": {_name(track, a)} and {_name(track, b)} may be swapped"
                        break
                raise GolfSwingError(f"{misfit}. {RELABEL}")
        for a, b in pairwise(limb):
            left_m, right_m = (_distance_m(track, f"{side}_{a}", f"{side}_{b}") for side in SIDES)
            if left_m > _MOST_ASYMMETRY * right_m or right_m > _MOST_ASYMMETRY * left_m:
                raise GolfSwingError(
                    f"from {a} to {b} is {_size_text(left_m)} on the left, but {_size_text(right_m)} on the "
                    f"right, so one of those joints has a wrong marker. {RELABEL}"
                )
    for pair, narrowest_m in _NARROWEST_M.items():
        if (width_m := _distance_m(track, f"left_{pair}", f"right_{pair}")) < narrowest_m * scale:
            raise GolfSwingError(
                f"the {pair}s are only {_size_text(width_m)} apart: they mix left and right. {RELABEL}"
            )


def _misfit(track: Track, names: list[str], expected_m: Floats) -> str:
    """The first of a limb's bones that has an impossible length, in words; empty if none has."""
    for (start, end), usual_m in zip(pairwise(names), expected_m, strict=True):
        length_m = _distance_m(track, start, end)
        if length_m < _SHORTEST * usual_m or length_m > _LONGEST * usual_m:
            return (
                f"{_name(track, start)} is {_size_text(length_m)} from {_name(track, end)}, where this body "
                f"would have about {_size_text(usual_m)}"
            )
    return ""


def _distance_m(track: Track, start: str, end: str) -> float:
    return percentile(lengths(joint(track, start) - joint(track, end)))


def _name(track: Track, name: str) -> str:
    """A joint as the skeleton spells it."""
    index = joint_index(track.skeleton, name)
    return name if index is None else track.skeleton.keypoints[index]


def _size_text(length_m: float) -> str:
    return f"{length_m * 1000:.3g} mm" if length_m < 0.9995 else f"{length_m:,.2f} m"
