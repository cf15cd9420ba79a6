"""Decoded frames, and the store that keeps them, or grey copies, for those who look at them again."""

import re
import shutil
import tempfile
from collections import Counter
from collections.abc import Hashable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import IO, Literal

import av
import cv2
import numpy as np
from av.sidedata.sidedata import Type as SideData
from av.video.reformatter import Interpolation, VideoReformatter

from golfswing.arrays import Bytes
from golfswing_schemas.errors import GolfSwingError

#: A frame as it was decoded; the smallest grey copy of one; and a larger grey copy.
Kind = Literal["whole", "small", "fine"]
#: What a store may hold of each kind: 6 GB is 8 s of 1080p at 240 frames a second.
ROOM_BYTES: dict[Kind, int] = {"whole": 6 * 10**9, "small": 2 * 10**9, "fine": 2 * 10**8}
#: Of each kind of grey copy, this much stays in memory.
_MEMORY_BYTES = 2 * 10**8
_SPARE_BYTES = 2 * 10**9
_SMALL_SIDE_PX = 135
# FFmpeg's numbers for these colour matrices.
_YCGCO, _BT2020, _BT2020_CONSTANT_LUMINANCE = 8, 9, 10


@dataclass(frozen=True, eq=False, slots=True)
class Frame:
    """A picture as the decoder gave it: 8-bit Y, U and V planes with padded rows, or one plane of BGR."""

    planes: tuple[Bytes, ...]
    stored_px: tuple[int, int]
    format: str
    colorspace: int = 0
    color_range: int = 0
    #: The signs of the display matrix: shown (x, y) = stored (x, y) @ this.
    turn: tuple[tuple[int, int], tuple[int, int]] = ((1, 0), (0, 1))

    def size_px(self, pixel_aspect: float = 1) -> tuple[int, int]:
        """Width and height as displayed, if each pixel is `pixel_aspect` times as wide as it is high."""
        width, height = round(self.stored_px[0] * pixel_aspect), self.stored_px[1]
        return (width, height) if self.turn[0][0] else (height, width)

    def gray(self, size_px: tuple[int, int]) -> Bytes:
        """The brightness (height, width) as displayed at `size_px`. It needs the first plane alone."""
        first = self.planes[0][:, : self.stored_px[0]]
        gray = np.asarray(cv2.cvtColor(first, cv2.COLOR_BGR2GRAY), np.uint8) if first.ndim == 3 else first
        return _resized(self._turned(gray), size_px)

    def bgr(self, size_px: tuple[int, int], converter: VideoReformatter) -> Bytes:
        """Full-range BGR (height, width, 3) as displayed at `size_px`."""
        if self.format == "bgr24":
            return _resized(self._turned(self.planes[0]), size_px)
        # Planes are turned several times more quickly than BGR, if their colour is as fine across as down.
        width, height = self.stored_px
        alike = self.format.endswith("444p") or (self.format.endswith("420p") and not (width | height) % 2)
        frame = av.VideoFrame(*(self.size_px() if alike else self.stored_px), self.format)
        frame.colorspace, frame.color_range = self.colorspace, self.color_range
        for source, target in zip(self.planes, _planes(frame), strict=True):
            plane = self._turned(source[:, : width * len(source) // height]) if alike else source
            columns = min(plane.shape[1], target.shape[1])
            target[:, :columns] = plane[:, :columns]
        picture = _to_bgr(frame, converter)
        return _resized(picture if alike else self._turned(picture), size_px)

    def _turned(self, stored: Bytes) -> Bytes:
        (a, b), (c, d) = self.turn
        picture = stored if a else cv2.transpose(stored)
        if (flip := {(-1, 1): 1, (1, -1): 0, (-1, -1): -1}.get((a + c, b + d))) is not None:
            picture = cv2.flip(picture, flip)
        return np.asarray(picture, np.uint8)


def _resized(picture: Bytes, size_px: tuple[int, int]) -> Bytes:
    """For a video whose pixels are not square."""
    if picture.shape[1::-1] == size_px:
        return picture
    return np.asarray(cv2.resize(picture, size_px, interpolation=cv2.INTER_CUBIC), np.uint8)


def from_decoder(frame: av.VideoFrame, converter: VideoReformatter, path: Path) -> Frame:
    """PyAV's frame as a `Frame`, with no copy if it is 8-bit YUV. Use one `converter` for a whole video."""
    signs = np.eye(2)
    if (tag := frame.side_data.get(SideData.DISPLAYMATRIX)) is not None:
        signs = np.frombuffer(bytes(tag), np.int32).reshape(3, 3)[:2, :2] / 2**16
    a, b, c, d = np.rint(signs).clip(-1, 1).astype(int).ravel().tolist()
    name, size_px, turn = frame.format.name, (frame.width, frame.height), ((a, b), (c, d))
    if frame.colorspace == _BT2020_CONSTANT_LUMINANCE:
        # FFmpeg cannot convert it. The usual BT.2020 matrix gives the same greys, and colours that are near.
        frame.colorspace = _BT2020
    if frame.colorspace == _YCGCO or frame.colorspace > _BT2020:
        raise GolfSwingError(
            f"{path}: its colours are stored in a way that is not read. Convert it to BT.709."
        )
    if not name.startswith("yuv"):
        return Frame((_to_bgr(frame, converter),), size_px, "bgr24", turn=turn)
    if not re.fullmatch(r"yuvj?4\d\dp", name):
        frame = converter.reformat(frame, format="yuv420p" if "420" in name else "yuv444p", threads=1)
    return Frame(_planes(frame), size_px, frame.format.name, frame.colorspace, frame.color_range, turn)


def _planes(frame: av.VideoFrame) -> tuple[Bytes, ...]:
    return tuple(np.frombuffer(p, np.uint8).reshape(-1, p.line_size) for p in frame.planes)  # type: ignore[call-overload]


def _to_bgr(frame: av.VideoFrame, converter: VideoReformatter) -> Bytes:
    converted = converter.reformat(
        frame,
        format="bgr24",
        interpolation=Interpolation.AREA,
        src_color_range=frame.color_range,
        dst_color_range="JPEG",
        threads=1,
    )
    return np.ascontiguousarray(converted.to_ndarray(), np.uint8)


def small_factor(size_px: tuple[int, int]) -> int:
    """The power of two by which the small frames of a video are shrunk."""
    factor = 1
    while not any(side % (2 * factor) for side in size_px) and min(size_px) >= 2 * factor * _SMALL_SIDE_PX:
        factor *= 2
    return factor


def shrink(gray: Bytes, size_px: tuple[int, int]) -> Bytes:
    """By area. It halves first, which is quick, and makes a small frame give what the whole one gives."""
    picture: np.ndarray = gray
    while all(
        own % 2 == 0 and own >= 2 * side for own, side in zip(picture.shape[::-1], size_px, strict=True)
    ):
        picture = cv2.resize(picture, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    if picture.shape[::-1] != size_px:
        picture = cv2.resize(picture, size_px, interpolation=cv2.INTER_AREA)
    return np.ascontiguousarray(picture, np.uint8)


class FrameStore:
    """Frames by key, uncompressed, in memory or in a scratch `file`. For one thread.

    When it is full, or the disk nearly is, it keeps no more. With `whole` false it keeps only grey copies.
    """

    def __init__(self, file: IO[bytes], whole: bool = True) -> None:
        self.whole = whole
        self._file, self._written = file, 0
        self._used: Counter[Kind] = Counter()
        self._held: dict[Hashable, Frame] = {}
        self._index: dict[Hashable, tuple[int, list[tuple[int, ...]], Frame]] = {}

    def __contains__(self, key: Hashable) -> bool:
        return key in self._held or key in self._index

    def room(self, kind: Kind) -> int:
        """The bytes of this kind that it may still take."""
        return ROOM_BYTES[kind] - self._used[kind]

    def put(self, key: Hashable, frame: Frame, kind: Kind) -> None:
        size, start = sum(plane.nbytes for plane in frame.planes), self._written
        if key in self or (kind == "whole" and not self.whole) or size > self.room(kind):
            return
        if kind != "whole" and self._used[kind] + size <= _MEMORY_BYTES:
            self._held[key] = frame
            self._used[kind] += size
        # The scratch folder may be in memory, so never take more than is left to others.
        elif shutil.disk_usage(tempfile.gettempdir()).free >= max(start, _SPARE_BYTES) + size:
            with suppress(OSError):  # A quota does not show in the free room.
                self._file.seek(start)
                if sum(self._file.write(plane.data) for plane in frame.planes) == size:
                    self._index[key] = start, [p.shape for p in frame.planes], replace(frame, planes=())
                    self._used[kind] += size
                    self._written += size

    def get(self, key: Hashable, planes: int = 3) -> Frame:
        """The frame, with at least its first `planes` planes. They must not be changed."""
        if key in self._held:
            return self._held[key]
        start, shapes, frame = self._index[key]
        arrays = tuple(np.empty(shape, np.uint8) for shape in shapes[:planes])
        self._file.seek(start)
        for array in arrays:
            self._file.readinto(array.data)  # type: ignore[attr-defined]
        return replace(frame, planes=arrays)

    def put_gray(self, path: Path, index: int, frame: Frame, size_px: tuple[int, int], factor: int) -> None:
        """Keep the frame's brightness, as displayed at `size_px` and then shrunk by `factor`."""
        size = size_px[0] // factor, size_px[1] // factor
        # A copy, as a view would keep the decoder's whole frame alive.
        gray = np.require(shrink(frame.gray(size_px), size), requirements="O")
        kind: Kind = "small" if factor == small_factor(size_px) else "fine"
        self.put((path, index, size_px, factor), Frame((gray,), size, "gray"), kind)


@contextmanager
def frame_store(whole: bool = True) -> Iterator[FrameStore]:
    """An empty store with a nameless scratch file, which goes when it is closed or the process is killed."""
    with tempfile.TemporaryFile(buffering=0) as file:
        yield FrameStore(file, whole)
