"""The first pass through a video. Headers can be wrong: only decoding gives its times and finds damage."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

import av
import numpy as np
from av.container import InputContainer
from av.video.frame import PictureType
from av.video.reformatter import VideoReformatter
from av.video.stream import VideoStream

from golfswing.arrays import Floats, Ints
from golfswing_builders.jobs.threads import tick
from golfswing_builders.video.containers import opened, pixel_aspect, tagged_capture_fps
from golfswing_builders.video.frame_times import times_from_numbers, times_from_stamps
from golfswing_builders.video.frames import Frame, from_decoder
from golfswing_builders.video.pictures import list_pictures, read_picture
from golfswing_schemas import limits
from golfswing_schemas.errors import GolfSwingError

# These store no times, and FFmpeg makes up 25 frames a second for them.
_BARE_STREAMS = {"h264", "hevc", "mjpeg"}
# These index their key frames. In the others, FFmpeg seeks by guessing.
_INDEXED = {"mov", "matroska"}
#: Seeking past fewer frames than this saves no time.
LEAST_SKIP = 32


@dataclass(frozen=True, eq=False)
class Timeline:
    """What the pass learns of a video. `times_s` (N,) counts from the first frame."""

    #: Width and height as a player shows it.
    size_px: tuple[int, int]
    #: The same before its pixels are made square.
    stored_px: tuple[int, int]
    times_s: Floats
    #: The way (x, y) in the displayed image in which the sensor's rows follow one another.
    sensor_down: tuple[int, int] = (0, 1)
    #: The frames from which decoding may start and, if there are any, every frame's timestamp.
    key_frames: Ints = field(default_factory=lambda: np.empty(0, np.int64))
    stamps: Ints = field(default_factory=lambda: np.empty(0, np.int64))


def read_timeline(
    path: Path,
    capture_fps: float | None,
    threads: int = 1,
    each_frame: Callable[[Frame, tuple[int, int]], None] | None = None,
) -> Timeline:
    """Decode every frame, and hand it to `each_frame` with its displayed size. A folder is only listed."""
    if path.is_dir():
        pictures = list_pictures(path)
        limits.VIDEO_FRAMES.check(len(pictures), path)
        height, width, _ = read_picture(pictures[0]).shape
        return Timeline((width, height), (width, height), times_from_numbers(path, pictures, capture_fps))

    with opened(path) as (container, stream):
        # Counting packets is far quicker than decoding them.
        count = stream.frames or sum(packet.size > 0 for packet in container.demux(streams=stream.index))
        limits.VIDEO_FRAMES.check(count, path)

    stamps: list[int | None] = []
    key_frames, shapes, converter = [], set(), VideoReformatter()
    packets, end_s = 0, 0.0
    with opened(path, threads) as (container, stream):
        kind, aspect = container.format.name.split(",")[0], pixel_aspect(stream)
        tick_s, stated_fps = float(stream.time_base or 0), float(stream.guessed_rate or 1)
        capture_fps = capture_fps or tagged_capture_fps(container, stream)
        for packet in container.demux():
            if (stamp := packet.dts if packet.pts is None else packet.pts) is not None and packet.time_base:
                end_s = max(end_s, float((stamp + (packet.duration or 0)) * packet.time_base))
            if packet.stream.index != stream.index:
                continue
            tick(0)
            packets += packet.size > 0
            for decoded in stream.decode(packet):
                index, frame = len(stamps), from_decoder(decoded, converter, path)
                if decoded.is_corrupt or packet.is_corrupt:
                    raise _damaged(path, f"near frame {index}")
                if decoded.key_frame and decoded.pict_type == PictureType.I and index >= LEAST_SKIP:
                    key_frames.append(index)
                stamps.append(None if kind in _BARE_STREAMS else decoded.pts)
                limits.VIDEO_FRAMES.check(len(stamps), path)
                shapes.add((frame.stored_px, frame.turn))
                if len(shapes) > 1:
                    raise GolfSwingError(f"{path}: its frames change size. Split the video there.")
                size_px = frame.size_px(aspect)
                if each_frame:
                    each_frame(frame, size_px)
        if not stamps:
            raise _damaged(path, "it holds no frame")
        _refuse_if_cut(path, kind, container, stream, packets, end_s)
    times_s = times_from_stamps(path, stamps, tick_s, stated_fps, capture_fps)
    facts = size_px, frame.size_px(), times_s, frame.turn[1]
    if kind in _INDEXED and key_frames and None not in stamps and (np.diff(np.array(stamps)) > 0).all():
        return Timeline(*facts, np.array(key_frames), np.array(stamps))
    return Timeline(*facts)


def expected_times(path: Path, capture_fps: float | None) -> Floats:
    """The times that `read_timeline` will most likely find, from the packets and with no decoding."""
    with opened(path) as (container, stream):
        packets = (packet for packet in container.demux(streams=stream.index) if packet.size)
        stamps = [packet.pts for packet in packets if not packet.is_discard]
        if not stamps:
            raise _damaged(path, "it holds no frame")
        tick_s, stated_fps = float(stream.time_base or 0), float(stream.guessed_rate or 1)
        capture_fps = capture_fps or tagged_capture_fps(container, stream)
    return times_from_stamps(path, stamps, tick_s, stated_fps, capture_fps)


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
