"""A release's JPEGs as files, byte for byte."""

from collections.abc import Callable
from pathlib import Path

from golfswing.cli.progress import with_bar
from golfswing.store.release import Release


def write_images(release: Release, path_of: Callable[[int], Path]) -> None:
    """`path_of` gives the file for a frame's id."""
    clips = release.clips()
    total = sum(clip.images for clip in clips)
    images = (image for clip in clips for image in release.images(clip))
    for frame_id, jpeg in with_bar(images, "Writing images", total):
        path = path_of(frame_id)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(jpeg)
