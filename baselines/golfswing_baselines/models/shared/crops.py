"""A top-down model's crops: from a box to the network's input, and their augmentation."""

from functools import partial
from typing import Annotated, Literal

import numpy as np
from pydantic import Field, NonNegativeFloat, PositiveFloat

from golfswing.arrays import Bytes, Floats, Mask
from golfswing.crops import placing
from golfswing.torch import CropDataset
from golfswing.torch.common import Sample, as_sample
from golfswing_baselines.data.frames import Examples, Frames
from golfswing_baselines.data.pictures import Recolouring, as_bgr, recolour
from golfswing_baselines.models.settings import Chance, Side
from golfswing_schemas.base import AnyCase, Frozen

#: Pixels of the input for each cell of a heatmap.
STRIDE = 4
#: A point whose name holds one of these is in the lower half of the body. So is the head of the club.
_LOWER_BODY = ("root", "hip", "knee", "foot", "ankle", "heel", "toe", "hosel")


class CropCoding(Frozen):
    input_px: tuple[Side, Side]
    #: The box is grown by this factor, and then to the input's shape.
    padding: PositiveFloat
    coding: Annotated[Literal["msra", "udp"], AnyCase]
    #: Of a heatmap's Gaussian, in cells.
    sigma: PositiveFloat
    flip_test: bool
    #: Weigh each point's loss as the companion paper lists. The authors' configurations leave that off.
    point_weights: bool = False

    def grid(self, stride: int) -> Floats:
        """What a crop spans, in pixels or cells. UDP measures from the first one's centre to the last's."""
        return np.array(self.input_px, np.float64) / stride - float(self.coding == "udp")

    def extent(self, size: Floats) -> Floats:
        """The width and height in the frame of the crop that just holds `size`."""
        return np.asarray(max((size / self.input_px).max(), 1e-3) * np.array(self.input_px))

    def placement(self, centre: Floats, extent: Floats, degrees: float = 0, mirror: bool = False) -> Floats:
        """The map from the frame to the crop."""
        return placing(centre, self.grid(1) / 2, self.grid(1) / extent, degrees, mirror)


class CropAugmentation(Frozen):
    flip: Chance
    half_body: Chance
    #: Bounds of bell-shaped changes. A shift is made in 3 samples of 10, and a turn in 6.
    shift: Chance
    scale: Annotated[float, Field(ge=0, lt=1)]
    rotation_deg: NonNegativeFloat
    colour: Recolouring = "none"


def crop_examples(coding: CropCoding, augment: CropAugmentation, part: str, frames: Frames) -> Examples:
    """`picture` (H, W, 3), `points` (K, 2) in cells of the heatmaps, and which of them are `known` (K,)."""
    names = [name.lower() for name in frames.release.skeleton.names(part)]
    lower_body = np.array([any(word in name for word in _LOWER_BODY) for name in names])
    crops = CropDataset(
        frames.release,
        frames.split,
        part,
        coding.input_px,
        flip=augment.flip,
        placement=partial(_random_placement, coding, augment, lower_body),
        only=frames.labels["id"],
    )
    return Examples(np.arange(len(crops)), partial(_example, coding, augment.colour, crops))


def _example(
    coding: CropCoding, colour: Recolouring, crops: CropDataset, row: int, rng: np.random.Generator
) -> Sample:
    crop = crops.crop(row, rng)
    return crop_sample(coding, recolour(as_bgr(crop.rgb), colour, rng), crop.keypoints)


def _random_placement(
    coding: CropCoding,
    augment: CropAugmentation,
    lower_body: Mask,
    rng: np.random.Generator,
    box: Floats,
    points: Floats,
    mirror: bool,
) -> Floats:
    """MMPose's augmentation: now and then to half of the body, and a shift, a scale and a turn."""
    centre, size = box[:2] + box[2:] / 2, box[2:] * coding.padding
    seen = ~np.isnan(points[:, 0])
    if seen.sum() >= 9 and rng.random() < augment.half_body:
        half = points[seen & (lower_body == (rng.random() < 0.3))]
        if len(half) >= 3:
            centre, size = half.mean(axis=0), 1.5 * np.ptp(half, axis=0)
    shift_x, shift_y, scale, turn = (_truncated_normal(rng) for _ in range(4))
    centre = centre + (rng.random() < 0.3) * augment.shift * size * (shift_x, shift_y)
    extent = coding.extent(size * (1 + augment.scale * scale))
    return coding.placement(centre, extent, (rng.random() < 0.6) * augment.rotation_deg * turn, mirror)


def crop_sample(coding: CropCoding, picture: Bytes, pixels: Floats) -> Sample:
    """The sample of a crop and its points (K, 2). Those far outside it are not known, as in MMPose."""
    cells = pixels * coding.grid(STRIDE) / coding.grid(1)
    nearest, reach = np.floor(cells + 0.5), 3 * coding.sigma
    known = ((nearest + reach >= -1) & (nearest - reach < np.array(coding.input_px) / STRIDE)).all(axis=1)
    return as_sample(picture=picture, points=np.nan_to_num(cells), known=known)


def _truncated_normal(rng: np.random.Generator) -> float:
    """A standard normal number within ±1."""
    while abs(value := rng.standard_normal()) > 1:
        pass
    return value
