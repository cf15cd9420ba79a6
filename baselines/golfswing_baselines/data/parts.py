"""What a model predicts. One word, its part, names a detector's classes or a pose model's points."""

from dataclasses import dataclass

from golfswing_eval import Task
from golfswing_schemas.skeleton import COCO_17, GOLFPOSE, Skeleton

#: A stock model: COCO's 80 classes, of which the first is a person, or its 17 points.
COCO = "coco"
#: A detector with one class for each part of the skeleton, such as the golfer and the club.
SEPARATE = "separate"

#: In the skeleton golfpose: the part with all 22 points, and where the golfer's and the club's lie.
JOINT = GOLFPOSE.whole
GOLFER, CLUB = slice(0, 17), slice(17, 22)
#: The club's points are the lower end of the grip, and then the head's, of which the first is the hosel.
SHAFT, HOSEL, CLUB_HEAD = GOLFPOSE.index("shaft"), GOLFPOSE.index("hosel"), slice(18, 22)
WRISTS = [GOLFPOSE.index("left_wrist"), GOLFPOSE.index("right_wrist")]
#: The paper's lifters that take the golfer's points, and none or the first few of the club's.
_LIFTED = {"golfer": 17, "golfer+1": 18, "golfer+2": 19, "golfer+3": 20, "golfer+4": 21}


def parts_for(task: Task, skeleton: Skeleton) -> tuple[str, ...]:
    """The parts that a model of this task can predict, with the default first."""
    if task == "pose3d":
        return (skeleton.whole, *(_LIFTED if skeleton == GOLFPOSE else ()))
    separate = [SEPARATE] if task == "boxes" and len(skeleton.classes) > 1 else []
    if task == "boxes" and skeleton.parts and not skeleton.keypoints:
        return (*separate, *skeleton.parts, COCO)
    others = [n for n in skeleton.parts if n != skeleton.whole and (task == "boxes" or skeleton.names(n))]
    return (skeleton.whole, *separate, *others, COCO)


@dataclass(frozen=True)
class Target:
    """The boxes and points of a skeleton that a part stands for."""

    skeleton: Skeleton
    part: str

    @property
    def box_classes(self) -> tuple[str, ...]:
        """The labelled boxes that a detector's first classes stand for, or that a pose model crops."""
        plain = tuple(self.skeleton.classes)
        return {SEPARATE: plain, COCO: plain[:1]}.get(self.part, (self.part,))

    @property
    def class_count(self) -> int:
        return 80 if self.part == COCO else len(self.box_classes)

    @property
    def point_indices(self) -> list[int]:
        """Where the points lie among the skeleton's. The part `coco` has no such places."""
        if self.skeleton == GOLFPOSE and self.part in _LIFTED:
            return list(range(_LIFTED[self.part]))
        return self.skeleton.part_indices(self.part)

    @property
    def flip_order(self) -> list[int]:
        """Indexing the points by this swaps left and right."""
        if self.part == COCO:
            return COCO_17.flip_order()
        indices, mirror = self.point_indices, self.skeleton.flip_order()
        return [indices.index(mirror[i] if mirror[i] in indices else i) for i in indices]

    @property
    def point_count(self) -> int:
        return len(self.flip_order)

    def describe(self, task: Task) -> str:
        """As in "17 points (golfer)" or "2 classes (separate)"."""
        if task != "boxes":
            return f"{self.point_count} points ({self.part})"
        return f"{self.class_count} {'class' if self.class_count == 1 else 'classes'} ({self.part})"
