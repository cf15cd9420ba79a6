"""The rows of a clip: with no labels yet, or with those that people or a model made in the pictures."""

from collections.abc import Mapping
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from golfswing.arrays import Floats
from golfswing.labels import Labels, frame_ids, in_picture
from golfswing_schemas.recipe import DEFAULT_SESSION
from golfswing_schemas.skeleton import Provenance, Skeleton, Visibility


def blank_labels(
    key: tuple[str, str, str],
    frames: ArrayLike,
    size_px: ArrayLike,
    skeleton: Skeleton,
    session: str = DEFAULT_SESSION,
) -> Labels:
    """Every column for the `frames` (T,) of the clip whose `key` is (subject, trial, camera), with no label.

    `size_px` is width and height, (2,) or (T, 2). The columns are read-only views, which take no memory: to
    set one, replace it.
    """
    frames, points = np.asarray(frames, np.int64), len(skeleton.keypoints)

    def column(value: ArrayLike, *shape: int, dtype: type | None = None) -> np.ndarray:
        return np.broadcast_to(np.asarray(value, dtype), (len(frames), *shape))

    size = column(size_px, 2, dtype=np.int32)
    return {
        "id": frame_ids(*key, frames),
        **{name: column(value) for name, value in zip(("subject", "trial", "camera"), key, strict=True)},
        "frame": frames,
        "session": column(session),
        "time_s": column(np.nan),
        "width": size[:, 0],
        "height": size[:, 1],
        "keypoints_2d": column(np.nan, points, 2),
        "keypoints_3d": column(np.nan, points, 3),
        "keypoints_world": column(np.nan, points, 3),
        "visibility": column(Visibility.ABSENT, points, dtype=np.uint8),
        "provenance": column(Provenance.MISSING, points, dtype=np.uint8),
        **{f"box_{part}": column(np.nan, 4) for part in skeleton.parts},
        **{f"area_{part}": column(np.nan) for part in skeleton.parts},
        "phase": column(""),
        "has_image": column(False),
        "source_id": column(-1, dtype=np.int64),
        "check": column("unchecked"),
    }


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
) -> Labels:
    """`blank_labels`, with these labels.

    `keypoints_2d` (T, K, 2) is NaN where there is no label, and `hidden` (T, K) marks points that have a
    place but cannot be seen. `confidence` (T, K) may be given for points with no label too. `boxes` has x, y,
    width and height (T, 4) by part, NaN where there is none; a union that is not given encloses its members.
    """
    labels = blank_labels(key, frames, size_px, skeleton)
    count, boxes = len(labels["id"]), boxes or {}
    labels["time_s"] = np.broadcast_to(np.asarray(times_s, np.float64), count)
    labels["has_image"] = np.broadcast_to(np.asarray(has_image, bool), count)
    if labelled_by == "people":
        labels["check"] = np.broadcast_to("confirmed", count)
    if keypoints_2d is not None:
        pixels = labels["keypoints_2d"] = np.asarray(keypoints_2d, np.float64)
        known = np.isfinite(pixels).all(axis=-1)
        flags = np.where(
            in_picture(labels) & ~np.asarray(hidden, bool), Visibility.IN_VIEW, Visibility.HIDDEN
        )
        maker = Provenance.PERSON if labelled_by == "people" else Provenance.MODEL
        labels["visibility"] = np.where(known, flags, Visibility.ABSENT).astype(np.uint8)
        labels["provenance"] = np.where(known, maker, Provenance.MISSING).astype(np.uint8)
    if confidence is not None:
        labels["confidence"] = np.broadcast_to(np.asarray(confidence, np.float32), labels["visibility"].shape)
    for name, part in skeleton.parts.items():
        given = [boxes[member] for member in (name, *part.union) if member in boxes]
        if given:
            box = np.asarray(boxes[name] if name in boxes else enclosing(given), np.float64)
            labels[f"box_{name}"], labels[f"area_{name}"] = box, box[:, 2] * box[:, 3]
    return labels


def enclosing(boxes: list[Floats]) -> Floats:
    """The box (T, 4) round those of several boxes (T, 4) that are not NaN."""
    low = np.fmin.reduce([box[:, :2] for box in boxes])
    return np.hstack([low, np.fmax.reduce([box[:, :2] + box[:, 2:] for box in boxes]) - low])
