"""Videos and numbered picture folders, as a player shows them."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from itertools import dropwhile
from pathlib import Path

import av
from av.video.reformatter import VideoReformatter

from golfswing.arrays import Bytes, Floats
from golfswing_builders.jobs.threads import tick
from golfswing_builders.video.containers import opened
from golfswing_builders.video.frames import Frame, FrameStore, from_decoder, shrink, small_factor
from golfswing_builders.video.pictures import list_pictures, read_picture
from golfswing_builders.video.timeline import Timeline, read_timeline
from golfswing_schemas.errors import GolfSwingError


@dataclass(frozen=True, eq=False)
class Video:
    """Frames come from the `store` if it has them, and else from the file. The pixels are the same."""

    path: Path
    timeline: Timeline
    store: FrameStore | None = None
    #: The decoder's threads.
    threads: int = 1

    @property
    def size_px(self) -> tuple[int, int]:
        """Width and height as displayed."""
        return self.timeline.size_px

    @property
    def times_s(self) -> Floats:
        """Each frame's time, from the first frame."""
        return self.timeline.times_s

    def frames(self, indices: Iterable[int]) -> Iterator[Bytes]:
        """(height, width, 3) full-range BGR of the frames at rising `indices`."""
        converter = VideoReformatter()  # One for all frames, as each new one works out its filters again.
        return (frame.bgr(self.size_px, converter) for frame in self.decoded(indices))

    def decoded(self, indices: Iterable[int]) -> Iterator[Frame]:
        """The frames at rising `indices`, as the decoder gives them."""
        return self._frames(list(indices), planes=3)

    def grays(
        self,
        indices: Iterable[int],
        size_px: tuple[int, int] | None = None,
        box: tuple[int, int, int, int] | None = None,
    ) -> Iterator[Bytes]:
        """As `frames`, but much quicker: (height, width) brightness as stored, which is often 16 to 235.

        The `box` (left, top, right, bottom) is cut first, and then shrunk by area to `size_px`.
        """
        left, top, right, bottom = box = box or (0, 0, *self.size_px)
        size, wanted = size_px or (right - left, bottom - top), list(indices)
        factor = small_factor(self.size_px)
        while factor > 1 and (
            factor * size[0] > right - left
            or factor * size[1] > bottom - top
            or any(edge % factor for edge in box)
        ):
            factor //= 2
        if self.store and (factor == small_factor(self.size_px) or not self.store.whole):
            left, top, right, bottom = (edge // factor for edge in box)
            grays = self._kept_grays(self.store, wanted, factor)
        else:
            grays = (frame.gray(self.size_px) for frame in self._frames(wanted, planes=1))
        return (shrink(gray[top:bottom, left:right], size) for gray in grays)

    def _kept_grays(self, store: FrameStore, indices: list[int], factor: int) -> Iterator[Bytes]:
        """Whole pictures shrunk by `factor`.

        Others will be asked for next. So if all fit in the store, or all from the first of these to the last,
        they are decoded and kept now.
        """
        width, height = size = self.size_px[0] // factor, self.size_px[1] // factor

        def absent(wanted: Iterable[int]) -> list[int]:
            return [index for index in wanted if (self.path, index, self.size_px, factor) not in store]

        if (missing := absent(indices)) and self.path.is_file():
            spans = absent(range(len(self.times_s))), absent(range(missing[0], missing[-1] + 1))
            fitting = next((span for span in spans if len(span) * width * height <= store.room("fine")), [])
            for index, frame in zip(fitting, self._frames(fitting, planes=1), strict=True):
                store.put_gray(self.path, index, frame, self.size_px, factor)
        fresh, to_decode = self._frames(missing := absent(indices), planes=1), set(missing)
        for index in indices:
            if index in to_decode:
                yield shrink(next(fresh).gray(self.size_px), size)
            else:
                yield store.get((self.path, index, self.size_px, factor)).planes[0]

    def _frames(self, indices: list[int], planes: int) -> Iterator[Frame]:
        store = self.store
        absent = {index for index in indices if not (store and (self.path, index) in store)}
        read = self._read_pictures if self.path.is_dir() else self._decode
        fresh = read([index for index in indices if index in absent])
        for index in indices:
            tick(0)
            if store and index not in absent:
                yield store.get((self.path, index), planes)
                continue
            frame = next(fresh)
            if store:
                store.put((self.path, index), frame, "whole")
            yield frame

    @cached_property
    def _pictures(self) -> list[Path]:
        return list_pictures(self.path)

    def _read_pictures(self, indices: list[int]) -> Iterator[Frame]:
        for index in indices:
            picture = read_picture(self._pictures[index])
            if picture.shape[1::-1] != self.size_px:
                raise GolfSwingError(f"{self._pictures[index]}: its size differs from the first picture's.")
            yield Frame((picture,), self.size_px, "bgr24")

    def _decode(self, indices: list[int]) -> Iterator[Frame]:
        wanted, converter = indices[::-1], VideoReformatter()
        for numbered in (self._after_seeking(indices[0]), self._from_start()):
            for index, frame in numbered:
                tick(0)
                if index == wanted[-1]:
                    wanted.pop()
                    yield from_decoder(frame, converter, self.path)
        raise GolfSwingError(f"{self.path}: frame {wanted[-1]} is gone. Did the file change?")

    def _from_start(self) -> Iterator[tuple[int, av.VideoFrame]]:
        with opened(self.path, self.threads) as (container, stream):
            yield from enumerate(container.decode(stream))

    def _after_seeking(self, first: int) -> Iterator[tuple[int, av.VideoFrame]]:
        """Frames from a key frame before `first`, for as long as each bears the stamp that it should."""
        key_frames, stamps = self.timeline.key_frames, self.timeline.stamps
        if not (start := int(key_frames[key_frames <= first].max(initial=0))):
            return
        with opened(self.path, self.threads) as (container, stream), suppress(av.FFmpegError):
            # The first frame may carry settings that hold for all.
            next(container.decode(stream), None)
            container.seek(int(stamps[start]), stream=stream)
            frames = dropwhile(lambda frame: (frame.pts or 0) < stamps[start], container.decode(stream))
            for index, frame in zip(range(start, len(stamps)), frames, strict=False):
                if frame.pts != stamps[index] or frame.is_corrupt:
                    return
                yield index, frame


def open_video(
    path: Path,
    capture_fps: float | None = None,
    store: FrameStore | None = None,
    *,
    threads: int = 1,
) -> Video:
    """Decode a whole video once, or list a folder of pictures, and return it.

    `capture_fps` is the rate at which it was taken, if the file does not tell. What a `store` keeps need not
    be decoded again.
    """
    return Video(path, read_timeline(path, capture_fps, store, threads), store, threads)
