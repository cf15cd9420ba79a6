"""The rows of a clip whose labels were made in the pictures, by people or by a model."""

from collections.abc import Mapping
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from golfswing.arrays import Floats
from golfswing.labels import Labels, frame_ids
from golfswing_schemas.recipe import DEFAULT_SESSION
from golfswing_schemas.skeleton import Provenance, Skeleton, Visibility


def picture_labels(
    key: tuple[str, str, str],
    frames: ArrayLike,
    size_px: ArrayLike,
    skeleton: Skeleton,
    labelled_by: Literal["people", "model"],
    *,
    keypoints_2d: Floats | None = None,
    hidden: ArrayLike = False,
    confidence: ArrayLike | None = None,
    boxes: Mapping[str, Floats] | None = None,
    times_s: ArrayLike = np.nan,
    has_image: ArrayLike = True,
    session: str = DEFAULT_SESSION,
) -> Labels:
    """Every column for the `frames` (T,) of the clip whose `key` is (subject, trial, camera).

    `size_px` is width and height, (2,) or (T, 2). `keypoints_2d` (T, K, 2) is NaN where there is no label,
    and `hidden` (T, K) marks points that have a place but cannot be seen. `confidence` (T, K) may be given
    for points with no label too. `boxes` has x, y, width and height (T, 4) by part, NaN where there is none;
    a union that is not given encloses its members. To set any other column, replace it in the result: those
    that are not given are read-only views, which take no memory.
    """
    frames = np.asarray(frames, np.int64)
    count, points = len(frames), len(skeleton.keypoints)

    def column(value: ArrayLike, *shape: int, dtype: type | None = None) -> np.ndarray:
        return np.broadcast_to(np.asarray(value, dtype), (count, *shape))

    pixels = column(np.nan, points, 2) if keypoints_2d is None else np.asarray(keypoints_2d, np.float64)
    size, known = column(size_px, 2, dtype=np.int32), np.isfinite(pixels).all(axis=-1)
    # A labeller may put a point on the far edge, or past an edge. It keeps its label, and is not in view.
    inside = ((pixels >= -0.5) & (pixels <= size[:, None])).all(axis=-1)
    flags = np.where(inside & ~np.asarray(hidden, bool), Visibility.IN_VIEW, Visibility.HIDDEN)
    maker = Provenance.PERSON if labelled_by == "people" else Provenance.MODEL
    labels: Labels = {
        "id": frame_ids(*key, frames),
        **{name: column(value) for name, value in zip(("subject", "trial", "camera"), key, strict=True)},
        "frame": frames,
        "session": column(session),
        "time_s": column(times_s, dtype=np.float64),
        "width": size[:, 0],
        "height": size[:, 1],
        "keypoints_2d": pixels,
        "keypoints_3d": column(np.nan, points, 3),
        "keypoints_world": column(np.nan, points, 3),
        "visibility": np.asarray(known * flags, np.uint8),
        "provenance": np.asarray(known * maker, np.uint8),
        "phase": column(""),
        "has_image": column(has_image, dtype=bool),
        "source_id": column(-1, dtype=np.int64),
        "check": column("confirmed" if labelled_by == "people" else "unchecked"),
    }
    boxes = boxes or {}
    for name, part in skeleton.parts.items():
        members = [boxes[member] for member in part.union if member in boxes]
        box = boxes[name] if name in boxes else enclosing(members) if members else column(np.nan, 4)
        labels[f"box_{name}"] = box = np.asarray(box, np.float64)
        labels[f"area_{name}"] = box[:, 2] * box[:, 3]
    if confidence is not None:
        labels["confidence"] = column(confidence, points, dtype=np.float32)
    return labels


def enclosing(boxes: list[Floats]) -> Floats:
    """The box (T, 4) round those of several boxes (T, 4) that are not NaN."""
    low = np.fmin.reduce([box[:, :2] for box in boxes])
    return np.hstack([low, np.fmax.reduce([box[:, :2] + box[:, 2:] for box in boxes]) - low])
