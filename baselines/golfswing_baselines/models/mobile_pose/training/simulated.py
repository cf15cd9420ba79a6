"""Samples from the simulator's training golfers, who can stand before any background."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import cv2
import numpy as np
from numpy.random import Generator
from torch.utils.data import DataLoader, Dataset

from golfswing.arrays import Bytes, Floats
from golfswing.crops import move, placing, warp
from golfswing.torch.common import Sample
from golfswing_baselines.data.frames import Examples
from golfswing_baselines.models.mobile_pose.crops import golfer_height
from golfswing_baselines.models.mobile_pose.training.augmentation import colour_matrix, shaded
from golfswing_baselines.models.mobile_pose.training.samples import (
    POINTS,
    SIZE_PX,
    Golfer,
    MobileAugmentation,
    augmented_sample,
    random_placement,
)
from golfswing_builders.simulator.training import training_pictures

PICTURE_PX = 304
#: A golfer's height in these pictures: large, with room left for the club.
HEIGHT_SHARE = (0.42, 0.5)
_PER_GOLFER = 6
#: Drawing is slow, so each picture serves this many samples.
USES = 10
#: The shares of samples with nobody, with a second golfer, and with scenery from a photograph.
_NOBODY, _SECOND_GOLFER, _BACKDROP = 0.02, 0.06, 0.7


@dataclass(frozen=True, eq=False)
class Cutout:
    """A simulated golfer as premultiplied BGRA, and the BGR scenery behind."""

    layer: Bytes
    background: Bytes
    golfer: Golfer


class _Golfers(Dataset[list[Cutout]]):
    def __getitem__(self, index: int) -> list[Cutout]:
        size, cutouts = (PICTURE_PX, PICTURE_PX), []
        for one in training_pictures(
            index, _PER_GOLFER, size_px=size, height_share=HEIGHT_SHARE, no_club=True
        ):
            behind = cv2.multiply(one.background, cv2.merge([255 - one.alpha] * 3), scale=1 / 255)
            layer = np.dstack([cv2.subtract(one.image, behind), one.alpha])
            points = one.keypoints_2d
            golfer = Golfer(points, np.ones(POINTS), points[0], float(golfer_height(points)))
            cutouts.append(Cutout(layer, one.background, replace(golfer, visible=one.visible.astype(float))))
        return cutouts


def draw_cutouts(samples: int, epoch: int, workers: int = 0, first_golfer: int = 0) -> list[Cutout]:
    """Enough for this many samples, of other golfers in each epoch. Each takes 0.65 MB."""
    count = -(-samples // (USES * _PER_GOLFER))
    numbers = range(first_golfer + epoch * count, first_golfer + (epoch + 1) * count)
    golfers = DataLoader(_Golfers(), None, sampler=numbers, num_workers=workers, collate_fn=list)
    return [cutout for golfer in golfers for cutout in golfer]


def with_simulated(
    real: Examples,
    cutouts: Sequence[Cutout],
    backdrops: Sequence[Bytes],
    weights: Floats,
    augment: MobileAugmentation,
) -> Examples:
    """With the share `augment.simulated` of the samples replaced by those of `simulated_sample`."""
    return Examples(real.rows, partial(_either, real, cutouts, backdrops, weights, augment))


def _either(
    real: Examples,
    cutouts: Sequence[Cutout],
    backdrops: Sequence[Bytes],
    weights: Floats,
    augment: MobileAugmentation,
    row: int,
    rng: Generator,
) -> Sample:
    if rng.random() >= augment.simulated:
        return real.make(row, rng)
    return simulated_sample(cutouts[rng.choice(len(cutouts))], cutouts, backdrops, weights, augment, rng)


def simulated_sample(
    cutout: Cutout,
    others: Sequence[Cutout],
    backdrops: Sequence[Bytes],
    weights: Floats,
    augment: MobileAugmentation,
    rng: Generator,
) -> Sample:
    """Mostly before one of `backdrops`, and at times beside one of `others`. `weights` are the points'."""
    golfer, view = replace(cutout.golfer, weights=weights), random_placement(cutout.golfer, augment, rng)
    real = backdrops and rng.random() < _BACKDROP
    behind = backdrops[rng.choice(len(backdrops))] if real else cutout.background
    # A far golfer's own scenery would be a small patch, repeated.
    scenery = random_placement(golfer, augment.model_copy(update={"wide": 0}), rng) if view.wide else view
    picture, other = warp(behind, scenery.matrix, SIZE_PX, None), None
    if rng.random() < _NOBODY:
        nobody = replace(golfer, points=golfer.points * np.nan, root=golfer.root * np.nan)
        return augmented_sample(picture, nobody, view, augment, rng)
    if rng.random() < _SECOND_GOLFER:
        second, height_px = others[rng.choice(len(others))], view.height_px * rng.uniform(0.45, 1.15)
        aside = np.array([rng.uniform(0.5, 1.1) * rng.choice((-1, 1)), rng.uniform(-0.25, 0.08)])
        other = move(view.matrix, golfer.root) + aside * view.height_px, height_px
        matrix = placing(second.golfer.root, other[0], height_px / second.golfer.height_px)
        _lay_over(picture, warp(second.layer, matrix, SIZE_PX, smooth=True), rng)
        # Of two golfers anywhere in a wide view, neither is the one that is meant.
        golfer = replace(golfer, weights=weights * (not view.wide))
    _lay_over(picture, warp(cutout.layer, view.matrix, SIZE_PX, smooth=True), rng)
    return augmented_sample(picture, golfer, view, augment, rng, other)


def _lay_over(picture: Bytes, layer: Bytes, rng: Generator) -> None:
    """In place. The layer gets other colours, and often folds and shadows, as its clothes are too plain."""
    left, top, width, height = cv2.boundingRect(cv2.extractChannel(layer, 3))
    if not width:
        return
    window, layer = (one[top : top + height, left : left + width] for one in (picture, layer))
    colour = np.asarray(
        cv2.transform(np.ascontiguousarray(layer[..., :3]), colour_matrix(rng, 1.5)), np.uint8
    )
    for cell_px in (11, 3.5):
        if rng.random() < 0.5:
            shape = 2 + (np.array([height, width]) / cell_px * rng.uniform(0.5, 1.5, 2)).astype(int)
            colour = shaded(colour, 1 + rng.uniform(0, 0.3) * rng.normal(size=shape))
    alpha = cv2.merge([cv2.extractChannel(layer, 3)] * 3)
    window[:] = cv2.add(cv2.min(colour, alpha), cv2.multiply(window, cv2.bitwise_not(alpha), scale=1 / 255))
