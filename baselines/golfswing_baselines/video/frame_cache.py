"""Small copies of a video's frames, kept in a scratch file so that the video is decoded only once.

The network's crop of a golfer is 256 pixels wide, so it seldom needs a large frame at full size.
"""

import shutil
import tempfile
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from av.video.reformatter import VideoReformatter

from golfswing.arrays import Bytes, Floats
from golfswing_baselines.models.mobile_pose.crops import Picture
from golfswing_builders.jobs.threads import core_count, return_memory
from golfswing_builders.video.frames import Frame, shrink
from golfswing_builders.video.reader import Video
from golfswing_builders.video.scratch import ScratchFile, scratch_file
from golfswing_builders.video.timeline import expected_times, read_timeline
from golfswing_schemas.errors import GolfSwingError

#: Work for another thread while a video is decoded. It gets the frames' likely times, and `wait_for`.
Prefetch = Callable[[Floats, Callable[[int], Picture]], None]

#: Cuts are found in gray thumbnails of this size.
THUMBNAIL_PX = (64, 64)
#: A frame is halved for as long as its shorter side stays at least this long.
_SHORTER_SIDE_PX = 480
#: The copies take at most this much, or a quarter of the disk's free room. Later frames are decoded again.
_MOST_BYTES = 10**9
_this_thread = threading.local()


def shrink_factor(size_px: Sequence[int]) -> int:
    """By what power of two frames of this size are shrunk. The sides stay even, as colour planes need."""
    factor = 1
    while min(size_px) >= 2 * factor * _SHORTER_SIDE_PX and not any(side % (4 * factor) for side in size_px):
        factor *= 2
    return factor


def shrunk(picture: Bytes, factor: int) -> Bytes:
    return shrink(picture, (-(-picture.shape[1] // factor), -(-len(picture) // factor)))


def shrunk_frame(frame: Frame, factor: int) -> Frame:
    """Shrinking a frame before its colours are converted is far quicker than after."""
    width, height = frame.stored_px
    if factor == 1 or width % (2 * factor) or not frame.format.endswith(("420p", "422p", "444p", "bgr24")):
        return frame  # `Frame.bgr` resizes it.
    colour_width = width if "444" in frame.format else width // 2
    widths = width, colour_width, colour_width
    planes = tuple(shrunk(plane[:, :own], factor) for plane, own in zip(frame.planes, widths, strict=False))
    return replace(frame, planes=planes, stored_px=(width // factor, height // factor))


class DecodedPicture(Picture):
    """A video's frame, whose colours are converted only if it is used, and by the thread that uses it."""

    def __init__(self, frame: Frame, size_px: tuple[int, int], factor: int) -> None:
        self._frame, self.size_px, self.factor, self.outputs = frame, size_px, factor, {}

    def bgr(self) -> Bytes:
        if not hasattr(self, "_bgr"):
            converter = vars(_this_thread).setdefault("converter", VideoReformatter())
            width, height = self.size_px
            self._bgr = self._frame.bgr((width // self.factor, height // self.factor), converter)
        return self._bgr


class _FrameCache:
    """A thumbnail of each frame that it is given, and a small copy of as many as there is room for."""

    def __init__(self, planes: ScratchFile, thumbnails: ScratchFile) -> None:
        self._planes, self.thumbnails = planes, thumbnails
        #: Of each copy: the frame without its planes, its displayed size, and its `Picture.outputs`.
        self._facts: list[tuple[Frame, tuple[int, int], dict[Any, Any]]] = []
        self._room_bytes = min(_MOST_BYTES, shutil.disk_usage(tempfile.gettempdir()).free // 4)
        self._changed, self._decoding = threading.Condition(), True

    def __len__(self) -> int:
        return len(self._facts)

    def add(self, frame: Frame, size_px: tuple[int, int]) -> None:
        factor = shrink_factor(size_px)
        small = shrunk_frame(frame, factor)
        self.thumbnails.append(shrink(small.gray((size_px[0] // factor, size_px[1] // factor)), THUMBNAIL_PX))
        if self._planes.size_bytes < self._room_bytes:
            self._planes.append(*small.planes)
            with self._changed:
                self._facts.append((replace(small, planes=()), size_px, {}))
                self._changed.notify()

    def picture(self, index: int) -> Picture:
        frame, size_px, outputs = self._facts[index]
        picture = DecodedPicture(replace(frame, planes=self._planes[index]), size_px, shrink_factor(size_px))
        picture.outputs = outputs
        return picture

    def wait_for(self, index: int) -> Picture:
        """As `picture`, once the frame is decoded. Raises `CancelledError` once the decoding is over."""
        with self._changed:
            self._changed.wait_for(lambda: index < len(self) or not self._decoding)
        if not self._decoding:
            raise CancelledError
        return self.picture(index)

    def finish(self) -> None:
        with self._changed:
            self._decoding = False
            self._changed.notify()


@dataclass(frozen=True, eq=False)
class CachedVideo:
    """A `Source`: a video with its small copies."""

    video: Video
    _cache: _FrameCache

    @property
    def size_px(self) -> tuple[int, int]:
        return self.video.size_px

    @property
    def times_s(self) -> Floats:
        return self.video.times_s

    def frames(self, indices: Iterable[int]) -> Iterator[Bytes]:
        return self.video.frames(indices)

    def pictures(self, indices: Iterable[int], factor: int) -> Iterator[Picture]:
        """The frames at rising `indices`, shrunk by `factor`. Those with no such copy are decoded again."""
        wanted, kept = list(indices), len(self._cache) if factor == shrink_factor(self.size_px) else 0
        yield from (self._cache.picture(index) for index in wanted if index < kept)
        for frame in self.video.decoded([index for index in wanted if index >= kept]):
            yield DecodedPicture(shrunk_frame(frame, factor), self.size_px, factor)

    def thumbnails(self) -> Iterator[Bytes]:
        return (self._cache.thumbnails[index][0] for index in range(len(self.times_s)))


@contextmanager
def open_cached(
    path: Path, capture_fps: float | None = None, prefetch: Prefetch | None = None
) -> Iterator[CachedVideo]:
    """Decode a video, or a folder of pictures, and keep its copies until the block ends."""
    with scratch_file() as planes, scratch_file() as thumbnails:
        cache = _FrameCache(planes, thumbnails)
        video = _decode_into(cache, path, capture_fps, prefetch)
        if path.is_dir():  # So far its pictures were only listed.
            for frame in video.decoded(range(len(video.times_s))):
                cache.add(frame, video.size_px)
        return_memory()  # The decoder's, which is most of the peak at 4K.
        yield CachedVideo(video, cache)


def _decode_into(
    cache: _FrameCache, path: Path, capture_fps: float | None, prefetch: Prefetch | None
) -> Video:
    """`prefetch` runs on a second thread, which has ended when this returns or raises."""

    def run_prefetch() -> None:
        if prefetch and path.is_file():
            with suppress(CancelledError, GolfSwingError):  # The decoder says what is wrong with a video.
                prefetch(expected_times(path, capture_fps), cache.wait_for)

    with ThreadPoolExecutor(1) as thread:
        try:  # The thread starts in here, or a Ctrl-C could leave it waiting for a frame for ever.
            prefetching = thread.submit(run_prefetch)
            # One of the decoder's threads waits while its frame is copied.
            timeline = read_timeline(path, capture_fps, threads=core_count() + 1, each_frame=cache.add)
        finally:
            cache.finish()
        prefetching.result()
    return Video(path, timeline, threads=core_count())
