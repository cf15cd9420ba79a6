"""Every way in which a bare array of numbers can be poses."""

import numpy as np

from golfswing.arrays import Floats, Ints
from golfswing.posefiles.layouts import LAYOUTS
from golfswing.posefiles.poses import MOST_PEOPLE, Poses
from golfswing_schemas.errors import GolfSwingError


def array_readings(array: Floats, confidence: Floats | None = None) -> list[Poses]:
    """Of (frames, points, values), flat or not, or with an axis of people before or after the frames."""
    if array.ndim == 2 and array.shape[1] > 5:
        return flat_readings(array, confidence=confidence)
    shape, array = array.shape, array[None] if array.ndim == 2 else array
    if array.ndim not in (3, 4) or not 2 <= shape[-1] <= 5 or not array.size:
        raise _unknown_shape(shape)
    if confidence is not None and confidence.size != array[..., 0].size:
        raise GolfSwingError(f"its points have the shape {shape}, and their confidences {confidence.shape}.")
    rows, places = array.reshape(-1, *array.shape[-2:]), np.indices(array.shape[:-2])
    # Either axis may be the frames, if the other is short enough to be people.
    axes = [axis for axis, length in enumerate(array.shape[:-2]) if len(rows) <= MOST_PEOPLE * length]
    if len(rows) == 1 or not axes:
        axes = [0]
    return [_poses(rows, places[axis].ravel(), confidence, numbered=False) for axis in axes]


def flat_readings(table: Floats, frame: Ints | None = None, confidence: Floats | None = None) -> list[Poses]:
    """Of a row for each pose. With no `frame` given, the first column may be the frame's number or time."""
    first = table[:, 0][np.isfinite(table[:, 0])]
    numbered, frame = frame is not None, np.arange(len(table)) if frame is None else frame
    readings = [_poses(rows, frame, confidence, numbered=numbered) for rows in split_points(table)]
    if not numbered and len(first) > 1 and (np.diff(first) >= 0).all() and first[0] < first[-1]:
        rest = table[np.isfinite(table[:, 0]), 1:]
        whole = bool((first == np.round(first)).all() and first[-1] < 2**53)
        frame = first.astype(np.int64) if whole else frames_at(first)
        readings += [_poses(rows, frame, None, numbered=True) for rows in split_points(rest)]
    if not readings:
        raise _unknown_shape(table.shape)
    return readings


def split_points(table: Floats) -> list[Floats]:
    """The ways to divide rows (N, numbers) into the points (N, points, 2 to 4) of a known layout."""
    counts = sorted({len(names) for names in LAYOUTS.values()})
    return [table.reshape(len(table), k, n) for k in counts for n in (2, 3, 4) if k * n == table.shape[1]]


def frames_at(times: Floats) -> Ints:
    """The frames' numbers for times in any unit. The commonest step is one frame, and time 0 is frame 0."""
    distinct, place = np.unique(times, return_inverse=True)
    if len(distinct) < 2:
        return np.zeros(len(times), np.int64)
    # Step by step, as a rounded rate, such as 33 ms a frame, would drift.
    counted = np.append(0, np.rint(np.diff(distinct) / np.median(np.diff(distinct))).clip(1).cumsum())
    start = np.rint(distinct[0] * counted[-1] / (distinct[-1] - distinct[0]))
    return np.asarray((start + counted).clip(-1, 2**53).astype(np.int64)[place])


def _poses(rows: Floats, frame: Ints, confidence: Floats | None, *, numbered: bool) -> Poses:
    if confidence is None or confidence.size != rows[..., 0].size:
        confidence = rows[..., 3] if rows.shape[-1] > 3 else np.ones(rows.shape[:-1])
    confidence = confidence.astype(np.float64).reshape(rows.shape[:2])
    return Poses(frame, rows[..., :3], confidence, confidence.mean(axis=1)).listing(frame, numbered=numbered)


def _unknown_shape(shape: tuple[int, ...]) -> GolfSwingError:
    return GolfSwingError(
        f"its numbers have the shape {shape}, which does not tell the points apart. "
        "Save (frames, points, 2), or name each column."
    )
