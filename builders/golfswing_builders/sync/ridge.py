"""Finding one thin, perhaps smeared, line in a strip of a picture from which the background is subtracted."""

from dataclasses import dataclass

import cv2
import numpy as np

from golfswing.arrays import Floats, Ints

_WIDTHS_PX = (1, 3, 5, 9, 17, 33)
# Grey levels. Compressed video can show no noise at all, and yet leaves faint trails behind what moves.
_LEAST_NOISE = 0.5
_CLEAR_SIGMAS = 3.0
# A line must be clear at this many stations, and at this share of those at which it could be seen.
LEAST_STATIONS = 6
_LEAST_SHARE = 0.6


@dataclass(frozen=True, eq=False)
class Ridge:
    """The two ends of what was seen of a line: `stations` (2,) along the strip and `columns` (2,) across."""

    stations: Floats
    columns: Floats


def find_ridge(strip: np.ndarray, widest_px: float) -> Ridge | None:
    """The strongest straight line down a float32 `strip` (stations, columns), which is NaN where hidden.

    The line may be lighter than its background at one station and darker at the next. Every line that runs
    from end to end is tried alike, so finding it where it was expected is evidence.
    """
    known = np.isfinite(strip)
    height = np.abs(np.where(known, strip, np.float32(0)))
    widths = np.array([width for width in _WIDTHS_PX if width <= max(3, widest_px)])
    responses = np.array([_response(strip, height, known, width) for width in widths])
    clarity = responses.max(axis=0)

    stations = np.arange(len(strip))
    columns = _strongest_line(np.log1p(clarity))
    clear = clarity[stations, columns] > _CLEAR_SIGMAS
    if clear.sum() < max(LEAST_STATIONS, _LEAST_SHARE * known[stations, columns].sum()):
        return None
    stations, columns = stations[clear], columns[clear]
    width = widths[responses[:, stations, columns].argmax(axis=0)]
    centres = _centres(height[stations], columns, width)
    weights = np.ones(len(stations))
    for _ in range(3):
        line = np.polyfit(stations, centres, 1, w=weights)
        weights = 1 / np.hypot(1, (centres - np.polyval(line, stations)) / (0.3 + 0.1 * np.median(width)))
    ends = stations[[0, -1]].astype(np.float64)
    return Ridge(ends, np.polyval(line, ends))


def _response(strip: np.ndarray, height: np.ndarray, known: np.ndarray, width: int) -> np.ndarray:
    """How far a band stands above both its sides, in units of noise. An edge has one high side, so none."""
    side = max(2, (width + 1) // 2) | 1
    reach = (width + side) // 2 + 1
    padded = cv2.copyMakeBorder(
        np.where(known, height, 1e3), 0, 0, reach, reach, cv2.BORDER_CONSTANT, value=1e3
    )
    sides = cv2.blur(padded, (side, 1))
    lift = cv2.blur(height, (width, 1)) - np.maximum(sides[:, : -2 * reach], sides[:, 2 * reach :])

    smooth = cv2.blur(np.where(known, strip, np.float32(0)), (width, 1))
    steps = np.abs(smooth[:, reach:] - smooth[:, :-reach])[known[:, reach:] & known[:, :-reach]]
    # The lower quartile of |N(0, 2)| is 0.45. It holds when half of the strip is clutter.
    noise = float(np.partition(steps, len(steps) // 4)[len(steps) // 4]) / 0.45 if len(steps) else np.inf
    return np.asarray(np.maximum(lift, 0) / max(noise, _LEAST_NOISE))


def _strongest_line(votes: np.ndarray) -> Ints:
    """The column at each station of the straight line that gathers the most votes."""
    stations, columns = votes.shape
    most = columns // 2
    tilts = np.rint(np.outer(np.arange(-most, most + 1), np.linspace(-0.5, 0.5, stations))).astype(np.int64)
    shifted = np.lib.stride_tricks.sliding_window_view(np.pad(votes, ((0, 0), (most, most))), columns, axis=1)
    totals = shifted[np.arange(stations), tilts + most].sum(axis=1)
    tilt, middle = np.unravel_index(totals.argmax(), totals.shape)
    return np.asarray(np.clip(middle + tilts[tilt], 0, columns - 1))


def _centres(heights: np.ndarray, columns: Ints, widths: Ints) -> Floats:
    """The middle of each row's bump near its column. A smear's is the line's place at mid-exposure."""
    across, centres = np.arange(heights.shape[1]), columns.astype(np.float64)
    for _ in range(2):
        near = np.abs(across - centres[:, None]) <= widths[:, None] + 1.5
        top = np.where(near, heights, 0).max(axis=1, keepdims=True)
        bottom = np.where(near, heights, top).min(axis=1, keepdims=True)
        mass = np.where(near, np.clip(heights - bottom - 0.25 * (top - bottom), 1e-6, None), 0)
        centres = (mass * across).sum(axis=1) / mass.sum(axis=1)
    return centres
