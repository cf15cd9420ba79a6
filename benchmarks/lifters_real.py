"""The lifters' errors on three real swings, through 8 virtual cameras around the golfer at 4 m.

From the repository's root: GOLFSWING_SAMPLES=... python -m benchmarks.lifters_real MODEL…
"""

import os
import sys
from pathlib import Path

from golfswing_baselines.checkpoints.checkpoint import load_checkpoint
from golfswing_baselines.models.ray_lifter.model import RayLifter
from tests.baselines.real_swings import cmu_track, errors_mm, ring_of_cameras, studio_track


def main(*models):
    samples = Path(os.environ["GOLFSWING_SAMPLES"])
    tracks = {club: studio_track(samples, club) for club in ("iron", "driver")} | {"cmu": cmu_track(samples)}
    for name, track in tracks.items():
        for path in models:
            model = load_checkpoint(path).model
            for use in ("floor", "full", "none") if isinstance(model, RayLifter) else ("none",):
                found = [errors_mm(model, track, camera, use) for camera in ring_of_cameras(track)]
                whole, of_club = zip(*found, strict=True)
                print(
                    f"{name}, {path}, calibration {use}: {sum(whole) / len(whole):.1f} mm, cameras from "
                    f"{min(whole):.1f} to {max(whole):.1f}; club {sum(of_club) / len(of_club):.1f}",
                    flush=True,
                )


if __name__ == "__main__":
    main(*sys.argv[1:])
