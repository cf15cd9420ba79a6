"""Solving the cameras and the 3D of the trials that have several views, with one job for each folder."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from pathlib import Path

import numpy as np

from golfswing.arrays import spaced_indices
from golfswing_builders.calibration.nearby import calibration_files, known_cameras
from golfswing_builders.from_poses.folder import (
    NO_SUBJECT,
    Recording,
    Skipped,
    joint_sha256,
    with_other_views,
)
from golfswing_builders.from_poses.labels import PosedVideo
from golfswing_builders.from_poses.rig_labels import Rig
from golfswing_builders.from_poses.settings import LabelSettings
from golfswing_builders.jobs.cache import cache_key
from golfswing_builders.jobs.job import HashedFile, Job, hash_file
from golfswing_builders.jobs.runner import JobRunner
from golfswing_builders.jobs.threads import each
from golfswing_builders.multiview import Reconstruction, View, reconstruct
from golfswing_builders.video.containers import opened
from golfswing_builders.video.reader import Video
from golfswing_schemas.errors import GolfSwingError, Problems, suggest

#: The frames of each video by which a moved camera is noticed, and their longer side.
_STILLS, _STILL_PX = 10, 640


@dataclass(frozen=True, eq=False)
class Calibration:
    """Folders, the nearest first, and their files that may be calibrations or pictures of boards."""

    folders: Sequence[Path]
    files: Sequence[HashedFile]


def require_heights(recordings: Sequence[Recording], settings: LabelSettings, folder: Path) -> None:
    """Refuse a height that no subject with several views has, or that several would share."""
    subjects = sorted({recording.key[0] for recording in with_other_views(recordings)})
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
    for folder in sorted({recording.video.path.parent for recording in with_other_views(recordings)}):
        places = [place for place in (folder, *folder.parents) if place.is_relative_to(root)]
        for place in (place for place in places if place not in hashed):
            own = calibration_files(place)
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
    """The videos without those of refused trials, and a rig for each folder with several views."""
    several = set(with_other_views([posed.recording for posed in videos]))
    groups: dict[Path, list[PosedVideo]] = {}
    for posed in (posed for posed in videos if posed.recording in several):
        groups.setdefault(posed.recording.video.path.parent, []).append(posed)
    subjects = {folder: own[0].recording.key[0] for folder, own in groups.items()}
    heights = {folder: settings.heights_m.get(one) for folder, one in subjects.items()}
    solving = [_job(own, heights[folder], calibrations.get(folder)) for folder, own in groups.items()]
    outcomes = jobs.run("Solving cameras", solving, Reconstruction) if solving else []

    rigs: list[Rig] = []
    for (folder, own), solved in zip(groups.items(), outcomes, strict=True):
        for posed in own:
            trial = posed.recording.key[1]
            if cause := solved if isinstance(solved, GolfSwingError) else solved.refused.get(trial):
                skipped.add(posed.recording.video.path, f"{cause} For labels in 2D alone, give --no-3d.")
        if not isinstance(solved, GolfSwingError):
            subject = subjects[folder]
            number = 1 + sum(rig.subject == subject for rig in rigs)
            session = f"rig{number}" if subject == NO_SUBJECT else f"{subject[:90]}-rig{number}"
            rigs.append(Rig.of(session, heights[folder], solved, own, settings))
    return [posed for posed in videos if posed.recording.video.path not in skipped.causes], rigs


def _job(
    videos: Sequence[PosedVideo], height_m: float | None, known: Calibration | None
) -> Job[Reconstruction]:
    given = [(one.recording.key, one.recording.video.content, one.video.times_s, one.poses) for one in videos]
    boards = known.files if known else ()
    key = cache_key("rig", given, videos[0].skeleton, height_m, joint_sha256(boards))
    files = [*(one.recording.video for one in videos), *boards]
    return Job(partial(_solve, videos, height_m, known), key, files)


def _solve(videos: Sequence[PosedVideo], height_m: float | None, known: Calibration | None) -> Reconstruction:
    trials: dict[str, dict[str, View]] = {}
    for posed in videos:
        video, (_, trial, camera) = posed.video, posed.recording.key
        frames = spaced_indices(len(video.times_s), _STILLS)
        width, height = (round(side * min(_STILL_PX / max(video.size_px), 1)) for side in video.size_px)
        stills = list(video.grays(frames, (width, height)))
        poses = posed.poses.points, posed.poses.confidence
        view = View(video.size_px, video.times_s, *poses, stills, _recorded_s(video))
        trials.setdefault(trial, {})[camera] = view
    sizes = {posed.recording.key[2]: posed.video.size_px for posed in videos}
    stored = (known_cameras(folder, sizes) for folder in (known.folders if known else ()))
    return reconstruct(trials, videos[0].skeleton, height_m, next(filter(None, stored), {}))


def _recorded_s(video: Video) -> float:
    """When a phone began to record the video, as a Unix time. NaN if it is not known to be the phone's own.

    Any program that saves a video may set `creation_time`, so that counts only beside a tag of Android's
    camera. Android writes it when the recording ends.
    """
    with opened(video.path) as (container, _):
        # Newer versions of FFmpeg join the values of a tag that is stored twice.
        tags = {name: value.partition(";")[0] for name, value in container.metadata.items()}
    with suppress(KeyError, ValueError):
        if apple := tags.get("com.apple.quicktime.creationdate"):
            return datetime.strptime(apple, "%Y-%m-%dT%H:%M:%S%z").timestamp()
        if "com.android.capture.fps" in tags:
            return datetime.fromisoformat(tags["creation_time"]).timestamp() - float(video.times_s[-1])
    return np.nan
