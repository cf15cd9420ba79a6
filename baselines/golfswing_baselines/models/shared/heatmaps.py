"""Points as heatmaps, and back. Points are (..., 2) as x and y in cells of the map."""

import cv2
import numpy as np
import torch
from torch import Tensor

from golfswing.arrays import Floats


def gaussians(points: Tensor, shape: tuple[int, int], sigma: float, *, exact: bool) -> Tensor:
    """(..., height, width) Gaussian heatmaps of height 1, cut off beyond three sigmas.

    Each is centred on its point if `exact` (UDP), and else on the nearest cell (MSRA).
    """
    nearest = (points + 0.5).floor()
    centres = points if exact else nearest

    def profile(axis: int) -> Tensor:
        cells = torch.arange(shape[1 - axis], device=points.device)
        within = (cells - nearest[..., axis, None]).abs() <= 3 * sigma
        return within * torch.exp(-((cells - centres[..., axis, None]) ** 2) / (2 * sigma**2))

    return profile(1)[..., :, None] * profile(0)[..., None, :]


def unmirrored(maps: Tensor, order: list[int], *, shift: bool) -> Tensor:
    """The maps (N, K, H, W) of mirrored pictures, as those of the pictures themselves.

    A cell stands for the first of its four pixels, so mirroring moves it. `shift` makes up for most of that.
    """
    maps = maps.flip(-1)[:, order]
    return torch.cat([maps[..., :1], maps[..., :-1]], -1) if shift else maps


def decode_msra(maps: Floats) -> Floats:
    """Of maps (K, H, W): each highest cell, moved a quarter cell towards its higher neighbour."""
    _, height, width = maps.shape
    x, y = _highest(maps)
    near = _surroundings(maps, x, y)
    step_x = np.sign(near[:, 1, 2] - near[:, 1, 0]) * ((x > 1) & (x < width - 1) & (y > 0))
    step_y = np.sign(near[:, 2, 1] - near[:, 0, 1]) * ((y > 1) & (y < height - 1) & (x > 0))
    return np.column_stack([x + step_x / 4, y + step_y / 4])


def decode_udp(maps: Floats) -> Floats:
    """Of maps (K, H, W): one Newton step from each highest cell, on the blurred map's logarithm (DARK)."""
    x, y = _highest(maps)
    blurred = np.stack([cv2.GaussianBlur(one, (11, 11), 0, borderType=cv2.BORDER_CONSTANT) for one in maps])
    heights = maps.max(axis=(1, 2)) / np.maximum(blurred.max(axis=(1, 2)), 1e-12)
    near = np.log((_surroundings(blurred, x, y) * heights[:, None, None]).clip(0.001, 50))
    centre, left, right, up, down = near[:, 1, 1], near[:, 1, 0], near[:, 1, 2], near[:, 0, 1], near[:, 2, 1]
    xx, yy = left + right - 2 * centre, up + down - 2 * centre
    xy = (near[:, 0, 0] + near[:, 2, 2] - 2 * centre - xx - yy) / 2
    curvature = np.stack([xx, xy, xy, yy], -1).reshape(-1, 2, 2) + np.finfo(np.float32).eps * np.eye(2)
    slope = np.column_stack([right - left, down - up]) / 2
    return np.asarray(np.column_stack([x, y]) - (np.linalg.pinv(curvature) @ slope[..., None])[..., 0])


def _highest(maps: Floats) -> Floats:
    """(2, K) x and y; −1 for a map with nothing above 0."""
    flat = maps.reshape(len(maps), -1)
    y, x = np.divmod(flat.argmax(axis=1), maps.shape[2])
    return np.where(flat.max(axis=1) > 0, [x, y], -1.0)


def _surroundings(maps: Floats, x: Floats, y: Floats) -> Floats:
    """(K, 3, 3) cells about each (x, y), with the map's edge repeated."""
    rows = (y.astype(int)[:, None] + (-1, 0, 1)).clip(0, maps.shape[1] - 1)
    columns = (x.astype(int)[:, None] + (-1, 0, 1)).clip(0, maps.shape[2] - 1)
    return np.asarray(maps[np.arange(len(maps))[:, None, None], rows[:, :, None], columns[:, None]])
