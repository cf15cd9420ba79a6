"""Paints a moving mesh: textured triangles behind a depth buffer, with motion blur.

Everything is drawn at twice the resolution and then averaged. A part that moves while the shutter is open is
drawn once, and its pixels are then spread along their paths.
"""

from dataclasses import dataclass

import cv2
import numpy as np

from golfswing.arrays import Bytes, Floats, Ints
from golfswing_builders.simulator.body.club import BALL_RADIUS_M
from golfswing_builders.simulator.body.segments import SEGMENTS
from golfswing_builders.simulator.render.lighting import Light
from golfswing_builders.simulator.render.mesh import Mesh
from golfswing_builders.simulator.render.raster import NOTHING, Triangles, key_depths_m
from golfswing_builders.simulator.render.viewpoint import Shutter, Viewpoint

_FINE = 2
_FAR_PX = 8000
# Each segment's layer. The arms (1) and the club (2) blur; the rest (0) is too slow to.
_LAYERS = np.array([2 if name == "club" else int(name.endswith(("arm", "hand"))) for name in SEGMENTS])
# A layer blurs if its path is longer than a step. It is drawn once a step, up to a limit.
_BLUR_STEP_PX, _MOST_COPIES = 1.5, (1, 12, 64)


@dataclass(frozen=True, eq=False)
class Sprite:
    """A painted figure, which covers the part of a picture that starts at `corner_px` (left, top).

    `bgra` (h, w, 4) has its colours multiplied by its alpha. `depths_m` (h, w) is huge where nothing is.
    """

    corner_px: tuple[int, int]
    bgra: Bytes
    depths_m: Floats

    def window(self, picture: Bytes) -> Bytes:
        """Return the part of a picture that the sprite covers, as a view."""
        (left, top), (height, width) = self.corner_px, self.depths_m.shape
        return picture[top : top + height, left : left + width]

    def lay_over(self, picture: Bytes) -> None:
        """Draw onto a BGR picture, in place."""
        if self.bgra.size:
            window, clear = self.window(picture), cv2.cvtColor(255 - self.bgra[..., 3], cv2.COLOR_GRAY2BGR)
            colours = cv2.cvtColor(self.bgra, cv2.COLOR_BGRA2BGR)
            window[:] = cv2.add(cv2.multiply(window, clear, scale=1 / 255), colours)


def paint(mesh: Mesh, points_m: Floats, view: Viewpoint, shutter: Shutter, light: Light) -> Sprite:
    """Return the picture of a mesh whose vertices are at `points_m` (M, V, 3) at the shutter's moments."""
    now = len(points_m) // 2
    pixels, depths = view.project(points_m)
    paths = shutter.paths(pixels, view.size_px[1])
    in_view = np.all(np.abs(paths) < _FAR_PX, axis=(0, 2))
    seen = paths[:, in_view].reshape(-1, 2).T
    low = np.clip(seen.min(axis=1, initial=_FAR_PX) - 2, 0, view.size_px).astype(int)
    high = np.clip(seen.max(axis=1, initial=0) + 3, low, view.size_px).astype(int)
    corner, (width, height) = (int(low[0]), int(low[1])), high - low
    if not width or not height:
        return Sprite(corner, np.zeros((0, 0, 4), np.uint8), np.zeros((0, 0)))

    start, middle, end = np.nan_to_num((paths - low + 0.5) * _FINE - 0.5).astype(np.float32)
    x, y = middle.T.take(mesh.triangles.T, axis=1)
    facing = (x[1] - x[0]) * (y[2] - y[0]) - (x[2] - x[0]) * (y[1] - y[0]) < -1e-3
    facing &= in_view.take(mesh.triangles.T).all(axis=0)
    streaks = np.hypot(*(end - start).T) * in_view / _FINE
    layers = _LAYERS[mesh.segments]
    copies = [
        int(np.clip(np.ceil(streaks[layers == layer].max(initial=0) / _BLUR_STEP_PX), 1, most))
        for layer, most in enumerate(_MOST_COPIES)
    ]
    # A layer that needs only one copy is drawn with layer 0.
    layer_of = np.where(np.array(copies) > 1, range(len(copies)), 0)[layers[mesh.triangles[:, 0]]]

    shading = light.shade(mesh, points_m[now], view.position_m)
    # A point's place at a share s of the exposure, from −0.5 to 0.5, is middle + s velocity + s² bend.
    motion = np.column_stack([end - start, 2 * (end + start - 2 * middle)])
    nearest = np.full(height * width * _FINE**2, NOTHING)
    bgra = np.zeros((height, width, 4), np.uint8)
    for layer in np.unique(layer_of[facing]):
        shown = np.flatnonzero(facing & (layer_of == layer))
        corners = mesh.triangles[shown].T
        triangles = Triangles(x[:, shown], y[:, shown], (width * _FINE, height * _FINE))
        places, keys = triangles.nearest(depths[now][corners])
        values = [mesh.texels[shown].swapaxes(0, 1), shading[corners]]
        if layer:
            values.append(motion[corners])
        found = triangles.interpolate(np.concatenate(values, axis=-1), places, keys)
        colours = _colours(mesh.texture, found, light.tint)
        if layer:
            blurred = _smear(places, keys, colours, found[:, 4:], copies[layer], nearest, triangles.size)
            bgra = np.asarray(
                cv2.add(cv2.multiply(bgra, cv2.merge([255 - blurred[..., 3]] * 4), scale=1 / 255), blurred)
            )
        else:
            fine = np.zeros((height * _FINE, width * _FINE, 4), np.uint8)
            fine.view(np.uint32).ravel()[places] = colours.view(np.uint32).ravel()
            bgra = np.asarray(cv2.resize(fine, (width, height), interpolation=cv2.INTER_AREA))
        nearest[places] = np.minimum(nearest[places], keys)
    coarse = nearest.reshape(height * _FINE, -1)[::_FINE, ::_FINE]
    return Sprite(corner, bgra, key_depths_m(coarse))


def paint_ball(picture: Bytes, centres_m: Floats, view: Viewpoint, shutter: Shutter) -> None:
    """Draw a ball that is at `centres_m` (M, 3) at the shutter's moments onto a BGR picture, in place."""
    pixels, depths = view.project(centres_m[:, None])
    start, _, end = shutter.paths(pixels, view.size_px[1])[:, 0]
    if not ((np.abs([start, end]) < _FAR_PX).all() and (depths > 0).all()):
        return
    radius = view.focal_px * BALL_RADIUS_M / depths.mean()
    left, top = np.clip(np.minimum(start, end) - radius - 1, 0, view.size_px).astype(int)
    right, bottom = np.clip(np.maximum(start, end) + radius + 2, 0, view.size_px).astype(int)
    offsets = np.moveaxis(np.mgrid[top:bottom, left:right][::-1], 0, -1) - start
    streak = end - start
    along = np.clip(offsets @ streak / (streak @ streak + 1e-9), 0, 1)[..., None]
    apart = np.linalg.norm(offsets - along * streak, axis=-1, keepdims=True)
    alpha = np.clip(radius + 0.5 - apart, 0, 1) * radius / (radius + np.linalg.norm(streak) / 2)
    window = picture[top:bottom, left:right]
    window[:] = window + alpha * (240.0 - window) + 0.5


def _colours(texture: Bytes, found: np.ndarray, tint: Floats) -> Bytes:
    """Opaque BGRA (P, 4) from rows (P, 4 or more) that start with a texel's x and y, a gain and a glint."""
    row = 1024  # OpenCV looks up a picture's worth of texels, but not a long list of them.
    padded = np.zeros((len(found) // row + 1, row, 4), np.float32)
    padded.reshape(-1, 4)[: len(found)] = found[:, :4]
    x, y, gain, glint = cv2.split(padded)
    texels = cv2.remap(texture, x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    lit = [
        cv2.convertScaleAbs(channel * gain + glint, alpha=share)
        for channel, share in zip(cv2.split(texels), tint, strict=True)
    ]
    return np.asarray(cv2.merge([*lit, np.full_like(lit[0], 255)]).reshape(-1, 4)[: len(found)], np.uint8)


def _smear(
    places: Ints,
    keys: Ints,
    colours: Bytes,
    motion: np.ndarray,
    copies: int,
    nearest: Ints,
    size: tuple[int, int],
) -> Bytes:
    """BGRA at the picture's resolution: fine pixels, spread along their paths where nothing is nearer."""
    width, height = size
    share = ((np.arange(copies, dtype=np.float32) + 0.5) / copies - 0.5)[:, None]
    row, column = (part.astype(np.float32) for part in np.divmod(places, width))
    row = np.rint(row + share * (motion[:, 1] + share * motion[:, 3])).astype(int)
    column = np.rint(column + share * (motion[:, 0] + share * motion[:, 2])).astype(int)
    seen = (row >= 0) & (row < height) & (column >= 0) & (column < width)
    seen &= keys < nearest.take(row * width + column, mode="clip")
    targets, sources = (row // _FINE * (width // _FINE) + column // _FINE)[seen], np.nonzero(seen)[1]
    touched, targets = _compact(targets, width * height // _FINE**2)
    sums = np.stack(
        [np.bincount(targets, channel.take(sources), len(touched)) for channel in colours.T], axis=1
    )
    # Where paths bunch, more than a pixel's worth may land on one.
    means = sums / np.maximum(sums[:, 3:] / 255, copies * _FINE**2)
    blurred = np.zeros((height // _FINE, width // _FINE, 4), np.uint8)
    blurred.reshape(-1, 4)[touched] = means + 0.5
    return blurred


def _compact(numbers: Ints, limit: int) -> tuple[Ints, Ints]:
    """As `np.unique` with `return_inverse`, for numbers below a limit, without sorting."""
    present = np.zeros(limit, bool)
    present[numbers] = True
    return np.flatnonzero(present), (np.cumsum(present) - 1).take(numbers)
