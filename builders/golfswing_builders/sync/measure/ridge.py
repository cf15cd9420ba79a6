"""Finding one thin, perhaps smeared, line in strips of pictures from which the background is subtracted."""

from dataclasses import dataclass

import cv2
import numpy as np

from golfswing.arrays import Floats, Ints, Mask
from golfswing_builders.sync.measure.images import Singles

_WIDTHS_PX = np.array([1, 3, 5, 9, 17, 33])
# Grey levels. Compressed video can show no noise at all, and yet leaves faint trails behind what moves.
_LEAST_NOISE = 0.5
_CLEAR_SIGMAS = 3.0
#: A line must be clear at this many stations, and at this share of those at which it could be seen.
LEAST_STATIONS = 6
_LEAST_SHARE = 0.6


@dataclass(frozen=True, eq=False)
class Ridges:
    """The `strips` (N,) that show a line, and the ends of what is seen of it: `stations` (N, 2) along the
    strip and `columns` (N, 2) across it."""

    strips: Ints
    stations: Floats
    columns: Floats


def find_ridges(strips: Singles, widest_px: Floats) -> Ridges:
    """The strongest straight line, up to `widest_px` (M,) wide, down each of `strips` (M, stations, columns).

    A station is a row of a strip. Hidden pixels are NaN. The line may be lighter than its background at one
    station and darker at the next. No place is preferred, so a line found where it was expected is evidence.
    """
    known = np.isfinite(strips)
    signed = np.where(known, strips, np.float32(0))
    responses = np.zeros((len(_WIDTHS_PX), *strips.shape), np.float32)
    for response, width in zip(responses, _WIDTHS_PX.tolist(), strict=True):
        if (tried := width <= np.clip(widest_px, 3, strips.shape[2] / 3)).any():
            response[tried] = _response(signed[tried], known[tried], width)

    stations = np.arange(strips.shape[1])
    columns = _strongest_lines(responses.max(axis=0))
    on_line = np.arange(len(strips))[:, None], stations, columns
    clarity = responses[:, *on_line]
    clear = clarity.max(axis=0) > _CLEAR_SIGMAS
    needed = np.maximum(LEAST_STATIONS, _LEAST_SHARE * known[on_line].sum(axis=1))
    found = np.flatnonzero(clear.sum(axis=1) >= needed)

    clear, widths = clear[found], _WIDTHS_PX[clarity[:, found].argmax(axis=0)]
    centres = _centres(np.abs(signed[found]), columns[found], widths)
    scatter = 0.3 + 0.1 * np.average(widths, axis=1, weights=clear, keepdims=True)
    design, weights = np.stack([stations, np.ones(len(stations))], axis=1), clear.astype(np.float64)
    for _ in range(3):
        weighted = design.T * weights[:, None]
        lines = np.linalg.solve(weighted @ design, weighted @ centres[..., None])[..., 0]
        weights = clear / (1 + np.square((centres - lines @ design.T) / scatter))
    ends = np.stack([clear.argmax(axis=1), stations[-1] - clear[:, ::-1].argmax(axis=1)], axis=1)
    return Ridges(found, ends.astype(np.float64), lines[:, :1] * ends + lines[:, 1:])


def _response(signed: Singles, known: Mask, width: int) -> Singles:
    """How far a band stands above both its sides, in units of noise. An edge has one high side, so none."""
    side = max(2, (width + 1) // 2) | 1
    reach = (width + side) // 2 + 1
    rows, open_rows = signed.reshape(-1, signed.shape[2]), known.reshape(-1, signed.shape[2])
    height = np.abs(rows)
    padded = np.full((len(rows), rows.shape[1] + 2 * reach), 1e3, np.float32)
    np.copyto(padded[:, reach:-reach], height, where=open_rows)
    sides = cv2.blur(padded, (side, 1))
    lift = cv2.blur(height, (width, 1)) - np.maximum(sides[:, : -2 * reach], sides[:, 2 * reach :])

    smooth = cv2.blur(rows, (width, 1))
    both = (open_rows[:, reach::2] & open_rows[:, :-reach:2]).reshape(len(signed), -1)
    steps = np.abs(smooth[:, reach::2] - smooth[:, :-reach:2]).reshape(len(signed), -1)
    ranked = np.sort(np.where(both, steps, np.float32(np.inf)), axis=1)
    # The lower quartile of |N(0, 2)| is 0.45. It holds when half of the strip is clutter.
    noise = np.maximum(ranked[np.arange(len(signed)), both.sum(axis=1) // 4] / 0.45, _LEAST_NOISE)
    return np.asarray(np.maximum(lift, 0).reshape(signed.shape) / noise[:, None, None], np.float32)


def _strongest_lines(clarity: Singles) -> Ints:
    """For each strip, the column at each station of the straight line that gathers the most votes."""
    count, stations, columns = clarity.shape
    most = columns // 2
    tilts = np.rint(np.outer(np.arange(-most, most + 1), np.linspace(-0.5, 0.5, stations))).astype(np.int64)
    # With the strips innermost, moving a station's votes sideways is one long slice.
    votes = np.zeros((stations, columns + 2 * most, count), np.uint16)
    votes[:, most:-most] = (256 * np.log1p(clarity)).transpose(1, 2, 0)
    totals = np.zeros((len(tilts), columns, count), np.uint16)
    for total, starts in zip(totals, (tilts + most).tolist(), strict=True):
        for station, start in zip(votes, starts, strict=True):
            total += station[start : start + columns]
    tilt, middle = np.divmod(totals.reshape(-1, count).argmax(axis=0), columns)
    return np.asarray(np.clip(middle[:, None] + tilts[tilt], 0, columns - 1))


def _centres(heights: Singles, columns: Ints, widths: Ints) -> Floats:
    """The middle of each row's bump near its column. A smear's is the line's place at mid-exposure."""
    reach = int(widths.max(initial=1)) + 3
    across = columns[..., None] + np.arange(-reach, reach + 1)
    inside = (across >= 0) & (across < heights.shape[2])
    heights = np.take_along_axis(heights, across * inside, axis=2)
    centres = columns.astype(np.float64)
    for _ in range(2):
        near = inside & (np.abs(across - centres[..., None]) <= widths[..., None] + 1.5)
        top = np.where(near, heights, 0).max(axis=2, keepdims=True)
        bottom = np.where(near, heights, top).min(axis=2, keepdims=True)
        mass = near * np.maximum(heights - bottom - 0.25 * (top - bottom), 1e-6)
        centres = (mass * across).sum(axis=2) / mass.sum(axis=2)
    return centres
