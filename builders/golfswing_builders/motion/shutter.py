"""Where a camera sees a track's keypoints, allowing for a rolling shutter."""

import numpy as np

from golfswing.arrays import Bytes, Floats
from golfswing.geometry.projection import project
from golfswing.geometry.track import Track
from golfswing_schemas.camera import Camera
from golfswing_schemas.skeleton import Provenance


def observe(
    track: Track, camera: Camera, times_s: Floats, readout_s: tuple[float, float] = (0.0, 0.0)
) -> tuple[Floats, Floats, Bytes]:
    """World points (T, K, 3), their pixels (T, K, 2) and provenance (T, K) in frames taken at `times_s`.

    `readout_s` is the time that a rolling shutter takes across the image's width and height. A frame's time
    is that of the image's centre, and each point is taken when the shutter passes it.
    """
    delay = np.zeros((len(times_s), track.provenance.shape[1]))
    for _ in range(60):
        world, provenance = track.at(times_s[:, None] + delay)
        pixels, seen = project(camera, world)
        place = np.clip((pixels + 0.5) / camera.size_px - 0.5, -0.5, 0.5)
        change = np.where(seen, place @ readout_s - delay, 0)
        unsettled = np.abs(change) > 1e-7
        if not unsettled.any():
            break
        delay += change
    # A point that outruns the shutter has no one place in the image.
    world[unsettled], pixels[unsettled], provenance[unsettled] = np.nan, np.nan, Provenance.MISSING
    return world, pixels, provenance
