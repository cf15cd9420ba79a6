"""Detect, estimate, track and lift, one frame after another."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import tee
from typing import Any

import numpy as np

from golfswing.arrays import Floats
from golfswing_baselines.models.base import BottomUp, Detector, Lifter, TopDown
from golfswing_baselines.parts import COCO, GOLFER, JOINT, box_classes, point_count
from golfswing_baselines.prediction import with_progress
from golfswing_baselines.video.people import Person, PoseModel, find_people
from golfswing_baselines.video.tracking import LIKENESS, follow_golfer
from golfswing_baselines.view import View, frame_rate
from golfswing_baselines.weights.checkpoint import Trained
from golfswing_builders.video.reader import Video
from golfswing_schemas.errors import Problems
from golfswing_schemas.skeleton import KEYPOINTS

_NOBODY = Person(np.full((len(KEYPOINTS), 2), np.nan), np.zeros(len(KEYPOINTS)))


@dataclass(frozen=True, eq=False)
class Pipeline:
    detector: Detector[Any] | None
    poses: Sequence[PoseModel]
    lifter: Lifter[Any]


@dataclass(frozen=True, eq=False)
class FramePose:
    """A frame's result. What was lost, or is not among the models' points, is NaN."""

    frame: int
    time_s: float
    golfer_lost: bool
    club_lost: bool
    #: (22, 2) pixels, and (22,).
    keypoints_2d: Floats
    confidence: Floats
    #: (22, 3) metres from the root, in the camera's frame.
    keypoints_3d: Floats


def assemble(detector: Trained | None, poses: Sequence[Trained], lifter: Trained) -> Pipeline:
    """Refuses models that do not fit their places, or one another."""
    problems = Problems()
    finder = detector.model if detector and isinstance(detector.model, Detector) else None
    models = [pose.model for pose in poses if isinstance(pose.model, TopDown | BottomUp)]
    places = [("--detector", detector, "boxes"), ("--lifter", lifter, "pose3d")]
    for option, given, task in places + [("--pose", pose, "keypoints") for pose in poses]:
        if given and given.config.task != task:
            problems.add(f"{option} needs a model for {task}, and {given.path} is {given.config.model}.")
    problems.raise_if_any("Cannot run")
    if not isinstance(lifter.model, Lifter):
        raise TypeError(f"{lifter.config.model} is registered for pose3d, but is no Lifter")

    parts = sorted(model.config.part for model in models)
    if COCO in parts:
        problems.add("a stock COCO model has no root, spine or thorax, which the lifter needs.")
    elif parts not in ([JOINT], ["golfer"], ["club", "golfer"]):
        problems.add(f"--pose gives {' and '.join(parts)}. Give one model of {JOINT}, or golfer and club.")
    elif parts == ["golfer"] and lifter.config.part != "golfer":
        problems.add(
            f"the lifter takes {point_count(lifter.config.part)} points, and the 2D model gives 17. "
            "Give --pose once more, for the club."
        )
    classes = box_classes(finder.config.part) if finder else ()
    for model in models:
        if isinstance(model, TopDown) and model.config.part not in (*classes, COCO):
            problems.add(
                f"{model.config.model} needs boxes of {model.config.part}, and the detector finds "
                f"{' and '.join(classes) or 'none'}. Give another --detector."
            )
    problems.raise_if_any("Cannot run")
    return Pipeline(finder, models, lifter.model)


def run_video(video: Video, pipeline: Pipeline, track_by: str = "iou") -> Iterator[FramePose]:
    """Holds one picture at a time, and the points that the lifter has read ahead."""
    count = len(video.times_s)
    pictures = with_progress(video.frames(range(count)), "Finding the golfer", count)
    crowds = (find_people(picture, pipeline.detector, pipeline.poses) for picture in pictures)
    golfers, ahead = tee(
        person or _NOBODY for person in follow_golfer(crowds, video.times_s, LIKENESS[track_by])
    )
    points = point_count(pipeline.lifter.config.part)
    view = View(video.size_px, frame_rate(video.times_s))
    lifted = pipeline.lifter.lift((person.points[:points] for person in ahead), view)
    for frame, (person, pose) in enumerate(zip(golfers, lifted, strict=True)):
        solid = np.full((len(KEYPOINTS), 3), np.nan)
        solid[:points] = pose
        solid[np.isnan(person.points[:, 0])] = np.nan
        lost = bool(np.isnan(person.points[GOLFER]).all()), not person.has_whole_club
        yield FramePose(frame, float(video.times_s[frame]), *lost, person.points, person.confidence, solid)
