"""DEKR as a bottom-up pose model."""

from collections.abc import Sequence
from functools import partial
from typing import Annotated

import numpy as np
import torch
from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt
from torch import Tensor
from torch.nn import functional as F
from torch.nn.utils.rnn import pad_sequence

from golfswing.arrays import Bytes, Floats
from golfswing.crops import move, placing, warp
from golfswing.torch import DetectionDataset
from golfswing.torch.common import Sample, as_sample
from golfswing_baselines.data.frames import Examples, Frames
from golfswing_baselines.data.pictures import Recolouring, as_bgr, imagenet_input, recolour, warp_like_opencv4
from golfswing_baselines.models.base import Batch, BottomUp, Losses, Poses, to_numpy
from golfswing_baselines.models.dekr.network import Dekr
from golfswing_baselines.models.hrnet.network import HRNetSize
from golfswing_baselines.models.settings import Chance, Config, Side
from golfswing_baselines.models.shared.crops import STRIDE
from golfswing_baselines.models.shared.heatmaps import gaussians, unmirrored
from golfswing_baselines.models.shared.layers import cell_grid
from golfswing_schemas.base import Frozen

_LEAST_SCORE, _MOST_POSES = 0.01, 30
#: A pose whose diagonal is shorter than this many cells is given no centre.
_LEAST_DIAGONAL = 32**0.5
#: A heatmap cell with this value draws a point halfway to itself.
_FAINT_HEAT = 0.05


class DekrNetwork(Frozen):
    #: The side of the square in training, and a picture's short side afterwards.
    input_px: Side
    backbone: HRNetSize
    heatmap_width: PositiveInt
    #: Channels for each keypoint.
    offset_width: PositiveInt
    #: In cells. Offsets are trained within `centre_sigma` of the centre.
    centre_sigma: Annotated[float, Field(ge=1)]
    point_sigma: PositiveFloat
    offset_loss_weight: PositiveFloat
    #: If given, training runs the offset branch only on a square of this many cells about one centre.
    #: Its deformable convolutions take most of the time on a CPU.
    offset_window: PositiveInt | None = None
    #: For each in turn, a regressed point moves to the heat of its own map within about that many cells.
    #: Heatmaps become exact much sooner in training than offsets do.
    snap_sigmas: tuple[PositiveFloat, ...] = ()
    flip_test: bool


class DekrAugmentation(Frozen):
    flip: Chance
    #: The share of the short side that the square covers is drawn from this range.
    scale: tuple[PositiveFloat, PositiveFloat]
    shift: Chance
    rotation_deg: NonNegativeFloat
    colour: Recolouring = "none"


class DekrConfig(Config):
    network: DekrNetwork
    augmentation: DekrAugmentation


class DekrPose(BottomUp[DekrConfig]):
    config_type = DekrConfig
    network: Dekr

    def __init__(self, config: DekrConfig) -> None:
        super().__init__(config)
        size = config.network
        self.network = Dekr(size.backbone, config.target.point_count, size.heatmap_width, size.offset_width)

    def examples(self, frames: Frames, epoch: int) -> Examples:
        part, only = self.config.part, frames.labels["id"]
        dataset = DetectionDataset(
            frames.release, frames.split, [part], self.config.augmentation.flip, only=only
        )
        # Someone with a box and no keypoints would be learnt as background.
        people, has_box = dataset.labels, ~np.isnan(dataset.labels[f"box_{part}"][:, 0])
        has_points = people["visible"][:, self.config.target.point_indices].any(axis=1)
        usable = np.isin(dataset.ids, people["id"][has_points])
        usable &= ~np.isin(dataset.ids, people["id"][has_box & ~has_points])
        return Examples(np.flatnonzero(usable), partial(_example, self.config, dataset))

    @staticmethod
    def collate(samples: list[Sample]) -> Batch:
        """Pictures with fewer people than others are padded with people who have no points."""
        return {name: pad_sequence([one[name] for one in samples], batch_first=True) for name in samples[0]}

    def forward(self, batch: Batch) -> Losses:
        size = self.config.network
        features = self.network.features(imagenet_input(batch["picture"]))
        maps = self.network.heatmaps(features)
        shape = (maps.shape[2], maps.shape[3])
        bumps = gaussians(batch["points"], shape, size.point_sigma, exact=False)
        centre = gaussians(batch["centre"][:, :, None], shape, size.centre_sigma, exact=False)
        shown = torch.cat([batch["known"], batch["has_centre"][..., None]], 2)
        wanted = (torch.cat([bumps, centre], 2) * shown[..., None, None]).amax(dim=1)
        weights = torch.where(wanted > 0, 1.0, 0.1) * batch["trained"][..., None, None]
        heatmap_loss = ((maps - wanted) ** 2 * weights).mean()
        return {
            "heatmap": heatmap_loss,
            "offset": size.offset_loss_weight * self._offset_loss(features, batch),
        }

    def _offset_loss(self, features: Tensor, batch: Batch) -> Tensor:
        size, side = self.config.network, features.shape[2]
        window = min(size.offset_window or side, side)
        origins = (batch["centre"][:, 0] - window / 2).round().clamp(0, side - window).long()
        if window < side:
            places = zip(features, origins.tolist(), strict=True)
            features = torch.stack([one[:, y : y + window, x : x + window] for one, (x, y) in places])
        offsets = torch.unflatten(self.network.offsets(features), 1, (-1, 2)).permute(0, 3, 4, 1, 2)
        cells = cell_grid(window, window, features.device) + origins[:, None, None]
        low, high = ((batch["centre"] + sign * size.centre_sigma).floor()[:, None, None] for sign in (-1, 1))
        near = ((cells[..., None, :] >= low) & (cells[..., None, :] < high)).all(dim=-1)
        # A cell near several people's centres belongs to the smallest of them.
        diagonals = batch["diagonal"].where(batch["has_centre"], torch.inf)[:, None, None]
        diagonal, person = diagonals.where(near, torch.inf).min(dim=-1)
        picture = torch.arange(len(person), device=person.device)[:, None, None]
        counted = diagonal.isfinite()[..., None] & batch["known"][picture, person]
        wanted = batch["points"][picture, person] - cells[..., None, :]
        errors = F.smooth_l1_loss(offsets, wanted, reduction="none", beta=1 / 9).mean(dim=-1)
        loss: Tensor = (errors * counted / diagonal[..., None]).sum()
        return loss / max(int(counted.sum()), 1)

    def prepare(self, picture: Bytes) -> tuple[Tensor, Floats]:
        """The network's input (1, 3, H, W), with the picture in its middle, and the map that put it there."""
        size = np.array(picture.shape[1::-1])
        side = self.config.network.input_px
        padded = np.ceil(size * side / size.min() / 32).astype(int) * 32
        matrix = placing(size / 2, padded / 2, side / size.min())
        warped = warp_like_opencv4(picture, matrix, tuple(padded.tolist()))
        return imagenet_input(self.tensor(warped[None])), matrix

    @torch.no_grad()
    def find(self, picture: Bytes) -> Poses:
        image, matrix = self.prepare(picture)
        maps, offsets = self.network(image)
        offsets = offsets.unflatten(1, (-1, 2))
        if self.config.network.flip_test:
            order = self.config.target.flip_order
            other_maps, other = self.network(image.flip(-1))
            other = other.unflatten(1, (-1, 2)).flip(-1)[:, order]
            # A cell stands for the first of its pixels, which a mirror makes the last.
            other[:, :, 0] = (STRIDE - 1) / STRIDE - other[:, :, 0]
            maps = (maps + unmirrored(other_maps, [*order, len(order)], shift=True)) / 2
            offsets = (offsets + other) / 2
        cells, point_scores, centre_scores = _decode(maps[0], offsets[0], self.config.network.snap_sigmas)
        kept = distinct_poses(cells, point_scores.mean(axis=1))
        confidence = (point_scores * centre_scores[:, None])[kept]
        points = (STRIDE * cells[kept] - matrix[:2, 2]) / matrix[0, 0]
        # MMPose ranks by this product. Its root is on the scale of a single heatmap, like other models'.
        return Poses(points, np.sqrt(confidence.clip(0)), confidence.mean(axis=1))


def _decode(maps: Tensor, offsets: Tensor, snap_sigmas: Sequence[float]) -> tuple[Floats, Floats, Floats]:
    """At each peak of the centre map: the points (N, K, 2) in cells, their heat (N, K), and its own (N,)."""
    centre = maps[-1]
    peaks = (centre * (F.max_pool2d(centre[None], 5, 1, 2)[0] == centre)).flatten()
    scores, places = peaks.topk(min(_MOST_POSES, len(peaks)))
    scores, places = scores[scores > _LEAST_SCORE], places[scores > _LEAST_SCORE]
    height, width = centre.shape
    points = offsets.flatten(2)[..., places].mT + cell_grid(height, width, maps.device).flatten(0, 1)[places]
    for sigma in snap_sigmas:
        points = snapped(points, maps[:-1], sigma)
    where = 2 * points / points.new_tensor([width - 1, height - 1]) - 1
    heat = F.grid_sample(maps[:-1, None], where[:, None], padding_mode="border", align_corners=False)
    return to_numpy(points.transpose(0, 1)), to_numpy(heat[:, 0, 0].T), to_numpy(scores)


def snapped(points: Tensor, maps: Tensor, sigma: float) -> Tensor:
    """Points (K, N, 2), each moved to the middle of any heat near it in its map (K, H, W)."""
    height, width = maps.shape[1:]
    weights = gaussians(points, (height, width), sigma, exact=True) * maps[:, None].clamp(min=0) ** 2
    moments = weights.flatten(2) @ cell_grid(height, width, maps.device).flatten(0, 1)
    return (moments + _FAINT_HEAT**2 * points) / (weights.sum(dim=(2, 3))[..., None] + _FAINT_HEAT**2)


def distinct_poses(points: Floats, scores: Floats) -> list[int]:
    """Rows of `points` (N, K, 2), best first, without those that share most points with a better one."""
    reach = 0.05 * np.linalg.norm(np.ptp(points, axis=1), axis=-1)
    close = np.linalg.norm(points[:, None] - points, axis=-1) <= reach[:, None, None]
    alike = close.sum(axis=-1) > points.shape[1] // 2
    kept, covered = [], np.zeros(len(points), bool)
    for row in np.argsort(-scores):
        best = int(np.where(alike[row], scores, -np.inf).argmax())
        if not (covered[row] or covered[best]):
            kept.append(best)
            covered |= alike[row]
    return kept


def _example(config: DekrConfig, dataset: DetectionDataset, row: int, rng: np.random.Generator) -> Sample:
    augment, side, frame = config.augmentation, config.network.input_px, dataset.frame(row)
    points = np.where(frame.visible[..., None], frame.keypoints, np.nan)[:, config.target.point_indices]
    points = rng.permutation(points[~np.isnan(points).all(axis=(1, 2))])  # The first gets `offset_window`.
    size = np.array(frame.rgb.shape[1::-1])
    source = size * (0.5 + rng.uniform(-augment.shift, augment.shift, 2))
    zoom = side / size.min() / rng.uniform(min(augment.scale), max(augment.scale))
    mirror = rng.random() < dataset.flip
    matrix = placing(source, np.full(2, side / 2), zoom, augment.rotation_deg * rng.uniform(-1, 1), mirror)
    picture = recolour(as_bgr(warp(frame.rgb, matrix, (side, side))), augment.colour, rng)
    points = move(matrix, points[:, config.target.flip_order] if mirror else points)
    return square_sample(picture, points, only_labelled=dataset.release.manifest.labelled_by == "model")


def square_sample(picture: Bytes, pixels: Floats, only_labelled: bool = False) -> Sample:
    """The sample of a square picture and one pose (K, 2) or several (P, K, 2), NaN where there is no label.

    With `only_labelled`, the heatmap of a point that someone lacks is not trained. A model leaves out the
    points that it is unsure of, and they are still in the picture.
    """
    cells = pixels.reshape(-1, *pixels.shape[-2:]) / STRIDE
    known = np.asarray(((cells >= 0) & (cells < len(picture) / STRIDE)).all(axis=-1))
    shown = [pose[mask] if mask.any() else np.zeros((1, 2)) for pose, mask in zip(cells, known, strict=True)]
    diagonals = np.linalg.norm([np.ptp(pose, axis=0) for pose in shown], axis=-1)
    return as_sample(
        picture=picture,
        points=np.nan_to_num(cells),
        known=known,
        centre=[pose.mean(axis=0) for pose in shown],
        has_centre=diagonals >= _LEAST_DIAGONAL,
        diagonal=diagonals,
        trained=np.append(~(only_labelled & np.isnan(cells[..., 0]).any(axis=0)), True),
    )
