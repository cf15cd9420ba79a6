"""A release's true objects, for a 2D score."""

from collections.abc import Sequence

import numpy as np

from golfswing.arrays import find
from golfswing.boxes import object_columns, objects_of
from golfswing.labels import Labels, take
from golfswing_eval.metrics.matching import Objects
from golfswing_eval.truth.frames import ReleaseFrames


def release_objects(frames: ReleaseFrames, parts: Sequence[str], *more: str) -> tuple[Objects, Labels]:
    """One class for each part, with no points; and each object's labels, with the columns `more`.

    As in the release's COCO files, a part whose box is not known is a crowd that fills the image.
    """
    release = frames.release
    labels = frames.arrays([*object_columns(release.skeleton), *more])
    labels = objects_of(labels, release.others(frames.split), release.skeleton, release.manifest.labelled_by)
    box, area, crowd = (
        np.stack([labels[f"{key}_{part}"] for part in parts]) for key in ("box", "area", "ignored")
    )
    category, row = np.nonzero(~np.isnan(area))
    box, area, crowd = box[category, row], area[category, row], crowd[category, row]
    frame = row if len(labels["id"]) == len(frames.ids) else find(labels["id"][row], frames.keys)
    points, labelled = np.empty((len(row), 0, 2)), np.empty((len(row), 0), bool)
    if not np.array_equal(row, np.arange(len(labels["id"]))):
        labels = take(labels, row)
    return Objects(frame, category, box, area, crowd, crowd, points, labelled), labels
