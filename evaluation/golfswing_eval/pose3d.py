"""MPJPE and its relatives."""

import numpy as np

from golfswing.arrays import Floats, Ints, Mask
from golfswing.labels import clip_slices
from golfswing.store.release import Release
from golfswing_eval import club
from golfswing_eval.distances import aligned_errors, position_errors, scaled_errors
from golfswing_eval.frames import ReleaseFrames
from golfswing_eval.protocols import Counting, averaging, each_once, paper_windows
from golfswing_eval.request import Request
from golfswing_eval.scores import Detail, Scores, figures
from golfswing_schemas.errors import GolfSwingError, Problems, some
from golfswing_schemas.skeleton import INDEX, KEYPOINTS, PARTS, Provenance
from golfswing_schemas.submission import Submission

_GOLFER = PARTS["golfer"]


def on_release(
    request: Request, submission: Submission, problems: Problems, release: Release, split: str
) -> Scores:
    labels = release.arrays(split, ["id", "keypoints_3d", "provenance"])
    frames = ReleaseFrames(release, split, np.ones(len(labels["id"]), bool), labels["id"])
    true = labels["keypoints_3d"] - labels["keypoints_3d"][:, :1]
    has_truth = ~np.isnan(true[:, 0, 0])
    if not has_truth.any():
        raise GolfSwingError(
            f"The split '{split}' of {release.manifest.identity} has no 3D pose with a root."
        )
    frame = frames.locate(submission.id, problems)
    _check_frames(frames.ids, frame, has_truth, problems)
    _check_points(request, submission, true, problems)
    problems.raise_if_any(request.name)

    count = submission.values.shape[1]
    scored = range(count)[PARTS[request.part]] if request.part in PARTS else range(count)
    predicted = np.zeros_like(true)
    predicted[frame, :count] = submission.values - submission.values[:, :1]
    true[:, : scored.start] = true[:, scored.stop :] = np.nan
    if request.measured_only:
        measured = labels["provenance"] == Provenance.MEASURED
        true[~(measured & measured[:, :1])] = np.nan
    counting = (
        paper_windows(frames.labels, has_truth) if request.protocol == "paper" else each_once(len(true))
    )
    distance = 1000 * position_errors(predicted, true)
    measure = averaging(_errors(predicted, true, distance, frames, counting), counting.pool)
    ones = np.ones(len(true))

    def detail() -> Detail:
        joints = {KEYPOINTS[index]: (distance[:, index : index + 1], counting.frames) for index in scored}
        with np.errstate(invalid="ignore"):
            per_frame = np.nansum(distance, axis=1) / np.isfinite(distance).sum(axis=1)
        shown = np.where(np.isin(range(len(KEYPOINTS)), scored)[:, None], predicted, np.nan)
        per_joint = figures(averaging(joints, counting.pool)(ones))
        return Detail(per_joint, per_frame, lambda row: (true[row : row + 1], shown[row : row + 1]))

    counted = int(np.isfinite(distance).any(axis=1).sum())
    notes = [f"Frames left out for want of truth: {len(true) - counted:,} of {len(true):,}."] * (
        counted < len(true)
    )
    part = "club" if scored.start else "golfer" if scored.stop == _GOLFER.stop else "golfer_with_club"
    settings = {"part": part, "points": len(scored), "sigmas": None, "protocol": request.protocol}
    settings |= {"measured_only": request.measured_only}
    counts = {"frames": counted, "points": int(np.isfinite(distance).sum())}
    return Scores(
        "pose3d", settings, counts, figures(measure(ones)), {}, tuple(notes), frames, measure, detail
    )


def _errors(
    predicted: Floats, true: Floats, distance_mm: Floats, frames: ReleaseFrames, counting: Counting
) -> dict[str, tuple[Floats, Floats]]:
    follows = np.append(False, np.diff(frames.labels["frame"]) == 1)
    follows[[clip.start for clip in clip_slices(frames.labels)]] = False
    velocity_mm = np.full_like(distance_mm, np.nan)
    velocity_mm[1:] = 1000 * position_errors(np.diff(predicted, axis=0), np.diff(true, axis=0))
    velocity_mm[~follows] = np.nan
    speed = club.impact_speed_errors_mps(predicted, true, frames, follows)
    return {
        "mpjpe_mm": (distance_mm, counting.frames),
        "mpjpe_golfer_mm": (distance_mm[:, _GOLFER], counting.frames),
        "mpjpe_club_mm": (distance_mm[:, PARTS["club"]], counting.frames),
        "p_mpjpe_mm": (1000 * aligned_errors(predicted, true), counting.frames),
        "n_mpjpe_mm": (1000 * scaled_errors(predicted, true), counting.frames),
        "mpjve_mm": (velocity_mm, counting.steps),
        "impact_speed_error_mps": (speed[:, None], np.ones(len(true))),
        "shaft_error_deg": (club.shaft_errors_deg(predicted, true)[:, None], counting.frames),
        "face_error_deg": (club.face_errors_deg(predicted, true)[:, None], counting.frames),
    }


def _check_frames(ids: Ints, frame: Ints, has_truth: Mask, problems: Problems) -> None:
    given = np.bincount(frame[frame >= 0], minlength=len(ids))
    if (given > 1).any():
        problems.add(f"id {some(ids[given > 1])} is repeated. Give one pose for each frame.")
    if (missing := has_truth & (given == 0)).any():
        problems.add(
            f"id {some(ids[missing])} is missing. Give a pose for all {has_truth.sum():,} frames with 3D "
            "truth, with or without an image. `golfswing-eval template` lists them."
        )


def _check_points(request: Request, submission: Submission, true: Floats, problems: Problems) -> None:
    count = submission.values.shape[1]
    if not len(submission.id):
        return
    if not _GOLFER.stop <= count <= len(KEYPOINTS):
        problems.add(
            f"each pose has {count} points. Give the golfer's 17, then the first 0 to 5 of the club's."
        )
        return
    if request.part in ("club", "golfer_with_club") and count == _GOLFER.stop:
        problems.add(f"each pose has only 17 points, so --part {request.part} cannot be scored.")
    poses = submission.values[np.isfinite(submission.values).all(axis=(1, 2)), _GOLFER]
    true_sizes = np.linalg.norm(true[:, 1 : _GOLFER.stop], axis=-1)
    if not len(poses) or np.isnan(true_sizes).all():
        return
    hips = poses[:, [INDEX["left_hip"], INDEX["right_hip"]]].mean(axis=1, keepdims=True)
    size, true_size = np.median(np.linalg.norm(poses[:, 1:] - hips, axis=-1)), np.nanmedian(true_sizes)
    if size > 30 * max(true_size, 0.1):
        problems.add(
            f"a typical joint lies {size:,.0f} from the hips, and {true_size:.2f} m in the labels, so the "
            "poses are in millimetres or centimetres. Give metres."
        )
    elif np.median(np.linalg.norm(poses[:, :1] - hips, axis=-1)) > max(1.5, 3 * size):
        problems.add(
            "the root lies metres from the hips, as when it holds the trajectory and the other points are "
            "relative to it. Set the root to 0, or add it to the others."
        )
