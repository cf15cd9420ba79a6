"""One model's predictions as the next one's input."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from golfswing.arrays import Floats, Ints
from golfswing.labels import Labels, take
from golfswing_baselines.frames import Frames
from golfswing_baselines.parts import CLUB, GOLFER, Target
from golfswing_baselines.prediction import lifted_spans
from golfswing_eval import evaluate
from golfswing_eval.choices import Task
from golfswing_eval.frames import find
from golfswing_eval.layouts import columns_of
from golfswing_eval.submissions import read_submission
from golfswing_schemas.errors import GolfSwingError, Problems, some
from golfswing_schemas.skeleton import KEYPOINTS
from golfswing_schemas.submission import Submission

_LEAST_BOX_SCORE, _BOXES_PER_FRAME = 0.05, 5


def read_boxes(path: Path, frames: Frames, target: Target) -> Labels:
    """The best few boxes of each frame that a top-down model of `target` can use."""
    (whole,) = target.box_classes
    given = _read(path, "boxes")
    # The evaluator refuses ids of another split, and boxes of another part or in another format.
    evaluate("boxes", path, frames.release, frames.split, part=whole)
    usable = given.score >= _LEAST_BOX_SCORE
    if given.category is not None and given.category.dtype.kind == "U":
        names = np.char.lower(np.char.strip(given.category))
        usable &= np.where(names == "person", "golfer", names) == whole
    elif given.category is not None and (given.category == 2).any():
        usable &= given.category == (2 if whole == "club" else 1)
    columns = take({"id": given.id, "box": given.values, "score": given.score}, usable)
    return take(columns, _best_rows(columns["id"], columns["score"], _BOXES_PER_FRAME))


def read_keypoints(paths: Sequence[Path], frames: Frames, target: Target) -> Floats:
    """(frames, 22, 2): each frame's best pose; NaN without one. The golfer and the club may come apart."""
    points = np.full((len(frames), len(KEYPOINTS), 2), np.nan)
    covered = np.zeros(len(KEYPOINTS), bool)
    for path in paths:
        given = _read(path, "keypoints")
        count = given.values.shape[1]
        rows = find(given.id, frames.labels["id"])
        if count == 17 and _in_coco_order(
            given.values[rows >= 0], frames.labels["keypoints_2d"][rows[rows >= 0]]
        ):
            raise GolfSwingError(f"{path} has COCO's 17 points. A lifter needs ours, with root and spine.")
        # The evaluator refuses ids of another split, and other numbers of points.
        evaluate("keypoints", path, frames.release, frames.split, layout="golfer" if count == 17 else None)
        members = CLUB if count == len(KEYPOINTS[CLUB]) else slice(count)
        if covered[members].any():
            raise GolfSwingError(
                f"{path} repeats points of an earlier --keypoints. Give one file for each part."
            )
        covered[members] = True
        best = _best_rows(given.id, given.score, 1)
        points[rows[best], members] = given.values[best]

    needed = target.point_count
    if lacking := [name for name, has in zip(KEYPOINTS[:needed], covered, strict=False) if not has]:
        raise GolfSwingError(
            f"The lifter takes {needed} points, and {some(paths)} has no {some(lacking)}. "
            "Give --keypoints twice, for the golfer and for the club."
        )
    labels = frames.labels
    blind = [span.start for span in lifted_spans(labels) if np.isnan(points[span, GOLFER]).all()]
    if blind:
        clips = ["/".join(labels[key][row] for key in ("subject", "trial", "camera")) for row in blind]
        raise GolfSwingError(
            f"{some(paths)} has no pose in any frame of {some(clips)}, so there is nothing to lift there. "
            "Each clip with 3D labels needs images for that. Leave out --keypoints to lift the true 2D."
        )
    return points


def _in_coco_order(poses: Floats, truth: Floats) -> bool:
    """Whether the limbs of poses (N, 17, 2) lie plainly nearer the truth when read in that order."""
    limbs = columns_of("limbs", "golfer", "")
    as_ours, as_coco = (
        np.nansum(np.linalg.norm(poses[:, columns] - truth[:, limbs], axis=-1))
        for columns in (limbs, columns_of("limbs", "coco", ""))
    )
    return bool(as_coco < 0.7 * as_ours)


def _read(path: Path, task: Task) -> Submission:
    problems = Problems()
    given = read_submission(path, task, problems)
    if not len(given.id):
        problems.add("it holds no predictions.")
    problems.raise_if_any(path)
    return given


def _best_rows(ids: Ints, scores: Floats, count: int) -> Ints:
    """The rows of each id's `count` highest scores."""
    order = np.lexsort((-scores, ids))
    return order[np.arange(len(ids)) - np.searchsorted(ids[order], ids[order]) < count]
