"""Pictures on their way into a network: recoloured and normalised."""

from typing import Annotated, Literal

import cv2
import numpy as np
import torch
from torch import Tensor

from golfswing.arrays import Bytes, Floats
from golfswing_schemas.base import AnyCase

#: `hsv` is YOLOX's mild jitter. `wild` remaps colours at random, so that few golfers stand for many.
Recolouring = Annotated[Literal["none", "hsv", "wild"], AnyCase]


def warp_like_opencv4(picture: Bytes, matrix: Floats, size_px: tuple[int, int]) -> Bytes:
    """`golfswing.crops.warp`, read at 32nds of a pixel as OpenCV 4 did when the authors' models were scored.

    OpenCV 5 differs by up to three grey levels, which is enough to move a heatmap's peak by half a cell.
    """
    x, y = np.arange(size_px[0]), np.arange(size_px[1])[:, None]
    sources = [
        ((np.rint(1024 * a * x) + np.rint(1024 * (b * y + c)) + 16) // 32 / 32).astype(np.float32)
        for a, b, c in np.linalg.inv(matrix)[:2]
    ]
    whole, fraction = cv2.convertMaps(sources[0], sources[1], cv2.CV_16SC2)
    return np.asarray(cv2.remap(picture, whole, fraction, cv2.INTER_LINEAR), np.uint8)


def as_bgr(rgb: Bytes) -> Bytes:
    """The datasets give RGB, and the models take BGR, as OpenCV reads it."""
    return np.asarray(cv2.cvtColor(rgb, cv2.COLOR_RGB2BGR), np.uint8)


def recolour(bgr: Bytes, how: Recolouring, rng: np.random.Generator) -> Bytes:
    levels = np.arange(256)
    if how == "hsv":
        hue, saturation, value = rng.uniform(-1, 1, 3) * (5, 30, 30) * rng.integers(0, 2, 3)
        table = np.column_stack([(levels + hue) % 180, levels + saturation, levels + value])
        shifted = cv2.LUT(cv2.cvtColor(bgr, cv2.COLOR_BGR2HSV), table.clip(0, 255).astype(np.uint8)[None])
        return np.asarray(cv2.cvtColor(shifted, cv2.COLOR_HSV2BGR), np.uint8)
    if how == "wild":
        knots = np.linspace(0, 255, 5)
        tone = knots + rng.normal(0, rng.uniform(10, 70), 5)
        tone = tone[::-1] if rng.random() < 0.2 else tone
        table = np.column_stack([np.interp(levels, knots, tone + rng.normal(0, 15, 5)) for _ in range(3)])
        mixed = cv2.transform(bgr, np.eye(3)[rng.permutation(3)] * 0.7 + rng.dirichlet(np.ones(3), 3) * 0.3)
        return np.asarray(cv2.LUT(mixed, table.clip(0, 255).astype(np.uint8)[None]), np.uint8)
    return bgr


def channels_first(bgr: Tensor) -> Tensor:
    """(batch, H, W, 3) bytes as (batch, 3, H, W) floats, with the channels still last in memory."""
    return bgr.permute(0, 3, 1, 2).float()


def imagenet_input(bgr: Tensor) -> Tensor:
    """(batch, H, W, 3) BGR bytes as (batch, 3, H, W) RGB, by ImageNet's mean and deviation."""
    mean, deviation = torch.tensor([(123.675, 116.28, 103.53), (58.395, 57.12, 57.375)], device=bgr.device)
    return channels_first((bgr.flip(-1) - mean) / deviation)
