"""A board's corners to a small fraction of a pixel, and what the squares around them say.

Corners are given twice: as `grid` (N, 2), in squares from the origin corner, and as `pixels` (N, 2).
"""

import cv2
import numpy as np

from golfswing.arrays import Bytes, Floats

_REACH_SQUARES = 0.4
# Over a longer reach, the lens bends the squares' edges.
_MAX_REACH_PX = 20.0


def refine_corners(gray: Bytes, grid: Floats, pixels: Floats, clear_squares: float = 0.5) -> Floats:
    """Move each corner to the point about which the picture is symmetric under a half turn.

    Two straight edges that cross have that symmetry under any perspective, blur and tone curve. On real
    photographs this leaves up to half the error of `cv2.cornerSubPix`. Only the picture within
    `clear_squares` of an edge is used: farther in, a ChArUco board has its markers.
    """
    steps = np.linspace(-1, 1, 17)
    half_disc = np.stack(np.meshgrid(steps, steps), axis=-1).reshape(-1, 2)[: len(steps) ** 2 // 2]
    half_disc = half_disc[np.hypot(*half_disc.T) <= 1]
    axes = _square_axes(grid, pixels)
    reach = min(_REACH_SQUARES, _MAX_REACH_PX / np.median(np.linalg.norm(axes, axis=-1)))
    offsets = reach * half_disc[reach * np.abs(half_disc).min(axis=1) <= 0.6 * clear_squares] @ axes

    margin = np.abs(offsets).max() + 8
    low = np.maximum(pixels.min(axis=0) - margin, 0).astype(int)
    high = (pixels.max(axis=0) + margin).astype(int)
    smooth = cv2.GaussianBlur(gray[low[1] : high[1], low[0] : high[0]].astype(np.float32), (7, 7), 1.0)
    layers = np.dstack([smooth, *np.gradient(smooth)[::-1]])
    corners = pixels - low
    # A pair of samples counts only if both are in the picture.
    inside = (np.abs(offsets) <= np.minimum(corners, smooth.shape[::-1] - corners - 1)[:, None]).all(axis=-1)
    for _ in range(10):
        ahead, behind = (_sample(layers, corners[:, None] + side * offsets) for side in (1, -1))
        difference = (ahead - behind) * inside[..., None]
        # Two more unknowns take up light that falls off across the window.
        shading = (ahead + behind)[..., :1] / 255 * offsets * inside[..., None]
        jacobian = np.concatenate([difference[..., 1:], shading], axis=-1)
        normal = jacobian.swapaxes(1, 2) @ jacobian + 1e-6 * np.eye(4)
        move = np.linalg.solve(normal, jacobian.swapaxes(1, 2) @ difference[..., :1])[:, :2, 0]
        corners = corners - move.clip(-2, 2)
        if np.abs(move).max() < 1e-3:
            break
    return np.asarray(corners + low)


def pattern_goes_on(gray: Bytes, grid: Floats, pixels: Floats) -> bool:
    """Whether more chessboard lies beyond a side of these corners, so that they are only a part of it."""
    axes = _square_axes(grid, pixels)
    for outward in np.array([[1.0, 0], [-1, 0], [0, 1], [0, -1]]):
        side = grid @ outward == (grid @ outward).max()
        along = outward[::-1] / 2
        places = np.array([depth * outward + sign * along for depth in (-0.4, 1.15) for sign in (1, -1)])
        shades = _sample(gray, pixels[side, None] + places @ axes[side])
        # Squares two rows apart have the same colour; a margin has none. Outer squares may be cut short.
        inner, outer = shades[:, 0] - shades[:, 1], shades[:, 2] - shades[:, 3]
        if np.median(inner * outer) > 0.5 * np.median(inner * inner):
            return True
    return False


def _square_axes(grid: Floats, pixels: Floats) -> Floats:
    """(N, 2, 2): at each corner, the pixels of a step along the board's x, and of one along its y."""
    steps = grid - grid[:, None]
    weighted = (steps / (1 + (steps**2).sum(axis=-1, keepdims=True)) ** 3).swapaxes(1, 2)
    return np.asarray(np.linalg.solve(weighted @ steps, weighted @ (pixels - pixels[:, None])), np.float64)


def _sample(image: np.ndarray, pixels: Floats) -> Floats:
    where = pixels.astype(np.float32)
    return cv2.remap(
        image, where[..., 0], where[..., 1], cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE
    ).astype(np.float64)
