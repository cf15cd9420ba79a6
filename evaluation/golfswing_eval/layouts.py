"""Which points a list of keypoints holds, which of them a part needs, and their sigmas."""

from collections.abc import Sequence

import numpy as np

from golfswing.arrays import Floats
from golfswing_eval.request import Request
from golfswing_schemas.errors import GolfSwingError
from golfswing_schemas.skeleton import KEYPOINTS, PARTS, SIGMAS

# COCO's 17 points in its order. Its ankles stand for our feet, as in the paper's comparison.
COCO_SIGMAS = {
    "nose": 0.026, "left_eye": 0.025, "right_eye": 0.025, "left_ear": 0.035, "right_ear": 0.035,
    "left_shoulder": 0.079, "right_shoulder": 0.079, "left_elbow": 0.072, "right_elbow": 0.072,
    "left_wrist": 0.062, "right_wrist": 0.062, "left_hip": 0.107, "right_hip": 0.107,
    "left_knee": 0.087, "right_knee": 0.087, "left_foot": 0.089, "right_foot": 0.089,
}  # fmt: skip

#: The points of each layout and part, by name.
POINTS: dict[str, tuple[str, ...]] = {
    **{str(part): tuple(KEYPOINTS[members]) for part, members in PARTS.items()},
    "coco": tuple(COCO_SIGMAS),
    "limbs": tuple(name for name in KEYPOINTS if name in COCO_SIGMAS),
}
_BY_COUNT = {22: "golfer_with_club", 5: "club"}


def submitted_layout(count: int, request: Request) -> str:
    """The key in `POINTS` of a submission with `count` points in a row; 0 for an empty one."""
    if count == 0:
        return request.layout or "golfer_with_club"
    if count == 17:
        if request.layout is None:
            raise GolfSwingError(
                "17 points may be in COCO's order (nose first) or ours (root first). "
                "Say which with --layout coco or --layout golfer."
            )
        return request.layout
    if count not in _BY_COUNT:
        raise GolfSwingError(f"each pose has {count} points. Give 22, 17 (the golfer) or 5 (the club).")
    if request.layout == "coco":
        raise GolfSwingError(f"--layout coco is for 17 points, and each pose has {count}.")
    return _BY_COUNT[count]


def file_layout(count: int, names: Sequence[str]) -> str | None:
    """The key in `POINTS` of a COCO file's points, if its categories or their number tell."""
    first = names[0].casefold() if names else None
    if count == 17:
        return {"nose": "coco", "root": "golfer"}.get(first or "")
    layout = _BY_COUNT.get(count)
    return layout if layout and first in (None, POINTS[layout][0]) else None


def columns_of(part: str, layout: str, holder: str) -> list[int] | slice:
    """Where the points of `part` lie among those of `layout`."""
    if part == layout:
        return slice(None)
    if not set(POINTS[part]) <= set(POINTS[layout]):
        usable = [name for name in POINTS if name != "coco" and set(POINTS[name]) <= set(POINTS[layout])]
        raise GolfSwingError(
            f"{holder} {len(POINTS[layout])} points ({layout}), which do not cover {part}. "
            f"They can be scored with --part {' or '.join(usable)}."
        )
    return [POINTS[layout].index(name) for name in POINTS[part]]


def choose_sigmas(names: Sequence[str], request: Request) -> tuple[str | float, Floats]:
    """What outputs say of the sigmas, and one for each point. By default COCO's, if it has all the points."""
    in_coco = set(names) <= set(COCO_SIGMAS)
    if request.sigmas == "coco" or (request.sigmas is None and in_coco):
        if not in_coco:
            raise GolfSwingError(
                "COCO has sigmas for its own 17 points only. Give --sigmas a number, or score --part limbs."
            )
        return "coco", np.array([COCO_SIGMAS[name] for name in names])
    sigma = request.sigma or SIGMAS[0]
    return sigma, np.full(len(names), sigma)
