"""What to score, and how: the options of `evaluate`, checked against each other."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, get_args

from golfswing_eval.choices import Ids, Layout, Protocol, ScoredPart, Task
from golfswing_schemas.errors import Problems, suggest
from golfswing_schemas.skeleton import Part

# The tasks that an option means something for, and whether it does against a COCO file.
_APPLIES = {
    "layout": (("keypoints",), True),
    "sigmas": (("keypoints",), True),
    "area": (("keypoints",), False),
    "categories": (("boxes", "keypoints"), True),
    "ids": (("boxes", "keypoints"), False),
    "measured_only": (("keypoints", "pose3d"), False),
}


@dataclass(frozen=True)
class Request:
    task: Task
    #: The predictions, as messages call them.
    name: str
    part: ScoredPart | None = None
    layout: Layout | None = None
    sigmas: str | float | None = None
    area: Part | None = None
    categories: Mapping[int, str] | None = None
    ids: Ids = "release"
    measured_only: bool = False
    protocol: Protocol = "default"

    @property
    def id_column(self) -> str:
        return "source_id" if self.ids == "source" else "id"

    @property
    def sigma(self) -> float | None:
        """The one sigma for all points, if a number was given."""
        return None if self.sigmas in (None, "coco") else float(str(self.sigmas))


def check_request(request: Request, with_annotations: bool, with_dataset: bool) -> None:
    """An option that would do nothing is refused, as its user expects another score than they would get."""
    problems = Problems()
    choices: dict[str, Any] = {
        "task": Task, "part": ScoredPart, "layout": Layout, "area": Part, "ids": Ids, "protocol": Protocol,
    }  # fmt: skip
    for key, kind in choices.items():
        if (value := getattr(request, key)) is not None and value not in get_args(kind):
            problems.add(f"there is no {key} '{value}'. {suggest(str(value), get_args(kind))}")
    for key, (tasks, on_files) in _APPLIES.items():
        if getattr(request, key) != getattr(Request, key):
            flag = f"--{key.replace('_', '-')}"
            if request.task not in tasks:
                problems.add(f"{flag} is for {' and '.join(tasks)} only.")
            elif with_annotations and not on_files:
                problems.add(f"{flag} needs a release. It means nothing with --annotations.")
    try:
        sound = request.sigma is None or 1e-6 <= request.sigma < math.inf
    except ValueError:
        sound = False
    if not sound:
        problems.add(f"--sigmas is 'coco' or a positive number such as 0.02, not '{request.sigmas}'.")
    if request.part == "limbs" and request.task != "keypoints":
        problems.add("--part limbs is for keypoints only.")
    if with_annotations and with_dataset:
        problems.add("--annotations takes the place of --dataset and --split. Give one or the other.")
    if with_annotations and request.task == "pose3d":
        problems.add("COCO annotations hold no 3D poses. Name a release with --dataset.")
    if with_annotations and request.task == "boxes" and request.part:
        problems.add("with --annotations, every class of the file is scored and listed. Leave out --part.")
    problems.raise_if_any("Cannot score")
