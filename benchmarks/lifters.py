"""The lifters' errors on a release's test golfers, from its own cameras and from others.

Usage: python benchmarks/lifters.py RELEASE MODEL…    A MODEL is a checkpoint, or ray-lifter.
Scores and 95% intervals are golfswing-eval's. Every model gets the same cameras and the same noise.
"""

import sys

import numpy as np

from golfswing import open_release
from golfswing.geometry.projection import project
from golfswing.geometry.transform import camera_from_world
from golfswing.viewpoints import RandomViewpoints
from golfswing_baselines.frames import Frames
from golfswing_baselines.models.lifters.triangulation import triangulate
from golfswing_baselines.models.rays.lifter import RayLifter
from golfswing_baselines.prediction import lifted_spans
from golfswing_baselines.view import calibrated_view, clip_camera, frame_rate
from golfswing_baselines.weights.checkpoint import load_checkpoint
from golfswing_eval import evaluate

# Training draws from elevations of −5° to 30° and distances of 3.5 to 6 m. These lie outside both ranges.
OUTSIDE = [
    RandomViewpoints(elevation_deg=(30, 45), distance_m=(2.5, 3.5)),
    RandomViewpoints(elevation_deg=(30, 45), distance_m=(6, 9)),
    RandomViewpoints(elevation_deg=(-10, -5), distance_m=(2.5, 3.5)),
]
#: The virtual cameras, if any; the noise in pixels; and the share of points that is dropped.
CONDITIONS = {
    "own cameras": ([], 0, 0),
    "new places": ([RandomViewpoints()], 0, 0),
    "outside the range": (OUTSIDE, 0, 0),
    "noise and drops": ([], 3, 0.1),
}


def sightings(frames, viewpoints, noise_px, dropped):
    """For each clip: its rows, pixels, camera, up and rate, and the turn back into the release's camera."""
    rng, labels = np.random.default_rng(0), frames.labels
    for number, rows in enumerate(lifted_spans(labels)):
        own, up = clip_camera(frames.release, labels, rows.start)
        world, camera = labels["keypoints_world"][rows], own
        if viewpoints:
            camera = viewpoints[number % len(viewpoints)](rng, own, np.nanmean(world[:, 0], axis=0), up)
        pixels = project(camera, world)[0] + rng.normal(0, noise_px, (*world.shape[:2], 2))
        pixels[rng.random(world.shape[:2]) < dropped] = np.nan
        turn = camera_from_world(own).rotation @ camera_from_world(camera).rotation.T
        yield rows, pixels, camera, up, frame_rate(labels["time_s"][rows]), turn


def lifted(model, frames, clips, use):
    poses = [
        np.array([*model.lift(pixels, calibrated_view(camera, up, fps, use))]) @ turn.T
        for _, pixels, camera, up, fps, turn in clips
    ]
    ids = [frames.labels["id"][clip[0]] for clip in clips]
    return {"id": np.concatenate(ids), "keypoints_3d": np.concatenate(poses)}


def tell(what, columns, frames):
    scores = evaluate("pose3d", columns, frames.release, frames.split)
    figures = [
        "{} {:.1f} ({:.1f} to {:.1f})".format(name, scores.metrics[name], *scores.intervals[name])
        for name in ("mpjpe_mm", "mpjpe_club_mm", "n_mpjpe_mm")
    ]
    print(f"{what}: {', '.join(figures)}", flush=True)


def main(name, *models):
    frames = Frames.of(open_release(name), "test")
    print(f"{frames.release.manifest.identity}: {len(frames.subjects)} golfers, {len(frames):,} frames")
    loaded = {path: load_checkpoint(path).model for path in models}
    for condition, settings in CONDITIONS.items():
        clips = [*sightings(frames, *settings)]
        for path, model in loaded.items():
            for use in ("full", "lens", "none") if isinstance(model, RayLifter) else ("none",):
                tell(f"{condition}, {path}, calibration {use}", lifted(model, frames, clips, use), frames)
        if not settings[0]:
            pixels = np.full_like(frames.labels["keypoints_2d"], np.nan)
            for rows, seen, *_ in clips:
                pixels[rows] = seen
            tell(f"{condition}, triangulation", triangulate(frames, pixels), frames)


if __name__ == "__main__":
    main(*sys.argv[1:])
