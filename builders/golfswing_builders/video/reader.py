"""Videos and numbered picture folders, as a player shows them."""

from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import dropwhile
from pathlib import Path

import av
import cv2
import numpy as np
from av.video.reformatter import Interpolation, VideoReformatter

from golfswing.arrays import Bytes, Floats
from golfswing_builders.jobs.threads import tick
from golfswing_builders.video.containers import opened, orientation
from golfswing_builders.video.pictures import list_pictures, read_picture
from golfswing_builders.video.probing import Probe, Shortcuts, probe_video
from golfswing_schemas.errors import GolfSwingError


@dataclass(frozen=True, eq=False)
class Video:
    """`times_s` (N,) counts from the first decoded frame; `size_px` is (width, height) as displayed."""

    path: Path
    size_px: tuple[int, int]
    times_s: Floats
    #: The names of its pictures, if `path` is a folder.
    pictures: tuple[str, ...] = ()
    #: The way (x, y) in the displayed image in which the sensor's rows follow one another.
    sensor_down: tuple[float, float] = (0.0, 1.0)
    shortcuts: Shortcuts = field(default_factory=Shortcuts)

    def frames(self, indices: Iterable[int]) -> Iterator[Bytes]:
        """(height, width, 3) full-range BGR of the frames at rising `indices`."""
        if self.pictures:
            return (self._picture(index) for index in indices)
        return _displayed(self._decode(indices), "bgr24", self.size_px)

    def grays(self, indices: Iterable[int], size_px: tuple[int, int] | None = None) -> Iterator[Bytes]:
        """As `frames`, but (height, width) brightness, shrunk by area to `size_px`. Much quicker."""
        size = size_px or self.size_px
        if self.pictures:
            grays = (cv2.cvtColor(bgr, cv2.COLOR_BGR2GRAY) for bgr in self.frames(indices))
            return (
                np.asarray(cv2.resize(gray, size, interpolation=cv2.INTER_AREA), np.uint8) for gray in grays
            )
        return _displayed(self._decode(indices), "gray", size)

    def _picture(self, index: int) -> Bytes:
        tick(0)
        path = self.path / self.pictures[index]
        picture = read_picture(path)
        if picture.shape[1::-1] != self.size_px:
            raise GolfSwingError(f"{path}: its size differs from the first picture's.")
        return picture

    def _decode(self, indices: Iterable[int]) -> Iterator[av.VideoFrame]:
        wanted = deque(indices)
        if not wanted:
            return
        for numbered in (self._after_seeking(wanted[0]), self._from_start()):
            for index, frame in numbered:
                tick(0)
                if index == wanted[0]:
                    yield frame
                    wanted.popleft()
                    if not wanted:
                        return
        raise GolfSwingError(f"{self.path}: frame {wanted[0]} is gone. Did the file change?")

    def _from_start(self) -> Iterator[tuple[int, av.VideoFrame]]:
        with opened(self.path) as (container, stream):
            yield from enumerate(container.decode(stream))

    def _after_seeking(self, first: int) -> Iterator[tuple[int, av.VideoFrame]]:
        """Frames from a key frame before `first`, for as long as each bears the stamp that it should."""
        entries, stamps = self.shortcuts.entries, self.shortcuts.stamps
        if not (start := int(entries[entries <= first].max(initial=0))):
            return
        with opened(self.path) as (container, stream), suppress(av.FFmpegError):
            # The first frame may carry settings that hold for all.
            next(container.decode(stream), None)
            container.seek(int(stamps[start]), stream=stream)
            frames = dropwhile(lambda frame: (frame.pts or 0) < stamps[start], container.decode(stream))
            for index, frame in zip(range(start, len(stamps)), frames, strict=False):
                if frame.pts != stamps[index] or frame.is_corrupt:
                    return
                yield index, frame


def open_video(path: Path, capture_fps: float | None = None) -> Video:
    """This decodes the whole video."""
    return probed_video(path, probe_video(path, capture_fps))


def probed_video(path: Path, probe: Probe) -> Video:
    pictures = tuple(picture.name for picture in list_pictures(path)) if path.is_dir() else ()
    return Video(path, probe.size_px, probe.times_s, pictures, probe.sensor_down, probe.shortcuts)


def _displayed(
    frames: Iterable[av.VideoFrame], pixel_format: str, size_px: tuple[int, int]
) -> Iterator[Bytes]:
    reformatter = VideoReformatter()  # One for all frames, as each new one works out its filters again.
    for frame in frames:
        signs = orientation(frame)
        turned = signs[0, 0] == 0
        width, height = size_px[::-1] if turned else size_px
        pixels = reformatter.reformat(
            frame,
            width,
            height,
            pixel_format,
            interpolation=Interpolation.AREA,
            src_color_range=frame.color_range,
            dst_color_range="JPEG",
            threads=1,
        ).to_ndarray()
        x_step, y_step = signs.sum(axis=0).astype(int)
        shown = (pixels.swapaxes(0, 1) if turned else pixels)[::y_step, ::x_step]
        yield np.ascontiguousarray(shown, np.uint8)
