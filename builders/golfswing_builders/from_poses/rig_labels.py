"""A rig's 3D as labels: projected back into each view, with its swings and its measured quality."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from golfswing.arrays import Floats, Mask
from golfswing.labels import Labels
from golfswing.swing import Swing, find_swings, has_swings
from golfswing.swing.phase import phases_between
from golfswing_builders.from_poses.labels import PosedVideo, labelled_clip, sure_points
from golfswing_builders.from_poses.settings import LabelSettings
from golfswing_builders.multiview import Reconstruction, Trial3D, ViewFit
from golfswing_builders.pipeline.label import label_frames
from golfswing_builders.writing.content import LabelledClip
from golfswing_schemas.quality import Disagreement, RigQuality, ViewQuality
from golfswing_schemas.skeleton import Visibility

#: How many of a view's worst frames the report shows, and how far apart they are.
_WORST, _APART_S = 2, 0.1
#: The head's speed is given if every camera is this fast, and the downswing no slower than a real one.
_SPEED_FPS, _LONGEST_DOWNSWING_S = 99, 0.45
_UP = np.array([0.0, 0.0, 1.0])


@dataclass(frozen=True, eq=False)
class Rig:
    """The cameras that filmed the videos of one folder, and their trials in 3D."""

    subject: str
    session: str
    height_m: float | None
    solved: Reconstruction
    #: By trial, on its shared clock.
    swings: dict[str, list[Swing]]

    @classmethod
    def of(
        cls,
        session: str,
        height_m: float | None,
        solved: Reconstruction,
        videos: Sequence[PosedVideo],
        settings: LabelSettings,
    ) -> Self:
        """`solved` is the reconstruction of these videos."""
        trials, swings = {}, {}
        for name, trial in solved.trials.items():
            views = [posed for posed in videos if posed.recording.key[1] == name]
            trials[name] = _undisputed(trial, views, settings)
            swings[name] = _swings(trials[name], views)
        return cls(videos[0].recording.key[0], session, height_m, replace(solved, trials=trials), swings)

    @property
    def solved_cameras(self) -> list[str]:
        return [] if self.solved.size == "calibration" else sorted(self.solved.cameras)

    def clip(self, posed: PosedVideo, in_2d: Labels, settings: LabelSettings) -> LabelledClip:
        """A view, labelled by the 3D. A point that no other view has at the time keeps its label `in_2d`."""
        _, name, camera = key = posed.recording.key
        trial = self.solved.trials[name]
        fit, track = trial.views[camera], replace(trial.track)  # A copy, so that its splines are freed.
        labels = label_frames(
            key, self.session, track, self.solved.cameras[camera], in_2d["frame"], fit.times_s, has_image=True
        )
        found = _unswapped(posed.poses.found, fit, posed)
        hidden = np.minimum(labels["visibility"], Visibility.HIDDEN).astype(np.uint8)
        labels["visibility"] = np.where(fit.used & found, labels["visibility"], hidden)
        shown_elsewhere = np.zeros_like(found)
        for other in trial.views.values():
            if other is not fit:
                shown_elsewhere |= _at_times(
                    np.isfinite(other.keypoints_2d[..., 0]), other.times_s, fit.times_s
                )
        alone = np.isnan(labels["keypoints_world"][..., 0]) & ~shown_elsewhere & ~fit.swapped
        for column in ("keypoints_2d", "visibility", "provenance"):
            labels[column][alone] = in_2d[column][alone]
        labels |= {"confidence": in_2d["confidence"], "phase": phases_between(self.swings[name], fit.times_s)}
        return replace(labelled_clip(posed, labels, settings), offset_s=fit.offset_s, sync="measured")

    def quality(self, clips: Sequence[LabelledClip]) -> RigQuality:
        """What the report shows of it. `clips` holds its own, among others."""
        solved, own = self.solved, [clip for clip in clips if clip.name("session") == self.session]
        return RigQuality(
            session=self.session,
            size=solved.size,
            angle_deg=solved.angle_deg,
            uncertainty_mm=solved.uncertainty_mm,
            place_uncertainty_mm=solved.place_uncertainty_mm,
            views=[_view_quality(clip, solved.trials[clip.key[1]].views[clip.key[2]]) for clip in own],
        )


def _undisputed(trial: Trial3D, videos: Sequence[PosedVideo], settings: LabelSettings) -> Trial3D:
    """The trial without its disputed 3D points, whose errors are twice as large.

    The body or the club is disputed in a frame if a view is sure of one of its points, and the 3D is
    elsewhere. Only those of its points on which two views agree are then kept.
    """
    track = trial.track
    disputed, support = np.zeros(track.provenance.shape, bool), np.zeros(track.provenance.shape, int)
    for posed in videos:
        fit = trial.views[posed.recording.key[2]]
        sure = _unswapped(sure_points(posed.poses, posed.video.size_px, settings.min_confidence), fit, posed)
        disputed |= _at_times(sure & ~fit.used, fit.times_s, track.times_s)
        support += _at_times(fit.used, fit.times_s, track.times_s)
    for members in map(track.skeleton.part_indices, track.skeleton.classes):
        disputed[:, members] = disputed[:, members].any(axis=1, keepdims=True)
    wrong = disputed & (support < 2)
    positions_m = np.where(wrong[..., None], np.nan, track.positions_m)
    provenance = np.where(wrong, 0, track.provenance)
    return replace(trial, track=replace(track, positions_m=positions_m, provenance=provenance))


def _unswapped(marks: Mask, fit: ViewFit, posed: PosedVideo) -> Mask:
    """`marks` (F, K) of the 2D model's points, with left and right exchanged where the solver did so."""
    return np.where(fit.swapped, marks[:, posed.skeleton.flip_order()], marks)


def _at_times(marks: Mask, times_s: Floats, wanted_s: Floats) -> Mask:
    """The rows of `marks` (F, K) that are nearest to the wanted times. Outside `times_s`, none is marked."""
    rows = np.interp(wanted_s, times_s, np.arange(len(times_s)), left=-1, right=-1).round().astype(int)
    return np.asarray(marks[rows] & (rows >= 0)[:, None])


def _swings(trial: Trial3D, videos: Sequence[PosedVideo]) -> list[Swing]:
    """A trial's swings by the club in 3D or, where that shows fewer events, as one of its views has them."""
    found = find_swings(replace(trial.track), _UP) if has_swings(trial.track.skeleton) else []
    period_s = max(np.median(np.diff(view.times_s)) for view in trial.views.values())
    choices = [[_with_sure_speeds(swing, period_s) for swing in found]]
    for posed in videos:
        clocks = posed.video.times_s, trial.views[posed.recording.key[2]].times_s
        choices.append([_on_clock(swing, *clocks) for swing in posed.poses.swings])

    def events_found(swings: list[Swing]) -> tuple[int, int]:
        known = [event for swing in swings for event, at in swing.events_s.items() if at is not None]
        return known.count("impact"), len(known)

    return max(choices, key=events_found)


def _with_sure_speeds(swing: Swing, period_s: float) -> Swing:
    """Without speeds if a low frame rate would miss their peak, or slow motion would scale them."""
    top_s, impact_s = swing.events_s["top"], swing.events_s["impact"]
    in_real_time = top_s is not None and impact_s is not None and impact_s - top_s <= _LONGEST_DOWNSWING_S
    if in_real_time and period_s <= 1 / _SPEED_FPS:
        return swing
    return replace(swing, peak_speed_mps=None, impact_speed_mps=None)


def _on_clock(swing: Swing, own_s: Floats, shared_s: Floats) -> Swing:
    events = {
        e: None if at is None else float(np.interp(at, own_s, shared_s)) for e, at in swing.events_s.items()
    }
    return Swing(swing.handedness, events, tempo=swing.tempo)


def _view_quality(clip: LabelledClip, fit: ViewFit) -> ViewQuality:
    labels = clip.labels
    solved = np.isfinite(labels["keypoints_world"][..., 0])
    shared = solved.any(axis=1)
    errors_px = np.where(labels["has_image"][:, None], np.nan_to_num(fit.error_px), 0)
    worst: list[Disagreement] = []
    while len(worst) < _WORST and errors_px.any():
        frame, point = map(int, np.unravel_index(errors_px.argmax(), errors_px.shape))
        found_px = fit.keypoints_2d[frame, point].tolist()
        worst.append(
            Disagreement(frame=frame, keypoint=point, error_px=errors_px[frame, point], found_px=found_px)
        )
        errors_px[np.abs(fit.times_s - fit.times_s[frame]) <= _APART_S] = 0
    return ViewQuality(
        trial=clip.key[1],
        camera=clip.key[2],
        error_px=[np.nanmedian(own) if np.isfinite(own).any() else None for own in fit.error_px.T],
        missing=(~solved[shared]).sum(axis=0) / max(shared.sum(), 1),
        swapped_frames=fit.swapped.any(axis=1).sum(),
        worst=worst,
    )
