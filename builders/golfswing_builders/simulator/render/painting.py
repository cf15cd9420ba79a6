"""Paints a moving mesh onto a picture, far faces first, at twice the resolution and then averaged."""

from dataclasses import dataclass

import cv2
import numpy as np

from golfswing.arrays import Bytes, Floats, Ints

_FINE = 2
_FRACTION_BITS = 4
# A blurred point is painted every so many pixels along its path, up to a limit.
_BLUR_STEP_PX, _MOST_COPIES = 2.0, 12
_FAR_PX = 8000
_OCTAGON = np.column_stack([np.cos(np.arange(8) * np.pi / 4), np.sin(np.arange(8) * np.pi / 4)])


@dataclass(frozen=True)
class Shutter:
    """Each row is open for `exposure_s`, the last row `readout_s` later than the first.

    A frame's timestamp is the middle of the middle row's exposure.
    """

    exposure_s: float
    readout_s: float

    @property
    def moments_s(self) -> Floats:
        """Times from the timestamp, between which motion is as good as straight. The middle one is 0."""
        half = max((self.exposure_s + abs(self.readout_s)) / 2, 1e-4)
        return np.linspace(-half, half, 2 * int(np.ceil(half / 0.002)) + 1)


@dataclass(frozen=True, eq=False)
class Layer:
    """Quads and discs as one camera sees them in one frame.

    `pixels` (M, V, 2) holds the points at the shutter's moments, NaN where they have no pixel. The last D
    points are the centres of discs with `radii_px` (D,). `depths_m` (Q + D,) and BGR `colours` (Q + D, 3)
    are those of the `quads` (Q, 4) and then of the discs.
    """

    pixels: Floats
    quads: Ints
    radii_px: Floats
    depths_m: Floats
    colours: Floats


def paint(picture: Bytes, layer: Layer, shutter: Shutter) -> None:
    """Paint onto a BGR picture, in place."""
    height, width, _ = picture.shape
    pixels = np.where(np.abs(layer.pixels) < _FAR_PX, layer.pixels, np.nan)
    x, y = pixels[..., 0], pixels[..., 1]
    if np.isnan(x + y).all():
        return
    margin = np.nanmax(layer.radii_px, initial=0) + 2
    left, right = np.clip([np.nanmin(x) - margin, np.nanmax(x) + margin], 0, width).astype(int)
    top, bottom = np.clip([np.nanmin(y) - margin, np.nanmax(y) + margin], 0, height).astype(int)
    window = picture[top:bottom, left:right]
    if not window.size:
        return

    moments = shutter.moments_s
    step_px = np.nanmax(np.abs(np.diff(pixels, axis=0)), initial=0)
    blur_px = step_px * shutter.exposure_s / (moments[1] - moments[0])
    copies = int(np.clip(np.ceil(blur_px / _BLUR_STEP_PX), 1, _MOST_COPIES))
    behind = cv2.resize(window, None, fx=_FINE, fy=_FINE, interpolation=cv2.INTER_NEAREST)
    total = np.zeros(window.shape, dtype=np.float32)
    for delay in ((np.arange(copies) + 0.5) / copies - 0.5) * shutter.exposure_s:
        canvas = behind.copy()
        points = _seen_at(pixels, shutter, delay, height)
        _fill(canvas, layer, (points - (left, top) + 0.5) * _FINE - 0.5)
        cv2.accumulate(cv2.resize(canvas, window.shape[1::-1], interpolation=cv2.INTER_AREA), total)
    window[:] = cv2.convertScaleAbs(total, alpha=1 / copies)


def _seen_at(pixels: Floats, shutter: Shutter, delay_s: float, height: int) -> Floats:
    """The points (V, 2), each `delay_s` after the middle of the exposure of the row that it is in."""
    moments, each = shutter.moments_s, np.arange(pixels.shape[1])
    points = pixels[len(moments) // 2]
    for _ in range(4 if shutter.readout_s else 1):
        row = np.clip(np.nan_to_num(points[:, 1]) / (height - 1), 0, 1) - 0.5
        place = (delay_s + row * shutter.readout_s - moments[0]) / (moments[1] - moments[0])
        before = np.minimum(place.astype(int), len(moments) - 2)
        start = pixels[before, each]
        points = start + (place - before)[:, None] * (pixels[before + 1, each] - start)
    return np.asarray(points)


def _fill(canvas: np.ndarray, layer: Layer, points: Floats) -> None:
    quads = points.take(layer.quads, axis=0)
    # OpenCV's outlines make a shape half a pixel fatter all round.
    radii = np.maximum(layer.radii_px * _FINE - 0.5, 0.1)
    discs = points[len(points) - len(radii) :, None] + radii[:, None, None] * _OCTAGON
    outlines: list[np.ndarray] = []
    whole = []
    for shapes in (quads, discs):
        whole.append(np.isfinite(np.einsum("nij->n", shapes)))
        outlines.extend(np.rint(shapes[whole[-1]] * 2**_FRACTION_BITS).astype(np.int32))
    shown = np.concatenate(whole)
    colours = layer.colours[shown].tolist()
    for index in np.argsort(-layer.depths_m[shown], kind="stable").tolist():
        cv2.fillConvexPoly(canvas, outlines[index], colours[index], cv2.LINE_8, _FRACTION_BITS)
