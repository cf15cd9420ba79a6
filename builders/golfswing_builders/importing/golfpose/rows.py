"""The rows of an import, and what can be said of swings whose frame rate is not certain."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from golfswing.arrays import Bytes, Floats
from golfswing.boxes import box_columns
from golfswing.geometry.projection import in_image, project
from golfswing.geometry.track import Track
from golfswing.geometry.transform import camera_from_world
from golfswing.labels import Labels
from golfswing.swing import find_swings, phases
from golfswing_builders.importing.files import Files
from golfswing_builders.importing.golfpose.annotations import Picture, read_jpeg
from golfswing_builders.importing.golfpose.sequences import FilmedSwing
from golfswing_builders.importing.golfpose.unpaired import UnpairedClip
from golfswing_builders.writing.content import LabelledClip
from golfswing_builders.writing.rows import blank_labels
from golfswing_schemas.skeleton import GOLFPOSE, Provenance


def swing_clip(
    view: FilmedSwing, phase: NDArray[Any], pictures: Mapping[int, Picture], files: Files
) -> LabelledClip:
    """`pictures` are by frame."""
    camera, frames = view.calibration, np.arange(len(view.world_m))
    # The npz files have no visibility or boxes, so these follow the rules of a build. The authors' lens model
    # folds some points that are out of view back into the image.
    unfolded = np.where(project(camera, view.world_m)[1][..., None], view.pixels, np.nan)
    key = view.subject, view.swing, view.camera
    labels: Labels = {
        **blank_labels(key, frames, camera.size_px, GOLFPOSE, view.session),
        "keypoints_2d": view.pixels,
        "keypoints_3d": camera_from_world(camera).apply(view.world_m),
        "keypoints_world": view.world_m,
        "visibility": 2 * in_image(camera.size_px, unfolded).astype(np.uint8),
        "provenance": _provenance(view.world_m),
        **box_columns(unfolded, camera.size_px, GOLFPOSE),
        "phase": phase,
    }
    return _with_pictures(labels, pictures, files)


def unpaired_clip(clip: UnpairedClip, files: Files) -> LabelledClip:
    key, pictures = (clip.subject, clip.trial, clip.camera), list(clip.pictures.values())
    labels = blank_labels(key, list(clip.pictures), pictures[0].size_px, GOLFPOSE, clip.session)
    return _with_pictures(labels, dict(enumerate(pictures)), files)


def _provenance(world_m: Floats) -> Bytes:
    known = np.isfinite(world_m).all(axis=-1)
    return np.where(known, Provenance.UNKNOWN, Provenance.MISSING).astype(np.uint8)


def _with_pictures(labels: Labels, pictures: Mapping[int, Picture], files: Files) -> LabelledClip:
    """A row that has an image takes its 2D labels from the COCO files, unchanged. `pictures` are by row."""
    labels = {name: column.copy() for name, column in labels.items()}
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
    tracks = [Track(world_m, _provenance(world_m), rate_hz, 0.0) for rate_hz in rates_hz]
    found = [find_swings(track, np.array([0.0, 0.0, 1.0])) for track in tracks]
    by_rate = np.array(
        [phases(track, swings, track.times_s) for track, swings in zip(tracks, found, strict=True)]
    )
    hands = {tuple(swing.handedness for swing in swings) for swings in found}
    agreed = hands.pop() if len(hands) == 1 else ()
    rows = [{"swing": number, "handedness": hand} for number, hand in enumerate(agreed, start=1)]
    return np.array(np.where((by_rate == by_rate[0]).all(axis=0), by_rate[0], "").tolist()), rows
