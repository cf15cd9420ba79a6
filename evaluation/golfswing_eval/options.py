"""The options that the command and the Python calls share."""

import math
import os
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Literal, get_args

from golfswing_schemas.errors import Problems, suggest

Task = Literal["boxes", "keypoints", "pose3d", "events"]
TableFormat = Literal["markdown", "latex", "csv"]
Ids = Literal["release", "source"]
Counting = Literal["default", "paper"]

# The tasks that an option means something for, and whether it does against a file of annotations.
_APPLIES = {
    "annotations": (("boxes", "keypoints", "events"), True),
    "part": (("boxes", "keypoints", "pose3d"), True),
    "layout": (("keypoints", "pose3d"), True),
    "sigmas": (("keypoints",), True),
    "area": (("keypoints",), False),
    "categories": (("boxes", "keypoints"), True),
    "ids": (("boxes", "keypoints"), False),
    "measured_only": (("keypoints", "pose3d"), False),
    "confirmed_only": (get_args(Task), False),
    "protocol": (get_args(Task), False),
    "only": (("boxes", "keypoints", "pose3d"), False),
}


@dataclass(frozen=True, eq=False)
class Options:
    """What to score, and how. Each is a keyword of `evaluate`, `score` and `diagnose`."""

    #: A COCO file, or for events `golfDB.mat`, to score against, in place of a release.
    annotations: str | os.PathLike[str] | None = None
    #: A part of the release's skeleton, "limbs" (the 12 that COCO has), or "shared" (all that both have).
    part: str | None = None
    #: The order of the points, where their number does not tell: a part, "coco", or a key of `LAYOUTS`.
    layout: str | None = None
    #: "coco", or one number for all points.
    sigmas: str | float | None = None
    #: The part whose area scales OKS.
    area: str | None = None
    #: The class that each category number stands for.
    categories: Mapping[int, str] | None = None
    #: "source" for the image ids of the COCO files that a release was imported from.
    ids: Ids = "release"
    #: Leave out true points that were filled in.
    measured_only: bool = False
    #: Leave out rows whose `check` is not "confirmed".
    confirmed_only: bool = False
    #: "paper" counts 3D errors as the GolfPose authors' script does.
    counting: Counting = "default"
    #: Other splits of the release, such as "cross-view=side", as after a `#` in its name.
    protocol: str | None = None
    #: What the model was given, if the submission does not say: words of `INPUTS`, with commas between them.
    given: str | None = None
    #: The ids of the frames to score, if not the whole split.
    only: Collection[int] | None = None

    def check(self, task: Task, with_dataset: bool) -> None:
        """Refuse an option that would do nothing: its user expects another score than they would get."""
        problems = Problems()
        choices = [("task", task, Task), ("ids", self.ids, Ids), ("counting", self.counting, Counting)]
        for key, value, kind in choices:
            if value not in get_args(kind):
                problems.add(f"there is no {key} '{value}'. {suggest(str(value), get_args(kind))}")
        for key, (tasks, on_files) in _APPLIES.items():
            given, flag = getattr(self, key), f"--{key.replace('_', '-')}"
            if given is None or given is False or (key == "ids" and given == "release"):
                continue
            if task not in tasks:
                problems.add(f"{flag} is for {' and '.join(tasks)} only.")
            elif self.annotations and not on_files:
                problems.add(f"{flag} needs a release. It means nothing with --annotations.")
        try:
            valid = self.sigmas in (None, "coco") or 1e-6 <= float(str(self.sigmas)) < math.inf
        except ValueError:
            valid = False
        if not valid:
            problems.add(f"--sigmas is 'coco' or a positive number such as 0.02, not '{self.sigmas}'.")
        if self.protocol in get_args(Counting):
            problems.add(f"--protocol names other splits of the release. Give --counting {self.protocol}.")
        if self.annotations and with_dataset:
            problems.add("--annotations takes the place of --dataset and --split. Give one or the other.")
        if self.annotations and task == "boxes" and self.part:
            problems.add(
                "with --annotations, every class of the file is scored and listed. Leave out --part."
            )
        problems.raise_if_any("Cannot score")
