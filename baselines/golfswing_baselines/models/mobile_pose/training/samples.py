"""Training samples: a golfer framed at random in the network's input, with the fields of `Targets`."""

from dataclasses import dataclass, field
from typing import Annotated, NamedTuple, Self

import numpy as np
from numpy.random import Generator
from pydantic import Field, NonNegativeFloat, NonNegativeInt

from golfswing.arrays import Bytes, Floats, Ints
from golfswing.crops import move, placing, warp
from golfswing.torch.common import Sample, as_sample
from golfswing_baselines.data.pictures import Recolouring, recolour
from golfswing_baselines.models.mobile_pose.crops import FILL, RISE, SIDE_PX, SPAN
from golfswing_baselines.models.mobile_pose.training.augmentation import bent, degraded
from golfswing_baselines.models.settings import Chance
from golfswing_schemas.base import Frozen
from golfswing_schemas.skeleton import GOLFPOSE

POINTS, SIZE_PX = len(GOLFPOSE.keypoints), (SIDE_PX, SIDE_PX)
_FLIP_ORDER = GOLFPOSE.flip_order()
#: A golfer's height in a wide view. The search needs none smaller, as it also tries closer views.
_WIDE_HEIGHTS_PX = (36, 250)
_MARGIN_PX = 8


class MobileAugmentation(Frozen):
    flip: Chance
    #: The share of samples that are wide views, with the golfer anywhere. They teach the search.
    wide: Chance
    #: Bounds of the changes to the others, as shares of the input's side.
    shift: Chance
    scale: Annotated[float, Field(ge=0, lt=1)]
    #: Bounds of bell-shaped changes: the turn, and the logarithm of the width over the height.
    rotation_deg: NonNegativeFloat
    stretch: NonNegativeFloat = 0
    #: The share of samples that are bent a little, so that a picture cannot be learnt by heart.
    bend: Chance = 0
    colour: Recolouring = "none"
    #: The share of samples that are made to look like poor video.
    degrade: Chance = 0
    #: The share of samples that are simulated golfers. In fine-tuning they teach only the points that the
    #: release has no labels for, so that those are not forgotten.
    simulated: Annotated[float, Field(ge=0, lt=1)] = 0
    #: The network trains on a square of this side about the golfer. Less background makes it quicker.
    window_px: Annotated[int, Field(ge=128, le=SIDE_PX, multiple_of=32)] = SIDE_PX
    #: So many of the last epochs train on the whole input, as prediction sees it.
    last_whole_epochs: NonNegativeInt = 0

    def in_epoch(self, epoch: int, epochs: int) -> Self:
        """As it is in an epoch, which counts from 0."""
        whole = epoch >= epochs - self.last_whole_epochs
        return self.model_copy(update={"window_px": SIDE_PX}) if whole else self


@dataclass(frozen=True, eq=False)
class Golfer:
    """One golfer's labels in a picture."""

    #: (22, 2) pixels. A point that is NaN and has a weight is known not to be there.
    points: Floats
    weights: Floats
    #: Where the root is, also if it has no label, and how tall the golfer would stand.
    root: Floats
    height_px: float
    #: As in `Targets`.
    regions: Floats = field(default_factory=lambda: np.zeros((POINTS, 2)))
    visible: Floats = field(default_factory=lambda: np.full(POINTS, -1.0))


class Placement(NamedTuple):
    """The map from a picture to the input, and the golfer's height there."""

    matrix: Floats
    height_px: float
    wide: bool


def random_placement(
    golfer: Golfer, augment: MobileAugmentation, rng: Generator, widen: float = 1
) -> Placement:
    """`widen` is the factor by which the picture must be widened to have its true shape."""
    middle, usual_px = np.full(2, (SIDE_PX - 1) / 2), SIDE_PX / SPAN
    if wide := rng.random() < augment.wide:
        height_px = np.exp(rng.uniform(*np.log(_WIDE_HEIGHTS_PX)))
        place = middle + np.interp(height_px, _WIDE_HEIGHTS_PX, (100, 35)) * rng.uniform(-1, 1, 2)
    else:
        height_px = usual_px * (1 + augment.scale) ** rng.uniform(-1, 1)
        place = middle + (0, RISE * usual_px) + augment.shift * SIDE_PX * rng.uniform(-1, 1, 2)
    turn, stretch = rng.uniform(-1, 1, 2) * rng.random(2)
    zoom = height_px / golfer.height_px * np.array([widen * np.exp(augment.stretch * stretch), 1])
    upright = placing(golfer.root, place, zoom, mirror=rng.random() < augment.flip)
    return Placement(placing(place, place, 1, augment.rotation_deg * turn) @ upright, float(height_px), wide)


def picture_sample(
    picture: Bytes, golfer: Golfer, augment: MobileAugmentation, rng: Generator, widen: float = 1
) -> Sample:
    """From a BGR picture with one labelled golfer."""
    view = random_placement(golfer, augment, rng, widen)
    return augmented_sample(
        warp(picture, view.matrix, SIZE_PX, FILL, smooth=True), golfer, view, augment, rng
    )


def augmented_sample(
    crop: Bytes,
    golfer: Golfer,
    view: Placement,
    augment: MobileAugmentation,
    rng: Generator,
    other: tuple[Floats, float] | None = None,
) -> Sample:
    """The sample of a crop that `view` gave. `other` is a second golfer's root and height in the crop."""
    order = _FLIP_ORDER if np.linalg.det(view.matrix) < 0 else list(range(POINTS))
    points, visible = move(view.matrix, golfer.points[order]), golfer.visible[order]
    if rng.random() < augment.bend:
        crop, points = bent(crop, points, rng)
    crop = recolour(crop, augment.colour, rng)
    if rng.random() < augment.degrade:
        crop, hidden = degraded(crop, points, view.height_px, rng)
        # Unknown visibility (−1) stays unknown, or the only label of a photograph would be "hidden".
        visible = np.where(hidden, visible.clip(max=0), visible)
    other_root, other_height_px = other or (np.zeros(2), 0)
    roots = np.array([move(view.matrix, golfer.root), other_root])
    left, top = corner = _window_corner(points, augment.window_px, rng)
    return as_sample(
        picture=crop[top : top + augment.window_px, left : left + augment.window_px],
        points=np.nan_to_num(points - corner, nan=-SIDE_PX),
        weights=golfer.weights[order].astype(float),
        regions=golfer.regions[order] * np.linalg.norm(view.matrix[:2, :2], axis=1),
        visible=visible.astype(float),
        roots=np.nan_to_num(roots - corner, nan=-SIDE_PX),
        heights=np.array([view.height_px, other_height_px], float),
    )


def _window_corner(points: Floats, side_px: int, rng: Generator) -> Ints:
    """Of a random square in the input that holds the points (N, 2), or as much of them as it can."""
    first = np.fmax.reduce(points, initial=0) + _MARGIN_PX - side_px
    last = np.fmin.reduce(points, initial=SIDE_PX) - _MARGIN_PX
    first, last = np.clip([first, last], 0, SIDE_PX - side_px)
    return np.asarray(np.rint(first + rng.random(2) * (last - first)), np.int64)
