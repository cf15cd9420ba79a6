"""What `run` and `estimate` read: a video, a folder of numbered pictures, one picture, or arrays."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import chain
from os import PathLike
from pathlib import Path
from typing import Any, Protocol, SupportsFloat

import cv2
import numpy as np
from PIL import Image, ImageOps

from golfswing.arrays import Bytes, Floats
from golfswing_baselines.models.mobile_pose.crops import Picture
from golfswing_baselines.video.frame_cache import (
    THUMBNAIL_PX,
    CachedVideo,
    Prefetch,
    open_cached,
    shrink_factor,
    shrunk,
)
from golfswing_builders.video.frames import shrink
from golfswing_builders.video.pictures import SUFFIXES, read_picture
from golfswing_builders.video.scratch import scratch_file
from golfswing_schemas import limits
from golfswing_schemas.errors import GolfSwingError

#: By an array's shape after its height and width.
_TO_BGR = {
    (): cv2.COLOR_GRAY2BGR,
    (1,): cv2.COLOR_GRAY2BGR,
    (3,): cv2.COLOR_RGB2BGR,
    (4,): cv2.COLOR_RGBA2BGR,
}


class Source(Protocol):
    @property
    def size_px(self) -> tuple[int, int]:
        """Width and height."""

    @property
    def times_s(self) -> Floats:
        """Each frame's time, from the first frame."""

    def frames(self, indices: Iterable[int]) -> Iterator[Bytes]:
        """The BGR frames at rising `indices`."""


@dataclass(frozen=True, eq=False)
class Pictures:
    """A `Source` that is no video file."""

    #: From a frame's number to its BGR picture.
    read: Callable[[int], Bytes]
    size_px: tuple[int, int]
    times_s: Floats

    def frames(self, indices: Iterable[int]) -> Iterator[Bytes]:
        return map(self.read, indices)


def _still(bgr: Bytes) -> Pictures:
    """One picture, as a video of one frame."""
    return Pictures(lambda _: bgr, (bgr.shape[1], bgr.shape[0]), np.zeros(1))


def is_picture(path: Path) -> bool:
    return path.suffix.lower() in SUFFIXES and path.is_file()


@contextmanager
def open_source(video: Any, fps: float | None = None, prefetch: Prefetch | None = None) -> Iterator[Source]:
    """`video` is what `estimate` takes. `fps` is the camera's rate, for slow motion, a folder or arrays."""
    fps = None if fps is None else _checked_rate(fps)
    if isinstance(video, str | PathLike):
        if is_picture(path := Path(video)):
            yield _still(read_picture(path))
        else:
            with open_cached(path, fps, prefetch) as cached:
                yield cached
    elif isinstance(video, Image.Image) or getattr(video, "ndim", 4) != 4 or not isinstance(video, Iterable):
        yield _still(_as_bgr(video, "The picture"))
    else:
        with _open_frames(video, fps) as source:
            yield source


def _checked_rate(fps: object) -> float:
    """As a float: a `Fraction`, which PyAV gives, would make the times an array of objects."""
    if not isinstance(fps, SupportsFloat) or not 0 < float(fps) < np.inf:
        raise GolfSwingError(f"The frame rate must be a number above 0, and is {fps!r}.")
    return float(fps)


@contextmanager
def _open_frames(frames: Iterable[Any], fps: float | None) -> Iterator[Source]:
    """Frames are needed several times, so those that an iterator gives only once wait in a scratch file."""
    if fps is None:
        raise GolfSwingError("Frames have no times of their own. Give their rate, as in fps=60.")
    rest = iter(frames)
    if (first := next(rest, None)) is None:
        raise GolfSwingError("There are no frames.")
    shape = _as_bgr(first, "Frame 0").shape

    def checked(index: int, frame: Any) -> Bytes:
        if (bgr := _as_bgr(frame, f"Frame {index}")).shape != shape:
            raise GolfSwingError(f"Frame {index} differs in size from frame 0. Give frames of one size.")
        return bgr

    size_px = shape[1], shape[0]
    if isinstance(frames, Sequence | np.ndarray):
        limits.VIDEO_FRAMES.check(len(frames))
        yield Pictures(lambda index: checked(index, frames[index]), size_px, np.arange(len(frames)) / fps)
        return
    with scratch_file() as kept:
        for index, frame in enumerate(chain([first], rest)):
            limits.VIDEO_FRAMES.check(index + 1)
            kept.append(checked(index, frame))
        yield Pictures(lambda index: kept[index][0], size_px, np.arange(len(kept)) / fps)


def _as_bgr(picture: Any, name: str) -> Bytes:
    """From a PIL image, turned as its EXIF tag says, or an array of RGB, RGBA or gray bytes."""
    if isinstance(picture, Image.Image):
        picture = ImageOps.exif_transpose(picture)
        # Pillow would clip deeper pictures to bytes.
        picture = picture if picture.mode.startswith(("I", "F")) else picture.convert("RGB")
    array = np.asarray(picture)
    if array.dtype != np.uint8 or array.ndim < 2 or array.shape[2:] not in _TO_BGR or not array.size:
        given = f"{array.dtype} of shape {array.shape}" if array.ndim else f"a {type(picture).__name__}"
        raise GolfSwingError(
            f"{name} is {given}. Give a PIL image, or an RGB array (height, width, 3) of uint8."
        )
    limits.PICTURE_PIXELS.check(array.shape[0] * array.shape[1])
    return np.asarray(cv2.cvtColor(np.ascontiguousarray(array), _TO_BGR[array.shape[2:]]), np.uint8)


def pictures_of(source: Source, indices: Iterable[int], *, whole: bool = False) -> Iterator[Picture]:
    """As `source.frames`. Unless they are wanted `whole`, large ones come as small copies."""
    factor = 1 if whole else shrink_factor(source.size_px)
    if isinstance(source, CachedVideo):
        return source.pictures(indices, factor)
    return (Picture(shrunk(bgr, factor), factor) for bgr in source.frames(indices))


def thumbnails(source: Source) -> Iterator[Bytes]:
    """The brightness of every frame, at `THUMBNAIL_PX`."""
    if isinstance(source, CachedVideo):
        return source.thumbnails()
    frames = source.frames(range(len(source.times_s)))
    grays = (np.asarray(cv2.cvtColor(bgr, cv2.COLOR_BGR2GRAY), np.uint8) for bgr in frames)
    return (shrink(gray, THUMBNAIL_PX) for gray in grays)
