"""Decoded frames, in colour and in grey, as a player shows them."""

import re
from dataclasses import dataclass
from pathlib import Path

import av
import cv2
import numpy as np
from av.sidedata.sidedata import Type as SideData
from av.video.reformatter import Interpolation, VideoReformatter

from golfswing.arrays import Bytes
from golfswing.crops import halved
from golfswing_schemas.errors import GolfSwingError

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
        even = width % 2 == 0 and height % 2 == 0
        alike = self.format.endswith("444p") or (self.format.endswith("420p") and even)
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


def shrink(picture: Bytes, size_px: tuple[int, int]) -> Bytes:
    """Resize by area, in halves first: that is quick, and a halved copy then gives the same pixels."""
    while all(
        own % 2 == 0 and own >= 2 * side for own, side in zip(picture.shape[1::-1], size_px, strict=True)
    ):
        picture = halved(picture)
    if picture.shape[1::-1] == size_px:
        return picture
    return np.asarray(cv2.resize(picture, size_px, interpolation=cv2.INTER_AREA), np.uint8)
