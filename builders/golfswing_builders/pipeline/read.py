"""The first step: each trial's motion and each camera's calibration, as clips."""

from dataclasses import replace
from functools import partial
from pathlib import Path

from golfswing.cli.console import tell
from golfswing.cli.progress import with_bar
from golfswing.swing import Swing, find_swings, has_swings
from golfswing_builders.calibration.results import Calibration
from golfswing_builders.calibration.rig import calibrate_camera, calibration_inputs
from golfswing_builders.jobs.cache import cache_key
from golfswing_builders.jobs.job import Job
from golfswing_builders.jobs.runner import JobRunner
from golfswing_builders.motion.keypoints import load_marker_set
from golfswing_builders.motion.trial import Motion, read_motion
from golfswing_builders.pipeline.clip import Clip, PictureSettings, describe_view
from golfswing_builders.recipe.inputs import Inputs, withhold_camera_paths
from golfswing_builders.recipe.read import describe_trial, trial_cameras, used_cameras
from golfswing_schemas.base import Axis, axis_vector
from golfswing_schemas.errors import GolfSwingError, Problems
from golfswing_schemas.manifest import NO_CAMERA
from golfswing_schemas.recipe import CameraSettings, MocapSettings, Subject, Trial


def read_clips(inputs: Inputs, jobs: JobRunner) -> list[Clip]:
    """A clip for each trial and camera, in the recipe's order. No video is opened."""
    recipe = inputs.recipe
    motions = _read_motions(inputs)
    up = _up_axes(inputs, motions)
    calibrations = _calibrate(inputs, up, jobs)
    pictures = PictureSettings(recipe.jpeg_quality, recipe.image_every, recipe.faces)
    clips = []
    for trial, own in zip(recipe.trials, motions, strict=True):
        cameras, motion = recipe.session(trial.session).cameras, replace(own, up=up[trial.session])
        swings = _swings(motion, recipe.subjects.get(trial.subject, Subject()))
        rig = {
            name: (calibration.candidates[0], cameras[name].window_px)
            for (session, name), calibration in calibrations.items()
            if session == trial.session and not cameras[name].solve
        }
        for name in trial_cameras(recipe, trial) or [NO_CAMERA]:
            clips.append(
                Clip(
                    trial=trial,
                    camera_name=name,
                    settings=cameras.get(name, CameraSettings()),
                    pictures=pictures,
                    motion=motion,
                    swings=swings,
                    calibration=calibrations.get((trial.session, name)),
                    others={other: camera for other, camera in rig.items() if other != name},
                    file=inputs.files[inputs.folder / trial.videos[name]] if trial.videos else None,
                )
            )
    return clips


def _read_motions(inputs: Inputs) -> list[Motion]:
    recipe, skeleton, problems, rules = inputs.recipe, inputs.skeleton, Problems(), {}
    sessions = {name: recipe.session(name) for name in used_cameras(recipe)}
    for name, session in sessions.items():
        with problems.catching():
            rules[name] = load_marker_set(
                session.mocap.marker_set, inputs.folder, skeleton, session.keypoints
            )
    problems.raise_if_any(inputs.path)

    # One at a time: this work is many small array operations, so threads would only wait for the GIL.
    motions = []
    for trial in with_bar(recipe.trials, "Reading mocap"):
        path, settings = inputs.folder / trial.mocap, sessions[trial.session].mocap
        with problems.catching(describe_trial(trial)):
            motion = read_motion(path, settings, rules[trial.session], skeleton, trial.prefix, trial.shift_m)
            start, end = motion.track.start_s, motion.track.end_s
            if trial.range_s and (trial.range_s[0] > end or trial.range_s[1] < start):
                raise GolfSwingError(
                    f"range_s lies outside the mocap, which runs from {start:g} to {end:g} s."
                )
            motions.append(motion)
    problems.raise_if_any(inputs.path)
    return motions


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
    if not has_swings(motion.track.skeleton):
        return []
    track = replace(motion.track)  # A copy, so that its splines are freed.
    return find_swings(track, axis_vector(motion.up), subject.handedness)


def _calibrate(inputs: Inputs, up: dict[str, Axis], jobs: JobRunner) -> dict[tuple[str, str], Calibration]:
    """By session and camera. A camera that is to be solved from hints alone has none."""
    work = {}
    for name, cameras in used_cameras(inputs.recipe).items():
        session = inputs.recipe.session(name)
        mocap = session.mocap.model_copy(update={"up": up[name]})
        for camera in cameras:
            if (settings := session.cameras[camera]).calibration or settings.board:
                work[name, camera] = calibration_job(settings, mocap, inputs)
    # Never on a cluster, where no one would read which pictures were left out.
    results = replace(jobs, cluster=None).run("Calibrating", list(work.values()), Calibration)
    problems, calibrations = Problems(), {}
    for view, result in zip(work, results, strict=True):
        if isinstance(result, GolfSwingError):
            problems.add(f"{describe_view(view)}: {result}")
        else:
            calibrations[view] = result
    problems.raise_if_any(inputs.path)
    return calibrations


def calibration_job(settings: CameraSettings, mocap: MocapSettings, inputs: Inputs) -> Job[Calibration]:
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


def _calibration(settings: CameraSettings, mocap: MocapSettings, folder: Path) -> Calibration:
    found = calibrate_camera(settings, mocap, folder)
    for view in found.quality.left_out:
        tell(f"Left out of a calibration: {view}")
    # These name files, so the release keeps only their count.
    return replace(found, quality=replace(found.quality, left_out=("",) * len(found.quality.left_out)))
