"""One model's predictions as the next one's input: detected boxes for 2D, and 2D points for a lifter."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from golfswing.arrays import Floats, Ints, find
from golfswing.cli.console import tell
from golfswing.labels import Labels, take
from golfswing.posefiles import point_mapping
from golfswing_baselines.data.frames import Frames
from golfswing_baselines.inference.prediction import lifted_spans
from golfswing_eval import diagnose
from golfswing_eval.io.submissions import read_submission
from golfswing_eval.options import Options
from golfswing_eval.truth.frames import select_frames
from golfswing_schemas.errors import GolfSwingError, Problems, some
from golfswing_schemas.submission import Submission

_LEAST_BOX_SCORE, _BOXES_PER_FRAME = 0.05, 5


def read_predictions(path: Path, task: str, frames: Frames) -> Submission:
    """Any file of 2D predictions that the evaluator reads."""
    problems, wanted = Problems(), select_frames(frames.release, frames.split, Options(), images=True)
    submission = read_submission(path, task, problems, wanted)
    if not len(submission.id):
        problems.add("it holds no predictions.")
    problems.raise_if_any(path)
    return submission


def best_boxes(submission: Submission, frames: Frames, part: str) -> Labels:
    """The `id`, `box` and `score` of each frame's best few boxes of a part, for a top-down model."""
    given = diagnose("boxes", submission, frames.release, frames.split, part=part)
    columns = take({key: given[key] for key in ("id", "box", "score")}, given["score"] >= _LEAST_BOX_SCORE)
    return take(columns, _best_rows(columns["id"], columns["score"], _BOXES_PER_FRAME))


def best_keypoints(submissions: Sequence[Submission], frames: Frames, needed: Sequence[str]) -> Floats:
    """(frames, K, 2): each frame's best pose; NaN without one. Each file may hold a part of the skeleton.

    Together the files must hold the points that are `needed`, or those from which they are made.
    """
    labels, names = frames.labels, frames.release.skeleton.keypoints
    points, covered = np.full((len(frames), len(names), 2), np.nan), np.zeros(len(names), bool)
    paths = [submission.name for submission in submissions]
    for one in submissions:
        given = diagnose("keypoints", one, frames.release, frames.split, layout=_part_in(one, frames))
        members = np.isfinite(given["keypoints_2d"]).any(axis=(0, 2))
        if (covered & members).any():
            raise GolfSwingError(
                f"{one.name} repeats points of an earlier --keypoints. Give one file for each part."
            )
        covered |= members
        best = _best_rows(given["id"], given["score"], 1)
        rows, poses = find(given["id"][best], labels["id"]), given["keypoints_2d"][best]
        points[np.ix_(rows, members)] = poses[:, members]

    if lacking := point_mapping(np.array(names)[covered].tolist(), needed).named("absent"):
        raise GolfSwingError(
            f"The lifter takes {len(needed)} points, and {some(paths)} has no {some(lacking)}. "
            "Give --keypoints once for each part, such as the golfer and the club."
        )
    if empty := [span.start for span in lifted_spans(frames) if np.isnan(points[span]).all()]:
        clips = ["/".join(labels[key][row] for key in ("subject", "trial", "camera")) for row in empty]
        raise GolfSwingError(
            f"{some(paths)} has no pose in any frame of {some(clips)}, so there is nothing to lift there. "
            "Each clip with 3D labels needs images for that. Leave out --keypoints to lift the true 2D."
        )
    if gaps := np.isnan(point_mapping(names, needed).points(points)).any(axis=(1, 2)).sum():
        tell(f"Frames that lack 2D points, which are bridged in time: {gaps:,} of {len(frames):,}.")
    return points


def _part_in(given: Submission, frames: Frames) -> str | None:
    """The part of the skeleton that has as many points as the file. The evaluator checks their order."""
    skeleton = frames.release.skeleton
    fitting = [part for part in skeleton.parts if len(skeleton.part_indices(part)) == given.values.shape[1]]
    return fitting[0] if len(fitting) == 1 else None


def _best_rows(ids: Ints, scores: Floats, count: int) -> Ints:
    """The rows of each id's `count` highest scores."""
    order = np.lexsort((-scores, ids))
    return order[np.arange(len(ids)) - np.searchsorted(ids[order], ids[order]) < count]
