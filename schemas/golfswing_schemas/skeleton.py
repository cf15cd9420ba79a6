"""Skeletons: which keypoints a release has, how they join, and how they are boxed and scored."""

from enum import IntEnum
from itertools import pairwise
from typing import Annotated, Any, Self

from pydantic import Field, NonNegativeFloat, PositiveFloat, model_validator

from golfswing_schemas.base import Frozen, Label
from golfswing_schemas.errors import GolfSwingError, suggest

#: A part's name becomes part of column and file names.
PartName = Annotated[str, Field(pattern=r"^[a-z][a-z0-9_]{0,39}$")]


class SkeletonPart(Frozen):
    """Keypoints with a box. Give `keypoints` and `margin_px`, or `union`; with neither, a box alone."""

    keypoints: tuple[Label, ...] = ()
    margin_px: NonNegativeFloat = Field(
        0,
        description="The box grows by this to the left and top, 1.2 times as much right and below",
    )
    outline: tuple[tuple[Label, ...], ...] = Field(
        (),
        description="The part has a box only where a keypoint of each of these groups is known. "
        "By default every keypoint is needed.",
    )
    union: tuple[PartName, ...] = Field((), description="Other parts, whose boxes this part's box encloses")


class Skeleton(Frozen):
    """A set of keypoints. Fields refer to keypoints by name; the methods give indices.

    A release of boxes alone has parts and no keypoints. One of events alone has neither.
    """

    name: Label
    keypoints: tuple[Label, ...]
    links: tuple[tuple[Label, Label], ...] = ()
    flip_pairs: tuple[tuple[Label, Label], ...] = Field((), description="(left, right)")
    sigmas: tuple[PositiveFloat, ...] = Field(description="In COCO's sense: OKS uses k = 2 × sigma")
    loss_weights: tuple[PositiveFloat, ...] | None = Field(None, description="For the 2D loss")
    root: tuple[Label, ...] = Field(description="The mean of these is the root of a 3D pose")
    parts: dict[PartName, SkeletonPart]
    implement: tuple[Label, Label] | None = Field(
        None, description="The ends of a straight shaft, if there is one: first the end nearer the hands"
    )

    @model_validator(mode="before")
    @classmethod
    def _fill_in(cls, data: Any) -> Any:
        """One sigma may stand for all, and with no parts there is one, `person`."""
        if not isinstance(data, dict) or not isinstance(data.get("keypoints"), list | tuple):
            return data
        if isinstance(data.get("sigmas"), int | float | str):
            data = data | {"sigmas": [data["sigmas"]] * len(data["keypoints"])}
        return {"parts": {"person": {"keypoints": data["keypoints"], "margin_px": 50}}} | data

    @model_validator(mode="after")
    def _check(self) -> Self:
        if len(set(self.keypoints)) < len(self.keypoints):
            raise ValueError("keypoints: a name stands twice")
        if self.keypoints and not self.root:
            raise ValueError("root: name at least one keypoint")
        for key, values in (("sigmas", self.sigmas), ("loss_weights", self.loss_weights)):
            if values is not None and len(values) != len(self.keypoints):
                raise ValueError(f"{key}: {len(values)} values for {len(self.keypoints)} keypoints")
        groups = [*self.links, *self.flip_pairs, self.root, self.implement or ()]
        groups += [part.keypoints for part in self.parts.values()]
        for name in (name for group in groups for name in group):
            if name not in self.keypoints:
                raise ValueError(f"'{name}' is not a keypoint. {suggest(name, self.keypoints)}")
        flipped = [name for pair in self.flip_pairs for name in pair]
        if len(set(flipped)) < len(flipped):
            raise ValueError("flip_pairs: a keypoint stands twice")
        plain = [name for name, part in self.parts.items() if not part.union]
        for name, part in self.parts.items():
            if (part.keypoints and part.union) or not set(part.union) <= set(plain):
                raise ValueError(
                    f"parts.{name}: give either keypoints, or a union of parts that have keypoints"
                )
            if not all(group and set(group) <= set(part.keypoints) for group in part.outline):
                raise ValueError(f"parts.{name}.outline: each group must hold keypoints of this part")
        if "detection" in self.parts:
            raise ValueError(
                "parts.detection: this is the name of the COCO file of all boxes. Choose another"
            )
        sizes = [len(self.part_indices(name)) for name in self.parts]
        if self.keypoints and len(self.keypoints) not in sizes:
            raise ValueError("parts: one part must hold every keypoint. It may be a union of the others")
        return self

    def __repr__(self) -> str:
        return f"<Skeleton {self.name}: {len(self.keypoints)} keypoints; parts {', '.join(self.parts)}>"

    def index(self, keypoint: str) -> int:
        """The position of a keypoint in a pose."""
        return self.keypoints.index(keypoint)

    @property
    def whole(self) -> str:
        """The name of the part that holds every keypoint."""
        if not self.keypoints:
            boxes = f", only boxes of {', '.join(self.parts)}" if self.parts else " and no boxes"
            raise GolfSwingError(f"The labels of {self.name} have no keypoints{boxes}.")
        return next(name for name in self.parts if len(self.part_indices(name)) == len(self.keypoints))

    @property
    def classes(self) -> tuple[str, ...]:
        """The parts that are no union of others: the classes that a detector finds."""
        return tuple(name for name, part in self.parts.items() if not part.union)

    def part_indices(self, part: str) -> list[int]:
        """The positions of a part's keypoints, in rising order."""
        if part not in self.parts:
            raise GolfSwingError(
                f"the skeleton {self.name} has no part '{part}'. {suggest(part, self.parts)}"
            )
        members = self.parts[part].union or (part,)
        return sorted({self.index(name) for member in members for name in self.parts[member].keypoints})

    def names(self, part: str | None = None) -> list[str]:
        """The names of a part's keypoints, or of all."""
        return [self.keypoints[index] for index in self.part_indices(part)] if part else list(self.keypoints)

    def link_indices(self, part: str | None = None) -> list[tuple[int, int]]:
        """The links within a part, or all, as positions among that part's keypoints."""
        names = self.names(part)
        return [(names.index(a), names.index(b)) for a, b in self.links if a in names and b in names]

    def flip_order(self, part: str | None = None) -> list[int]:
        """The order in which `points[..., order, :]` swaps left and right, for a part's keypoints or all."""
        names = self.names(part)
        mirror = dict(self.flip_pairs) | {right: left for left, right in self.flip_pairs}
        return [names.index(mirror[name]) if mirror.get(name) in names else i for i, name in enumerate(names)]


def _chains(*chains: str) -> tuple[tuple[str, str], ...]:
    return tuple(link for chain in chains for link in pairwise(chain.split()))


def _groups(*groups: str) -> tuple[tuple[str, ...], ...]:
    return tuple(tuple(group.split()) for group in groups)


def _left_and_right(keypoints: tuple[str, ...]) -> tuple[tuple[str, str], ...]:
    return tuple((name, name.replace("left_", "right_")) for name in keypoints if name.startswith("left_"))


_GOLFER = (
    "root", "right_hip", "right_knee", "right_foot", "left_hip", "left_knee", "left_foot",
    "spine", "thorax", "neck_base", "head",
    "left_shoulder", "left_elbow", "left_wrist", "right_shoulder", "right_elbow", "right_wrist",
)  # fmt: skip
_CLUB = ("shaft", "hosel", "heel", "toe_down", "toe_up")

#: The paper's 22 keypoints: 17 on the golfer, in Human3.6M's order, then 5 on the club.
GOLFPOSE = Skeleton(
    name="golfpose",
    keypoints=_GOLFER + _CLUB,
    links=_chains(
        "root left_hip left_knee left_foot",
        "root right_hip right_knee right_foot",
        "root spine thorax neck_base head",
        "thorax left_shoulder left_elbow left_wrist",
        "thorax right_shoulder right_elbow right_wrist",
        "shaft hosel heel toe_down toe_up",
    ),
    flip_pairs=_left_and_right(_GOLFER),
    sigmas=(0.02,) * 22,
    loss_weights=(1, 1, 1.2, 1.5, 1, 1.2, 1.5, 1, 1, 1, 1, 1, 1.2, 1.5, 1, 1.2, 1.5, 1.6, 1.9, 2, 2, 2),
    root=("root",),
    parts={
        "golfer": SkeletonPart(
            keypoints=_GOLFER,
            margin_px=50,
            outline=_groups(
                "head", "left_foot", "right_foot", "left_elbow", "right_elbow", "left_shoulder",
                "right_shoulder", "left_wrist right_wrist", "root left_hip right_hip",
            ),
        ),
        "club": SkeletonPart(
            keypoints=_CLUB, margin_px=15, outline=_groups("shaft", "hosel heel", "toe_down toe_up")
        ),
        "golfer_with_club": SkeletonPart(union=("golfer", "club")),
    },
    implement=("shaft", "hosel"),
)  # fmt: skip

_COCO = (
    "nose", "left_eye", "right_eye", "left_ear", "right_ear",
    "left_shoulder", "right_shoulder", "left_elbow", "right_elbow", "left_wrist", "right_wrist",
    "left_hip", "right_hip", "left_knee", "right_knee", "left_ankle", "right_ankle",
)  # fmt: skip
_COCO_SIGMAS = (
    0.026, 0.025, 0.025, 0.035, 0.035, 0.079, 0.079, 0.072, 0.072, 0.062, 0.062,
    0.107, 0.107, 0.087, 0.087, 0.089, 0.089,
)  # fmt: skip
_LIMBS_AND_FACE = _chains(
    "left_hip left_knee left_ankle",
    "right_hip right_knee right_ankle",
    "left_shoulder left_elbow left_wrist",
    "right_shoulder right_elbow right_wrist",
    "left_ear left_eye nose right_eye right_ear",
    "left_eye right_eye",
    "left_ear left_shoulder",
    "right_ear right_shoulder",
)

_FACE = "nose left_eye right_eye left_ear right_ear"
_LIMB_ENDS = _groups(
    "left_ankle", "right_ankle", "left_wrist", "right_wrist", "left_elbow", "right_elbow",
    "left_shoulder", "right_shoulder", "left_hip right_hip",
)  # fmt: skip

COCO_17 = Skeleton(
    name="coco-17",
    keypoints=_COCO,
    links=_LIMBS_AND_FACE + _chains("left_hip right_hip right_shoulder left_shoulder left_hip"),
    flip_pairs=_left_and_right(_COCO),
    sigmas=_COCO_SIGMAS,
    root=("left_hip", "right_hip"),
    parts={"person": SkeletonPart(keypoints=_COCO, margin_px=50, outline=_groups(_FACE) + _LIMB_ENDS)},
)

_HALPE = (
    *_COCO, "head", "neck", "hip",
    "left_big_toe", "right_big_toe", "left_small_toe", "right_small_toe", "left_heel", "right_heel",
)  # fmt: skip

HALPE_26 = Skeleton(
    name="halpe-26",
    keypoints=_HALPE,
    links=_LIMBS_AND_FACE
    + _chains(
        "head neck hip",
        "left_hip hip right_hip",
        "left_shoulder neck right_shoulder",
        "left_big_toe left_ankle left_small_toe",
        "right_big_toe right_ankle right_small_toe",
        "left_ankle left_heel",
        "right_ankle right_heel",
    ),
    flip_pairs=_left_and_right(_HALPE),
    sigmas=(*_COCO_SIGMAS, 0.026, 0.026, 0.066, *(0.079,) * 6),
    root=("hip",),
    parts={
        "person": SkeletonPart(keypoints=_HALPE, margin_px=50, outline=_groups(f"head {_FACE}") + _LIMB_ENDS)
    },
)

#: The built-in skeletons, by name.
SKELETONS = {skeleton.name: skeleton for skeleton in (GOLFPOSE, COCO_17, HALPE_26)}


class Provenance(IntEnum):
    """Where a point's position came from. 1 to 3 are markers: measured, or filled in a gap."""

    MISSING = 0
    MEASURED = 1
    RIGID = 2
    INTERPOLATED = 3
    UNKNOWN = 4
    #: Placed in the picture by a person.
    PERSON = 5
    #: Found in the picture by a model.
    MODEL = 6


class Visibility(IntEnum):
    """COCO's flags. A point has a label in the picture where its flag is above 0."""

    ABSENT = 0
    HIDDEN = 1
    IN_VIEW = 2
