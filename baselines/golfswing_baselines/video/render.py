"""A video with the 2D pose over each frame, and the 3D figure beside it."""

from collections.abc import Iterator
from contextlib import contextmanager
from fractions import Fraction
from pathlib import Path

import av
import cv2
import numpy as np

from golfswing.arrays import Bytes
from golfswing.view.drawing import draw_pose
from golfswing_baselines.video.pipeline import FramePose
from golfswing_baselines.video.results import Sink
from golfswing_baselines.view import frame_rate
from golfswing_builders.video.reader import Video

_HEIGHTS_PX = (360, 720)
_TICK = Fraction(1, 90_000)
#: Metres from the top of a 3D view to its bottom.
_SPAN_M = 3.4


@contextmanager
def video_writer(path: Path, video: Video, caption: str) -> Iterator[Sink]:
    """Decodes the source again as the poses come. Each frame keeps its time."""
    pictures = video.frames(range(len(video.times_s)))
    with av.open(f"file:{path}", "w", format="mp4") as container:
        rate = frame_rate(video.times_s) or 25
        stream = container.add_stream(
            "libx264", Fraction(rate).limit_denominator(1001), {"preset": "veryfast"}
        )
        stream.codec_context.time_base = _TICK

        def add(pose: FramePose) -> None:
            frame = av.VideoFrame.from_ndarray(side_by_side(next(pictures), pose, caption), format="bgr24")
            if pose.frame == 0:
                stream.width, stream.height, stream.pix_fmt = frame.width, frame.height, "yuv420p"
            frame.pts, frame.time_base = round(pose.time_s / _TICK), _TICK
            container.mux(stream.encode(frame))

        yield add
        container.mux(stream.encode())


def side_by_side(picture: Bytes, pose: FramePose, caption: str) -> Bytes:
    height = int(np.clip(picture.shape[0], *_HEIGHTS_PX)) // 4 * 4
    size = np.array([max(2, round(picture.shape[1] * height / picture.shape[0] / 2) * 2), height])
    shown = np.asarray(cv2.resize(picture, size.tolist(), interpolation=cv2.INTER_AREA), np.uint8)
    overlay = draw_pose(shown, (pose.keypoints_2d + 0.5) * size / picture.shape[1::-1] - 0.5)
    if pose.golfer_lost or pose.club_lost:
        _write(overlay, "golfer lost" if pose.golfer_lost else "club lost", 0.07, (60, 60, 255))
    views = [_view(pose, 0, height, "3D, from the camera"), _view(pose, 2, height, "3D, from the right")]
    whole = np.hstack([overlay, *views])
    _write(whole, caption, 0.97, (255, 255, 255))
    return whole


def _view(pose: FramePose, across: int, height: int, title: str) -> Bytes:
    """Seen along one of the camera's axes, with the axis `across` pointing right."""
    width = height * 3 // 4 // 2 * 2
    points = pose.keypoints_3d[:, [across, 1]] * height / _SPAN_M + (width / 2, 0.6 * height)
    view = draw_pose(np.full((height, width, 3), 28 + 6 * across, np.uint8), points)
    _write(view, title, 0.07, (200, 200, 200))
    return view


def _write(picture: Bytes, text: str, down: float, colour: tuple[int, int, int]) -> None:
    height = len(picture)
    place = (height // 40, round(down * height))
    for shift, ink in ((1, (0, 0, 0)), (0, colour)):
        origin = (place[0] + shift, place[1] + shift)
        cv2.putText(picture, text, origin, cv2.FONT_HERSHEY_SIMPLEX, height / 800, ink, 1, cv2.LINE_AA)
