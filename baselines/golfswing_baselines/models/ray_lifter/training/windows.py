"""What the ray lifter trains on: windows of recorded or simulated swings, and a camera for each."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple, Self

import numpy as np
import torch
from torch import Tensor

from golfswing.arrays import Floats, Ints
from golfswing.geometry.transform import camera_centre
from golfswing.labels import clip_slices
from golfswing.torch.common import Sample
from golfswing_baselines.data.frames import Examples, Frames
from golfswing_baselines.data.view import clip_camera, frame_rate
from golfswing_baselines.models.ray_lifter.slow_motion import ASSUMED_FPS
from golfswing_schemas.skeleton import GOLFPOSE


class Clip(NamedTuple):
    """A swing in a world with z up, in metres."""

    #: (frames, 22, 3).
    poses: Floats
    fps: float
    #: (3,): where its own camera stood.
    camera_m: Floats | None = None
    #: (frames, 22, 3): where a 2D model put each point from that camera, less the truth. NaN if it lost it.
    errors: Floats | None = None


@dataclass(frozen=True, eq=False)
class Swings:
    """N clips, end to end. The fields are as in `Clip`; a camera that is not known is NaN."""

    poses: Tensor
    errors: Tensor
    #: (N,) each, and (N, 3).
    lengths: Tensor
    fps: Tensor
    has_errors: Tensor
    cameras_m: Tensor

    def __len__(self) -> int:
        return len(self.lengths)

    @classmethod
    def of(cls, clips: Sequence[Clip]) -> Self:
        def floats(values: Sequence[Any], *shape: int) -> Tensor:
            flat = np.concatenate([[], *map(np.ravel, values)])
            return torch.tensor(flat, dtype=torch.float32).view(-1, *shape)

        pose = len(GOLFPOSE.keypoints), 3
        return cls(
            floats([clip.poses for clip in clips], *pose),
            floats(
                [np.zeros_like(clip.poses) if clip.errors is None else clip.errors for clip in clips], *pose
            ),
            torch.tensor([len(clip.poses) for clip in clips]),
            floats([clip.fps for clip in clips]),
            torch.tensor([clip.errors is not None for clip in clips]),
            floats([[np.nan] * 3 if clip.camera_m is None else clip.camera_m for clip in clips], 3),
        )


@dataclass(frozen=True, eq=False)
class Windows(Examples):
    """Draws a whole batch at once, which is many times as quick as window by window."""

    draw: Callable[[Tensor], dict[str, Tensor]]

    @classmethod
    def of(cls, swings: Swings, config: Any, rows: Ints | None = None) -> Self:
        """For a `RayConfig`. `rows` may name a clip several times, so that it comes more often."""
        size, own_camera = config.network, config.augmentation.own_camera
        draw = partial(draw_windows, swings, length=size.frames, step_s=size.step_s, own_camera=own_camera)
        return cls(np.arange(len(swings)) if rows is None else rows, partial(_one_window, draw), draw)

    def __getitems__(self, indices: Sequence[int] | Ints) -> dict[str, Tensor]:
        return self.draw(torch.as_tensor(self.rows[np.asarray(indices)]))


def _one_window(draw: Callable[[Tensor], dict[str, Tensor]], clip: int, rng: np.random.Generator) -> Sample:
    return {name: values[0] for name, values in draw(torch.tensor([clip])).items()}


def read_swings(frames: Frames) -> Swings:
    """Each clip of `frames` that has 3D labels, from the first frame that has them to the last."""
    frames, clips = frames.in_videos(), []
    for rows in clip_slices(frames.labels):
        camera, up = clip_camera(frames.release, frames.labels, rows.start)
        level = np.roll(up, 1)
        upright = np.array([level, np.cross(up, level), up])
        world = frames.labels["keypoints_world"][rows] @ upright.T
        if len(known := np.flatnonzero(np.isfinite(world[:, 0, 0]))):
            fps = frame_rate(frames.labels["time_s"][rows]) or ASSUMED_FPS
            place = upright @ camera_centre(camera)
            clips.append(Clip(world[known[0] : known[-1] + 1], fps, place))
    return Swings.of(clips)


def draw_windows(
    swings: Swings, clips: Tensor, length: int, step_s: float, own_camera: float
) -> dict[str, Tensor]:
    """A window of `length` frames, about `step_s` apart, from each of `clips` (B,). Half are mirrored.

    The result has `poses` and `errors` (B, T, 22, 3), `has_errors` (B,), `camera` (B, 3), and `times_s` and
    `real` (B, T). Slots beyond the clip repeat its first or last frame, and are not real. `own_camera` is the
    chance of the clip's own. A clip with errors always has its own.
    """
    device, last, fps = clips.device, swings.lengths[clips, None] - 1, swings.fps[clips, None]
    chance = partial(torch.rand, len(clips), 1, device=device)

    # Mostly near the step that prediction takes; sometimes as in slow motion, or in a single picture.
    step_scale = torch.where(chance() < 0.88, 1.1 * chance() - 0.55, -0.55 - 1.3 * chance()).exp()
    stride = (step_scale * fps * step_s).round().clamp(min=1) * (chance() > 0.02)
    span = stride * (length - 1)
    first = ((last - span) * chance() + 0.3 * span * (chance() - 0.5)).round()
    slots = (first + stride * torch.arange(length, device=device)).long()
    rows = slots.clamp(min=0).minimum(last)
    starts = (swings.lengths.cumsum(0) - swings.lengths)[clips, None]
    real = rows == slots
    # A window that shows no root takes the clip's first frame, which has one.
    blank = ~(real & swings.poses[starts + rows, 0, 0].isfinite()).any(dim=1, keepdim=True)
    rows, real = rows * ~blank, real | blank
    poses = swings.poses[starts + rows]

    around = poses[:, :, 0].nanmean(dim=1) + _camera_offsets(len(clips), device)
    own, has_errors = swings.cameras_m[clips], swings.has_errors[clips]
    camera = torch.where(((chance() < own_camera) | has_errors[:, None]) & own.isfinite(), own, around)
    mirrored, mirror = chance() < 0.5, poses.new_tensor([-1, 1, 1])

    def as_drawn(points: Tensor) -> Tensor:
        return torch.where(mirrored[..., None, None], points[:, :, GOLFPOSE.flip_order()] * mirror, points)

    return {
        "poses": as_drawn(poses),
        "errors": as_drawn(swings.errors[starts + rows]),
        "has_errors": has_errors,
        "camera": torch.where(mirrored, camera * mirror, camera),
        "times_s": rows / fps,
        "real": real,
    }


def _camera_offsets(count: int, device: torch.device) -> Tensor:
    """(count, 3) from the root: mostly where someone would hold a camera, and sometimes far from that."""
    chance = partial(torch.rand, count, device=device)

    def between(usual: tuple[float, float], rare: tuple[float, float]) -> Tensor:
        low, high = torch.tensor([usual, rare], device=device).float()[(chance() < 0.3).long()].T
        return torch.lerp(low, high, chance())

    elevation, azimuth = between((-6, 18), (-18, 48)).deg2rad(), 2 * math.pi * chance()
    distance_m = between((math.log(2.7), math.log(6)), (math.log(2.2), math.log(15))).exp()
    level = elevation.cos()
    return distance_m[:, None] * torch.stack(
        [level * azimuth.cos(), level * azimuth.sin(), elevation.sin()], 1
    )
