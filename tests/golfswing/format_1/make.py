"""How `release/` was made: python -m tests.golfswing.format_1.make FOLDER

The camera stands at (0, −4, 1) and looks along y, so a point (x, 0, z) is at pixel (32 + 25 x, 49 − 25 z).
"""

import sys
from pathlib import Path

import numpy as np

from golfswing.geometry.track import Track
from golfswing.geometry.transform import look_at, place_camera
from golfswing_builders.pipeline.label import label_frames
from golfswing_builders.video.pictures import encode_jpeg
from golfswing_builders.writing.content import Clip, Content
from golfswing_builders.writing.release import write_release
from golfswing_schemas.camera import OpenCVLens
from golfswing_schemas.manifest import About, Source
from golfswing_schemas.tables import EVENTS

LENS = OpenCVLens(focal_px=(100, 100), centre_px=(32, 24))
CAMERA = place_camera((64, 48), LENS, look_at((0, -4, 1), (0, 0, 1), (0, 0, 1)))


def clip(subject, left_m, missing, colours, phases):
    """The points lie on a diagonal, which moves 4 cm a frame. A frame with no RGB colour has no image."""
    frames, points = np.arange(len(colours)), np.arange(22)
    world = np.zeros((len(frames), 22, 3))
    world[..., 0], world[..., 2] = left_m + 0.08 * points + 0.04 * frames[:, None], 0.2 + 0.08 * points
    world[missing] = np.nan
    track = Track(world, np.isfinite(world[..., 0]).astype(np.uint8), 100.0, 0.0)
    key = (subject, "t1", "front")
    labels = label_frames(key, "default", track, CAMERA, frames, track.times_s, has_image=True)
    labels |= {"has_image": np.array([bool(colour) for colour in colours]), "phase": np.array(phases)}
    jpegs = [encode_jpeg(np.full((48, 64, 3), colour[::-1], np.uint8), 95) for colour in colours if colour]
    return Clip(labels, jpegs.__iter__)


if __name__ == "__main__":
    swing = {"subject": "S2", "trial": "t1", "session": "default", "swing": 1, "handedness": "left"}
    swing |= {f"{event}_s": number / 1000 for number, event in enumerate(EVENTS)}
    content = Content(
        about=About(
            name="format-1",
            version="1.0.0",
            origin="simulated",
            description="Points on a line and plain colours, which test that format version 1 still opens.",
            license="MIT",
            redistributable=True,
        ),
        source=Source(recipe={}, inputs={}),
        splits={"train": ["S1"], "test": ["S2"]},
        cameras={"default": {"front": CAMERA}},
        up={"default": "z"},
        clips=[
            clip("S1", -0.8, np.s_[2, 12], [(200, 40, 40), None, (40, 200, 40)], ["", "idle", "backswing"]),
            clip("S2", -0.68, np.s_[0, 17:], [(40, 40, 200), (200, 200, 40)], ["downswing"] * 2),
        ],
        swings=[swing | {"peak_speed_mps": 40.0, "impact_speed_mps": 39.0, "tempo": 3.0}],
    )
    write_release(content, Path(sys.argv[1]))
