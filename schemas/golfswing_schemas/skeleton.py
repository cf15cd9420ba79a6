"""GolfPose's 22 keypoints: 17 on the golfer, in Human3.6M's order, then 5 on the club."""

from enum import IntEnum
from typing import Literal

KEYPOINTS = (
    "root", "right_hip", "right_knee", "right_foot", "left_hip", "left_knee", "left_foot",
    "spine", "thorax", "neck_base", "head",
    "left_shoulder", "left_elbow", "left_wrist", "right_shoulder", "right_elbow", "right_wrist",
    "shaft", "hosel", "heel", "toe_down", "toe_up",
)  # fmt: skip
INDEX = {name: index for index, name in enumerate(KEYPOINTS)}

Part = Literal["golfer", "club", "golfer_with_club"]
PARTS: dict[Part, slice] = {"golfer": slice(0, 17), "club": slice(17, 22), "golfer_with_club": slice(0, 22)}

LINKS = (
    (0, 4), (4, 5), (5, 6), (0, 1), (1, 2), (2, 3),
    (0, 7), (7, 8), (8, 9), (9, 10),
    (8, 11), (11, 12), (12, 13), (8, 14), (14, 15), (15, 16),
    (17, 18), (18, 19), (19, 20), (20, 21),
)  # fmt: skip

#: (left, right) indices.
FLIP_PAIRS = tuple(
    (INDEX[name], INDEX[name.replace("left_", "right_")]) for name in KEYPOINTS if name.startswith("left_")
)
_MIRROR = dict(FLIP_PAIRS) | {right: left for left, right in FLIP_PAIRS}
#: `points[..., FLIP_ORDER, :]` swaps left and right.
FLIP_ORDER = tuple(_MIRROR.get(index, index) for index in range(len(KEYPOINTS)))

#: The paper's weights for the 2D loss.
LOSS_WEIGHTS = (
    1.0, 1.0, 1.2, 1.5, 1.0, 1.2, 1.5, 1.0, 1.0, 1.0, 1.0, 1.0, 1.2, 1.5, 1.0, 1.2, 1.5,
    1.6, 1.9, 2.0, 2.0, 2.0,
)  # fmt: skip

#: In COCO's sense, as the authors' code applies them: OKS uses k = 2 × sigma.
SIGMAS = (0.02,) * len(KEYPOINTS)


class Provenance(IntEnum):
    """Where a point's position came from. Among 1 to 3, a higher value is further from a measurement."""

    MISSING = 0
    MEASURED = 1
    RIGID = 2
    INTERPOLATED = 3
    UNKNOWN = 4


def part_links(part: Part) -> list[tuple[int, int]]:
    """The links within a part, indexed from the part's first point."""
    members = range(len(KEYPOINTS))[PARTS[part]]
    return [(a - members.start, b - members.start) for a, b in LINKS if a in members and b in members]
