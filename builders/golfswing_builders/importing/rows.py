"""The labelled clips of an import."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from golfswing.arrays import Floats, Ints
from golfswing.boxes import box_columns
from golfswing.geometry.projection import in_image, project
from golfswing.geometry.transform import camera_from_world
from golfswing.labels import Labels, frame_ids
from golfswing_builders.importing.annotations import Picture, read_jpeg
from golfswing_builders.importing.files import Files
from golfswing_builders.importing.sequences import View
from golfswing_builders.importing.unpaired import Leftover
from golfswing_builders.writing.content import LabelledClip
from golfswing_schemas.camera import Camera
from golfswing_schemas.skeleton import GOLFPOSE, Provenance


def swing_clip(
    view: View, phase: NDArray[Any], pictures: Mapping[int, Picture], files: Files
) -> LabelledClip:
    """`pictures` are by frame."""
    labels = _labels(view, np.arange(len(view.world_m)))
    return _with_pictures(labels | {"phase": phase}, pictures, files)


def leftover_clip(leftover: Leftover, calibration: Camera, files: Files) -> LabelledClip:
    nothing: Floats = np.full((len(leftover.pictures), len(GOLFPOSE.keypoints), 3), np.nan)
    view = View(
        leftover.subject,
        leftover.trial,
        leftover.session,
        leftover.camera,
        calibration,
        nothing,
        nothing[..., :2],
    )
    labels = _labels(view, np.array(list(leftover.pictures)))
    return _with_pictures(labels, dict(enumerate(leftover.pictures.values())), files)


def _labels(view: View, frames: Ints) -> Labels:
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
