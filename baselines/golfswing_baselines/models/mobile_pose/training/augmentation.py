"""Augmentation that imitates light, lenses, codecs and editing. Pictures are (256, 256, 3) BGR."""

import cv2
import numpy as np
from numpy.random import Generator

from golfswing.arrays import Bytes, Floats, Mask
from golfswing_baselines.models.mobile_pose.crops import FILL, SIDE_PX

_SIZE = (SIDE_PX, SIDE_PX)


def colour_matrix(rng: Generator, strength: float = 1) -> Floats:
    """(3, 3): other hues, saturation, brightness and white balance. It suits premultiplied colour too."""
    same = np.eye(3)
    angle = rng.normal(0, 2 if rng.random() < 0.1 * strength else 0.12)
    hue = (
        np.cos(angle) * (same - 1 / 3) + np.sin(angle) * (np.roll(same, 1, 0) - np.roll(same, 1, 1)) / 3**0.5
    )
    saturation = rng.uniform(0.45, 1.45) * (rng.random() > 0.04)
    gain = np.exp(rng.normal(0, 0.16 * strength) + rng.normal(0, 0.05, (3, 1)))
    return np.asarray(gain * (1 / 3 + saturation * hue))


def shaded(picture: Bytes, shade: Floats) -> Bytes:
    """Times a smooth field that is interpolated from `shade` (rows, columns), from 0 to 2."""
    field = cv2.resize((128 * shade).clip(0, 255).astype(np.uint8), picture.shape[1::-1])
    return np.asarray(cv2.multiply(picture, cv2.merge([field] * 3), scale=1 / 128), np.uint8)


def bent(picture: Bytes, points: Floats, rng: Generator) -> tuple[Bytes, Floats]:
    """The picture and its points (N, 2), moved a few pixels by long waves."""
    # A wave for each axis that is moved, along each axis.
    size, phase = rng.normal(0, 1.8, (2, 2)), rng.uniform(0, 2 * np.pi, (2, 2))
    frequency = 2 * np.pi / rng.uniform(110, 300, (2, 2))

    def waves(places: Floats) -> Floats:
        return np.asarray(size * np.sin(frequency * places[:, None] + phase))

    steps = np.arange(SIDE_PX, dtype=np.float64)[:, None]
    shifts = (waves(steps) + steps[..., None] * np.eye(2)).astype(np.float32)
    x, y = (shifts[:, axis, 0] + shifts[:, axis, 1, None] for axis in range(2))
    moved = points
    for _ in range(3):
        moved = points - waves(moved).sum(axis=-1)
    return np.asarray(cv2.remap(picture, x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)), moved


def degraded(picture: Bytes, points: Floats, height_px: float, rng: Generator) -> tuple[Bytes, Mask]:
    """The picture as poor video might show it, and which of its golfer's points (22, 2) are now hidden."""
    picture = np.asarray(cv2.transform(picture, colour_matrix(rng)), np.uint8)
    _draw_lines(picture, rng)
    covered = _cover(picture, points, rng)
    picture = shaded(picture, 1 + rng.uniform(0, 0.22) * rng.normal(size=(6, 6)))
    haze = rng.uniform(-0.08, 0.2) * (rng.random() < 0.4)
    tone = (np.linspace(haze, 1, 256).clip(0, 1) ** np.exp(rng.normal(0, 0.22)) * 255).round()
    picture = _filmed(np.asarray(cv2.LUT(picture, tone.astype(np.uint8)), np.uint8), rng)
    return picture, covered | _cut_off(picture, points, height_px, rng)


def _draw_lines(picture: Bytes, rng: Generator) -> None:
    """Poles, wires and a coach's drawn lines, none of which is a shaft."""
    for _ in range(rng.binomial(2, 0.25)):
        middle, angle = rng.uniform(0, SIDE_PX, 2), rng.uniform(0, np.pi)
        half = rng.uniform(15, 160) * np.array([np.cos(angle), np.sin(angle)])
        start, end = np.rint([middle - half, middle + half]).astype(int).tolist()
        colour = (rng.uniform(0, 255) + rng.normal(0, 40, 3)).tolist()
        cv2.line(picture, start, end, colour, int(rng.integers(1, 3)), cv2.LINE_AA)


def _box(low: Floats, high: Floats, points: Floats) -> tuple[tuple[slice, slice], Mask]:
    """A box's rows and columns, and which points lie in it."""
    (left, top), (right, bottom) = np.clip([low, high], 0, SIDE_PX).astype(int)
    return np.s_[top:bottom, left:right], np.asarray(((points >= low) & (points <= high)).all(axis=-1))


def _cover(picture: Bytes, points: Floats, rng: Generator) -> Mask:
    """Put a patch from elsewhere in the picture in front of some keypoint."""
    middle, half = np.nan_to_num(rng.choice(points)) + rng.normal(0, 10, 2), rng.uniform(3, 16, 2)
    if rng.random() > 0.25:
        return np.zeros(len(points), bool)
    box, hidden = _box(middle - half, middle + half, points)
    picture[box] = np.roll(picture, rng.integers(70, SIDE_PX - 70), axis=1)[box]
    return hidden


def _cut_off(picture: Bytes, points: Floats, height_px: float, rng: Generator) -> Mask:
    """Add the edges of the video, or bars, which often cut the club off and now and then the legs."""
    if rng.random() < 0.35 or np.isnan(points[0, 0]):
        return np.zeros(len(points), bool)
    reach = rng.uniform(0.3, 1.3, (2, 2)) + 9 * (rng.random((2, 2)) < 0.2)
    reach[:, 1] += 0.18 - 0.35 * (rng.random(2) < 0.08)
    before, after = max(height_px, SIDE_PX / 2) * reach
    box, inside = _box(points[0] - before, points[0] + after, points)
    kept = picture[box].copy()
    picture[:] = FILL if rng.random() < 0.7 else np.clip(rng.uniform(-128, 255), 0, 255)
    picture[box] = kept
    return ~inside


def _filmed(picture: Bytes, rng: Generator) -> Bytes:
    """Shrunk, softened or sharpened, with noise, compressed, and enlarged again."""
    side = SIDE_PX if rng.random() < 0.55 else int(rng.integers(136, 232))
    small = cv2.resize(picture, (side, side))
    softness = rng.uniform(-1.1, 0.9)
    small = cv2.addWeighted(small, 1 - softness, cv2.blur(small, (3, 3)), softness, 0)
    if rng.random() < 0.5:
        grain, strength = np.frombuffer(rng.bytes(side**2), np.uint8), 0.12 * rng.random() ** 2
        small = cv2.addWeighted(
            small, 1, cv2.merge([grain.reshape(side, side)] * 3), strength, -128 * strength
        )
    quality = round(95 - 72 * rng.random() ** 1.5)
    stored = cv2.imdecode(
        cv2.imencode(".jpg", small, [cv2.IMWRITE_JPEG_QUALITY, quality])[1], cv2.IMREAD_COLOR
    )
    return np.asarray(cv2.resize(np.asarray(stored), _SIZE), np.uint8)
