"""Results to look at: the overlay, with the 3D figure beside each frame, and the page of the swings."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import cv2
import numpy as np

from golfswing.arrays import Bytes, Floats, Mask
from golfswing.cli.progress import with_bar
from golfswing.files.video import write_video
from golfswing.geometry.track import runs
from golfswing.swing import Motion, Swing
from golfswing.view.drawing import draw_pose, square_view
from golfswing.view.swings import swing_html, swings_page
from golfswing_baselines.data.parts import HOSEL
from golfswing_baselines.data.view import frame_rate
from golfswing_baselines.models.mobile_pose.crops import Picture
from golfswing_baselines.video.pipeline import FOUND, LOST, Estimate
from golfswing_baselines.video.source import Source, pictures_of
from golfswing_builders.jobs.threads import core_count, in_order

_HEIGHTS_PX = (360, 540)
#: The side of an event's picture on the page.
_EVENT_PX = 250
_X264 = {"preset": "ultrafast", "crf": "25"}
#: A 3D view's width, and the rows between its captions, in heights of the overlay.
_VIEW_WIDTH, _VIEW_ROWS = 0.75, (0.14, 0.93)
#: However small the motion, the overlay's height stands for at least this many metres.
_LEAST_SPAN_M = 3.0
# BGR.
_WHITE, _GREY, _RED, _BLUE, _YELLOW = (255,) * 3, (190,) * 3, (60, 60, 255), (255, 220, 80), (0, 230, 255)


def save_overlay(path: Path, source: Source, result: Estimate, caption: str) -> None:
    """An MP4 in which each frame keeps its time, or a PNG of a single picture."""
    count = len(source.times_s)
    pictures, fitted = enumerate(pictures_of(source, range(count))), _fitted_to_views(result.keypoints_3d)
    with ThreadPoolExecutor(core_count()) as pool:
        drawn = in_order(pool, lambda item: _side_by_side(*item, result, fitted, caption), pictures)
        if path.suffix == ".png":
            path.write_bytes(cv2.imencode(".png", next(drawn))[1].tobytes())
        else:
            frames = with_bar(drawn, "Drawing", count, transient=True)
            write_video(path, frames, frame_rate(source.times_s) or 25, source.times_s, _X264)


def save_page(path: Path, title: str, source: Source, result: Estimate, caption: str) -> None:
    """One HTML file with each swing's event frames, measures and curves."""
    parts, motion = [], Motion.from_video(result.keypoints_3d, result.times_s, result.found)
    for swing in result.swings:
        events = _events(swing)
        around, pictures = result.keypoints_2d[[*events.values()]], {}
        for (name, frame), picture in zip(events.items(), pictures_of(source, events.values()), strict=True):
            view, zoom, offset = square_view(picture.bgr(), around / picture.factor, _EVENT_PX)
            zoom /= picture.factor
            pictures[name] = _with_pose(view, result, frame, zoom, offset - zoom * (picture.factor - 1) / 2)
        parts.append(swing_html(swing, motion, pictures))
    path.write_text(swings_page(title, parts, [caption] if caption else []), encoding="utf-8")


def _fitted_to_views(poses: Floats) -> Floats:
    """Poses (frames, 22, 3) in heights of the overlay, about the origin, so that all fit in the 3D views."""
    low, high = np.fmin.reduce(poses.reshape(-1, 3)), np.fmax.reduce(poses.reshape(-1, 3))
    room = 0.95 * np.array([_VIEW_WIDTH, np.ptp(_VIEW_ROWS), _VIEW_WIDTH])
    return np.asarray((poses - (low + high) / 2) / max(_LEAST_SPAN_M, *(high - low) / room))


def _side_by_side(frame: int, picture: Picture, result: Estimate, fitted: Floats, caption: str) -> Bytes:
    """A frame with its result drawn on it, and two views of the 3D figure. All words go on those views."""
    shown, state = _overlaid(picture, result, frame), result.state[frame]
    views = np.hstack(
        [
            _view(fitted[frame], state == FOUND, across, len(shown), title)
            for across, title in ((0, "3D, from the camera"), (2, "3D, from the right"))
        ]
    )
    _write(views, f"frame {frame}", (0, 0.05), _WHITE)
    if swing := _swing_at(result, frame):
        name, at = [event for event in _events(swing).items() if event[1] <= frame][-1]
        text = f"swing {result.swings.index(swing) + 1}: {name.replace('_', ' ')}"
        _write(views, text, (0.5, 0.05), _YELLOW if at == frame else _WHITE)
    if state[HOSEL] == LOST:
        _write(views, "club lost" if (state != LOST).any() else "golfer lost", (0.25, 0.05), _RED)
    elif state[HOSEL] != FOUND:
        _write(views, "club inferred", (0.25, 0.05), _GREY)
    _write(views, caption or "Grey points are inferred", (0, 0.98), _GREY)
    return np.hstack([shown, views])


def _events(swing: Swing) -> dict[str, int]:
    return {name: frame for name, frame in swing.events_frame.items() if frame is not None}


def _swing_at(result: Estimate, frame: int) -> Swing | None:
    """The swing that a frame shows. It stays for a while after the finish, but not across a cut."""
    for swing in reversed(result.swings):
        if (events := [*_events(swing).values()]) and events[0] <= frame:
            over = frame > events[-1] + (events[-1] - events[0]) // 2
            return None if over or any(events[0] < cut <= frame for cut in result.cuts) else swing
    return None


def _overlaid(picture: Picture, result: Estimate, frame: int) -> Bytes:
    """A frame at the overlay's size, with the pose and the club head's trace."""
    width, height = picture.size_px
    shown_height = int(np.clip(height, *_HEIGHTS_PX)) // 4 * 4
    size = max(2, round(width * shown_height / height / 2) * 2), shown_height
    bgr = picture.bgr()
    method = cv2.INTER_AREA if len(bgr) >= 2 * shown_height else cv2.INTER_LINEAR
    shown = np.asarray(cv2.resize(bgr, size, interpolation=method), np.uint8)
    zoom = np.divide(size, picture.size_px)
    return _with_pose(shown, result, frame, zoom, (zoom - 1) / 2)


def _with_pose(shown: Bytes, result: Estimate, frame: int, zoom: float | Floats, offset: Floats) -> Bytes:
    """And with the club head's trace. A frame's pixel p is at `zoom * p + offset` in the picture `shown`."""
    if swing := _swing_at(result, frame):
        events = [*_events(swing).values()]
        rows = np.arange(events[0], min(frame, events[-1]) + 1)
        path = zoom * result.keypoints_2d[rows, HOSEL] + offset
        _trace(shown, path, result.state[rows, HOSEL] == FOUND, rows < (swing.events_frame["top"] or 0))
    return _drawn(shown, zoom * result.keypoints_2d[frame] + offset, result.state[frame] == FOUND)


def _drawn(picture: Bytes, points: Floats, found: Mask) -> Bytes:
    """What was found in colour, over what was inferred in grey."""
    picture = picture if found.all() else draw_pose(picture, points, _GREY)
    return draw_pose(picture, np.where(found[:, None], points, np.nan))


def _trace(picture: Bytes, path: Floats, found: Mask, going_back: Mask) -> None:
    """The head's path: blue up to the top, yellow after it, and grey where it is inferred."""
    drawable = np.abs(path).max(axis=1) < 1e5
    steps, seen, back = drawable[:-1] & drawable[1:], found[:-1] & found[1:], going_back[:-1]
    for colour, own in ((_GREY, ~seen), (_BLUE, seen & back), (_YELLOW, seen & ~back)):
        lines = [np.rint(path[start : stop + 1]).astype(np.int32) for start, stop in runs(steps & own)]
        cv2.polylines(picture, lines, False, colour, max(1, len(picture) // 300), cv2.LINE_AA)


def _view(pose: Floats, found: Mask, across: int, height: int, title: str) -> Bytes:
    """A fitted pose, seen along one of the camera's axes, with the axis `across` pointing right."""
    width = int(_VIEW_WIDTH * height) // 2 * 2
    points = (pose[:, [across, 1]] + (_VIEW_WIDTH / 2, sum(_VIEW_ROWS) / 2)) * height
    view = _drawn(np.full((height, width, 3), 28 + 6 * across, np.uint8), points, found)
    _write(view, title, (0, 0.11), _GREY)
    return view


def _write(picture: Bytes, text: str, place: tuple[float, float], colour: tuple[int, ...]) -> None:
    """`place` is where the line starts, in shares of the picture's width and height."""
    height, width, _ = picture.shape
    start = round(place[0] * width) + height // 40, round(place[1] * height)
    cv2.putText(picture, text, start, cv2.FONT_HERSHEY_SIMPLEX, height / 800, colour, 1, cv2.LINE_AA)
