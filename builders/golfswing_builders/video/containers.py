"""Opening a video file, and which way up its frames are."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import av
import numpy as np
from av.container import InputContainer
from av.sidedata.sidedata import Type as SideData
from av.video.stream import VideoStream

from golfswing.arrays import Floats
from golfswing.files.textfiles import require_file
from golfswing_schemas import limits
from golfswing_schemas.errors import GolfSwingError

# Playlists and the like are left out: FFmpeg would follow them to other files and to the network.
_CONTAINERS = "mov,avi,matroska,mpegts,mpeg,asf,mxf,flv,nut,dv,ogg,yuv4mpegpipe,h264,hevc,mjpeg"
# PyAV 18, the last for Python 3.11, fails on a tag that is not UTF-8 unless it is told not to.
_ANY_TAGS: dict[str, Any] = {"metadata_errors": "ignore"} if av.__version__.startswith("18.") else {}


@contextmanager
def opened(path: Path) -> Iterator[tuple[InputContainer, VideoStream]]:
    require_file(path)
    options = {"format_whitelist": _CONTAINERS, "protocol_whitelist": "file"}
    try:
        with av.open(f"file:{path}", container_options=options, **_ANY_TAGS) as container:
            if not container.streams.video:
                raise GolfSwingError(f"{path}: it holds no video.")
            stream = container.streams.video[0]
            if stream.codec_context is None:
                raise GolfSwingError(f"{path}: its codec is unknown. Convert it to H.264.")
            limits.PICTURE_PIXELS.check(stream.codec_context.width * stream.codec_context.height, path)
            # Videos are read side by side, so a decoder's own threads would only add their overhead.
            stream.codec_context.thread_count = 1
            # A later frame may be larger than the header says.
            stream.codec_context.options = {"max_pixels": str(2 * limits.PICTURE_PIXELS.most)}
            yield container, stream
    except av.FFmpegError as error:
        raise GolfSwingError(
            f"{path}: not a video, or a cut or damaged one ({error.strerror}). Copy it again from its source."
        ) from None


def orientation(frame: av.VideoFrame) -> Floats:
    """The signs (2, 2) of the display matrix: shown (x, y) = stored (x, y) @ this."""
    tag = frame.side_data.get(SideData.DISPLAYMATRIX)
    if tag is None:
        return np.eye(2)
    return np.rint(np.frombuffer(bytes(tag), np.int32).reshape(3, 3)[:2, :2] / 2**16).clip(-1, 1)
