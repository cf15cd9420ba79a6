"""Releases for the benchmarks of reading. Each is written once, and found again by later runs."""

import numpy as np

from golfswing import home, open_release
from golfswing.geometry.track import Track
from golfswing_builders.pipeline.label import label_frames
from golfswing_builders.writing.content import Content, LabelledClip
from golfswing_builders.writing.release import write_release
from golfswing_schemas.manifest import About, Source


def labelled_clip(key, camera, world_m, images):
    """`key` is subject, trial and camera; `world_m` is (frames, 22, 3); `images()` gives the JPEGs."""
    track = Track(world_m, np.ones(world_m.shape[:2], np.uint8), 100.0, 0.0)
    frames = np.arange(len(world_m))
    return LabelledClip(
        label_frames(key, "default", track, camera, frames, track.times_s, has_image=True), images
    )


def kept_release(folder, splits, cameras, clips):
    """The release in `folder`. `clips` is an iterator, which is used only if there is none yet."""
    if home.is_release(folder):
        return open_release(folder)
    content = Content(
        about=About(name="benchmark", version="1.0.0", origin="simulated", redistributable=True),
        source=Source(recipe={}, inputs={}),
        splits=splits,
        cameras={"default": cameras},
        up={"default": "z"},
        clips=list(clips),
    )
    return write_release(content, folder)
