"""3D poses, lined up with those of a release: MPJPE, its relatives, and the errors of the club."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from golfswing.arrays import Floats, Ints, Mask, find, mean_known
from golfswing.labels import Labels, clip_slices, take
from golfswing.posefiles import point_mapping
from golfswing.swing import curves
from golfswing.swing.head import has_swings
from golfswing_eval.metrics.averaging import paper_windows, weighted_means
from golfswing_eval.metrics.distances import aligned_errors, angles_deg, position_errors, scaled_errors
from golfswing_eval.metrics.weights import Weights
from golfswing_eval.options import Options
from golfswing_eval.scores import Detail, Scores, one_row
from golfswing_eval.tasks.points import Points, choose_points
from golfswing_eval.truth.frames import ReleaseFrames
from golfswing_schemas.base import axis_vector
from golfswing_schemas.errors import GolfSwingError, Problems, some
from golfswing_schemas.skeleton import Provenance
from golfswing_schemas.submission import Submission

# A root nearer to 0 than this is a network's guess at 0, not a place in front of the camera.
_RELATIVE_M = 0.5


@dataclass(frozen=True, eq=False)
class PoseCase:
    """S slots, each one pose to score. A slot is a frame, or with `counting="paper"` a place in a window."""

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
    notes: tuple[str, ...]

    @cached_property
    def rotations(self) -> Floats:
        """(S, 3, 3) From the world to each slot's camera."""
        labels = take(self.frames.labels, self.frame)
        rotations = np.empty((len(self.frame), 3, 3))
        for clip in clip_slices(labels):
            camera = self.frames.release.camera(labels["session"][clip.start], labels["camera"][clip.start])
            rotations[clip] = camera.rotation
        return rotations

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
        paper = self.options.counting == "paper"
        pool = np.unique(labels["trial"], return_inverse=True)[1][self.frame] if paper else None

        distance = 1000 * position_errors(predicted, true)
        steps = [np.diff(poses, axis=0, prepend=np.nan) for poses in (predicted, true)]
        errors = {"mpjpe_mm": distance}
        for part in skeleton.classes if len(skeleton.classes) > 1 else ():
            errors[f"mpjpe_{part}_mm"] = distance[:, skeleton.part_indices(part)]
        errors["p_mpjpe_mm"] = 1000 * aligned_errors(predicted, true)
        errors["n_mpjpe_mm"] = 1000 * scaled_errors(predicted, true)
        # The authors take steps through a clip's windows in a row, across their seams and padding.
        stepped = same_clip if paper else follows
        errors["mpjve_mm"] = np.where(stepped[:, None], 1000 * position_errors(*steps), np.nan)
        errors |= self._swing_errors(follows)
        compute = weighted_means(errors, self.frame, pool)

        def detail() -> Detail:
            joints = {name: distance[:, skeleton.index(name)] for name in self.points.scored}
            per_frame, slot = np.full(count, np.nan), np.zeros(count, np.int64)
            per_frame[self.frame] = mean_known(distance, axis=1)
            slot[self.frame] = np.arange(len(self.frame))
            per_joint = one_row(weighted_means(joints, self.frame, pool)(Weights.equal(count)))
            return Detail(
                per_joint, "MPJPE", per_frame, lambda n: (true[slot[[n]]], predicted[slot[[n]]]), skeleton
            )

        known = np.isfinite(distance[np.unique(self.frame, return_index=True)[1]])
        counts = {"frames": int(known.any(axis=1).sum()), "points": int(known.sum())}
        notes = list(self.notes)
        if left_out := count - counts["frames"]:
            notes.append(f"Frames left out, as they have no truth: {left_out:,} of {count:,}.")
        settings = {"part": self.points.part, "points": len(self.points.scored), "sigmas": None}
        settings |= {"counting": self.options.counting, "measured_only": self.options.measured_only}
        settings["confirmed_only"] = self.options.confirmed_only
        return Scores("pose3d", settings, counts, self.frames, compute, self.submission.facts, detail, notes)

    def _swing_errors(self, follows: Mask) -> dict[str, Floats]:
        """Of speeds and angles, where the skeleton has the points. `follows` marks consecutive frames."""
        skeleton, labels = self.points.skeleton, take(self.frames.labels, self.frame)
        both = np.array([np.where(np.isnan(self.true), np.nan, self.predicted), self.true])
        errors = {}
        if skeleton.implement:
            ours, true = (curves.club_head_speed_mps(poses, labels["time_s"], skeleton) for poses in both)
            errors["head_speed_error_mps"] = speed = np.where(follows, np.abs(ours - true), np.nan)
            errors["impact_speed_error_mps"] = np.where(self._before_impact(labels), speed, np.nan)
            grip, head = map(skeleton.index, skeleton.implement)
            errors["shaft_error_deg"] = angles_deg(*(both[:, :, head] - both[:, :, grip]))
        if has_swings(skeleton):
            heel, low, high = (both[:, :, skeleton.index(name)] for name in ("heel", "toe_down", "toe_up"))
            errors["face_error_deg"] = angles_deg(*np.cross(low - heel, high - heel))
        if {"left_hip", "right_hip", "left_shoulder", "right_shoulder"} <= set(skeleton.keypoints):
            sessions, session = np.unique(labels["session"], return_inverse=True)
            ups = np.array([axis_vector(self.frames.release.manifest.up[name]) for name in sessions])
            up = np.einsum("sij,sj->si", self.rotations, ups[session])
            for name, joint in (("pelvis", "hip"), ("chest", "shoulder")):
                lines = curves.horizontal_line(both, joint, up, skeleton)
                errors[f"{name}_turn_error_deg"] = angles_deg(*lines)
            ours, true = curves.x_factor_deg(both, up, skeleton=skeleton)
            errors["x_factor_error_deg"] = np.abs((ours - true + 180) % 360 - 180)
        return errors

    def _before_impact(self, labels: Labels) -> Mask:
        """The slot that ends the last whole step before each impact, unless the clip has a gap there."""
        times, last = labels["time_s"], np.zeros(len(self.frame), bool)
        step_s = np.diff(times, prepend=np.nan)
        for clip in clip_slices(labels):
            trial = labels["subject"][clip.start], labels["trial"][clip.start]
            for impact in self.frames.impacts_s.get(trial, ()):
                slot = clip.start + np.where(times[clip] <= impact, times[clip], -np.inf).argmax()
                last[slot] |= 0 <= impact - times[slot] <= 1.5 * step_s[slot]
        return last


def on_release(
    submission: Submission, frames: ReleaseFrames, options: Options, problems: Problems
) -> PoseCase:
    """Every frame with a true root needs a pose. Raises all of `problems`, and its own."""
    skeleton, labels = frames.release.skeleton, frames.arrays(["keypoints_3d", "provenance"])
    if not np.isfinite(labels["keypoints_3d"]).any():
        frames.release.require("keypoints_3d", "A score of 3D poses", frames.split)
    roots = [*map(skeleton.index, skeleton.root)]
    true = labels["keypoints_3d"] - labels["keypoints_3d"][:, roots].mean(axis=1, keepdims=True)
    has_truth = np.isfinite(true).any(axis=(1, 2))
    if not has_truth.any():
        raise GolfSwingError(f"{frames.name} has no 3D pose with a root in a camera's frame.")
    frame = np.flatnonzero(has_truth)
    if options.counting == "paper":
        # An import may have images from before or after the authors' 3D, which their script never sees.
        clips = [clip.start + np.flatnonzero(has_truth[clip]) for clip in clip_slices(frames.labels)]
        frame = np.concatenate(
            [rows[0] + paper_windows(rows[-1] + 1 - rows[0]).ravel() for rows in clips if len(rows)]
        )
        frame = frame[has_truth[frame]]
    given = frames.locate(submission.id, problems)
    row = _rows(given, frame, frames.ids, options.counting == "paper", problems)
    with problems.catching():
        points = choose_points(submission, skeleton, skeleton.keypoints, options)
        if point_mapping(points.given, skeleton.root).named("absent"):
            problems.add(
                f"poses are scored from their root, and these have no {' and '.join(skeleton.root)}."
            )
    problems.raise_if_any(submission.name)

    root = points.pick(submission.values, skeleton.root).mean(axis=1, keepdims=True)
    notes = points.notes
    if options.counting == "paper" and np.median(np.linalg.norm(root, axis=-1)) < _RELATIVE_M:
        root = np.zeros_like(root)
    elif options.counting == "paper":
        notes += ("The poses are not relative to the root, so each root was subtracted and has no error.",)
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
    return PoseCase(submission, frames, points, options, frame, row, predicted, true, notes)


def _rows(given: Ints, wanted: Ints, ids: Ints, windows: bool, problems: Problems) -> Ints:
    """The submission's row for each slot. `given` holds the frame of each row, and `wanted` of each slot.

    With `windows`, a frame may have a row for each of its slots, in their order.
    """
    have, due = (np.bincount(frames[frames >= 0], minlength=len(ids)) for frames in (given, wanted))
    repeated = have > 1
    if len(missing := np.flatnonzero((due > 0) & (have == 0))):
        problems.add(
            f"id {some(ids[missing])} is missing. Give a pose for all {np.count_nonzero(due):,} frames "
            "with 3D truth, with or without an image. `golfswing-eval template` lists them."
        )
    if windows and repeated.any() and (have == due)[due > 0].all():
        rows, slots = np.flatnonzero((given >= 0) & (due[given] > 0)), np.empty(len(wanted), np.int64)
        slots[np.argsort(wanted, kind="stable")] = rows[np.argsort(given[rows], kind="stable")]
        return slots
    if repeated.any():
        other = ", or one for each slot of `golfswing_eval.paper_windows`" if windows else ""
        problems.add(f"id {some(ids[repeated])} is repeated. Give one pose for each frame{other}.")
    return find(wanted, given)
