"""Videos and numbered picture folders, as a player shows them."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from itertools import count, dropwhile
from pathlib import Path

import av
import numpy as np
from av.video.reformatter import VideoReformatter

from golfswing.arrays import Bytes, Floats, Ints
from golfswing_builders.jobs.threads import tick
from golfswing_builders.video.containers import opened
from golfswing_builders.video.frames import Frame, from_decoder, shrink, small_factor
from golfswing_builders.video.grays import GrayCopies, GrayStore, Window, small_window
from golfswing_builders.video.pictures import list_pictures, read_picture
from golfswing_builders.video.timeline import LEAST_SKIP, Timeline, read_timeline
from golfswing_schemas.errors import GolfSwingError


@dataclass(frozen=True, eq=False)
class Video:
    """Grey frames come from the `store` if it has them, and else from the file. The pixels are the same."""

    path: Path
    timeline: Timeline
    store: GrayStore | None = None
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

    @property
    def period_s(self) -> float:
        """The usual time from one frame to the next."""
        return float(np.median(np.diff(self.times_s))) if len(self.times_s) > 1 else 1 / 60

    def frames(self, indices: Iterable[int]) -> Iterator[Bytes]:
        """(height, width, 3) full-range BGR of the frames at rising `indices`."""
        converter = VideoReformatter()  # One for all frames, as each new one works out its filters again.
        return (frame.bgr(self.size_px, converter) for frame in self.decoded(indices))

    def decoded(self, indices: Iterable[int]) -> Iterator[Frame]:
        """The frames at rising `indices`, as the decoder gives them."""
        return self._read_pictures(indices) if self.path.is_dir() else self._decode(list(indices))

    def grays(
        self,
        indices: Iterable[int],
        size_px: tuple[int, int] | None = None,
        box: tuple[int, int, int, int] | None = None,
    ) -> Iterator[Bytes]:
        """As `frames`, but much quicker: (height, width) brightness as stored, which is often 16 to 235.

        The `box` (left, top, right, bottom) is cut first, and then shrunk by area to `size_px`.
        """
        box, wanted = box or (0, 0, *self.size_px), list(indices)
        width, height = box[2] - box[0], box[3] - box[1]
        size = size_px or (width, height)
        # The coarsest copies that have the detail asked for, and whole pixels at the box's edges.
        factor, coarsest = small_factor(self.size_px), min(width / size[0], height / size[1])
        while factor > 1 and (factor > coarsest or any(edge % factor for edge in box)):
            factor //= 2
        grays: Iterator[Bytes]
        if self.store is None:
            grays = (_cropped(frame.gray(self.size_px), box) for frame in self.decoded(wanted))
        else:
            grays = self._kept_grays(self.store, wanted, Window(box, factor))
        return (shrink(gray, size) for gray in grays)

    def grays_in(self, window: Window, frames: Ints) -> Iterator[Bytes]:
        """The brightness in a window, for each of the rising `frames`."""
        return self.grays(frames.tolist(), window.size, window.box)

    def _kept_grays(self, store: GrayStore, indices: list[int], wanted: Window) -> Iterator[Bytes]:
        """The `wanted` box, at its scale or a finer one."""
        if (copies := store.find(self.path, self.size_px, wanted)) is None:
            whole = Window((0, 0, *self.size_px), wanted.factor)
            fits = len(self.times_s) * whole.size[0] * whole.size[1] <= store.free_bytes
            copies = store.add(self.path, self.size_px, whole if fits else wanted)

        def absent(some: Iterable[int]) -> list[int]:
            return [index for index in some if index not in copies.frames]

        if (missing := absent(indices)) and self.path.is_file():
            # The frames between these must be decoded anyway, and will be asked for next.
            spans = absent(range(len(self.times_s))), absent(range(missing[0], missing[-1] + 1))
            fitting = next((span for span in spans if len(span) * copies.frame_bytes <= store.free_bytes), [])
            for index, frame in zip(fitting, self.decoded(fitting), strict=True):
                store.put(copies, index, frame.gray(self.size_px))
        missing = absent(indices)
        fresh, to_decode = self.decoded(missing), set(missing)
        for index in indices:
            tick(0)
            if index not in to_decode:
                yield copies.window.cut(store.get(copies, index), wanted.box)
                continue
            gray = next(fresh).gray(self.size_px)
            if self.path.is_dir():
                store.put(copies, index, gray)
            yield _cropped(gray, wanted.box)

    @cached_property
    def _pictures(self) -> list[Path]:
        return list_pictures(self.path)

    def _read_pictures(self, indices: Iterable[int]) -> Iterator[Frame]:
        for index in indices:
            tick(0)
            picture = read_picture(self._pictures[index])
            if picture.shape[1::-1] != self.size_px:
                raise GolfSwingError(f"{self._pictures[index]}: its size differs from the first picture's.")
            yield Frame((picture,), self.size_px, "bgr24")

    def _decode(self, indices: list[int]) -> Iterator[Frame]:
        """It seeks past long stretches that are not wanted, until a seek goes wrong."""
        wanted, converter, key_frames = indices[::-1], VideoReformatter(), self.timeline.key_frames

        def next_start() -> int:
            return int(key_frames[key_frames <= wanted[-1]].max(initial=0))

        while wanted:
            start = next_start()
            for index, frame in self._after_seeking(start) if start else self._from_start():
                tick(0)
                if index == wanted[-1]:
                    wanted.pop()
                    yield from_decoder(frame, converter, self.path)
                    if not wanted or next_start() > index + LEAST_SKIP:
                        break
            else:
                if not start:
                    raise GolfSwingError(f"{self.path}: frame {wanted[-1]} is gone. Did the file change?")
                key_frames = key_frames[:0]

    def _from_start(self) -> Iterator[tuple[int, av.VideoFrame]]:
        with opened(self.path, self.threads) as (container, stream):
            yield from enumerate(container.decode(stream))

    def _after_seeking(self, start: int) -> Iterator[tuple[int, av.VideoFrame]]:
        """Frames from the key frame `start`, for as long as each has the timestamp that it should."""
        stamps = self.timeline.stamps
        with opened(self.path, self.threads) as (container, stream), suppress(av.FFmpegError):
            # The first frame may carry settings that hold for all.
            next(container.decode(stream), None)
            container.seek(int(stamps[start]), stream=stream)
            frames = dropwhile(lambda frame: (frame.pts or 0) < stamps[start], container.decode(stream))
            for index, frame in zip(range(start, len(stamps)), frames, strict=False):
                if frame.pts != stamps[index] or frame.is_corrupt:
                    return
                yield index, frame


def _cropped(gray: Bytes, box: tuple[int, int, int, int]) -> Bytes:
    """A copy, unless it is the whole picture: a view would keep the decoder's whole frame alive."""
    left, top, right, bottom = box
    return np.ascontiguousarray(gray[top:bottom, left:right])


def open_video(
    path: Path,
    capture_fps: float | None = None,
    store: GrayStore | None = None,
    *,
    threads: int = 1,
    detail: Callable[[Video], Window | None] = lambda first: None,
) -> Video:
    """Decode a whole video once, or list a folder of pictures, and return it.

    `capture_fps` is the rate at which it was taken, if the file does not tell. A `store` gets a small copy of
    each frame and, if they all fit, the window that `detail` chooses from a video of the first frame alone.
    """
    numbers = count()
    kept: list[GrayCopies] = []

    def keep(frame: Frame, size_px: tuple[int, int]) -> None:
        assert store
        index = next(numbers)
        if index == 0:
            small = small_window(size_px)
            window = detail(Video(path, Timeline(size_px, frame.size_px(), np.zeros(1), frame.turn[1])))
            windows = [small, window] if window and not small.holds(window) else [small]
            kept.extend(store.add(path, size_px, each) for each in windows)
        gray = frame.gray(size_px)
        store.put(kept[0], index, gray)
        if len(kept) > 1 and not store.put(kept[1], index, gray):
            store.empty(kept.pop())  # The room is better spent on the frames that turn out to be needed.

    return Video(path, read_timeline(path, capture_fps, threads, keep if store else None), store, threads)
