"""The lifters' errors on a release's test golfers, from exact 2D points and from spoilt ones.

Usage: python benchmarks/accuracy/lifters.py RELEASE MODEL…    A MODEL is a checkpoint, or ray-lifter.
Each golfer gives one clip, and the cameras take turns. Scores and 95% intervals are golfswing-eval's.
"""

import sys
import time

import numpy as np

from golfswing import open_release
from golfswing.geometry.projection import project
from golfswing.geometry.transform import camera_from_world
from golfswing.viewpoints import RandomViewpoints
from golfswing_baselines.checkpoints.checkpoint import load_checkpoint
from golfswing_baselines.data.frames import Frames
from golfswing_baselines.data.parts import CLUB
from golfswing_baselines.data.view import calibrated_view, clip_camera, frame_rate
from golfswing_baselines.inference.prediction import lifted_spans
from golfswing_baselines.models.ray_lifter.model import RayLifter
from golfswing_eval import score
from golfswing_schemas.skeleton import GOLFPOSE

ODD_PLACES = [
    RandomViewpoints(elevation_deg=(30, 45), distance_m=(2.5, 3.5)),
    RandomViewpoints(elevation_deg=(30, 45), distance_m=(6, 9)),
    RandomViewpoints(elevation_deg=(-10, -5), distance_m=(2.5, 3.5)),
]


def exact(world, rng):
    return world


def noisy(world, rng):
    """Jitter and a lasting error of 12 mm each along each axis, and a tenth of the points lost."""
    seen = world + rng.normal(0, 0.012, world.shape) + rng.normal(0, 0.012, world.shape[1:])
    return np.where(rng.random((*world.shape[:2], 1)) < 0.1, np.nan, seen)


def swapped(world, rng):
    """As `noisy`, with left and right swapped in three runs of six frames."""
    world = world.copy()
    for start in rng.choice(len(world) // 6, 3, replace=False) * 6:
        world[start : start + 6] = world[start : start + 6, GOLFPOSE.flip_order()]
    return noisy(world, rng)


def no_club(world, rng):
    seen = noisy(world, rng)
    seen[:, CLUB] = np.nan
    return seen


#: How the points are spoilt, other places for the camera, and the stated rate over the true one.
CONDITIONS = {
    "exact": (exact, [], 1),
    "high, low, near and far": (exact, ODD_PLACES, 1),
    "slow motion": (exact, [], 1 / 8),
    "noise": (noisy, [], 1),
    "swapped sides": (swapped, [], 1),
    "no club": (no_club, [], 1),
}


def one_clip_each(frames):
    spans = {}
    for rows in lifted_spans(frames):
        spans.setdefault(frames.labels["subject"][rows.start], []).append(rows)
    return [own[number % len(own)] for number, own in enumerate(spans.values())]


def lifted(model, frames, use, spoil, viewpoints, pace):
    rng, labels, ids, poses = np.random.default_rng(0), frames.labels, [], []
    for number, rows in enumerate(one_clip_each(frames)):
        own, up = clip_camera(frames.release, labels, rows.start)
        world, camera = labels["keypoints_world"][rows], own
        if viewpoints:
            camera = viewpoints[number % len(viewpoints)](rng, own, np.nanmean(world[:, 0], axis=0), up)
        view = calibrated_view(camera, up, pace * frame_rate(labels["time_s"][rows]), use)
        back = camera_from_world(camera).rotation @ camera_from_world(own).rotation.T
        poses.append(model.lift(project(camera, spoil(world, rng))[0], view) @ back)
        ids.append(labels["id"][rows])
    return {"id": np.concatenate(ids), "keypoints_3d": np.concatenate(poses)}


def main(name, *models):
    frames = Frames.of(open_release(name), "test")
    print(f"{frames.release.manifest.identity}: {len(frames.subjects)} golfers")
    for path in models:
        model = load_checkpoint(path).model
        for condition, settings in CONDITIONS.items():
            uses = ("floor", "full", "lens", "none") if condition == "exact" else ("full", "none")
            for use in uses if isinstance(model, RayLifter) else ("none",):
                began = time.process_time()
                columns = lifted(model, frames, use, *settings)
                rate = len(columns["id"]) / (time.process_time() - began)
                scores = score("pose3d", columns, frames.release, frames.split, only=columns["id"])
                figures = [
                    "{} {:.1f} ({:.1f} to {:.1f})".format(key, scores.metrics[key], *scores.intervals[key])
                    for key in ("mpjpe_mm", "mpjpe_golfer_mm", "mpjpe_club_mm", "n_mpjpe_mm")
                ]
                print(f"{path}, {condition}, {use}: {', '.join(figures)}; {rate:,.0f} frames a CPU second")


if __name__ == "__main__":
    main(*sys.argv[1:])
