"""The swings in the two npz files, and the reprojection error between their 3D and their 2D."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from golfswing.arrays import Floats
from golfswing.exporting.golfpose_layout import NPZ_2D, NPZ_3D, RELEASE_KEY, SIDE_FILE
from golfswing.geometry.projection import in_image, project
from golfswing_builders.importing.files import Files
from golfswing_builders.importing.golfpose.facts import DatasetFacts
from golfswing_builders.importing.unpickle import plain, read_pickled_npz
from golfswing_schemas import limits
from golfswing_schemas.base import is_label
from golfswing_schemas.camera import Camera
from golfswing_schemas.errors import GolfSwingError, Problems, some
from golfswing_schemas.skeleton import GOLFPOSE

#: A swing whose median residual is larger was seen by other cameras. In the authors' rig this is about 3 cm.
GROSS_RESIDUAL_PX = 10.0


@dataclass(frozen=True, eq=False)
class FilmedSwing:
    """One swing as one camera sees it: `world_m` (F, 22, 3), and `pixels` (F, 22, 2) as the file has them."""

    subject: str
    swing: str
    session: str
    camera: str
    calibration: Camera
    world_m: Floats
    pixels: Floats


def read_views(files: Files, facts: DatasetFacts, notes: list[str]) -> list[FilmedSwing]:
    """In order of subject, swing and camera."""
    npz_2d = read_pickled_npz(files, NPZ_2D)
    metadata = npz_2d.get("metadata")
    if isinstance(metadata, dict) and SIDE_FILE not in files:
        name = metadata.get(RELEASE_KEY)
        if isinstance(name, str) and name != facts.about.name:
            raise GolfSwingError(
                f"{files.where} is an export of {name!r} that has lost its {SIDE_FILE}, and with it its "
                "cameras. Put that file back, or export the release again."
            )
    pixels = _by_swing(npz_2d, "positions_2d", files.where / NPZ_2D)
    world = _by_swing(read_pickled_npz(files, NPZ_3D), "positions_3d", files.where / NPZ_3D)

    problems = Problems()
    for name, lacking in ((NPZ_2D, world.keys() - pixels.keys()), (NPZ_3D, pixels.keys() - world.keys())):
        if lacking:
            names = some(["/".join(key) for key in sorted(lacking)])
            problems.add(f"{name} lacks {names}. Take both npz files from the same release.")
    views: list[FilmedSwing] = []
    frames = longer = 0
    for stored, swing in sorted(world.keys() & pixels.keys()):
        subject = facts.golfers.get(stored, stored)
        with problems.catching():
            facts.split(subject)
        with problems.catching(f"{subject}/{swing}"):
            session = facts.session(stored, swing)
            rig = facts.cameras[session]
            cameras = [(name, rig[name]) for name in sorted(rig) if name in facts.filmed_by.get(stored, rig)]
            points, seen = _points(world[stored, swing], 3), pixels[stored, swing]
            listed = isinstance(seen, list | tuple) or (isinstance(seen, np.ndarray) and seen.ndim == 4)
            if not listed or len(seen) != len(cameras):
                raise GolfSwingError(f"{NPZ_2D} must hold a list of {len(cameras)} arrays, one per camera.")
            for (camera, calibration), item in zip(cameras, seen, strict=True):
                own = _points(plain(item), 2)
                if len(own) < len(points):
                    raise GolfSwingError(f"{camera} has {len(own)} frames in 2D, but {len(points)} in 3D.")
                frames, longer = frames + len(own), longer + (len(own) > len(points))
                views.append(
                    FilmedSwing(subject, swing, session, camera, calibration, points, own[: len(points)])
                )
        limits.IMPORT_FRAMES.check(frames, files.where / NPZ_2D)
    problems.raise_if_any(files.where)
    if longer:
        notes.append(
            f"2D arrays longer than their 3D: {longer}. Their ends were cut, as in the authors' code."
        )
    return views


def _by_swing(members: dict[str, Any], member: str, where: object) -> dict[tuple[str, str], Any]:
    subjects = members.get(member)
    if not isinstance(subjects, dict) or not all(isinstance(swings, dict) for swings in subjects.values()):
        raise GolfSwingError(f"{where}: '{member}' must be a dict of subjects, each a dict of swings.")
    if not (count := sum(map(len, subjects.values()))):
        raise GolfSwingError(f"{where}: '{member}' holds no swing. Copy the file again from its source.")
    limits.IMPORT_SWINGS.check(count, where)
    found = {
        (subject, swing): plain(item) for subject, own in subjects.items() for swing, item in own.items()
    }
    if not all(is_label(name) for key in found for name in key):
        raise GolfSwingError(
            f"{where}: subjects and swings must be named by 1 to 100 characters on one line."
        )
    return found


def _points(array: object, axes: int) -> Floats:
    if not isinstance(array, np.ndarray) or array.dtype.kind not in "fiu":
        raise GolfSwingError(f"its {axes}D is not an array of numbers.")
    if array.shape[1:] != (len(GOLFPOSE.keypoints), axes) or not len(array):
        raise GolfSwingError(
            f"its {axes}D has the shape {array.shape}, not (frames, {len(GOLFPOSE.keypoints)}, {axes})."
        )
    return np.where(np.isfinite(array).all(axis=-1, keepdims=True), array.astype(np.float64), np.nan)


def check_rig(views: Sequence[FilmedSwing], files: Files, notes: list[str]) -> None:
    """Note each camera's reprojection error, and refuse if that of any one swing is far too large."""
    residuals: dict[str, list[Floats]] = {}
    misfits = []
    for view in views:
        ours, _ = project(view.calibration, view.world_m)
        shown = in_image(view.calibration.size_px, view.pixels) | in_image(view.calibration.size_px, ours)
        known = np.isfinite(view.pixels + view.world_m[..., :2]).all(axis=-1)
        # Far outside the image lens models mean little, so such points count only if there are no others.
        gaps = np.linalg.norm(ours - view.pixels, axis=-1)[known & shown if (known & shown).any() else known]
        gaps[np.isnan(gaps)] = np.inf
        residuals.setdefault(view.camera, []).append(gaps[np.isfinite(gaps)])
        if len(gaps) and (median := np.median(gaps)) > GROSS_RESIDUAL_PX:
            amount = f"{median:.0f} px" if np.isfinite(median) else "out of view"
            misfits.append(f"{view.subject}/{view.swing} in {view.camera} ({amount})")
    if misfits:
        rig = f"the cameras in {SIDE_FILE}" if SIDE_FILE in files else "the GolfPose authors' rig"
        raise GolfSwingError(
            f"{files.where}: the 3D, projected through {rig}, does not give the 2D. The median residual is "
            f"over {GROSS_RESIDUAL_PX:.0f} px for {some(misfits)}. This is data from another rig, or not in "
            "metres and pixels. Build your own recordings with `golfswing-build run`."
        )
    for camera, parts in residuals.items():
        gaps = np.concatenate(parts)
        if not len(gaps):
            raise GolfSwingError(
                f"{files.where}: {camera} has no point in both 2D and 3D to check the rig by."
            )
        notes.append(
            f"Projected through {camera}, the 3D differs from the file's 2D by {np.median(gaps):.3f} px "
            f"(median), {np.percentile(gaps, 99):.3f} px (99th percentile) and {gaps.max():.3f} px at most."
        )
