"""Opening a video file, and what its header says."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import av
from av.container import InputContainer
from av.stream import Disposition
from av.video.stream import VideoStream

from golfswing.files.textfiles import require_file
from golfswing_schemas import limits
from golfswing_schemas.errors import GolfSwingError

#: The usual suffixes of each container that we read, by FFmpeg's name for it. Playlists and the like are
#: left out: FFmpeg would follow them to other files and to the network.
_CONTAINERS = {
    "mov": ".mp4 .mov .m4v .3gp", "avi": ".avi", "matroska": ".mkv .webm", "mpegts": ".mts .m2ts .ts",
    "mpeg": ".mpg .mpeg", "asf": ".wmv .asf", "mxf": ".mxf", "flv": ".flv", "nut": ".nut", "dv": ".dv",
    "ogg": ".ogv", "yuv4mpegpipe": ".y4m", "h264": ".h264", "hevc": ".h265 .hevc", "mjpeg": ".mjpeg",
}  # fmt: skip
VIDEO_SUFFIXES = tuple(" ".join(_CONTAINERS.values()).split())
# These open as MP4 does, and give one tile of the picture.
_PICTURE_BRANDS = ("heic", "heix", "mif1", "avif")
# PyAV 18, the last for Python 3.11, fails on a tag that is not UTF-8 unless it is told not to.
_ANY_TAGS: dict[str, Any] = {"metadata_errors": "ignore"} if av.__version__.startswith("18.") else {}


@contextmanager
def opened(path: Path, threads: int = 1) -> Iterator[tuple[InputContainer, VideoStream]]:
    """The file and its video stream. FFmpeg's errors in the block become messages that name the file.

    Where several videos are read side by side, more `threads` than one only add their overhead.
    """
    require_file(path)
    options = {"format_whitelist": ",".join(_CONTAINERS), "protocol_whitelist": "file"}
    try:
        with av.open(f"file:{path}", container_options=options, **_ANY_TAGS) as container:
            if container.metadata.get("major_brand") in _PICTURE_BRANDS:
                raise GolfSwingError(f"{path}: it is a HEIC or AVIF picture. Save it as JPEG.")
            # A cover picture is stored as a video of one frame.
            streams = [s for s in container.streams.video if not s.disposition & Disposition.attached_pic]
            if not streams:
                raise GolfSwingError(f"{path}: it holds no video, or is cut or damaged.")
            decoder = streams[0].codec_context
            if decoder is None:
                raise GolfSwingError(f"{path}: its codec is unknown. Convert it to H.264.")
            limits.PICTURE_PIXELS.check(decoder.width * decoder.height, path)
            decoder.thread_count, decoder.thread_type = threads, "AUTO"
            # A later frame may be larger than the header says.
            decoder.options = {"max_pixels": str(2 * limits.PICTURE_PIXELS.most)}
            yield container, streams[0]
    except av.FFmpegError as error:
        if path.suffix.lower() not in VIDEO_SUFFIXES:
            raise GolfSwingError(
                f"{path}: this kind of file is not read as video. Give one of {', '.join(VIDEO_SUFFIXES)}, "
                "or a folder of numbered pictures."
            ) from None
        raise GolfSwingError(
            f"{path}: not a video, or a cut or damaged one ({error.strerror}). Copy it again from its source."
        ) from None


def tagged_capture_fps(container: InputContainer, stream: VideoStream) -> float | None:
    """The rate at which Android says that it took a video, if the file plays at quite another."""
    with suppress(KeyError, ValueError):
        taken, played = float(container.metadata["com.android.capture.fps"]), float(stream.guessed_rate or 1)
        if 0 < taken < 1e6 and not 1 / 1.5 < taken / played < 1.5:
            return taken
    return None


def pixel_aspect(stream: VideoStream) -> float:
    """How much wider a player draws each pixel than it is high. Under 1% is an encoder's rounding."""
    ratio = float(stream.sample_aspect_ratio or 1)
    return ratio if 0.25 <= ratio <= 4 and abs(ratio - 1) >= 0.01 else 1.0
