"""Random colours, and random fields for cloth, grass, leaves and clouds."""

import colorsys
from functools import cache

import cv2
import numpy as np

from golfswing.arrays import Floats

_SIDE = 512


def draw_colour(
    rng: np.random.Generator,
    saturation: tuple[float, float],
    value: tuple[float, float],
    hue_deg: tuple[float, float] = (0, 360),
) -> Floats:
    """Return BGR (3,) from 0 to 255, drawn evenly from the ranges. Hue 0 is red, 120 green and 240 blue."""
    hue = (240 - rng.uniform(*hue_deg)) / 360 % 1  # Counted from blue, the channels come out as BGR.
    return np.array(colorsys.hsv_to_rgb(hue, rng.uniform(*saturation), 255 * rng.uniform(*value)))


def draw_field(
    rng: np.random.Generator, shape: tuple[int, int], cell_px: tuple[float, float], *, rough: bool = False
) -> Floats:
    """Return float32 noise of a `shape` (height, width), with a mean of 0 and a deviation of 1.

    Its finest detail is `cell_px` (across, down) in size. If `rough`, that detail is as strong as the larger
    forms, as in leaves; if not, the larger forms lead, as in clouds.
    """
    left, top = rng.integers(0, _SIDE, 2)
    width, height = int(shape[1] / cell_px[0]) + 1, int(shape[0] / cell_px[1]) + 1
    return np.asarray(cv2.resize(_fractal(rough)[top : top + height, left : left + width], shape[::-1]))


@cache
def _fractal(rough: bool) -> Floats:
    """A square of noise, which repeats without a seam, three times each way."""
    frequency = np.hypot(np.fft.fftfreq(_SIDE)[:, None], np.fft.rfftfreq(_SIDE))
    white = np.fft.rfft2(np.random.default_rng(0).standard_normal((_SIDE, _SIDE)))
    field = np.fft.irfft2(white / (frequency + 0.02) ** (1.1 if rough else 2.2))
    return np.asarray(np.tile((field - field.mean()) / field.std(), (3, 3)), dtype=np.float32)
