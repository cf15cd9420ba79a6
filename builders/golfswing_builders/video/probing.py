"""Decoding a video once, as headers lie, to learn its frames' times and that it is whole."""

from dataclasses import dataclass, field
from pathlib import Path

import av
import numpy as np
from av.container import InputContainer
from av.video.frame import PictureType
from av.video.stream import VideoStream

from golfswing.arrays import Floats, Ints
from golfswing_builders.jobs.threads import tick
from golfswing_builders.video.containers import opened, orientation
from golfswing_builders.video.frame_times import times_from_numbers, times_from_stamps
from golfswing_builders.video.pictures import list_pictures, read_picture
from golfswing_schemas import limits
from golfswing_schemas.errors import GolfSwingError

# These store no times, and FFmpeg makes up 25 frames a second for them.
_BARE_STREAMS = {"h264", "hevc", "mjpeg"}
# These index their key frames. In the others, FFmpeg seeks by guessing.
_INDEXED = {"mov", "matroska"}
_LEAST_SKIP = 32


@dataclass(frozen=True, eq=False)
class Shortcuts:
    """The frames `entries` (K,) from which decoding may start, and the timestamp of every frame (N,)."""

    entries: Ints = field(default_factory=lambda: np.empty(0, np.int64))
    stamps: Ints = field(default_factory=lambda: np.empty(0, np.int64))


@dataclass(frozen=True, eq=False)
class Probe:
    """What a `Video` knows of its content."""

    size_px: tuple[int, int]
    times_s: Floats
    sensor_down: tuple[float, float] = (0.0, 1.0)
    shortcuts: Shortcuts = field(default_factory=Shortcuts)


def probe_video(path: Path, capture_fps: float | None) -> Probe:
    if path.is_dir():
        pictures = list_pictures(path)
        limits.VIDEO_FRAMES.check(len(pictures), path)
        height, width, _ = read_picture(pictures[0]).shape
        return Probe((width, height), times_from_numbers(path, pictures, capture_fps))

    with opened(path) as (container, stream):
        # Counting packets is far quicker than decoding them.
        limits.VIDEO_FRAMES.check(stream.frames or sum(p.size > 0 for p in container.demux(stream)), path)

    stamps: list[int | None] = []
    entries, shapes = [], set()
    packets, end_s = 0, 0.0
    with opened(path) as (container, stream):
        kind = container.format.name.split(",")[0]
        for packet in container.demux():
            if (stamp := packet.dts if packet.pts is None else packet.pts) is not None and packet.time_base:
                end_s = max(end_s, float((stamp + (packet.duration or 0)) * packet.time_base))
            if packet.stream is not stream:
                continue
            tick(0)
            packets += packet.size > 0
            for frame in stream.decode(packet):
                if frame.is_corrupt or packet.is_corrupt:
                    raise _damaged(path, f"near frame {len(stamps)}")
                if frame.key_frame and frame.pict_type == PictureType.I and len(stamps) >= _LEAST_SKIP:
                    entries.append(len(stamps))
                stamps.append(None if kind in _BARE_STREAMS else frame.pts)
                limits.VIDEO_FRAMES.check(len(stamps), path)
                down_x, down_y = orientation(frame)[1].tolist()
                size_px = (frame.height, frame.width) if down_x else (frame.width, frame.height)
                shapes.add((size_px, (down_x, down_y)))
        if not stamps:
            raise _damaged(path, "it holds no frame")
        _refuse_if_cut(path, kind, container, stream, packets, end_s)
        tick_s, stated_fps = float(stream.time_base or 0), float(stream.guessed_rate or 1)
    if len(shapes) > 1:
        raise GolfSwingError(f"{path}: its frames change size, so no one calibration fits. Split the video.")
    size_px, down = shapes.pop()
    times_s = times_from_stamps(path, stamps, tick_s, stated_fps, capture_fps)
    if kind in _INDEXED and entries and None not in stamps and (np.diff(np.array(stamps)) > 0).all():
        return Probe(size_px, times_s, down, Shortcuts(np.array(entries), np.array(stamps)))
    return Probe(size_px, times_s, down)


def _damaged(path: Path, detail: str) -> GolfSwingError:
    return GolfSwingError(f"{path}: the video is cut or damaged ({detail}). Copy it again from its source.")


def _refuse_if_cut(
    path: Path, kind: str, container: InputContainer, stream: VideoStream, packets: int, end_s: float
) -> None:
    """Compare what was read with the length that the header promises, where the format has one."""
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
