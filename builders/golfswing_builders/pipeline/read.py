"""Opening what a recipe names: the motion of each trial, each camera's calibration, and the videos."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import TypeVar

from golfswing.cli.console import tell
from golfswing_builders.calibration.results import Calibration
from golfswing_builders.calibration.rig import calibrate_camera, calibration_inputs, windowed
from golfswing_builders.calibration.views import size_text
from golfswing_builders.jobs.files import HashedFile
from golfswing_builders.jobs.keys import basis_of
from golfswing_builders.jobs.threads import each
from golfswing_builders.jobs.unit import Unit, in_threads, keyed
from golfswing_builders.jobs.workshop import Workshop
from golfswing_builders.mocap.read import read_mocap
from golfswing_builders.mocap.select import reorient
from golfswing_builders.motion.keypoints import load_marker_set, needed_markers
from golfswing_builders.motion.trial import Motion, build_motion
from golfswing_builders.recipe.inputs import withhold_camera_paths
from golfswing_builders.recipe.read import describe_trial, trial_cameras, used_cameras
from golfswing_builders.video.reader import Video
from golfswing_builders.video.timeline import Timeline, read_timeline
from golfswing_schemas.errors import GolfSwingError, Problems
from golfswing_schemas.keypoint_rules import Rules
from golfswing_schemas.recipe import CameraSettings, MocapSettings, Recipe, Session, Trial

TrialKey = tuple[str, str]  # subject, trial
ClipKey = tuple[str, str, str]  # subject, trial, camera
ViewKey = tuple[str, str]  # session, camera

Key = TypeVar("Key")
Result = TypeVar("Result")


@dataclass(frozen=True, eq=False)
class Recordings:
    motions: dict[TrialKey, Motion]
    #: At the size of each camera's videos.
    calibrations: dict[ViewKey, Calibration]
    videos: dict[ClipKey, Video]


def open_recordings(
    recipe: Recipe, recipe_path: Path, inputs: Mapping[Path, HashedFile], workshop: Workshop
) -> Recordings:
    """The quickest steps come first, and each tells all of its problems together."""
    folder, views = recipe_path.parent, used_cameras(recipe)
    sessions = {name: recipe.session(name) for name in views}
    trials = {(trial.subject, trial.name): trial for trial in recipe.trials}

    def settled(
        keys: Iterable[Key], outcomes: Iterable[Result | GolfSwingError], name: Callable[[Key], str]
    ) -> dict[Key, Result]:
        problems, results = Problems(), {}
        for key, outcome in zip(keys, outcomes, strict=True):
            if isinstance(outcome, GolfSwingError):
                problems.add(f"{name(key)}: {outcome}")
            else:
                results[key] = outcome
        problems.raise_if_any(recipe_path)
        return results

    problems, rules = Problems(), {}
    for name, session in sessions.items():
        with problems.catching():
            rules[name] = _rules(session, folder)
    problems.raise_if_any(recipe_path)

    def motion(trial: Trial) -> Motion | GolfSwingError:
        try:
            return _motion(trial, sessions[trial.session].mocap, rules[trial.session], folder)
        except GolfSwingError as error:
            return error

    read = each("Reading mocap", motion, recipe.trials, workshop.workers)
    motions = settled(trials, read, lambda key: describe_trial(trials[key]))

    rigs = {
        (name, camera): _calibration_unit(
            sessions[name].cameras[camera], sessions[name].mocap, folder, inputs
        )
        for name, cameras in views.items()
        for camera in cameras
    }
    # Never on a cluster, where no one would read which pictures were left out.
    here = replace(workshop, runner=in_threads(workshop.workers))
    calibrated = here.results("Calibrating", list(rigs.values()), Calibration)
    calibrations = settled(rigs, calibrated, partial(describe_view, recipe))

    films = {
        (*key, camera): (
            folder / trial.videos[camera],
            trial.capture_fps.get(camera, sessions[trial.session].cameras[camera].capture_fps),
        )
        for key, trial in trials.items()
        for camera in trial_cameras(recipe, trial)
        if trial.videos
    }
    units = [keyed(partial(read_timeline, *film), inputs) for film in films.values()]
    probes = settled(
        films,
        workshop.results("Reading videos", units, Timeline),
        lambda key: f"{describe_trial(trials[key[:2]])}, camera {key[2]}",
    )
    videos = {key: Video(films[key][0], probe) for key, probe in probes.items()}

    for (name, camera), calibration in calibrations.items():
        own = [video for key, video in videos.items() if (trials[key[:2]].session, key[2]) == (name, camera)]
        with problems.catching(describe_view(recipe, (name, camera))):
            calibrations[name, camera] = _fitted(calibration, sessions[name].cameras[camera].window_px, own)
    problems.raise_if_any(recipe_path)
    return Recordings(motions, calibrations, videos)


def describe_view(recipe: Recipe, view: ViewKey) -> str:
    return f"camera {view[1]} of session {view[0]}" if recipe.sessions else f"camera {view[1]}"


def _rules(session: Session, folder: Path) -> Rules:
    rules = load_marker_set(session.mocap.marker_set, folder) if session.mocap.marker_set else {}
    rules |= session.keypoints
    if not rules:
        raise GolfSwingError("no keypoint is defined. Set marker_set under [mocap], or add [keypoints].")
    needed_markers(rules)
    return rules


def _motion(trial: Trial, settings: MocapSettings, rules: Rules, folder: Path) -> Motion:
    markers = reorient(read_mocap(folder / trial.mocap, settings.units), settings.axes)
    try:
        motion = build_motion(markers, rules, trial.prefix, settings.fill)
    except GolfSwingError as error:
        raise GolfSwingError(f"{folder / trial.mocap}: {error}") from None
    track = motion.track
    if not track.provenance.any():
        raise GolfSwingError(f"{folder / trial.mocap}: no keypoint is ever seen. Label the trial's markers.")
    if trial.range_s and (trial.range_s[0] > track.end_s or trial.range_s[1] < track.start_s):
        raise GolfSwingError(
            f"range_s lies outside the mocap, which runs from {track.start_s:g} to {track.end_s:g} s."
        )
    return motion


def _calibration_unit(
    settings: CameraSettings, mocap: MocapSettings, folder: Path, inputs: Mapping[Path, HashedFile]
) -> Unit[Calibration]:
    call = partial(_calibration, settings, mocap, folder)
    if not settings.board:  # It is only read from a file.
        return Unit(call, None)
    # The settings name their files as text, which would put the names in the key and not the content.
    unnamed = settings.model_dump(exclude_none=True)
    withhold_camera_paths(unnamed)
    axes = mocap.model_dump(exclude={"marker_set"})
    return Unit(call, basis_of([_calibration, unnamed, axes, calibration_inputs(settings, folder)], inputs))


def _calibration(settings: CameraSettings, mocap: MocapSettings, folder: Path) -> Calibration:
    calibration = calibrate_camera(settings, mocap, folder)
    for view in (left_out := calibration.quality.left_out):
        tell(f"Left out of a calibration: {view}")
    # The result goes into the release, and these name files.
    return replace(calibration, quality=replace(calibration.quality, left_out=("",) * len(left_out)))


def _fitted(calibration: Calibration, window_px: tuple[int, int] | None, videos: list[Video]) -> Calibration:
    """The calibration for the part of the sensor that the videos show."""
    if not videos:
        return calibration
    full, size = calibration.size_px, videos[0].size_px
    for video in videos:
        sizes = f"{video.path} is {size_text(video.size_px)}, but the calibration is for {size_text(full)}"
        if window_px is None and video.size_px != full:
            remedy = (
                "One of them is turned by a quarter: calibrate with the camera held as in the video."
                if video.size_px == full[::-1]
                else "If the video is cut from that image, give its corner's place as window_px = [x, y]. "
                "If it is scaled, calibrate at the video's size."
            )
            raise GolfSwingError(f"{sizes}. {remedy}")
        if window_px and any(
            w < 0 or w + v > f for w, v, f in zip(window_px, video.size_px, full, strict=True)
        ):
            raise GolfSwingError(f"{sizes}, so it does not fit at window_px = {list(window_px)}.")
        if video.size_px != size:
            raise GolfSwingError(
                f"{video.path} is {size_text(video.size_px)}, but {videos[0].path} is {size_text(size)}. "
                "Give each window its own session."
            )
    if window_px is None:
        return calibration
    return replace(
        calibration,
        candidates=tuple(windowed(camera, window_px, size) for camera in calibration.candidates),
        rejected=tuple(windowed(camera, window_px, size) for camera in calibration.rejected),
        quality=replace(calibration.quality, corners_px=calibration.quality.corners_px - window_px),
    )
