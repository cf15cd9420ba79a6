"""Trials with several views: their cameras and 3D, projected back into each view as its labels."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np

from golfswing.arrays import Floats
from golfswing.labels import Labels
from golfswing.swing import Swing, find_swings, has_swings
from golfswing_builders.calibration.files import is_calibration
from golfswing_builders.from_poses.folder import NO_SUBJECT, Recording, Skipped, joint_sha256
from golfswing_builders.from_poses.labels import PosedVideo, labelled_clip, phases_between
from golfswing_builders.from_poses.settings import LabelSettings
from golfswing_builders.init.recording import list_files, videos_among
from golfswing_builders.jobs.cache import cache_key
from golfswing_builders.jobs.job import HashedFile, Job, hash_file
from golfswing_builders.jobs.runner import JobRunner
from golfswing_builders.jobs.threads import each
from golfswing_builders.multiview import Reconstruction, View, ViewFit, known_cameras, reconstruct
from golfswing_builders.pipeline.label import label_frames
from golfswing_builders.video.pictures import SUFFIXES
from golfswing_builders.writing.content import LabelledClip
from golfswing_schemas.errors import GolfSwingError, Problems, suggest
from golfswing_schemas.quality import Disagreement, RigQuality, ViewQuality
from golfswing_schemas.skeleton import Visibility

#: The frames of each video by which a moved camera is noticed, and their longer side.
_STILLS, _STILL_PX = 10, 640
#: How many of a view's worst frames the report shows, and how far apart they are.
_WORST, _APART_S = 2, 0.1
#: The head's speed is given if every camera is this fast, and the downswing no slower than a real one.
_SPEED_FPS, _LONGEST_DOWNSWING_S = 99, 0.45
_UP = np.array([0.0, 0.0, 1.0])


@dataclass(frozen=True, eq=False)
class Calibration:
    """Folders, the nearest first, and their files that may be calibrations or pictures of boards."""

    folders: Sequence[Path]
    files: Sequence[HashedFile]


@dataclass(frozen=True, eq=False)
class Rig:
    """The cameras that filmed the videos of one folder, and their trials in 3D."""

    subject: str
    session: str
    height_m: float | None
    solved: Reconstruction
    #: By trial, on its shared clock.
    swings: dict[str, list[Swing]]

    @property
    def solved_cameras(self) -> list[str]:
        return [] if self.solved.size == "calibration" else sorted(self.solved.cameras)

    def clip(self, posed: PosedVideo, in_2d: Labels, settings: LabelSettings) -> LabelledClip:
        """A view, labelled by the 3D. Before and after the time that the views share, it keeps `in_2d`."""
        _, name, camera = key = posed.recording.key
        trial, poses = self.solved.trials[name], posed.poses
        fit, track = trial.views[camera], replace(trial.track)  # A copy, so that its splines are freed.
        labels = label_frames(
            key, self.session, track, self.solved.cameras[camera], in_2d["frame"], fit.times_s, has_image=True
        )
        found = np.where(fit.swapped, poses.found[:, posed.skeleton.flip_order()], poses.found)
        hidden = np.minimum(labels["visibility"], Visibility.HIDDEN).astype(np.uint8)
        labels["visibility"] = np.where(fit.used & found, labels["visibility"], hidden)
        alone = (fit.times_s < track.start_s) | (fit.times_s > track.end_s)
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

    def notes(self) -> Iterator[str]:
        return (f"{self.session}: {note}" for note in self.solved.notes)


def require_heights(recordings: Sequence[Recording], settings: LabelSettings, folder: Path) -> None:
    """Refuse a height that no subject with several views has, or that several would share."""
    subjects = sorted({recording.key[0] for recording in _with_other_views(recordings)})
    problems = Problems()
    if not subjects and (settings.height_m or settings.heights_m):
        problems.add(
            "a height is for 3D, and no trial has several views. Name them TRIAL.CAMERA.mp4, such as "
            "swing1.front.mp4 and swing1.side.mp4."
        )
    elif settings.height_m and len(others := [one for one in subjects if one not in settings.heights_m]) > 1:
        problems.add(f"it has several subjects. Give each their own height, as --height {others[0]}=1.80.")
    for subject in settings.heights_m if subjects else ():
        if subject not in subjects:
            problems.add(
                f"'{subject}' has a height, and no trial with several views. {suggest(subject, subjects)}"
            )
    problems.raise_if_any(folder)


def find_calibrations(
    recordings: Sequence[Recording], root: Path, workers: int | None
) -> dict[Path, Calibration]:
    """For each folder with several views, where its cameras may be calibrated: there, or in one above."""
    found, hashed = {}, dict[Path, list[HashedFile]]()
    for folder in sorted({recording.video.path.parent for recording in _with_other_views(recordings)}):
        places = [place for place in (folder, *folder.parents) if place.is_relative_to(root)]
        for place in (place for place in places if place not in hashed):
            files = list_files(place)
            # What lies with other videos is theirs.
            filmed = {path.relative_to(place).parts[0] for path in videos_among(files)}
            own = [path for path in files if path.relative_to(place).parts[0] not in filmed]
            own = [path for path in own if is_calibration(path) or path.suffix.lower() in SUFFIXES]
            hashed[place] = each("Hashing inputs", hash_file, own, workers) if own else []
        if places := [place for place in places if hashed[place]]:
            found[folder] = Calibration(places, [file for place in places for file in hashed[place]])
    return found


def calibration_hashes(calibrations: Mapping[Path, Calibration]) -> dict[str, str]:
    """For a release's inputs."""
    return {f"calibration/{n}": joint_sha256(one.files) for n, one in enumerate(calibrations.values(), 1)}


def solve_rigs(
    videos: Sequence[PosedVideo],
    calibrations: Mapping[Path, Calibration],
    settings: LabelSettings,
    jobs: JobRunner,
    skipped: Skipped,
) -> tuple[list[PosedVideo], list[Rig]]:
    """A rig for each folder with several views, and the videos that are left without the refused trials."""
    several = set(_with_other_views([posed.recording for posed in videos]))
    groups: dict[Path, list[PosedVideo]] = {}
    for posed in (posed for posed in videos if posed.recording in several):
        groups.setdefault(posed.recording.video.path.parent, []).append(posed)
    heights = {
        f: settings.heights_m.get(own[0].recording.key[0], settings.height_m) for f, own in groups.items()
    }
    solving = [_job(own, heights[folder], calibrations.get(folder)) for folder, own in groups.items()]
    outcomes = jobs.run("Solving cameras", solving, Reconstruction) if solving else []

    rigs: list[Rig] = []
    for (folder, own), solved in zip(groups.items(), outcomes, strict=True):
        for posed in own:
            cause = (
                solved if isinstance(solved, GolfSwingError) else solved.refused.get(posed.recording.key[1])
            )
            if cause:
                skipped.add(posed.recording.video.path, f"{cause} For labels in 2D alone, give --no-3d.")
        if not isinstance(solved, GolfSwingError):
            subject = own[0].recording.key[0]
            number = 1 + sum(rig.subject == subject for rig in rigs)
            session = f"{'' if subject == NO_SUBJECT else subject[:90] + '-'}rig{number}"
            swings = {trial: _swings(solved, trial, own) for trial in solved.trials}
            rigs.append(Rig(subject, session, heights[folder], solved, swings))
    return [posed for posed in videos if posed.recording.video.path not in skipped.causes], rigs


def _with_other_views(recordings: Sequence[Recording]) -> list[Recording]:
    views = Counter(recording.key[:2] for recording in recordings)
    return [recording for recording in recordings if views[recording.key[:2]] > 1]


def _job(
    videos: Sequence[PosedVideo], height_m: float | None, known: Calibration | None
) -> Job[Reconstruction]:
    given = [(one.recording.key, one.recording.video.content, one.video.times_s, one.poses) for one in videos]
    boards = known.files if known else ()
    key = cache_key("rig", given, videos[0].skeleton, height_m, joint_sha256(boards))
    return Job(
        partial(_solve, videos, height_m, known), key, [*(one.recording.video for one in videos), *boards]
    )


def _solve(videos: Sequence[PosedVideo], height_m: float | None, known: Calibration | None) -> Reconstruction:
    trials: dict[str, dict[str, View]] = {}
    for posed in videos:
        video, (_, trial, camera) = posed.video, posed.recording.key
        frames = np.unique(np.linspace(0, len(video.times_s) - 1, _STILLS).round().astype(int)).tolist()
        width, height = (round(side * min(_STILL_PX / max(video.size_px), 1)) for side in video.size_px)
        stills = list(video.grays(frames, (width, height)))
        view = View(video.size_px, video.times_s, posed.poses.points, posed.poses.confidence, stills)
        trials.setdefault(trial, {})[camera] = view
    sizes = {posed.recording.key[2]: posed.video.size_px for posed in videos}
    stored = (known_cameras(folder, sizes) for folder in (known.folders if known else ()))
    return reconstruct(trials, videos[0].skeleton, height_m, next(filter(None, stored), {}))


def _swings(solved: Reconstruction, name: str, videos: Sequence[PosedVideo]) -> list[Swing]:
    """A trial's swings by the club in 3D or, where that shows fewer events, as its clearest view has them."""
    trial = solved.trials[name]
    found = find_swings(replace(trial.track), _UP) if has_swings(trial.track.skeleton) else []
    period_s = max(np.median(np.diff(view.times_s)) for view in trial.views.values())
    choices = [[_with_sure_speeds(swing, period_s) for swing in found]]
    for posed in (posed for posed in videos if posed.recording.key[1] == name):
        clocks = posed.video.times_s, trial.views[posed.recording.key[2]].times_s
        choices.append([_on_clock(swing, *clocks) for swing in posed.poses.swings])
    return max(choices, key=lambda own: sum(at is not None for one in own for at in one.events_s.values()))


def _with_sure_speeds(swing: Swing, period_s: float) -> Swing:
    """A slow camera rounds off the peak of the head's speed, and slow motion in every view scales it."""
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
