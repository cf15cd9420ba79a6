"""From keypoints over time to the labels of one camera's frames."""

import numpy as np

from golfswing.arrays import Bytes, Floats, Ints
from golfswing.geometry.projection import in_image, project
from golfswing.geometry.track import Track
from golfswing.geometry.transform import camera_from_world
from golfswing.labels import Labels, frame_ids
from golfswing_schemas.camera import Camera
from golfswing_schemas.skeleton import PARTS, Part, Provenance

#: The paper grows a box by this to the left and top, and by 1.2 times this to the right and bottom.
BOX_SHIFT_PX: dict[Part, float] = {"golfer": 50, "club": 15}


def observe(
    track: Track, camera: Camera, times_s: Floats, readout_s: tuple[float, float] = (0.0, 0.0)
) -> tuple[Floats, Floats, Bytes]:
    """World points (T, 22, 3), their pixels (T, 22, 2) and provenance (T, 22) in frames taken at `times_s`.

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


def label_frames(
    key: tuple[str, str, str],
    session: str,
    track: Track,
    camera: Camera,
    frames: Ints,
    times_s: Floats,
    *,
    readout_s: tuple[float, float] = (0.0, 0.0),
    has_image: bool,
) -> Labels:
    """The rows of the clip whose `key` is (subject, trial, camera), with no phases yet."""
    world, pixels, provenance = observe(track, camera, times_s, readout_s)
    count = len(frames)
    return {
        "id": frame_ids(*key, frames),
        "subject": np.full(count, key[0]),
        "trial": np.full(count, key[1]),
        "camera": np.full(count, key[2]),
        "frame": frames.astype(np.int64),
        "session": np.full(count, session),
        "time_s": times_s,
        "width": np.full(count, camera.size_px[0], np.int32),
        "height": np.full(count, camera.size_px[1], np.int32),
        "keypoints_2d": pixels,
        "keypoints_3d": camera_from_world(camera).apply(world),
        "keypoints_world": world,
        "visibility": 2 * in_image(camera.size_px, pixels).astype(np.uint8),
        "provenance": provenance,
        **boxes(pixels, camera.size_px),
        "phase": np.full(count, ""),
        "has_image": np.full(count, has_image),
        "source_id": np.full(count, -1, np.int64),
    }


def boxes(pixels: Floats, size_px: tuple[int, int]) -> Labels:
    """Each part's box (T, 4), clipped, and the unclipped box's area (T,); NaN with no visible point."""
    visible = in_image(size_px, pixels)
    extents: dict[Part, tuple[Floats, Floats]] = {}
    for part, shift in BOX_SHIFT_PX.items():
        points = np.where(
            visible[:, PARTS[part], None].any(axis=1, keepdims=True), pixels[:, PARTS[part]], np.nan
        )
        extents[part] = np.fmin.reduce(points, axis=1) - shift, np.fmax.reduce(points, axis=1) + 1.2 * shift
    lows, highs = zip(*extents.values(), strict=True)
    extents["golfer_with_club"] = np.fmin(*lows), np.fmax(*highs)

    columns = {}
    for part, (low, high) in extents.items():
        corner = np.clip(low, 0, size_px)
        columns[f"box_{part}"] = np.hstack([corner, np.clip(high, 0, size_px) - corner])
        columns[f"area_{part}"] = (high - low).prod(axis=1)
    return columns
