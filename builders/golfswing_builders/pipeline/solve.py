"""For cameras with `solve = true`, a step before the sync: their calibration comes from their videos."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from golfswing_builders.calibration.from_motion import Solution, solve_camera
from golfswing_builders.calibration.results import Calibration, CalibrationQuality
from golfswing_builders.jobs.cache import cache_key
from golfswing_builders.jobs.job import Job
from golfswing_builders.jobs.runner import JobRunner
from golfswing_builders.pipeline.check import check_camera_sees_subject
from golfswing_builders.pipeline.clip import Clip, by_view, describe_view
from golfswing_builders.pipeline.sync import sync_input, with_video
from golfswing_builders.recipe.inputs import Inputs
from golfswing_builders.video.grays import gray_store
from golfswing_builders.video.reader import open_video
from golfswing_schemas.errors import GolfSwingError, Problems


def solve_cameras(clips: Sequence[Clip], inputs: Inputs, jobs: JobRunner) -> list[Clip]:
    """The clips, each with the solved camera as its calibration if its settings ask for that."""
    views = {view: own for view, own in by_view(clips).items() if own[0].settings.solve}
    results = jobs.run("Solving cameras", [_job(own, inputs) for own in views.values()], Solution)
    problems, solved = Problems(), {}
    for (view, own), result in zip(views.items(), results, strict=True):
        if isinstance(result, GolfSwingError):
            problems.add(f"{describe_view(view)}: {result}")
            continue
        offsets_s = dict(zip([clip for clip in own if clip.file], result.offsets_s, strict=True))
        for clip in own:
            solved[clip] = _with_solution(clip, result, offsets_s.get(clip))
            with problems.catching(str(clip)):
                check_camera_sees_subject(solved[clip])
    problems.raise_if_any(inputs.path)
    return [solved.get(clip, clip) for clip in clips]


def _job(clips: Sequence[Clip], inputs: Inputs) -> Job[Solution]:
    filmed, settings = [clip for clip in clips if clip.file], clips[0].settings
    hints = inputs.files[inputs.folder / settings.hints] if settings.hints else None
    files = [file for file in (hints, *(clip.file for clip in filmed)) if file]
    key = cache_key(
        "solve",
        [file.content for file in files],
        [(c.key, c.motion.track, c.span_s, c.capture_fps, c.stated_offset_s, c.near_s) for c in filmed],
        (clips[0].calibration, settings.window_px, settings.scaled, settings.readout_ms),
    )
    return Job(partial(_solve, filmed, hints.path if hints else None), key, files)


def _solve(clips: Sequence[Clip], hints: Path | None) -> Solution:
    if not clips:
        raise GolfSwingError("solve = true needs a video, and no trial has one from this camera.")
    with gray_store() as store:
        videos = {clip: open_video(clip.file.path, clip.capture_fps, store) for clip in clips if clip.file}
        given = {clip.key[:2]: sync_input(with_video(clip, video)) for clip, video in videos.items()}
        if not (clips[0].calibration and clips[0].calibration.lens_only):
            return solve_camera(given, hints)
        lens = next(iter(given.values())).cameras[0].lens
        return solve_camera({key: replace(one, cameras=()) for key, one in given.items()}, hints, lens)


def _with_solution(clip: Clip, solution: Solution, offset_s: float | None) -> Clip:
    """The solved camera fits the video as it is, so it needs no window."""
    return replace(
        clip,
        settings=clip.settings.model_copy(update={"window_px": None}),
        calibration=Calibration((solution.camera,), CalibrationQuality()),
        solution=solution,
        solved_offset_s=offset_s,
    )
