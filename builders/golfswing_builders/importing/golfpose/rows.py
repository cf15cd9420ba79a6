"""The rows of an import, and what can be said of swings whose frame rate is not certain."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from golfswing.arrays import Floats, Ints
from golfswing.boxes import box_columns
from golfswing.geometry.projection import in_image, project
from golfswing.geometry.track import Track
from golfswing.geometry.transform import camera_from_world
from golfswing.labels import Labels, frame_ids
from golfswing.swing import find_swings, phases
from golfswing_builders.importing.files import Files
from golfswing_builders.importing.golfpose.annotations import Picture, read_jpeg
from golfswing_builders.importing.golfpose.sequences import FilmedSwing
from golfswing_builders.importing.golfpose.unpaired import UnpairedClip
from golfswing_builders.writing.content import LabelledClip
from golfswing_schemas.camera import Camera
from golfswing_schemas.skeleton import GOLFPOSE, Provenance


def swing_clip(
    view: FilmedSwing, phase: NDArray[Any], pictures: Mapping[int, Picture], files: Files
) -> LabelledClip:
    """`pictures` are by frame."""
    labels = _labels(view, np.arange(len(view.world_m)))
    return _with_pictures(labels | {"phase": phase}, pictures, files)


def unpaired_clip(unpaired: UnpairedClip, calibration: Camera, files: Files) -> LabelledClip:
    nothing: Floats = np.full((len(unpaired.pictures), len(GOLFPOSE.keypoints), 3), np.nan)
    view = FilmedSwing(
        unpaired.subject,
        unpaired.trial,
        unpaired.session,
        unpaired.camera,
        calibration,
        nothing,
        nothing[..., :2],
    )
    labels = _labels(view, np.array(list(unpaired.pictures)))
    return _with_pictures(labels, dict(enumerate(unpaired.pictures.values())), files)


def _labels(view: FilmedSwing, frames: Ints) -> Labels:
    """From the npz files alone. They have no visibility or boxes, which follow the rules of a build."""
    count, size_px = len(frames), view.calibration.size_px
    # The authors' lens model folds some points that are out of view back into the image.
    unfolded = np.where(project(view.calibration, view.world_m)[1][..., None], view.pixels, np.nan)
    known = np.isfinite(view.world_m).all(axis=-1)
    return {
        "id": frame_ids(view.subject, view.swing, view.camera, frames),
        "subject": np.full(count, view.subject),
        "trial": np.full(count, view.swing),
        "camera": np.full(count, view.camera),
        "frame": frames.astype(np.int64),
        "session": np.full(count, view.session),
        "time_s": np.full(count, np.nan),
        "width": np.full(count, size_px[0], np.int32),
        "height": np.full(count, size_px[1], np.int32),
        "keypoints_2d": view.pixels.copy(),
        "keypoints_3d": camera_from_world(view.calibration).apply(view.world_m),
        "keypoints_world": view.world_m,
        "visibility": 2 * in_image(size_px, unfolded).astype(np.uint8),
        "provenance": np.where(known, Provenance.UNKNOWN, Provenance.MISSING).astype(np.uint8),
        **box_columns(unfolded, size_px, GOLFPOSE),
        "phase": np.full(count, ""),
        "has_image": np.full(count, False),
        "source_id": np.full(count, -1, np.int64),
        "check": np.full(count, "unchecked"),
    }


def _with_pictures(labels: Labels, pictures: Mapping[int, Picture], files: Files) -> LabelledClip:
    """A row that has an image takes its 2D labels from the COCO files, unchanged. `pictures` are by row."""
    for row, picture in pictures.items():
        labelled = picture.visibility > 0
        labels["keypoints_2d"][row, labelled] = picture.pixels[labelled]
        labels["visibility"][row] = picture.visibility
        labels["has_image"][row], labels["source_id"][row] = True, picture.source_id
        for part in GOLFPOSE.parts:
            given = picture.boxes.get(part)
            labels[f"box_{part}"][row] = given.bbox if given else np.nan
            labels[f"area_{part}"][row] = given.area if given else np.nan
    return LabelledClip(labels, lambda: (read_jpeg(files, pictures[row].name) for row in sorted(pictures)))


def phases_and_swings(
    world_m: Floats, rates_hz: Sequence[float]
) -> tuple[NDArray[np.str_], list[dict[str, Any]]]:
    """The phases (F,) of points (F, 22, 3) with z up, and columns of the `swings` table.

    Only what comes out the same at every possible rate is kept. No time or speed does.
    """
    if not rates_hz:
        return np.full(len(world_m), ""), []
    provenance = np.where(np.isfinite(world_m).all(axis=-1), Provenance.UNKNOWN, Provenance.MISSING)
    tracks = [Track(world_m, provenance.astype(np.uint8), rate_hz, 0.0) for rate_hz in rates_hz]
    found = [find_swings(track, np.array([0.0, 0.0, 1.0])) for track in tracks]
    told = np.array(
        [phases(track, swings, track.times_s) for track, swings in zip(tracks, found, strict=True)]
    )
    hands = {tuple(swing.handedness for swing in swings) for swings in found}
    agreed = hands.pop() if len(hands) == 1 else ()
    rows = [{"swing": number, "handedness": hand} for number, hand in enumerate(agreed, start=1)]
    return np.array(np.where((told == told[0]).all(axis=0), told[0], "").tolist()), rows
