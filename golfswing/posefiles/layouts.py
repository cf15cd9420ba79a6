"""The point sets of common pose estimators, and how one set is mapped to another."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal

import numpy as np

from golfswing.arrays import Floats
from golfswing_schemas.errors import GolfSwingError
from golfswing_schemas.skeleton import COCO_17, GOLFPOSE, HALPE_26


def _both(names: str) -> tuple[str, ...]:
    return tuple(f"{side}_{name}" for name in names.split() for side in ("left", "right"))


def _side(side: str, names: str) -> tuple[str, ...]:
    return tuple(f"{side}_{name}" for name in names.split())


_EYE, _ARM, _LEG = "eye_inner eye eye_outer", "shoulder elbow wrist", "hip knee ankle"
_FEET = _side("left", "big_toe small_toe heel") + _side("right", "big_toe small_toe heel")
_FACE_AND_HANDS = tuple(
    f"{group}_{n}"
    for group, count in (("face", 68), ("left_hand", 21), ("right_hand", 21))
    for n in range(count)
)
_OPENPOSE_TOP = ("nose", "neck", *_side("right", _ARM), *_side("left", _ARM))
_OPENPOSE_FACE = ("right_eye", "left_eye", "right_ear", "left_ear")
_OPENPOSE_REST = (*_side("right", _LEG), *_side("left", _LEG), *_OPENPOSE_FACE)

#: The names of each layout's points, in order.
LAYOUTS: dict[str, tuple[str, ...]] = {
    "golfpose": GOLFPOSE.keypoints,
    "coco-17": COCO_17.keypoints,
    "h36m-17": tuple(GOLFPOSE.names("golfer")),
    "halpe-26": HALPE_26.keypoints,
    "halpe-136": HALPE_26.keypoints + _FACE_AND_HANDS,
    "wholebody-133": COCO_17.keypoints + _FEET + _FACE_AND_HANDS,
    "mediapipe-33": (
        *("nose", *_side("left", _EYE), *_side("right", _EYE), *_both("ear"), "mouth_left", "mouth_right"),
        *_both(f"{_ARM} pinky index thumb {_LEG} heel foot_index"),
    ),
    "openpose-18": _OPENPOSE_TOP + _OPENPOSE_REST,
    "openpose-25": (*_OPENPOSE_TOP, "hip", *_OPENPOSE_REST, *_FEET),
    "openpose-25b": (*COCO_17.keypoints, "neck", "head", *_FEET),
}
#: The 12 joints that every layout has.
LIMB_JOINTS = _both(f"{_ARM} {_LEG}")

# Names that stand for one point. The GolfPose paper takes COCO's ankles for its feet.
_SYNONYMS = [
    {"root", "hip", "mid_hip", "pelvis"},
    *({f"{side}_foot", f"{side}_ankle"} for side in ("left", "right")),
    *({f"{side}_big_toe", f"{side}_foot_index"} for side in ("left", "right")),
]
# Points that can be made as the mean of others.
_MEANS = {
    "root": _both("hip"),
    "hip": _both("hip"),
    "thorax": _both("shoulder"),
    "neck": _both("shoulder"),
    "spine": _both("hip shoulder"),
    "neck_base": ("nose", "nose", *_both("shoulder")),
    "head": _both("ear"),
}

Kind = Literal["direct", "derived", "absent"]


@dataclass(frozen=True, eq=False)
class PointMapping:
    """How each point of a target set is made from the points of a source set."""

    target: tuple[str, ...]
    #: For each target point, the places of the source points whose mean it is. None for an absent point.
    sources: tuple[tuple[int, ...], ...]

    @property
    def kinds(self) -> tuple[Kind, ...]:
        """For each target point: taken as it is, made as a mean of several, or not to be had."""
        by_count: dict[int, Kind] = {0: "absent", 1: "direct"}
        return tuple(by_count.get(len(own), "derived") for own in self.sources)

    def named(self, *kinds: Kind) -> tuple[str, ...]:
        """The names of the target points of these kinds."""
        return tuple(name for name, kind in zip(self.target, self.kinds, strict=True) if kind in kinds)

    def points(self, points: Floats) -> Floats:
        """(..., target points, D) from (..., source points, D). NaN where absent, or made from a NaN."""
        if self.sources == tuple((place,) for place in range(points.shape[-2])):
            return points
        mapped = np.full((*points.shape[:-2], len(self.target), points.shape[-1]), np.nan)
        for place, (name, sources) in enumerate(zip(self.target, self.sources, strict=True)):
            if sources:
                members = points[..., sources, :]
                # From the side the far ear is often left out, and lies behind the near one.
                if name == "head":
                    members = np.where(np.isnan(members), members[..., ::-1, :], members)
                mapped[..., place, :] = members.mean(axis=-2)
        return mapped

    def confidence(self, confidence: Floats) -> Floats:
        """(..., target points) from (..., source points): the mean of a point's sources, 0 if absent."""
        return np.nan_to_num(self.points(confidence[..., None])[..., 0])


def point_mapping(source: Sequence[str], target: Sequence[str]) -> PointMapping:
    """The mapping from points named `source`, such as a layout's, to points named `target`."""
    if tuple(source) == tuple(target):
        return PointMapping(tuple(target), tuple((place,) for place in range(len(target))))
    places = {plain_name(name): place for place, name in enumerate(source)}
    wanted = [plain_name(name) for name in target]
    # In sets with a face, "head" is the top of the skull. In Human3.6M's and ours it is the middle.
    if ("nose" in places) != ("nose" in wanted) and len(wanted) > 1:
        places.pop("head", None)

    def sources(name: str) -> tuple[int, ...]:
        same = next((sorted(group) for group in _SYNONYMS if name in group), [])
        if found := [places[other] for other in (name, *same) if other in places]:
            return (found[0],)
        members = () if name == "head" and "nose" in wanted else _MEANS.get(name, ())
        return tuple(places[member] for member in members) if set(members) <= set(places) else ()

    return PointMapping(tuple(target), tuple(map(sources, wanted)))


@lru_cache(4096)
def plain_name(name: str) -> str:
    """A name in lower case with underscores: "LShoulder", "leftShoulder" and "Left shoulder" are one name."""
    words = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=^[LR])(?=[A-Z][a-z])", "_", name.strip())
    words = re.sub(r"[\W_]+", "_", words).strip("_").casefold()
    return re.sub(r"^([lr])_", lambda match: "left_" if match[1] == "l" else "right_", words)


def layouts_of(count: int, layout: str | None = None) -> list[str]:
    """The layouts that have `count` points, or only `layout`. Raises `GolfSwingError` if there is none."""
    if fitting := [key for key, names in LAYOUTS.items() if len(names) == count and layout in (None, key)]:
        return fitting
    if layout:
        raise GolfSwingError(
            f"the layout {layout} has {len(LAYOUTS[layout])} points, and each pose has {count}."
        )
    raise GolfSwingError(f"each pose has {count} points, and the known layouts are {', '.join(LAYOUTS)}.")
