"""3D poses, lined up with those of a release: MPJPE, its relatives, and the errors of the club."""

from dataclasses import dataclass

import numpy as np

from golfswing.arrays import Floats, Ints, Mask
from golfswing.labels import Labels, clip_slices, take
from golfswing_eval.metrics.averaging import averaging, paper_windows
from golfswing_eval.metrics.distances import aligned_errors, angles_deg, position_errors, scaled_errors
from golfswing_eval.options import Options
from golfswing_eval.scores import Detail, Scores, figures
from golfswing_eval.tasks.frames import ReleaseFrames, find
from golfswing_eval.tasks.points import Points, choose_points
from golfswing_schemas.errors import GolfSwingError, Problems, some
from golfswing_schemas.skeleton import GOLFPOSE, Provenance
from golfswing_schemas.submission import Submission


@dataclass(frozen=True, eq=False)
class PoseCase:
    """S slots, each one pose to score. A slot is a frame, or with `protocol="paper"` a place in a window."""

    submission: Submission
    frames: ReleaseFrames
    points: Points
    options: Options
    #: (S,) Each slot's frame, and its row of the submission.
    frame: Ints
    row: Ints
    #: (S, K, 3) Metres from the root, with all the skeleton's points. NaN where a point is not scored.
    predicted: Floats
    true: Floats

    def columns(self) -> Labels:
        """The predictions, as `diagnose` returns them."""
        poses = self.points.pick(self.submission.values, self.points.skeleton.keypoints)
        return {"id": self.submission.id, "keypoints_3d": poses}

    def score(self) -> Scores:
        """The mean of each error."""
        predicted, true, skeleton = self.predicted, self.true, self.points.skeleton
        labels, count = self.frames.labels, len(self.frames.ids)
        starts = np.zeros(count, bool)
        starts[[clip.start for clip in clip_slices(labels)]] = True
        same_clip = np.append(False, np.diff(starts.cumsum()[self.frame]) == 0)
        follows = same_clip & np.append(False, np.diff(labels["frame"][self.frame]) == 1)
        paper = self.options.protocol == "paper"
        pool = np.unique(labels["trial"], return_inverse=True)[1][self.frame] * paper

        distance = 1000 * position_errors(predicted, true)
        steps = [np.diff(poses, axis=0, prepend=np.nan) for poses in (predicted, true)]
        errors = {"mpjpe_mm": distance}
        if len(skeleton.classes) > 1:
            errors |= {
                f"mpjpe_{part}_mm": distance[:, skeleton.part_indices(part)] for part in skeleton.classes
            }
        errors["p_mpjpe_mm"] = 1000 * aligned_errors(predicted, true)
        errors["n_mpjpe_mm"] = 1000 * scaled_errors(predicted, true)
        errors["mpjve_mm"] = np.where(follows[:, None], 1000 * position_errors(*steps), np.nan)
        errors |= self._club_errors(np.where(follows[:, None, None], steps, np.nan))
        measure, ones = averaging(errors, self.frame, pool), np.ones(count)

        def detail() -> Detail:
            joints = {name: distance[:, skeleton.index(name)] for name in self.points.scored}
            per_frame, slot = np.full(count, np.nan), np.zeros(count, np.int64)
            with np.errstate(invalid="ignore"):
                per_frame[self.frame] = np.nansum(distance, axis=1) / np.isfinite(distance).sum(axis=1)
            slot[self.frame] = np.arange(len(self.frame))
            per_joint = figures(averaging(joints, self.frame, pool)(ones))
            return Detail(per_joint, per_frame, lambda n: (true[slot[[n]]], predicted[slot[[n]]]), skeleton)

        known = np.isfinite(distance[np.unique(self.frame, return_index=True)[1]])
        counts = {"frames": int(known.any(axis=1).sum()), "points": int(known.sum())}
        notes = []
        if counts["frames"] < count:
            notes.append(
                f"Frames left out, as they have no truth: {count - counts['frames']:,} of {count:,}."
            )
        settings = {"part": self.points.part, "points": len(self.points.scored), "sigmas": None}
        settings |= {"protocol": self.options.protocol, "measured_only": self.options.measured_only}
        return Scores(
            "pose3d", settings, counts, figures(measure(ones)), {}, tuple(notes), self.frames, measure, detail
        )

    def _club_errors(self, steps: Floats) -> dict[str, Floats]:
        """`steps` (2, S, K, 3) leads to each predicted and true pose from that of the frame before."""
        from golfswing.swing import club_head  # It brings in scipy, which takes longer than a 2D score does.

        skeleton, both = self.points.skeleton, np.array([self.predicted, self.true])
        errors = {}
        if skeleton.implement:
            grip, head = map(skeleton.index, skeleton.implement)
            errors["shaft_error_deg"] = angles_deg(*(both[:, :, head] - both[:, :, grip]))
        if skeleton.keypoints == GOLFPOSE.keypoints:
            heel, low, high = (both[:, :, skeleton.index(name)] for name in ("heel", "toe_down", "toe_up"))
            errors["face_error_deg"] = angles_deg(*np.cross(low - heel, high - heel))
            times = self.frames.labels["time_s"][self.frame]
            step_s = np.diff(times, prepend=np.nan)
            travel = np.linalg.norm(club_head(np.where(np.isnan(steps[1]), np.nan, steps)), axis=-1)
            speed = np.abs(travel[0] - travel[1]) / np.where(step_s > 0, step_s, np.nan)
            errors["impact_speed_error_mps"] = np.where(self._before_impact(times, step_s), speed, np.nan)
        return errors

    def _before_impact(self, times: Floats, step_s: Floats) -> Mask:
        """The slot that ends the last whole step before each impact, unless the clip has a gap there."""
        labels, last = take(self.frames.labels, self.frame), np.zeros(len(times), bool)
        for clip in clip_slices(labels):
            for impact in self.frames.impacts_s.get(
                (labels["subject"][clip.start], labels["trial"][clip.start]), ()
            ):
                slot = clip.start + np.where(times[clip] <= impact, times[clip], -np.inf).argmax()
                last[slot] |= 0 <= impact - times[slot] <= 1.5 * step_s[slot]
        return last


def on_release(
    submission: Submission, frames: ReleaseFrames, options: Options, problems: Problems
) -> PoseCase:
    """Every frame with a true root needs a pose. Raises all of `problems`, and its own."""
    skeleton, labels = frames.release.skeleton, frames.arrays(["keypoints_3d", "provenance"])
    roots = [*map(skeleton.index, skeleton.root)]
    true = labels["keypoints_3d"] - labels["keypoints_3d"][:, roots].mean(axis=1, keepdims=True)
    has_truth = np.isfinite(true).any(axis=(1, 2))
    if not has_truth.any():
        raise GolfSwingError(f"{frames.name} has no 3D pose with a root.")
    frame = np.flatnonzero(has_truth)
    if options.protocol == "paper":
        # An import may have images from before or after the authors' 3D, which their script never sees.
        clips = [clip.start + np.flatnonzero(has_truth[clip]) for clip in clip_slices(frames.labels)]
        frame = np.concatenate(
            [rows[0] + paper_windows(rows[-1] + 1 - rows[0]).ravel() for rows in clips if len(rows)]
        )
        frame = frame[has_truth[frame]]
    row = _rows(frames.locate(submission.id, problems), frame, frames.ids, problems)
    with problems.catching():
        points = choose_points(submission.values.shape[1], skeleton, skeleton.keypoints, options, in_3d=True)
    problems.raise_if_any(submission.name)

    root = points.pick(submission.values, skeleton.root).mean(axis=1, keepdims=True)
    predicted = points.spread(points.pick(submission.values) - root)[row]
    if options.measured_only:
        measured = labels["provenance"] == Provenance.MEASURED
        true[~(measured & measured[:, roots].all(axis=1, keepdims=True))] = np.nan
    true = np.where(np.isnan(predicted), np.nan, true[frame])
    if np.isnan(true).all():
        remedy = (
            "is known to be measured. Leave out --measured-only" if options.measured_only else "is scored"
        )
        raise GolfSwingError(f"{frames.name} has no true point that {remedy}.")
    return PoseCase(submission, frames, points, options, frame, row, predicted, true)


def _rows(given: Ints, wanted: Ints, ids: Ints, problems: Problems) -> Ints:
    """The submission's row for each slot. `given` holds the frame of each row, and `wanted` of each slot."""
    have = np.bincount(given[given >= 0], minlength=len(ids))
    if (have > 1).any():
        problems.add(f"id {some(ids[have > 1])} is repeated. Give one pose for each frame.")
    if len(missing := np.unique(wanted[have[wanted] == 0])):
        problems.add(
            f"id {some(ids[missing])} is missing. Give a pose for all {len(np.unique(wanted)):,} frames "
            "with 3D truth, with or without an image. `golfswing-eval template` lists them."
        )
    return find(wanted, given)
