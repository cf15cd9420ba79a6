"""The lifters' errors on three real swings, through 8 virtual cameras around the golfer at 4 m.

python benchmarks/accuracy/lifters_real.py SAMPLES MODEL…
"""

import sys
from dataclasses import replace
from pathlib import Path

import numpy as np

from golfswing.geometry.projection import project
from golfswing.geometry.transform import camera_from_world, look_at, place_camera
from golfswing_baselines.checkpoints.checkpoint import load_checkpoint
from golfswing_baselines.data.parts import CLUB, GOLFER
from golfswing_baselines.data.view import calibrated_view
from golfswing_builders.mocap.read import read_mocap
from golfswing_builders.motion.keypoints import load_marker_set
from golfswing_builders.motion.trial import build_motion
from golfswing_builders.recipe.read import read_recipe
from golfswing_schemas.camera import OpenCVLens

UP = np.array([0.0, 1, 0])
LENS = OpenCVLens(focal_px=(1266, 1266), centre_px=(639.5, 359.5))


def studio_track(samples, club):
    """With the studio recipe's keypoints, which are markers on the skin."""
    rules = read_recipe(samples / "studio" / "recipe.toml").keypoints
    return build_motion(read_mocap(samples / "gears" / f"{club}.c3d"), rules).track


def cmu_track(samples):
    """With y up, like the others. Of the club it has the shaft and the hosel."""
    rules = load_marker_set("cmu", samples)
    track = build_motion(read_mocap(samples / "swings" / "cmu.c3d"), rules).track
    return replace(track, positions_m=track.positions_m[..., [1, 2, 0]])


def ring_of_cameras(track):
    """Eight, 45° apart, 4 m from the golfer and 1.4 m above the file's origin, as on a tripod."""
    centre = np.nanmean(track.positions_m[:, 0], axis=0)
    for angle in np.radians(range(0, 360, 45)):
        place = (centre[0] + 4 * np.cos(angle), 1.4, centre[2] + 4 * np.sin(angle))
        yield place_camera((1280, 720), LENS, look_at(place, centre, UP))


def apart(first, second):
    """The mean distances between poses (frames, 22, 3) from their roots: of all, the body and the club."""
    errors = 1000 * np.linalg.norm(first - first[:, :1] - second + second[:, :1], axis=-1)
    return np.array([np.nanmean(errors[:, part]) for part in (slice(None), GOLFER, CLUB)])


def sized_like(poses, truth):
    """The poses from their roots, times the one factor that brings them nearest to the truth."""
    poses, truth = poses - poses[:, :1], truth - truth[:, :1]
    both = np.isfinite(poses + truth)
    return poses * (poses[both] @ truth[both]) / (poses[both] @ poses[both])


def errors_mm(model, track, camera, use):
    """The mean error from the root over all 22 points, over the club's, and over all at the true size."""
    pixels, truth = project(camera, track.positions_m)[0], camera_from_world(camera).apply(track.positions_m)
    found = model.lift(pixels, calibrated_view(camera, UP, track.rate_hz, use))
    assert np.isfinite(found).all()
    return *apart(found, truth)[::2], apart(sized_like(found, truth), truth)[0]


def main(samples, models):
    tracks = {club: studio_track(samples, club) for club in ("iron", "driver")} | {"cmu": cmu_track(samples)}
    for path in models:
        model = load_checkpoint(path).model
        for name, track in tracks.items():
            for use in ("full", "none") if model.config.model == "ray-lifter" else ("none",):
                found = [errors_mm(model, track, camera, use) for camera in ring_of_cameras(track)]
                whole, of_club, sized = np.transpose(found)
                print(
                    f"{name}, {path}, calibration {use}: {whole.mean():.1f} mm, cameras from "
                    f"{whole.min():.1f} to {whole.max():.1f}; club {of_club.mean():.1f}; "
                    f"at the true size {sized.mean():.1f}"
                )


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2:])
