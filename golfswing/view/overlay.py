"""Labels drawn over a trial's frames, as a video or a contact sheet."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import av
import cv2
import numpy as np

from golfswing.arrays import Bytes, Ints
from golfswing.view.drawing import close_up, decode_image, draw_pose
from golfswing.view.trial import View

_TILE_PX = 300
_SHEET_COLUMNS = 8
_VIDEO_HEIGHT_PX = 720


def write_sheet(path: Path, views: Sequence[View]) -> None:
    """A row for each camera, at the same moments, which are spaced by how far the pose has moved."""
    moments = _moments(views[0])
    rows = []
    for view in views:
        points = view.labels["keypoints_2d"]
        picked = _nearest(view, moments)
        tiles = {
            row: _captioned(close_up(_picture(view, row, jpeg), points[row], points, _TILE_PX), view, row)
            for row, jpeg in enumerate(view.jpegs())
            if row in picked
        }
        rows.append(np.hstack([tiles[row] for row in picked]))
    sheet = np.vstack(rows)
    title = np.zeros((26, sheet.shape[1], 3), np.uint8)
    _write(title, _title(views[0]), 18)
    path.write_bytes(cv2.imencode(path.suffix, np.vstack([title, sheet]))[1].tobytes())


def write_video(path: Path, views: Sequence[View], fps: int) -> None:
    """Each frame of the first camera, beside the others' nearest frames."""
    columns = [_drawn(view, _nearest(view, views[0].times_s)) for view in views]
    with av.open(f"file:{path}", "w") as container:
        stream = container.add_stream("libx264", rate=fps, options={"crf": "20", "preset": "veryfast"})
        for index, pictures in enumerate(zip(*columns, strict=True)):
            picture = np.hstack(pictures)
            _write(picture, _title(views[0]), 20)
            if index == 0:
                stream.height, stream.width = picture.shape[:2]
            container.mux(stream.encode(av.VideoFrame.from_ndarray(picture, format="bgr24")))
        container.mux(stream.encode())


def _drawn(view: View, rows: Ints) -> Iterator[Bytes]:
    width, height = int(view.labels["width"][0]), int(view.labels["height"][0])
    size = np.array([2 * round(width * _VIDEO_HEIGHT_PX / height / 2), _VIDEO_HEIGHT_PX])
    repeats = np.bincount(rows, minlength=len(view.times_s))
    for row, jpeg in enumerate(view.jpegs()):
        if repeats[row]:
            picture = cv2.resize(_picture(view, row, jpeg), size.tolist(), interpolation=cv2.INTER_AREA)
            points = (view.labels["keypoints_2d"][row] + 0.5) * size / (width, height) - 0.5
            yield from [_captioned(draw_pose(np.asarray(picture, np.uint8), points), view, row)] * repeats[
                row
            ]


def _moments(view: View) -> np.ndarray:
    steps = np.nan_to_num(np.linalg.norm(np.diff(view.labels["keypoints_2d"], axis=0), axis=-1)).max(axis=1)
    travelled = np.concatenate([[0], np.cumsum(steps + 1e-6)])
    return np.asarray(np.interp(np.linspace(0, travelled[-1], _SHEET_COLUMNS), travelled, view.times_s))


def _nearest(view: View, times_s: np.ndarray) -> Ints:
    own = view.times_s
    return np.asarray(np.interp(times_s, own, np.arange(len(own))).round(), dtype=np.int64)


def _picture(view: View, row: int, jpeg: bytes | None) -> Bytes:
    if jpeg is None:
        return np.full((view.labels["height"][row], view.labels["width"][row], 3), 40, np.uint8)
    return decode_image(jpeg)


def _title(view: View) -> str:
    return f"{view.release.manifest.identity}  {view.clip.subject}/{view.clip.trial}"


def _captioned(picture: Bytes, view: View, row: int) -> Bytes:
    _write(
        picture,
        f"{view.clip.camera} {view.labels['frame'][row]}  {view.labels['phase'][row]}",
        len(picture) - 8,
    )
    return picture


def _write(picture: Bytes, text: str, baseline_px: int) -> None:
    font = cv2.FONT_HERSHEY_SIMPLEX
    (width, height), below = cv2.getTextSize(text, font, 0.5, 1)
    picture[max(baseline_px - height - 3, 0) : baseline_px + below + 2, : width + 12] //= 3
    cv2.putText(picture, text, (6, baseline_px), font, 0.5, (255, 255, 255), 1, cv2.LINE_AA)
