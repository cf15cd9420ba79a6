"""Samples from a release of any skeleton. Simulated golfers and the shipped model teach the rest."""

from functools import cache, lru_cache, partial
from typing import Any

import numpy as np
import torch
from numpy.random import Generator

from golfswing.arrays import Floats, Mask
from golfswing.posefiles import point_mapping
from golfswing.torch.common import Sample
from golfswing_baselines.checkpoints.checkpoint import load_checkpoint
from golfswing_baselines.data.frames import Examples, Frames
from golfswing_baselines.models.mobile_pose.crops import TRUNK, Picture, golfer_height, square_about
from golfswing_baselines.models.mobile_pose.inference import Detection, detect
from golfswing_baselines.models.mobile_pose.training.samples import Golfer, MobileAugmentation, picture_sample
from golfswing_baselines.models.mobile_pose.training.simulated import draw_cutouts, with_simulated
from golfswing_baselines.models.registry import shipped_weights
from golfswing_schemas.errors import GolfSwingError, some
from golfswing_schemas.skeleton import GOLFPOSE

#: A point that fewer of the frames label is left to the simulated golfers and the shipped model.
_RARE = 0.1
#: The shipped model labels such a point where it has this confidence.
_SURE = 0.8
#: How far the head is above the root, over how far the thorax is.
_HEAD_PER_THORAX = 1.5
_FIRST_GOLFER = 3_000_000
_MOST_SIMULATED_SAMPLES = 4000


def release_examples(
    frames: Frames, augment: MobileAugmentation, samples: int | None, epoch: int
) -> Examples:
    """An epoch of `samples` samples, or of one pass over the frames."""
    frames, points, roots, heights_px = _labels(frames)
    rows = np.flatnonzero(heights_px > 0)
    lacking = (np.isfinite(points[rows, :, 0]).mean(axis=0) < _RARE) & bool(augment.simulated)
    examples = Examples(rows, partial(_sample, frames, points, roots, heights_px, lacking, augment))
    if not lacking.any():
        return examples
    simulated = min(round(augment.simulated * (samples or len(examples))), _MOST_SIMULATED_SAMPLES)
    cutouts = draw_cutouts(max(simulated, 1), epoch, first_golfer=_FIRST_GOLFER)
    return with_simulated(examples, cutouts, (), 1.0 * lacking, augment)


@lru_cache(1)
def _labels(frames: Frames) -> tuple[Frames, Floats, Floats, Floats]:
    """Those with pictures, their labels as our points (N, 22, 2), and each golfer's root and height."""
    frames, skeleton = frames.with_images(), frames.release.skeleton
    mapping = point_mapping(skeleton.keypoints, GOLFPOSE.keypoints)
    rough = mapping.points(frames.labels["keypoints_2d"].astype(np.float64))
    # A mean of other points frames a golfer, but is not where we put that point.
    points = np.where((np.array(mapping.kinds) == "direct")[:, None], rough, np.nan)
    root, thorax, head = rough[:, TRUNK].swapaxes(0, 1)
    rough[:, TRUNK[2]] = np.where(np.isnan(head), root + _HEAD_PER_THORAX * (thorax - root), head)
    labelled = np.isfinite(points[..., 0]).any(axis=1) & frames.labels["visibility"].any(axis=1)
    roots, heights_px = rough[:, 0], np.where(labelled, golfer_height(rough), np.nan)
    if labelled.any() and not (heights_px > 0).any():
        # Labels with no trunk or legs, as of a club alone, do not say where the golfer is.
        for row in np.flatnonzero(labelled).tolist():
            if len(poses := _shipped().find(frames.picture(row)).points):
                pose = poses[np.nanmean(np.linalg.norm(poses - points[row], axis=-1), axis=1).argmin()]
                roots[row], heights_px[row] = pose[0], golfer_height(pose)
    if not (heights_px > 0).any():
        raise GolfSwingError(
            f"mobile-pose can learn nothing from {frames.release.manifest.identity}: it needs golfers with "
            f"points such as left_wrist or hosel. Its points are: {some(skeleton.keypoints) or 'none'}."
        )
    return frames, points, roots, heights_px


def _sample(
    frames: Frames,
    points: Floats,
    roots: Floats,
    heights_px: Floats,
    lacking: Mask,
    augment: MobileAugmentation,
    row: int,
    rng: Generator,
) -> Sample:
    own = points[row]
    if lacking.any():
        seen = _shipped_detection(frames, row, tuple(square_about(roots[row], heights_px[row])))
        taken = lacking & np.isnan(own[:, 0]) & (seen.confidence[:, 0] > _SURE)
        own = np.where(taken[:, None], seen.points[:, 0], own)
    golfer = Golfer(own, 1.0 * np.isfinite(own[:, 0]), roots[row], heights_px[row])
    return picture_sample(frames.picture(row), golfer, augment, rng)


@lru_cache(20_000)
def _shipped_detection(frames: Frames, row: int, square: tuple[float, ...]) -> Detection:
    """Kept, as a small release serves each picture many times."""
    return detect(_shipped().engine, Picture(frames.picture(row)), np.array(square))


@cache
def _shipped() -> Any:
    with torch.random.fork_rng(devices=[]):  # Making a model draws random numbers.
        return load_checkpoint(shipped_weights("mobile-pose")).model
