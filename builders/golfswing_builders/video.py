"""Videos and numbered picture folders, as a player shows them. Video is only ever decoded forward."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import av
import cv2
import numpy as np
from av.container import InputContainer
from av.sidedata.sidedata import Type as SideData
from av.video.reformatter import Interpolation
from av.video.stream import VideoStream

from golfswing.arrays import Bytes, Floats
from golfswing.textfiles import require_file
from golfswing_builders.frame_times import times_from_numbers, times_from_stamps
from golfswing_builders.pictures import list_pictures, read_picture
from golfswing_schemas.errors import GolfSwingError

# Playlists and the like are left out: FFmpeg would follow them to other files and to the network.
_CONTAINERS = "mov,avi,matroska,mpegts,mpeg,asf,mxf,flv,nut,dv,ogg,yuv4mpegpipe,h264,hevc,mjpeg"
# These store no times, and FFmpeg makes up 25 frames a second for them.
_BARE_STREAMS = {"h264", "hevc", "mjpeg"}


@dataclass(frozen=True, eq=False)
class Video:
    """`times_s` (N,) counts from the first decoded frame; `size_px` is (width, height) as displayed."""

    path: Path
    size_px: tuple[int, int]
    times_s: Floats
    pictures: tuple[Path, ...] = ()
    #: The way (x, y) in the displayed image in which the sensor's rows follow one another.
    sensor_down: tuple[float, float] = (0.0, 1.0)

    def frames(self, indices: Iterable[int]) -> Iterator[Bytes]:
        """(height, width, 3) full-range BGR of the frames at rising `indices`."""
        if self.pictures:
            return (self._picture(index) for index in indices)
        return (_displayed(frame, "bgr24", self.size_px) for frame in self._decode(indices))

    def grays(self, indices: Iterable[int], size_px: tuple[int, int] | None = None) -> Iterator[Bytes]:
        """As `frames`, but (height, width) brightness, shrunk by area to `size_px`. Much quicker."""
        size = size_px or self.size_px
        if self.pictures:
            grays = (cv2.cvtColor(bgr, cv2.COLOR_BGR2GRAY) for bgr in self.frames(indices))
            return (
                np.asarray(cv2.resize(gray, size, interpolation=cv2.INTER_AREA), np.uint8) for gray in grays
            )
        return (_displayed(frame, "gray", size) for frame in self._decode(indices))

    def _picture(self, index: int) -> Bytes:
        picture = read_picture(self.pictures[index])
        if picture.shape[1::-1] != self.size_px:
            raise GolfSwingError(f"{self.pictures[index]}: its size differs from the first picture's.")
        return picture

    def _decode(self, indices: Iterable[int]) -> Iterator[av.VideoFrame]:
        with _opened(self.path) as (container, stream):
            decoded = enumerate(container.decode(stream))
            for wanted in indices:
                frame = next((frame for index, frame in decoded if index == wanted), None)
                if frame is None:
                    raise GolfSwingError(f"{self.path}: frame {wanted} is gone. Did the file change?")
                yield frame


def open_video(path: Path, capture_fps: float | None = None) -> Video:
    """Decode a video once, as headers lie, to learn its frames' times and that it is whole."""
    if path.is_dir():
        pictures = list_pictures(path)
        height, width, _ = read_picture(pictures[0]).shape
        return Video(path, (width, height), times_from_numbers(path, pictures, capture_fps), tuple(pictures))

    stamps: list[int | None] = []
    shapes = set()
    packets, end_s = 0, 0.0
    with _opened(path) as (container, stream):
        for packet in container.demux():
            if (stamp := packet.dts if packet.pts is None else packet.pts) is not None and packet.time_base:
                end_s = max(end_s, float((stamp + (packet.duration or 0)) * packet.time_base))
            if packet.stream is not stream:
                continue
            packets += packet.size > 0
            for frame in stream.decode(packet):
                if frame.is_corrupt or packet.is_corrupt:
                    raise _damaged(path, f"near frame {len(stamps)}")
                stamps.append(None if container.format.name in _BARE_STREAMS else frame.pts)
                down_x, down_y = _orientation(frame)[1].tolist()
                size_px = (frame.height, frame.width) if down_x else (frame.width, frame.height)
                shapes.add((size_px, (down_x, down_y)))
        if not stamps:
            raise _damaged(path, "it holds no frame")
        _refuse_if_cut(path, container, stream, packets, end_s)
        tick_s, stated_fps = float(stream.time_base or 0), float(stream.guessed_rate or 1)
    if len(shapes) > 1:
        raise GolfSwingError(f"{path}: its frames change size, so no one calibration fits. Split the video.")
    size_px, down = shapes.pop()
    times_s = times_from_stamps(path, stamps, tick_s, stated_fps, capture_fps)
    return Video(path, size_px, times_s, sensor_down=down)


@contextmanager
def _opened(path: Path) -> Iterator[tuple[InputContainer, VideoStream]]:
    require_file(path)
    options = {"format_whitelist": _CONTAINERS, "protocol_whitelist": "file"}
    try:
        with av.open(f"file:{path}", container_options=options, metadata_errors="ignore") as container:
            if not container.streams.video:
                raise GolfSwingError(f"{path}: it holds no video.")
            yield container, container.streams.video[0]
    except av.FFmpegError as error:
        raise GolfSwingError(
            f"{path}: not a video, or a cut or damaged one ({error.strerror}). Copy it again from its source."
        ) from None


def _damaged(path: Path, detail: str) -> GolfSwingError:
    return GolfSwingError(f"{path}: the video is cut or damaged ({detail}). Copy it again from its source.")


def _refuse_if_cut(
    path: Path, container: InputContainer, stream: VideoStream, packets: int, end_s: float
) -> None:
    """Compare what was read with the length that the header promises, where the format has one."""
    kind = container.format.name.split(",")[0]
    frame_s = 1 / float(stream.guessed_rate or 1)
    if kind == "mov":
        if packets < len(stream.index_entries):
            raise _damaged(path, f"{packets} of {len(stream.index_entries)} frames are there")
        return
    if kind == "avi":
        promised_s = stream.frames * float(stream.time_base or 0)  # Dropped frames are counted too.
    elif kind == "matroska":
        promised_s = (container.duration or 0) / av.time_base
    else:
        return
    if end_s < promised_s - 1.5 * frame_s:
        raise _damaged(path, f"it ends at {end_s:.3f} s of {promised_s:.3f} s")


def _orientation(frame: av.VideoFrame) -> Floats:
    """The signs (2, 2) of the display matrix: shown (x, y) = stored (x, y) @ this."""
    tag = frame.side_data.get(SideData.DISPLAYMATRIX)
    if tag is None:
        return np.eye(2)
    return np.rint(np.frombuffer(bytes(tag), np.int32).reshape(3, 3)[:2, :2] / 2**16).clip(-1, 1)


def _displayed(frame: av.VideoFrame, pixel_format: str, size_px: tuple[int, int]) -> Bytes:
    signs = _orientation(frame)
    turned = signs[0, 0] == 0
    width, height = size_px[::-1] if turned else size_px
    pixels = frame.to_ndarray(
        width=width,
        height=height,
        format=pixel_format,
        interpolation=Interpolation.AREA,
        src_color_range=frame.color_range,
        dst_color_range="JPEG",
        threads=1,
    )
    x_step, y_step = signs.sum(axis=0).astype(int)
    return np.ascontiguousarray((pixels.swapaxes(0, 1) if turned else pixels)[::y_step, ::x_step], np.uint8)
