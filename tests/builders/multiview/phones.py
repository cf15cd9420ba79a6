"""2D poses of a simulated swing, with the errors of a good 2D model, from phones whose truth is known."""

from dataclasses import dataclass, replace
from functools import cache

import numpy as np
from scipy.ndimage import gaussian_filter1d

from golfswing.geometry.projection import project
from golfswing.geometry.transform import camera_from_world, look_at, place_camera
from golfswing_builders.multiview import View
from golfswing_builders.simulator import draw_golfer, draw_swing, true_keypoints
from golfswing_schemas.camera import Camera, OpenCVLens
from golfswing_schemas.skeleton import GOLFPOSE

GOLFER = draw_golfer(3, "right")
HEIGHT_M = GOLFER.body.height_m
MIRROR = GOLFPOSE.flip_order()


@cache
def swing(seed=0, club=None):
    return draw_swing(GOLFER, seed, club)


def camera_at(azimuth_deg, distance_m=3.6, focal_px=900, aside_m=0.0):
    """The azimuth is 0 face on, and −90 down the line."""
    address = true_keypoints(swing(), [0.0])[0]
    ahead = address[GOLFPOSE.index("hosel")] - address[0]
    angle = np.arctan2(ahead[1], ahead[0]) + np.radians(azimuth_deg)
    target = np.array([*address[0, :2], 1.1 + aside_m])
    position = [*(target[:2] + distance_m * np.array([np.cos(angle), np.sin(angle)])), 1.3]
    lens = OpenCVLens(focal_px=(focal_px, focal_px), centre_px=(645, 355), distortion=(-0.05, 0, 0, 0))
    return place_camera((1280, 720), lens, look_at(position, target, (0.01, 0.02, 1)))


@dataclass(frozen=True)
class Phone:
    camera: Camera
    fps: float
    offset_s: float

    def film(self, seed=0, clock=None, noise_m=0.008, club=None, more_s=0):
        """Jitter, errors that last a tenth of a second, and one point in a hundred far off or missing."""
        own, rng = swing(seed, club), np.random.default_rng([seed, round(1000 * abs(self.offset_s))])
        times_s = np.arange(int((own.duration_s + more_s) * self.fps)) / self.fps
        points = project(self.camera, true_keypoints(own, self.offset_s + (clock or np.copy)(times_s)))[0]
        lasting = gaussian_filter1d(rng.normal(size=points.shape), self.fps / 20, axis=0)
        errors_m = noise_m * (lasting / lasting.std() + rng.normal(0, 0.6, points.shape))
        chance = rng.random(points.shape[:2])
        errors_m[chance < 0.01] *= 30
        errors_m[chance > 0.99] = np.nan
        return View(self.camera.size_px, times_s, points + 250 * errors_m, np.full(chance.shape, 0.9))


FRONT, LINE = Phone(camera_at(5), 60, -0.1), Phone(camera_at(-80, 4.2, 1100), 50, 0.0637)


def edited(view, change):
    """The view after `change` has altered a copy of its points."""
    points = view.keypoints_2d.copy()
    change(points)
    return replace(view, keypoints_2d=points)


def errors_mm(found, trial="swing", seed=0):
    """(samples, K): in the front camera's frame, from the root."""
    track = found.trials[trial].track
    ours = camera_from_world(found.cameras["front"]).apply(track.positions_m)
    truth = camera_from_world(FRONT.camera).apply(true_keypoints(swing(seed), track.times_s + FRONT.offset_s))
    return 1000 * np.linalg.norm(ours - ours[:, :1] - truth + truth[:, :1], axis=-1)
