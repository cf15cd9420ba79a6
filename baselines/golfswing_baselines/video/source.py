"""What `run` reads: a video, a folder of numbered pictures, or one picture."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from golfswing.arrays import Bytes, Floats
from golfswing_builders.video.pictures import SUFFIXES, read_picture
from golfswing_builders.video.reader import Video, open_video


@dataclass(frozen=True, eq=False)
class Still:
    """One BGR picture, as a video of one frame."""

    path: Path
    picture: Bytes

    @property
    def size_px(self) -> tuple[int, int]:
        return self.picture.shape[1], self.picture.shape[0]

    @property
    def times_s(self) -> Floats:
        return np.zeros(1)

    def frames(self, indices: Iterable[int]) -> Iterator[Bytes]:
        return (self.picture for _ in indices)


Source = Video | Still


def open_source(path: Path, capture_fps: float | None = None) -> Source:
    """`capture_fps` is the camera's rate, for slow motion or a folder of pictures."""
    if path.suffix.lower() in SUFFIXES and path.is_file():
        return Still(path, read_picture(path))
    return open_video(path, capture_fps)
