"""Samples that no body can make: a bone of another length, a point off its body, or too fast a leap."""

from collections.abc import Sequence

import numpy as np

from golfswing.arrays import Floats, Mask
from golfswing.geometry.track import Track, runs
from golfswing.geometry.vectors import lengths
from golfswing_builders.motion.body.bones import RELABEL, Bone, body_scale, measure_bones
from golfswing_builders.motion.body.joints import SIDES, joint, joint_index, middle, percentile
from golfswing_builders.motion.filling.capture import is_seen
from golfswing_schemas.errors import GolfSwingError

# A bone may stray by five times its usual spread, within these shares of its length. In real swings, skin
# markers stray by up to 17% and a shaft by 3%; markerless points stray further.
_LIMB_LEEWAY, _SHAFT_LEEWAY, _MOST_LEEWAY = 0.25, 0.08, 0.3
# A glitch grows out of the true path, so its edges are dropped too, down to this share of the leeway.
_GLITCH_EDGE, _LONGEST_EDGE_S = 0.4, 0.1
# By a word in the keypoint's name, well above a sprinter, a kicker and a pitcher; and above any club head.
_FASTEST_MPS = {"root": 15, "hip": 15, "spine": 15, "thorax": 15, "neck": 15, "shoulder": 20, "knee": 25,
                "elbow": 25, "ankle": 30, "foot": 30, "wrist": 35}  # fmt: skip
_FASTEST_OTHER_MPS = 90
# At a high rate, noise alone is fast.
_SMALLEST_LEAP_M = 0.03
_MOST_WRONG, _MOST_TOO_FAST = 0.25, 0.05
_FACE = ("neck_base", "nose", "left_eye", "right_eye", "left_ear", "right_ear")
# The joint that each of these points is attached to, and its greatest distance in an adult.
_ANCHORS_M = {
    "head": ("shoulders", 0.55),
    **dict.fromkeys(_FACE, ("shoulders", 0.45)),
    **dict.fromkeys(("neck", "thorax"), ("shoulders", 0.3)),
    **dict.fromkeys(("root", "hip"), ("hips", 0.3)),
    "spine": ("hips", 0.6),
    **{f"{side}_shoulder": (f"{side}_hip", 0.9) for side in SIDES},
    **{
        f"{side}_{name}": (f"{side}_ankle", 0.35)
        for side in SIDES
        for name in ("heel", "big_toe", "small_toe")
    },
}
# Nor does such a distance grow by more than this, or by this share of its median.
_MOST_STRETCH_M, _MOST_STRETCH = 0.15, 0.5


def impossible_samples(track: Track, bones: Sequence[Bone]) -> Mask:
    """(F, K): the samples to drop. Where it cannot be told which end of a bone is wrong, both are."""
    leaps = _too_fast(track)
    wrong = np.pad(leaps, ((1, 0), (0, 0))) | np.pad(leaps, ((0, 1), (0, 0)))
    wrong |= _off_the_body(track)
    edge = round(_LONGEST_EDGE_S * track.rate_hz)
    for bone in bones:
        ends = [track.skeleton.index(bone.start), track.skeleton.index(bone.end)]
        strain = _strain(track, bone)
        for start, stop in runs(strain > _GLITCH_EDGE):
            if not len(broken := start + np.flatnonzero(strain[start:stop] > 1)):
                continue
            frames = slice(max(start, broken[0] - edge), min(stop, broken[-1] + 1 + edge))
            around = track.positions_m[max(frames.start - 3, 0) : frames.stop + 3]
            jerks = [_roughness(around[:, end]) for end in ends]
            for end, own, other in zip(ends, jerks, jerks[::-1], strict=True):
                wrong[frames, end] |= not other > 3 * own
    return wrong & is_seen(track.positions_m)


def check_mostly_possible(track: Track) -> None:
    """Refuse a trial with too many impossible samples to call them glitches."""
    steps, leaps = is_seen(np.diff(track.positions_m, axis=0)).sum(axis=0), _too_fast(track).sum(axis=0)
    for name, count, total in zip(track.skeleton.keypoints, leaps, steps, strict=True):
        if count > max(_MOST_TOO_FAST * total, 10):
            raise GolfSwingError(
                f"{name} moves at over {_fastest_mps(name)} m/s in {count / total:.0%} of the frames. "
                f"Check the file's frame rate, which is {track.rate_hz:g} Hz, and that marker's labels."
            )
    for bone in measure_bones(track):
        strain = _strain(track, bone)
        if (share := (strain > 1).sum() / np.isfinite(strain).sum()) > _MOST_WRONG:
            raise GolfSwingError(
                f"the distance from {bone.start} to {bone.end} is usually {bone.length_m:.2f} m, but far "
                f"from that in {share:.0%} of the frames, which no bone or shaft allows. {RELABEL}"
            )


def _off_the_body(track: Track) -> Mask:
    """(F, K): the samples that are too far from the joint that they are attached to."""
    off = np.zeros(track.provenance.shape, bool)
    scale = np.fmax(body_scale(track), 1)
    for name, (anchor, farthest_m) in _ANCHORS_M.items():
        if (index := joint_index(track.skeleton, name)) is not None:
            place = middle(track, anchor[:-1]) if anchor.endswith("s") else joint(track, anchor)
            distances_m = lengths(track.positions_m[:, index] - place)
            usual_m = percentile(distances_m)
            stretched_m = usual_m + max(_MOST_STRETCH_M, _MOST_STRETCH * usual_m)
            off[:, index] = distances_m > min(farthest_m * scale, stretched_m)
    return off


def _strain(track: Track, bone: Bone) -> Floats:
    """(F,): how far the bone is from its usual length, in units of its leeway."""
    start, end = (track.positions_m[:, track.skeleton.index(name)] for name in (bone.start, bone.end))
    least = _SHAFT_LEEWAY if (bone.start, bone.end) == track.skeleton.implement else _LIMB_LEEWAY
    leeway_m = np.clip(5 * bone.spread_m, least * bone.length_m, _MOST_LEEWAY * bone.length_m)
    return np.asarray(np.abs(lengths(start - end) - bone.length_m) / max(leeway_m, 0.005))


def _too_fast(track: Track) -> Mask:
    """(F − 1, K): the steps from one sample to the next that are impossible."""
    fastest_mps = np.array([_fastest_mps(name) for name in track.skeleton.keypoints])
    longest_m = np.maximum(fastest_mps / track.rate_hz, _SMALLEST_LEAP_M)
    return np.asarray(lengths(np.diff(track.positions_m, axis=0)) > longest_m)


def _fastest_mps(name: str) -> int:
    words = name.lower().split("_")
    return next((_FASTEST_MPS[word] for word in words if word in _FASTEST_MPS), _FASTEST_OTHER_MPS)


def _roughness(path_m: Floats) -> float:
    """The largest change of acceleration along a path (N, 3); NaN if too little of it is seen."""
    return float(np.fmax.reduce(lengths(np.diff(path_m, 3, axis=0)), initial=np.nan))
