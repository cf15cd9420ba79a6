"""A model's predictions on a release, as the columns that the evaluator reads."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from golfswing.arrays import Floats, find
from golfswing.boxes import corners
from golfswing.cli.progress import with_bar
from golfswing.labels import Labels, clip_slices, concatenate
from golfswing.posefiles import point_mapping
from golfswing_baselines.data.frames import Frames
from golfswing_baselines.data.parts import COCO, GOLFER, Target
from golfswing_baselines.data.view import Calibration, calibrated_view, clip_camera, frame_rate
from golfswing_baselines.models.base import BottomUp, Detector, Lifter, Model, TopDown
from golfswing_baselines.models.settings import Config
from golfswing_eval.tasks.points import smallest_part
from golfswing_schemas.errors import GolfSwingError, some
from golfswing_schemas.skeleton import COCO_17

_CROPS_AT_ONCE = 16


def predict(
    model: Model[Any],
    frames: Frames,
    *,
    boxes: Labels | None = None,
    keypoints: Floats | None = None,
    calibration: Calibration = "full",
) -> Labels:
    """Run a model on frames, and return the columns of a submission for `golfswing_eval.evaluate`.

    A top-down model takes the true boxes, or a detector's as `boxes` (`id`, `box` and `score`). A lifter
    takes the true 2D points, or a 2D model's as `keypoints` (frames, K, 2) in pixels, NaN where there are
    none. `calibration` is how much of the release's the ray lifter uses. A pose has the model's points.
    """
    if isinstance(model, Lifter):
        return _lifted(model, frames, keypoints, calibration)
    frames = frames.with_images()
    if isinstance(model, Detector):
        return concatenate([*_detections(model, frames, frames.target_of(model.config))])
    if isinstance(model, TopDown):
        found = _top_down_poses(model, frames, _true_boxes(model.config, frames) if boxes is None else boxes)
    elif isinstance(model, BottomUp):
        found = _bottom_up_poses(model, frames)
    else:
        raise TypeError(f"{type(model).__name__} is no kind of model that can predict")
    shape = (0, model.config.target.point_count, 2)
    return concatenate(
        [{"id": np.empty(0, np.int64), "keypoints_2d": np.empty(shape), "score": np.empty(0)}, *found]
    )


def point_names(config: Config) -> tuple[str, ...]:
    """The names of the points that a pose model or a lifter predicts."""
    if config.part == COCO:
        return COCO_17.keypoints
    return tuple(config.skeleton.keypoints[index] for index in config.target.point_indices)


def needed_points(model: Model[Any]) -> tuple[str, ...]:
    """The 2D points that a lifter must have. The ray lifter infers a club that it is not given."""
    return point_names(model.config)[GOLFER if model.config.model == "ray-lifter" else slice(None)]


def cropped_part(config: Config, frames: Frames) -> str:
    """The part of the release within whose boxes a top-down model works: the smallest with its points."""
    skeleton = frames.release.skeleton
    if not (shared := point_mapping(point_names(config), skeleton.keypoints).named("direct")):
        raise GolfSwingError(
            f"This {config.model} needs boxes about its points, and {frames.release.manifest.identity} has "
            "none of those points. Use a model that finds the golfer itself."
        )
    return smallest_part(skeleton, shared)


def _detections(model: Detector[Any], frames: Frames, target: Target) -> Iterator[Labels]:
    names = np.array(target.box_classes)
    for row in with_bar(range(len(frames)), "Detecting", transient=True):
        found = model.detect(frames.picture(row))
        ours = found.classes < len(names)
        low, high = found.corners[ours, :2], found.corners[ours, 2:]
        yield {
            "id": np.full(ours.sum(), frames.labels["id"][row]),
            "box": np.hstack([low, high - low]),
            "score": found.scores[ours],
            "category": names[found.classes[ours]],
        }


def _true_boxes(config: Config, frames: Frames) -> Labels:
    part, objects = cropped_part(config, frames), frames.objects
    rows = ~objects[f"ignored_{part}"] & ~np.isnan(objects[f"area_{part}"])
    return {"id": objects["id"][rows], "box": objects[f"box_{part}"][rows], "score": np.ones(rows.sum())}


def _top_down_poses(model: TopDown[Any], frames: Frames, boxes: Labels) -> Iterator[Labels]:
    rows = find(boxes["id"], frames.labels["id"])
    usable = np.flatnonzero(rows >= 0)
    for start in with_bar(range(0, len(usable), _CROPS_AT_ONCE), "Estimating", transient=True):
        batch = usable[start : start + _CROPS_AT_ONCE]
        poses = model.estimate([frames.picture(row) for row in rows[batch]], corners(boxes["box"][batch]))
        yield {
            "id": boxes["id"][batch],
            "keypoints_2d": poses.points,
            "score": poses.scores * boxes["score"][batch],
        }


def _bottom_up_poses(model: BottomUp[Any], frames: Frames) -> Iterator[Labels]:
    for row in with_bar(range(len(frames)), "Estimating", transient=True):
        poses = model.find(frames.picture(row))
        ids = np.full(len(poses.scores), frames.labels["id"][row])
        yield {"id": ids, "keypoints_2d": poses.points, "score": poses.scores}


def _lifted(model: Lifter[Any], frames: Frames, keypoints: Floats | None, calibration: Calibration) -> Labels:
    count, labels, release = model.config.target.point_count, frames.labels, frames.release
    mapping = point_mapping(release.skeleton.keypoints, point_names(model.config))
    if not np.isfinite(labels["keypoints_3d"]).any():
        release.require("keypoints_3d", "A lifter's score", frames.split)
    if lacking := [name for name in mapping.named("absent") if name in needed_points(model)]:
        raise GolfSwingError(
            f"This {model.config.model} is for the skeleton {model.config.skeleton.name}, and "
            f"{release.manifest.identity} has no {some(lacking)}. Train a lifter on that release."
        )
    pixels = mapping.points(labels["keypoints_2d"] if keypoints is None else keypoints)
    parts: list[Labels] = [{"id": np.empty(0, np.int64), "keypoints_3d": np.empty((0, count, 3))}]
    for rows in with_bar(lifted_spans(frames), "Lifting", transient=True):
        camera, up = clip_camera(frames.release, labels, rows.start)
        view = calibrated_view(camera, up, frame_rate(labels["time_s"][rows]), calibration)
        poses = model.lift(pixels[rows], replace(view, from_model=keypoints is not None))
        parts.append({"id": labels["id"][rows], "keypoints_3d": poses})
    return concatenate(parts)


def lifted_spans(frames: Frames) -> Sequence[slice]:
    """Each clip from its first frame with 3D truth to its last, as the authors' script sees it.

    Separate pictures are no motion, so each is a span of its own.
    """
    has_truth, in_video = np.isfinite(frames.roots_m[:, 0]), frames.is_video()
    spans = []
    for clip in clip_slices(frames.labels):
        if len(rows := (clip.start + np.flatnonzero(has_truth[clip])).tolist()):
            ends = [(rows[0], rows[-1])] if in_video[clip.start] else zip(rows, rows, strict=True)
            spans += [slice(first, last + 1) for first, last in ends]
    return spans
