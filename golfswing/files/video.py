"""Writing a video that every player shows in the right colours."""

from collections.abc import Iterable, Mapping
from fractions import Fraction
from pathlib import Path

import av
from av.video.reformatter import ColorRange, Colorspace, VideoReformatter

from golfswing.arrays import Bytes, Floats

_TICK_S = Fraction(1, 90_000)
# FFmpeg's number for BT.709, as a matrix, as primaries and as a transfer curve.
_BT709 = 1


def write_video(
    path: Path,
    frames: Iterable[Bytes],
    fps: float,
    times_s: Floats | None = None,
    x264: Mapping[str, str] | None = None,
) -> None:
    """Write BGR `frames` (height, width, 3) as H.264 in BT.709, in the container that the suffix names.

    They are evenly spaced, unless `times_s` gives each its time. `x264` holds the encoder's options.
    """
    rate, converter = Fraction(fps).limit_denominator(1001), VideoReformatter()
    with av.open(f"file:{path}", "w") as container:
        stream = container.add_stream("libx264", rate, {"preset": "veryfast", "crf": "20", **(x264 or {})})
        codec, tick_s = stream.codec_context, 1 / rate if times_s is None else _TICK_S
        codec.time_base, codec.color_range = tick_s, ColorRange.MPEG
        codec.colorspace = codec.color_primaries = codec.color_trc = _BT709
        for number, bgr in enumerate(frames):
            if number == 0:
                codec.height, codec.width = bgr.shape[:2]
                # Colour at half resolution needs even sides.
                codec.pix_fmt = "yuv444p" if codec.width % 2 or codec.height % 2 else "yuv420p"
            frame = converter.reformat(
                av.VideoFrame.from_ndarray(bgr, format="bgr24"),
                format=codec.pix_fmt,
                dst_colorspace=Colorspace.ITU709,
                dst_color_range=ColorRange.MPEG,
            )
            frame.pts = number if times_s is None else round(times_s[number] / tick_s)
            frame.time_base = tick_s
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
