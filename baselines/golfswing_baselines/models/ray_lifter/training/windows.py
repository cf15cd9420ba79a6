"""What the ray lifter trains on: windows of recorded or simulated swings, and a camera for each."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Self

import numpy as np
import torch
from torch import Tensor

from golfswing.arrays import Floats
from golfswing.geometry.transform import camera_from_world
from golfswing.labels import clip_slices
from golfswing_baselines.data.frames import Frames
from golfswing_baselines.data.view import clip_camera, frame_rate
from golfswing_baselines.models.ray_lifter.pace import ASSUMED_FPS
from golfswing_schemas.skeleton import GOLFPOSE


@dataclass(frozen=True, eq=False)
class Swings:
    """N clips, end to end on one device, in a world with z up."""

    #: (frames of all clips, 22, 3) metres.
    poses: Tensor
    #: (N,) each.
    lengths: Tensor
    fps: Tensor
    #: (N, 3): where each clip's own camera stood.
    cameras_m: Tensor

    def __len__(self) -> int:
        return len(self.lengths)

    @classmethod
    def of(
        cls,
        poses: Sequence[Floats],
        fps: Sequence[float],
        cameras_m: Floats,
        device: torch.device | str = "cpu",
    ) -> Self:
        """From each clip's poses (frames, 22, 3), its frame rate and its camera's place."""
        floats = partial(torch.tensor, dtype=torch.float32, device=device)
        lengths = torch.tensor([len(clip) for clip in poses], dtype=torch.long, device=device)
        joined = np.concatenate(poses) if poses else np.empty((0, len(GOLFPOSE.keypoints), 3))
        return cls(floats(joined), lengths, floats(fps), floats(cameras_m))


def read_swings(frames: Frames) -> Swings:
    """Each clip of `frames` that has 3D labels, from the first frame that has them to the last."""
    poses, rates, places = [], [], []
    for rows in clip_slices(frames.labels):
        camera, up = clip_camera(frames.release, frames.labels, rows.start)
        level = np.roll(up, 1)
        upright = np.array([level, np.cross(up, level), up])
        world = frames.labels["keypoints_world"][rows] @ upright.T
        if len(known := np.flatnonzero(np.isfinite(world[:, 0, 0]))):
            poses.append(world[known[0] : known[-1] + 1])
            rates.append(frame_rate(frames.labels["time_s"][rows]) or ASSUMED_FPS)
            places.append(upright @ camera_from_world(camera).inverse().translation_m)
    return Swings.of(poses, rates, np.array(places))


def draw_windows(
    swings: Swings, clips: Tensor, length: int, step_s: float, own_camera: float
) -> dict[str, Tensor]:
    """A window of `length` frames, about `step_s` apart, from each of `clips` (B,). Half are mirrored.

    The result has `poses` (B, T, 22, 3), `camera` (B, 3), `times_s` (B, T) and `real` (B, T). Slots beyond
    the clip repeat its first or last frame, and are not real. `own_camera` is the chance of the clip's own.
    """
    device, last, fps = clips.device, swings.lengths[clips, None] - 1, swings.fps[clips, None]
    chance = partial(torch.rand, len(clips), 1, device=device)

    # Mostly near the step that prediction takes; sometimes as in slow motion, or in a single picture.
    pace = torch.where(chance() < 0.88, 1.1 * chance() - 0.55, -0.55 - 1.3 * chance()).exp()
    stride = (pace * fps * step_s).round().clamp(min=1) * (chance() > 0.02)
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
    camera = torch.where(chance() < own_camera, swings.cameras_m[clips], around)
    mirrored, mirror = chance() < 0.5, poses.new_tensor([-1, 1, 1])
    return {
        "poses": torch.where(mirrored[..., None, None], poses[:, :, GOLFPOSE.flip_order()] * mirror, poses),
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
