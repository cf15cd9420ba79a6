"""Calibrating outside a build, where no video can settle the board's turn."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from golfswing.geometry.transform import camera_from_world
from golfswing.skeletons import read_skeleton
from golfswing_builders.calibration.results import LENS_ONLY, Intrinsics, StoredCamera, Unusable, size_text
from golfswing_builders.calibration.rig import SOLVED_BY_A_BUILD, calibrate_camera, calibrate_lens
from golfswing_builders.motion.keypoints import load_marker_set
from golfswing_builders.motion.trial import read_motion
from golfswing_builders.recipe.read import read_recipe
from golfswing_schemas.base import Axis, validate
from golfswing_schemas.errors import GolfSwingError, Problems, suggest
from golfswing_schemas.recipe import DEFAULT_SESSION, Board, CameraSettings, MocapSettings, Recipe


def from_recipe(path: Path, session_name: str | None, names: Sequence[str]) -> dict[str, StoredCamera]:
    """The named cameras of a session, or all of them. `window_px` is not applied."""
    recipe = read_recipe(path)
    sessions = list(dict.fromkeys([*(trial.session for trial in recipe.trials), *recipe.sessions]))
    if session_name is None and len(sessions) > 1:
        raise GolfSwingError(f"{path}: it has several sessions. Give --session: {', '.join(sessions)}.")
    session_name = session_name or sessions[0]
    if session_name not in (DEFAULT_SESSION, *sessions):
        raise GolfSwingError(f"{path}: it has no session '{session_name}'. {suggest(session_name, sessions)}")
    session = recipe.session(session_name)
    mocap = session.mocap
    if mocap.up is None and any(camera.anchor for camera in session.cameras.values()):
        mocap = mocap.model_copy(update={"up": _body_up(recipe, session_name, path.parent)})
    cameras = {}
    problems = Problems()
    for name in names or session.cameras:
        with problems.catching(f"camera {name}"):
            if name not in session.cameras:
                raise GolfSwingError(f"there is none of this name. {suggest(name, session.cameras)}")
            cameras[name] = _only_candidate(session.cameras[name], mocap, path.parent)
    problems.raise_if_any(path)
    return cameras


def from_board(options: Mapping[str, object]) -> StoredCamera:
    """A lens from the keys of a recipe's `board`, with paths relative to the current folder."""
    return StoredCamera(calibrate_lens(validate(Board, options, "the board's options"), Path()), LENS_ONLY)


def summary(name: str, camera: StoredCamera) -> str:
    """For the terminal: it names the files that were left out."""
    lens, quality = camera.intrinsics.lens, camera.intrinsics.quality
    lines = [
        f"{name}: {size_text(camera.intrinsics.size_px)}, {lens.model} lens, focal length "
        f"{lens.focal_px[0]:.1f} px, centre ({lens.centre_px[0]:.1f}, {lens.centre_px[1]:.1f})"
    ]
    if quality.rms_px is not None:
        lines.append(f"lens error {quality.rms_px:.2f} px RMS")
    if quality.coverage is not None:
        lines.append(f"{quality.views_used} views, which cover {quality.coverage:.0%} of the image")
    if quality.anchor_rms_px is not None and quality.anchor_fit_mm is not None:
        lines.append(
            f"anchor error {quality.anchor_rms_px:.2f} px RMS, markers {quality.anchor_fit_mm:.1f} mm"
        )
    if not isinstance(camera.camera_from_world, Unusable):
        x, y, z = camera.camera_from_world.inverse().translation_m
        lines.append(f"stands at ({x:.3f}, {y:.3f}, {z:.3f}) m")
    lines += [f"left out {why}" for why in quality.left_out]
    lines += [f"warning: {warning}" for warning in (*quality.warnings, *camera.pose_warnings)]
    return "\n  ".join(lines)


def _body_up(recipe: Recipe, session_name: str, folder: Path) -> Axis | None:
    """The up axis, as a build would take it from the session's trials; None if none can be read yet."""
    session = recipe.session(session_name)
    for trial in (trial for trial in recipe.trials if trial.session == session_name):
        with suppress(GolfSwingError):
            skeleton = read_skeleton(recipe.skeleton, folder)
            rules = load_marker_set(session.mocap.marker_set, folder, skeleton, session.keypoints)
            return read_motion(folder / trial.mocap, session.mocap, rules, skeleton, trial.prefix).up
    return None


def _only_candidate(settings: CameraSettings, mocap: MocapSettings, folder: Path) -> StoredCamera:
    calibration = calibrate_camera(settings, mocap, folder)
    if calibration.lens_only:
        raise GolfSwingError(SOLVED_BY_A_BUILD)
    camera, *others = calibration.candidates
    if others:
        places = " or ".join(f"[{x:.0f}, {y:.0f}]" for x, y in calibration.origins_px)
        raise GolfSwingError(
            "the anchor picture does not show which way round the board is, as it lies flat or the camera is "
            f"not upright. Set the anchor's `origin_px` to the origin corner of `markers_mm`: {places}."
        )
    assumed = "The board's turn assumes an upright camera. If it hangs upside down, set `origin_px`."
    return StoredCamera(
        Intrinsics(camera.size_px, camera.lens, calibration.quality),
        camera_from_world(camera),
        pose_warnings=(assumed,) if calibration.rejected else (),
    )
