"""What the ray lifter trains on: windows of a release's swings, seen again as a 2D model would see them."""

import math
from dataclasses import dataclass
from functools import partial

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import normalize

from golfswing.arrays import Floats, Ints
from golfswing.geometry.transform import camera_from_world
from golfswing.labels import clip_slices
from golfswing.torch.common import Sample, as_sample
from golfswing.viewpoints import RandomViewpoints
from golfswing_baselines.frames import Frames
from golfswing_baselines.models.rays.facing import Facing, face
from golfswing_baselines.parts import CLUB, GOLFER
from golfswing_baselines.view import clip_camera, frame_rate
from golfswing_schemas.skeleton import FLIP_ORDER

#: The frames of a window are about this far apart, so that 32 of them hold a whole swing.
STEP_S = 1 / 16
#: For a clip with no times. The authors' loader says 50, and their paper 100. Too low does less harm.
ASSUMED_FPS = 50.0
_ROLL_RAD = 0.07
_NOISY, _GAPPY, _PLUMB = 0.55, 0.35, 0.7


@dataclass(frozen=True, eq=False)
class Clip:
    """`poses` (frames, 22, 3) and `camera_m` (3,) are in a world with z up."""

    poses: Floats
    camera_m: Floats
    fps: float
    #: The frames in which the root is known.
    usable: Ints


def read_clips(frames: Frames) -> list[Clip]:
    """Those with any 3D truth."""
    clips = []
    for rows in clip_slices(frames.labels):
        camera, up = clip_camera(frames.release, frames.labels, rows.start)
        level = np.roll(up, 1)
        upright = np.array([level, np.cross(up, level), up])
        poses = frames.labels["keypoints_world"][rows] @ upright.T
        place = upright @ camera_from_world(camera).inverse().translation_m
        fps = frame_rate(frames.labels["time_s"][rows]) or ASSUMED_FPS
        clips.append(Clip(poses, place, fps, np.flatnonzero(np.isfinite(poses[:, 0, 0]))))
    return [clip for clip in clips if len(clip.usable)]


def window(clips: list[Clip], length: int, own_camera: float, index: int, rng: np.random.Generator) -> Sample:
    """Frames at a random rate, mirrored half of the time, and a place for the camera.

    Slots beyond the clip repeat its first or last frame, and are not `real`.
    """
    clip = clips[index]
    # Mostly near the step that prediction takes; sometimes as in slow motion whose rate nobody gave.
    step_s = STEP_S * math.exp(rng.uniform(-0.7, 0.45) if rng.random() < 0.85 else rng.uniform(-2.3, -0.7))
    slots = np.arange(length) * max(step_s * clip.fps, 1.0)
    room = len(clip.poses) - 1 - slots[-1]
    slots += rng.uniform(min(room, 0), max(room, 0)) + rng.uniform(-0.1, 0.1) * slots[-1]
    rows = np.clip(np.rint(slots).astype(int), 0, len(clip.poses) - 1)
    real = np.abs(rows - slots) <= 0.5
    if not np.isfinite(clip.poses[rows[real], 0, 0]).any():
        rows[:], real[:] = rng.choice(clip.usable), True
    poses, camera = clip.poses[rows], clip.camera_m
    if rng.random() >= own_camera:
        ranges = RandomViewpoints()
        azimuth, elevation = np.radians(
            [rng.uniform(*ranges.azimuth_deg), rng.uniform(*ranges.elevation_deg)]
        )
        level = np.cos(elevation)
        toward = np.array([level * np.cos(azimuth), level * np.sin(azimuth), np.sin(elevation)])
        camera = np.nanmean(poses[:, 0], axis=0) + rng.uniform(*ranges.distance_m) * toward
    if rng.random() < 0.5:
        poses, camera = poses[:, FLIP_ORDER] * (-1, 1, 1), camera * (-1, 1, 1)
    return as_sample(poses=poses, camera=camera, times_s=rows / clip.fps, real=real)


def sighted(truth: Tensor, noise_m: float) -> Facing:
    """Points (B, T, 22, 3) in metres from the camera, z up, with a 2D model's errors and losses."""
    count, device = len(truth), truth.device
    chance = partial(torch.rand, count, device=device)

    jitter_m = noise_m * chance() * (chance() < _NOISY)
    wild = 1 + 5 * (torch.rand_like(truth[..., :1]) < 0.03 * chance(1, 1, 1))
    errors = torch.randn_like(truth) * wild + torch.randn_like(truth[:, :1]) * chance(1, 1, 1)
    rays = (truth + jitter_m[:, None, None, None] * errors).masked_fill(_lost(truth)[..., None], torch.nan)

    plumb = chance() < _PLUMB
    up = truth.new_tensor([0, 0, 1]) + _ROLL_RAD * ~plumb[:, None] * torch.randn(count, 3, device=device)
    distance_m = truth[:, :, 0].norm(dim=-1).nanmean(dim=1)
    return face(rays, normalize(up, dim=-1), plumb, jitter_m / distance_m * (0.7 + 0.6 * chance()))


def _lost(truth: Tensor) -> Tensor:
    """(B, T, 22): single frames, runs of frames, and a club that leaves the picture."""
    (count, length, points, _), device = truth.shape, truth.device
    chance = partial(torch.rand, count, device=device)

    def runs(columns: int, share: float) -> Tensor:
        middle, reach = length * chance(1, columns), 1.2 * length * chance(1, columns) ** 4
        inside = (torch.arange(length, device=device)[:, None] - middle).abs() < reach + 0.5
        return inside & (chance(1, columns) < share)

    lost = (chance(length, points) < 0.2 * chance(1, 1) ** 2) | runs(points, 0.08)
    lost[..., CLUB.start + 1 :] |= runs(1, 0.3)
    lost[..., CLUB] |= runs(1, 0.15) | (chance(1, 1) < 0.06)
    # A window must show something of the golfer.
    shows = (~lost & ~truth[..., 0].isnan())[..., GOLFER].any(dim=2).any(dim=1)
    return lost & ((chance() < _GAPPY) & shows)[:, None, None]
