"""Checking every clip against its pixels before anything is written, and what follows from the verdicts."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np

from golfswing.arrays import Floats, Ints
from golfswing.geometry.track import SAME_TIME_S, Track
from golfswing_builders.jobs.files import HashedFile
from golfswing_builders.jobs.unit import keyed
from golfswing_builders.jobs.workshop import Workshop
from golfswing_builders.pipeline.read import ClipKey, Recordings, ViewKey, describe_view
from golfswing_builders.recipe.read import describe_trial
from golfswing_builders.sync.alignment import align
from golfswing_builders.sync.result import Alignment, SyncInput
from golfswing_schemas.camera import Camera
from golfswing_schemas.errors import GolfSwingError, Problems
from golfswing_schemas.recipe import Recipe, Trial


@dataclass(frozen=True, eq=False)
class Checked:
    questions: dict[ClipKey, SyncInput]
    alignments: dict[ClipKey, Alignment]
    cameras: dict[ViewKey, Camera]


def check_clips(
    recipe: Recipe,
    recipe_path: Path,
    recordings: Recordings,
    inputs: Mapping[Path, HashedFile],
    workshop: Workshop,
) -> Checked:
    """Afterwards each clip has an offset and frames to label, and each camera one pose."""
    trials = {(trial.subject, trial.name): trial for trial in recipe.trials}
    questions = {key: _question(recipe, trials[key[:2]], key[2], recordings) for key in recordings.videos}
    units = [keyed(partial(_check, question), inputs) for question in questions.values()]

    problems, alignments = Problems(), {}
    for key, outcome in zip(questions, workshop.results("Checking labels", units, Alignment), strict=True):
        with problems.catching(f"{describe_trial(trials[key[:2]])}, camera {key[2]}"):
            if isinstance(outcome, GolfSwingError):
                raise outcome
            alignments[key] = outcome
            _judge(questions[key], outcome, accepted=key[2] in trials[key[:2]].accept)

    cameras = {}
    for view, calibration in recordings.calibrations.items():
        votes = [
            (alignment.camera, alignment.verdict)
            for key, alignment in alignments.items()
            if (trials[key[:2]].session, key[2]) == view and alignment.camera is not None
        ]
        # A clip that did not pass may still have recognised its trial from one side of the board.
        turns = {turn for turn, verdict in votes if verdict == "passed"} or {turn for turn, _ in votes}
        if len(turns) > 1:
            problems.add(
                f"{describe_view(recipe, view)}: its videos disagree on which way round the board lay. "
                "If the camera was moved between trials, give those a session of their own."
            )
        elif not turns and len(calibration.candidates) > 1:
            problems.add(
                f"{describe_view(recipe, view)}: the board looks the same when turned, and no video settles "
                "which way round it lay. Give the anchor's origin_px."
            )
        else:
            cameras[view] = (*calibration.candidates, *calibration.rejected)[min(turns, default=0)]
    problems.raise_if_any(recipe_path)
    return Checked(questions, alignments, cameras)


def labelled_span(trial: Trial, track: Track) -> tuple[float, float]:
    start, end = trial.range_s or (-np.inf, np.inf)
    return max(start, track.start_s), min(end, track.end_s)


def frames_within(times_s: Floats, span_s: tuple[float, float]) -> Ints:
    return np.flatnonzero((times_s >= span_s[0] - SAME_TIME_S) & (times_s <= span_s[1] + SAME_TIME_S))


def _question(recipe: Recipe, trial: Trial, camera: str, recordings: Recordings) -> SyncInput:
    settings = recipe.session(trial.session).cameras[camera]
    calibration = recordings.calibrations[trial.session, camera]
    video = recordings.videos[trial.subject, trial.name, camera]
    track = recordings.motions[trial.subject, trial.name].track
    hardware = settings.sync == "hardware" and camera not in trial.near_s
    down_x, down_y = video.timeline.sensor_down
    return SyncInput(
        video=video,
        track=track,
        span_s=labelled_span(trial, track),
        cameras=calibration.candidates,
        rejected=calibration.rejected,
        others={
            name: other.candidates[0]
            for (session, name), other in recordings.calibrations.items()
            if session == trial.session and name != camera
        },
        sync="given" if camera in trial.offset_s else "hardware" if hardware else "measured",
        offset_s=trial.offset_s.get(camera, 0.0 if hardware else None),
        near_s=trial.near_s.get(camera),
        readout_s=(down_x * settings.readout_ms / 1000, down_y * settings.readout_ms / 1000),
    )


def _check(question: SyncInput) -> Alignment:
    # A copy, or every trial's splines would stay in memory, at three times the size of its track.
    return align(replace(question, track=replace(question.track)))


def _judge(question: SyncInput, alignment: Alignment, accepted: bool) -> None:
    if alignment.offset_s is None:
        raise GolfSwingError(alignment.reason)
    times = question.video.times_s + alignment.offset_s
    if not len(frames_within(times, question.span_s)):
        raise GolfSwingError(
            f"the video runs from {times[0]:g} to {times[-1]:g} s on the mocap clock, and has no frame in "
            f"the trial's {question.span_s[0]:g} to {question.span_s[1]:g} s. If it was cropped with the "
            f"trial, give offset_s = {question.track.start_s:g} for it."
        )
    if alignment.verdict == "failed" and not accepted:
        raise GolfSwingError(f"{alignment.reason} To go on regardless, `exclude` or `accept` the camera.")
