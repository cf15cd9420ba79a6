"""Small videos whose content is known."""

from fractions import Fraction

import av
import numpy as np


def numbered(index, size=(64, 48)):
    """A BGR picture that spells `index` in eight stripes, so that it survives any codec."""
    bits = (index >> np.arange(8)) & 1
    row = np.repeat(40 + 170 * bits, size[0] // 8).astype(np.uint8)
    return np.ascontiguousarray(np.broadcast_to(row[None, :, None], (size[1], size[0], 3)))


def number_of(picture):
    stripes = np.asarray(picture, float).reshape(picture.shape[0], 8, -1).mean(axis=(0, 2))
    return int(((stripes > 125) << np.arange(8)).sum())


def write_video(
    path, pictures, rate=50, stamps=None, codec="libx264", prepare=None, options=None, **container
):
    """`stamps` are in ticks of 1 / rate; `prepare` may set things on the stream."""
    with av.open(str(path), "w", options=container) as output:
        stream = output.add_stream(codec, rate=rate, options=options or {})
        stream.codec_context.height, stream.codec_context.width = pictures[0].shape[:2]
        stream.codec_context.pix_fmt = "yuvj420p" if codec == "mjpeg" else "yuv420p"
        if prepare:
            prepare(stream)
        for index, picture in enumerate(pictures):
            frame = av.VideoFrame.from_ndarray(picture, format="bgr24")
            frame.pts, frame.time_base = index if stamps is None else stamps[index], Fraction(1, rate)
            output.mux(stream.encode(frame))
        output.mux(stream.encode())
    return path
