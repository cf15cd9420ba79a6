"""Grey copies of frames, kept because the checks look at each frame several times."""

import shutil
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pyarrow as pa

from golfswing.arrays import Bytes, Floats
from golfswing_builders.video.frames import shrink, small_factor
from golfswing_builders.video.scratch import ScratchFile, scratch_file

#: A store holds this much in memory. A video's small copies may take `SMALL_BYTES` of it, and then
#: up to `SCRATCH_BYTES` of disk: that is 4 minutes of 1080p at 240 frames a second.
MEMORY_BYTES, SMALL_BYTES, SCRATCH_BYTES = 4 * 10**8, 10**8, 2 * 10**9
_SPARE_DISK_BYTES = 2 * 10**9


@dataclass(frozen=True)
class Window:
    """A `box` (left, top, right, bottom) of the picture, shrunk by a `factor` that divides its edges."""

    box: tuple[int, int, int, int]
    factor: int

    @property
    def size(self) -> tuple[int, int]:
        """Its width and height once shrunk."""
        left, top, right, bottom = self.box
        return (right - left) // self.factor, (bottom - top) // self.factor

    def place(self, pixels: Floats) -> Floats:
        """Where the camera's pixels (..., 2) lie in the window."""
        return (pixels - self.box[:2] + 0.5) / self.factor - 0.5

    def pixels(self, places: Floats) -> Floats:
        """The reverse of `place`."""
        return (places + 0.5) * self.factor - 0.5 + self.box[:2]

    def holds(self, other: "Window") -> bool:
        """Whether the `other` window can be made from this one."""
        return enclosing([self, other]) == self

    def cut(self, shown: Bytes, box: tuple[int, int, int, int]) -> Bytes:
        """The part of a picture of this window that shows `box`."""
        left, top, right, bottom = ((edge - self.box[i % 2]) // self.factor for i, edge in enumerate(box))
        return shown[top:bottom, left:right]


def enclosing(windows: Sequence[Window]) -> Window:
    """The smallest window from which all of these can be made."""
    left, top, right, bottom = zip(*(window.box for window in windows), strict=True)
    return Window((min(left), min(top), max(right), max(bottom)), min(window.factor for window in windows))


def small_window(size_px: tuple[int, int]) -> Window:
    """The whole picture at the size of which every frame is kept."""
    return Window((0, 0, *size_px), small_factor(size_px))


@dataclass(frozen=True, eq=False)
class GrayCopies:
    """One window of one video. Each of its `frames` is a picture, or its index in the scratch file."""

    window: Window
    may_use_disk: bool
    frames: dict[int, Bytes | int] = field(default_factory=dict)

    @property
    def frame_bytes(self) -> int:
        return self.window.size[0] * self.window.size[1]


class GrayStore:
    """The copies of one or more videos, for one thread. When it is full it keeps no more."""

    def __init__(self, scratch: ScratchFile) -> None:
        self._scratch = scratch
        self._videos: dict[tuple[Path, tuple[int, int]], dict[Window, GrayCopies]] = {}
        #: The memory that it may still take.
        self.free_bytes = MEMORY_BYTES

    def find(self, path: Path, size_px: tuple[int, int], wanted: Window) -> GrayCopies | None:
        """The coarsest copies of a video, displayed at `size_px`, from which a window can be made."""
        fitting = [c for window, c in self._videos.get((path, size_px), {}).items() if window.holds(wanted)]
        return max(fitting, key=lambda copies: copies.window.factor, default=None)

    def add(self, path: Path, size_px: tuple[int, int], window: Window) -> GrayCopies:
        """The copies of one window of a video, empty at first. Only small ones may go to disk."""
        copies = GrayCopies(window, may_use_disk=window.factor > 1 and window == small_window(size_px))
        return self._videos.setdefault((path, size_px), {}).setdefault(window, copies)

    def put(self, copies: GrayCopies, index: int, gray: Bytes) -> bool:
        """Keep the window of the whole picture `gray`. Returns whether there was room."""
        if index in copies.frames:
            return True
        (left, top, right, bottom), size = copies.window.box, copies.frame_bytes
        shown = shrink(gray[top:bottom, left:right], copies.window.size)
        if size <= self.free_bytes and not (copies.may_use_disk and len(copies.frames) * size > SMALL_BYTES):
            # Arrow's pool hands the same pages to the next video. New pages cost as much as decoding does.
            kept = np.frombuffer(pa.allocate_buffer(size), np.uint8).reshape(shown.shape)
            np.copyto(kept, shown)
            copies.frames[index] = kept
            self.free_bytes -= size
        elif copies.may_use_disk and self._disk_has_room(size):
            with suppress(OSError):  # A quota does not show in the free room.
                self._scratch.append(shown)
                copies.frames[index] = len(self._scratch) - 1
        return index in copies.frames

    def get(self, copies: GrayCopies, index: int) -> Bytes:
        """A picture that was kept. It must not be changed."""
        kept = copies.frames[index]
        return self._scratch[kept][0] if isinstance(kept, int) else kept

    def empty(self, copies: GrayCopies) -> None:
        """Free the memory of copies that are not on disk."""
        self.free_bytes += len(copies.frames) * copies.frame_bytes
        copies.frames.clear()

    def _disk_has_room(self, size: int) -> bool:
        # The scratch folder may be in memory, so never take more than is left to others.
        written = self._scratch.size_bytes
        spare = shutil.disk_usage(tempfile.gettempdir()).free - max(written, _SPARE_DISK_BYTES)
        return size <= min(spare, SCRATCH_BYTES - written)


@contextmanager
def gray_store() -> Iterator[GrayStore]:
    with scratch_file() as scratch:
        yield GrayStore(scratch)
