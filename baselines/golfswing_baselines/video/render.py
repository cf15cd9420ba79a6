"""The overlay: the pose, the club head's trace and the events over each frame, and the 3D figure."""

from fractions import Fraction
from pathlib import Path

import av
import cv2
import numpy as np

from golfswing.arrays import Bytes, Floats, Mask
from golfswing.cli.progress import with_bar
from golfswing.swing import Swing
from golfswing.view.drawing import draw_pose
from golfswing_baselines.data.view import frame_rate
from golfswing_baselines.video.pipeline import FOUND, LOST, Estimate
from golfswing_baselines.video.source import Source, Still
from golfswing_schemas.skeleton import GOLFPOSE

_HEIGHTS_PX = (360, 720)
_TICK = Fraction(1, 90_000)
#: Metres from the top of a 3D view to its bottom.
_SPAN_M = 3.4
_HOSEL = GOLFPOSE.index("hosel")
# BGR.
_WHITE, _GREY, _RED, _BLUE, _YELLOW = (255,) * 3, (190,) * 3, (60, 60, 255), (255, 220, 80), (0, 230, 255)


def save_overlay(path: Path, source: Source, result: Estimate, caption: str) -> None:
    """An MP4 in which each frame keeps its time, or a PNG of a single picture."""
    if isinstance(source, Still):
        path.write_bytes(cv2.imencode(".png", side_by_side(source.picture, result, 0, caption))[1].tobytes())
        return
    count = len(source.times_s)
    with av.open(f"file:{path}", "w", format="mp4") as container:
        rate = Fraction(frame_rate(source.times_s) or 25).limit_denominator(1001)
        stream = container.add_stream("libx264", rate, {"preset": "veryfast"})
        codec = stream.codec_context
        codec.time_base = _TICK
        for number, picture in enumerate(
            with_bar(source.frames(range(count)), "Drawing", count, transient=True)
        ):
            frame = av.VideoFrame.from_ndarray(side_by_side(picture, result, number, caption), format="bgr24")
            if number == 0:
                codec.width, codec.height, codec.pix_fmt = frame.width, frame.height, "yuv420p"
            frame.pts, frame.time_base = round(source.times_s[number] / _TICK), _TICK
            container.mux(stream.encode(frame))
        container.mux(stream.encode())


def side_by_side(picture: Bytes, result: Estimate, frame: int, caption: str = "") -> Bytes:
    """A frame's BGR picture with its result drawn on it, and two views of the 3D figure beside it."""
    height = int(np.clip(picture.shape[0], *_HEIGHTS_PX)) // 4 * 4
    size = np.array([max(2, round(picture.shape[1] * height / picture.shape[0] / 2) * 2), height])
    shown = np.asarray(cv2.resize(picture, size.tolist(), interpolation=cv2.INTER_AREA), np.uint8)
    zoom, state = size / picture.shape[1::-1], result.state[frame]
    for number, swing in enumerate(result.swings, 1):
        events = {at: name for name, at in swing.events_frame.items() if at is not None}
        # The trace stays for a while after the finish.
        if events and min(events) <= frame <= max(events) + (max(events) - min(events)) // 2:
            rows = slice(min(events), min(frame, max(events)) + 1)
            _trace(
                shown,
                (result.keypoints_2d[rows, _HOSEL] + 0.5) * zoom - 0.5,
                result.state[rows, _HOSEL] == FOUND,
                swing,
                rows.start,
            )
            latest = max(at for at in events if at <= frame)
            text = f"swing {number}: {events[latest].replace('_', ' ')}"
            _write(shown, text, 0.13, _YELLOW if latest == frame else _WHITE)
    overlay = _drawn(shown, (result.keypoints_2d[frame] + 0.5) * zoom - 0.5, state == FOUND)
    if state[_HOSEL] == LOST:
        _write(overlay, "club lost" if (state != LOST).any() else "golfer lost", 0.07, _RED)
    elif state[_HOSEL] != FOUND:
        _write(overlay, "club inferred", 0.07, _GREY)
    views = [
        _view(result.keypoints_3d[frame], state == FOUND, across, height, title)
        for across, title in ((0, "3D, from the camera"), (2, "3D, from the right"))
    ]
    whole = np.hstack([overlay, *views])
    _write(whole, caption or "Grey points are inferred", 0.97, _WHITE)
    return whole


def _drawn(picture: Bytes, points: Floats, found: Mask) -> Bytes:
    """What was found in colour, over what was inferred in grey."""
    return draw_pose(draw_pose(picture, points, _GREY), np.where(found[:, None], points, np.nan))


def _trace(picture: Bytes, path: Floats, found: Mask, swing: Swing, first: int) -> None:
    """The head's path from frame `first` on: blue up to the top, yellow after it, and grey where inferred."""
    width, top = max(1, len(picture) // 300), swing.events_frame["top"] or 0
    drawable = np.abs(path).max(axis=1) < 1e5
    for step in np.flatnonzero(drawable[:-1] & drawable[1:]):
        colour = (_BLUE if first + step < top else _YELLOW) if found[step : step + 2].all() else _GREY
        start, end = np.rint(path[step : step + 2]).astype(int).tolist()
        cv2.line(picture, start, end, colour, width, cv2.LINE_AA)


def _view(pose: Floats, found: Mask, across: int, height: int, title: str) -> Bytes:
    """Seen along one of the camera's axes, with the axis `across` pointing right."""
    width = height * 3 // 4 // 2 * 2
    points = pose[:, [across, 1]] * height / _SPAN_M + (width / 2, 0.6 * height)
    view = _drawn(np.full((height, width, 3), 28 + 6 * across, np.uint8), points, found)
    _write(view, title, 0.07, _GREY)
    return view


def _write(picture: Bytes, text: str, down: float, colour: tuple[int, ...]) -> None:
    height = len(picture)
    x, y, font = height // 40, round(down * height), cv2.FONT_HERSHEY_SIMPLEX
    (width, rise), fall = cv2.getTextSize(text, font, height / 800, 1)
    picture[max(y - rise - 2, 0) : y + fall + 2, max(x - 4, 0) : x + width + 4] //= 3  # Legible on sky.
    cv2.putText(picture, text, (x, y), font, height / 800, colour, 1, cv2.LINE_AA)
