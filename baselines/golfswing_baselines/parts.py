"""What a model predicts. One word, its part, names a detector's classes or a pose model's points."""

from typing import cast

from golfswing_eval.choices import Task
from golfswing_schemas.skeleton import FLIP_ORDER, KEYPOINTS, PARTS, Part

JOINT = "golfer_with_club"
#: A stock model: COCO's 80 classes, of which the first is a person, or its 17 points.
COCO = "coco"
#: A detector with one class for the golfer and one for the club.
SEPARATE = "separate"
GOLFER, CLUB = PARTS["golfer"], PARTS["club"]

TASK_PARTS: dict[Task, tuple[str, ...]] = {
    "boxes": (JOINT, SEPARATE, "golfer", "club", COCO),
    "keypoints": (JOINT, "golfer", "club", COCO),
    "pose3d": (JOINT, "golfer", "golfer+1", "golfer+2", "golfer+3", "golfer+4"),
}
_COCO_FLIP_ORDER = (0, 2, 1, 4, 3, 6, 5, 8, 7, 10, 9, 12, 11, 14, 13, 16, 15)


def box_classes(part: str) -> tuple[Part, ...]:
    """The labelled boxes that a model's first classes stand for, or that it crops."""
    named: dict[str, tuple[Part, ...]] = {SEPARATE: ("golfer", "club"), COCO: ("golfer",)}
    return named.get(part, (cast(Part, part),))


def class_count(part: str) -> int:
    return 80 if part == COCO else len(box_classes(part))


def point_indices(part: str) -> list[int]:
    """Where a part's points lie among the 22. Not for COCO's."""
    if part.startswith("golfer+"):
        return list(range(GOLFER.stop + int(part.removeprefix("golfer+"))))
    return list(range(len(KEYPOINTS))[PARTS[cast(Part, part)]])


def flip_order(part: str) -> list[int]:
    """Indexing a part's points by this swaps left and right."""
    if part == COCO:
        return list(_COCO_FLIP_ORDER)
    indices = point_indices(part)
    return [indices.index(FLIP_ORDER[index]) for index in indices]


def point_count(part: str) -> int:
    return len(flip_order(part))


def describe(task: Task, part: str) -> str:
    if task != "boxes":
        return f"{point_count(part)} points ({part})"
    return f"{class_count(part)} {'class' if class_count(part) == 1 else 'classes'} ({part})"
