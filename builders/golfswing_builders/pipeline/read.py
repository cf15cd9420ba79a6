"""The first step: each trial's motion and each camera's calibration, as clips."""

from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np

from golfswing.cli.console import tell
from golfswing.geometry.transform import Transform, place_camera
from golfswing.swing import Swing, find_swings, has_swings
from golfswing_builders.calibration.results import Calibration, Intrinsics
from golfswing_builders.calibration.rig import calibrate_camera, calibration_inputs, starting_calibration
from golfswing_builders.jobs.cache import cache_key
from golfswing_builders.jobs.job import Job
from golfswing_builders.jobs.runner import JobRunner
from golfswing_builders.jobs.threads import each
from golfswing_builders.motion.keypoints import load_marker_set
from golfswing_builders.motion.trial import Motion, read_motion
from golfswing_builders.pipeline.clip import Clip, PictureSettings, describe_view
from golfswing_builders.recipe.inputs import Inputs, withhold_camera_paths
from golfswing_builders.recipe.read import describe_trial, trial_cameras, used_cameras
from golfswing_schemas.base import Axis, axis_vector
from golfswing_schemas.errors import GolfSwingError, Problems
from golfswing_schemas.manifest import NO_CAMERA
from golfswing_schemas.recipe import CameraSettings, MocapSettings, Subject, Trial


@dataclass(frozen=True, eq=False)
class Calibrated:
    """What a camera's files tell. Only one that is to be solved may lack its pose, or all."""

    calibration: Calibration | None = None
    lens_only: bool = False


def read_clips(inputs: Inputs, jobs: JobRunner) -> list[Clip]:
    """A clip for each trial and camera, in the recipe's order. No video is opened."""
    recipe = inputs.recipe
    motions = _read_motions(inputs)
    up = _up_axes(inputs, motions)
    views = _calibrate(inputs, up, jobs)
    pictures = PictureSettings(recipe.jpeg_quality, recipe.image_every, recipe.faces)
    clips = []
    for trial, own in zip(recipe.trials, motions, strict=True):
        cameras, motion = recipe.session(trial.session).cameras, replace(own, up=up[trial.session])
        swings = _swings(motion, recipe.subjects.get(trial.subject, Subject()))
        rig = {
            name: (view.calibration.candidates[0], cameras[name].window_px)
            for (session, name), view in views.items()
            if session == trial.session and view.calibration and not cameras[name].solve
        }
        for name in trial_cameras(recipe, trial) or [NO_CAMERA]:
            view = views.get((trial.session, name), Calibrated())
            clips.append(
                Clip(
                    trial=trial,
                    camera_name=name,
                    settings=cameras.get(name, CameraSettings()),
                    pictures=pictures,
                    motion=motion,
                    swings=swings,
                    calibration=view.calibration,
                    lens_only=view.lens_only,
                    others={other: camera for other, camera in rig.items() if other != name},
                    file=inputs.files[inputs.folder / trial.videos[name]] if trial.videos else None,
                )
            )
    return clips


def _read_motions(inputs: Inputs) -> list[Motion]:
    recipe, problems, rules = inputs.recipe, Problems(), {}
    sessions = {name: recipe.session(name) for name in used_cameras(recipe)}
    for name, session in sessions.items():
        with problems.catching():
            rules[name] = load_marker_set(
                session.mocap.marker_set, inputs.folder, inputs.skeleton, session.keypoints
            )
    problems.raise_if_any(inputs.path)

    def read(trial: Trial) -> Motion | str:
        path, settings = inputs.folder / trial.mocap, sessions[trial.session].mocap
        try:
            motion = read_motion(
                path, settings, rules[trial.session], inputs.skeleton, trial.prefix, trial.shift_m
            )
        except GolfSwingError as error:
            return str(error)
        start_s, end_s = motion.track.start_s, motion.track.end_s
        if trial.range_s and (trial.range_s[0] > end_s or trial.range_s[1] < start_s):
            return f"range_s lies outside the mocap, which runs from {start_s:g} to {end_s:g} s."
        return motion

    # This work is many small array operations, so more threads only wait for the GIL.
    motions = each("Reading mocap", read, recipe.trials, workers=1)
    for trial, motion in zip(recipe.trials, motions, strict=True):
        if isinstance(motion, str):
            problems.add(f"{describe_trial(trial)}: {motion}")
    problems.raise_if_any(inputs.path)
    return [motion for motion in motions if isinstance(motion, Motion)]


def _up_axes(inputs: Inputs, motions: list[Motion]) -> dict[str, Axis]:
    """By session, whose trials share one world."""
    first: dict[str, tuple[Trial, Axis]] = {}
    trials = zip(inputs.recipe.trials, motions, strict=True)
    # A trial that shows too little of the body goes by the others.
    for trial, motion in sorted(trials, key=lambda pair: pair[1].up_source == "default"):
        other, up = first.setdefault(trial.session, (trial, motion.up))
        if up != motion.up and motion.up_source != "default":
            raise GolfSwingError(
                f"{inputs.path}: up is {up} in {describe_trial(other)}, but {motion.up} in "
                f"{describe_trial(trial)}. Give one of them a session with its own `axes`."
            )
    return {session: up for session, (_, up) in first.items()}


def _swings(motion: Motion, subject: Subject) -> list[Swing]:
    track = replace(motion.track)  # A copy, so that its splines are freed.
    return (
        find_swings(track, axis_vector(motion.up), subject.handedness) if has_swings(track.skeleton) else []
    )


def _calibrate(inputs: Inputs, up: dict[str, Axis], jobs: JobRunner) -> dict[tuple[str, str], Calibrated]:
    work: dict[tuple[str, str], Job[Calibrated]] = {}
    for name, cameras in used_cameras(inputs.recipe).items():
        session = inputs.recipe.session(name)
        mocap = session.mocap.model_copy(update={"up": up[name]})
        work |= {
            (name, camera): calibration_job(session.cameras[camera], mocap, inputs) for camera in cameras
        }
    # Never on a cluster, where no one would read which pictures were left out.
    results = replace(jobs, cluster=None).run("Calibrating", list(work.values()), Calibrated)
    problems, calibrations = Problems(), {}
    for view, result in zip(work, results, strict=True):
        if isinstance(result, GolfSwingError):
            problems.add(f"{describe_view(view)}: {result}")
        else:
            calibrations[view] = result
    problems.raise_if_any(inputs.path)
    return calibrations


def calibration_job(settings: CameraSettings, mocap: MocapSettings, inputs: Inputs) -> Job[Calibrated]:
    """Its key holds the content of the camera's files, and not their names."""
    call = partial(_calibration, settings, mocap, inputs.folder)
    if not settings.board:  # It is only read from a file.
        return Job(call)
    files = {role: inputs.files[path] for role, path in calibration_inputs(settings, inputs.folder).items()}
    unnamed = settings.model_dump(exclude_none=True)
    withhold_camera_paths(unnamed)
    contents = {role: file.content for role, file in files.items()}
    key = cache_key("calibration", unnamed, mocap.model_dump(exclude={"marker_set"}), contents)
    return Job(call, key, list(files.values()))


def _calibration(settings: CameraSettings, mocap: MocapSettings, folder: Path) -> Calibrated:
    found = (starting_calibration if settings.solve else calibrate_camera)(settings, mocap, folder)
    if found is None:
        return Calibrated()
    for view in found.quality.left_out:
        tell(f"Left out of a calibration: {view}")
    # The result goes into the release, and these name files.
    quality = replace(found.quality, left_out=("",) * len(found.quality.left_out))
    if isinstance(found, Intrinsics):
        anywhere = place_camera(found.size_px, found.lens, Transform(np.eye(3), np.zeros(3)))
        return Calibrated(Calibration((anywhere,), quality), lens_only=True)
    return Calibrated(replace(found, quality=quality))
