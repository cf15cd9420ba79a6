"""Small copies of a video's frames, kept in a scratch file so that the video is decoded only once.

The network reads 256 pixels across a golfer's whole swing, so it seldom needs a large frame whole.
"""

import shutil
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import IO

import cv2
import numpy as np

from golfswing.arrays import Bytes, Floats
from golfswing_builders.jobs.threads import core_count, return_memory
from golfswing_builders.video.frames import Frame, shrink
from golfswing_builders.video.reader import Video
from golfswing_builders.video.timeline import read_timeline

#: Cuts are found in gray thumbnails of this size.
THUMBNAIL_PX = (64, 64)
#: A frame is halved for as long as its shorter side stays at least this long.
_SHORTER_SIDE_PX = 480
#: The copies take at most this much, or a quarter of the disk's free room. Later frames are decoded again.
_MOST_BYTES = 10**9


class ScratchFile:
    """A list on disk, each of whose items is a few arrays of bytes. For one thread."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file, self.size_bytes = file, 0
        self._items: list[tuple[int, list[tuple[int, ...]]]] = []

    def __len__(self) -> int:
        return len(self._items)

    def append(self, *arrays: Bytes) -> None:
        self._items.append((self.size_bytes, [array.shape for array in arrays]))
        self._file.seek(self.size_bytes)
        self.size_bytes += sum(self._file.write(np.ascontiguousarray(array).data) for array in arrays)

    def __getitem__(self, index: int) -> tuple[Bytes, ...]:
        start, shapes = self._items[index]
        self._file.seek(start)
        return tuple(np.ndarray(shape, np.uint8, self._file.read(int(np.prod(shape)))) for shape in shapes)


@contextmanager
def scratch_file() -> Iterator[ScratchFile]:
    """It has no name, so it goes even if the process is killed."""
    with tempfile.TemporaryFile() as file:
        yield ScratchFile(file)


def copy_factor(size_px: Sequence[int]) -> int:
    """By what power of two frames of this size are shrunk. The sides stay even, as colour planes need."""
    factor = 1
    while min(size_px) >= 2 * factor * _SHORTER_SIDE_PX and not any(side % (4 * factor) for side in size_px):
        factor *= 2
    return factor


def shrunk(picture: Bytes, factor: int) -> Bytes:
    """By a power of two. Halving is OpenCV's quickest way."""
    for _ in range(factor.bit_length() - 1):
        picture = np.asarray(cv2.resize(picture, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA))
    return picture


def shrunk_frame(frame: Frame, factor: int) -> Frame:
    """Shrinking a frame before its colours are converted is far quicker than after."""
    width, height = frame.stored_px
    if factor == 1 or width % (2 * factor) or not frame.format.endswith(("420p", "422p", "444p", "bgr24")):
        return frame  # `Frame.bgr` resizes it.
    widths = width, *[width if "444" in frame.format else width // 2] * 2
    planes = tuple(shrunk(plane[:, :own], factor) for plane, own in zip(frame.planes, widths, strict=False))
    return replace(frame, planes=planes, stored_px=(width // factor, height // factor))


class _Copies:
    """A thumbnail of each frame that it is given, and a small copy of as many as there is room for."""

    def __init__(self, planes: ScratchFile, thumbnails: ScratchFile) -> None:
        self.planes, self.thumbnails = planes, thumbnails
        #: The copies, without their planes.
        self.frames: list[Frame] = []
        self._room_bytes = min(_MOST_BYTES, shutil.disk_usage(tempfile.gettempdir()).free // 4)

    def add(self, frame: Frame, size_px: tuple[int, int]) -> None:
        factor = copy_factor(size_px)
        small = shrunk_frame(frame, factor)
        self.thumbnails.append(shrink(small.gray((size_px[0] // factor, size_px[1] // factor)), THUMBNAIL_PX))
        if self.planes.size_bytes < self._room_bytes:
            self.planes.append(*small.planes)
            self.frames.append(replace(small, planes=()))


@dataclass(frozen=True, eq=False)
class CopiedVideo:
    """A `Source`: a video with its small copies."""

    video: Video
    _copies: _Copies

    @property
    def size_px(self) -> tuple[int, int]:
        return self.video.size_px

    @property
    def times_s(self) -> Floats:
        return self.video.times_s

    def frames(self, indices: Iterable[int]) -> Iterator[Bytes]:
        return self.video.frames(indices)

    def small_frames(self, indices: Iterable[int]) -> Iterator[Frame]:
        """The frames at rising `indices`, shrunk by `copy_factor`. Those with no copy are decoded."""
        copies, wanted = self._copies, list(indices)
        later = [index for index in wanted if index >= len(copies.frames)]
        for index in wanted[: len(wanted) - len(later)]:
            yield replace(copies.frames[index], planes=copies.planes[index])
        for frame in self.video.decoded(later):
            yield shrunk_frame(frame, copy_factor(self.size_px))

    def thumbnails(self) -> Iterator[Bytes]:
        return (self._copies.thumbnails[index][0] for index in range(len(self.times_s)))


@contextmanager
def open_copied(video: Path | Video, capture_fps: float | None = None) -> Iterator[CopiedVideo]:
    """Decode a video, or a folder of pictures, and keep its copies until the block ends."""
    with scratch_file() as planes, scratch_file() as thumbnails:
        copies = _Copies(planes, thumbnails)
        if isinstance(video, Path):
            timeline = read_timeline(video, capture_fps, threads=core_count(), each_frame=copies.add)
            video = Video(video, timeline, threads=core_count())
        if not len(thumbnails):  # The times were known, or came from the pictures' names.
            for frame in video.decoded(range(len(video.times_s))):
                copies.add(frame, video.size_px)
        return_memory()  # The decoder's, which is most of the peak at 4K.
        yield CopiedVideo(video, copies)
