"""Labels drawn over a trial's frames, as a video or a contact sheet."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import av
import cv2
import numpy as np

from golfswing.arrays import Bytes, Ints
from golfswing.view.drawing import close_up, decode_image, draw_pose
from golfswing.view.trial import LabelledClip

_TILE_PX = 300
_SHEET_COLUMNS = 8
_VIDEO_HEIGHT_PX = 720


def write_sheet(path: Path, clips: Sequence[LabelledClip]) -> None:
    """A row for each camera, at the same moments, which are spaced by how far the pose has moved."""
    moments = _moments(clips[0])
    rows = []
    for clip in clips:
        points = clip.labels["keypoints_2d"]
        picked = _nearest(clip, moments)
        tiles = {}
        for row, jpeg in enumerate(clip.jpegs()):
            if row in picked:
                tile = close_up(
                    _picture(clip, row, jpeg), points[row], points, _TILE_PX, clip.release.skeleton
                )
                tiles[row] = _captioned(tile, clip, row)
        rows.append(np.hstack([tiles[row] for row in picked]))
    sheet = np.vstack(rows)
    title = np.zeros((26, sheet.shape[1], 3), np.uint8)
    _write(title, _title(clips[0]), 18)
    path.write_bytes(cv2.imencode(path.suffix, np.vstack([title, sheet]))[1].tobytes())


def write_video(path: Path, clips: Sequence[LabelledClip], fps: int) -> None:
    """Each picture of the first camera, beside the others' nearest pictures."""
    times_s = clips[0].times_s[np.unique(_nearest(clips[0], clips[0].times_s))]
    columns = [_drawn(clip, _nearest(clip, times_s)) for clip in clips]
    with av.open(f"file:{path}", "w") as container:
        stream = container.add_stream("libx264", rate=fps, options={"crf": "20", "preset": "veryfast"})
        for index, pictures in enumerate(zip(*columns, strict=True)):
            picture = np.hstack(pictures)
            _write(picture, _title(clips[0]), 20)
            if index == 0:
                stream.codec_context.height, stream.codec_context.width = picture.shape[:2]
            container.mux(stream.encode(av.VideoFrame.from_ndarray(picture, format="bgr24")))
        container.mux(stream.encode())


def _drawn(clip: LabelledClip, rows: Ints) -> Iterator[Bytes]:
    width, height = int(clip.labels["width"][0]), int(clip.labels["height"][0])
    size = np.array([2 * round(width * _VIDEO_HEIGHT_PX / height / 2), _VIDEO_HEIGHT_PX])
    repeats = np.bincount(rows, minlength=len(clip.times_s))
    for row, jpeg in enumerate(clip.jpegs()):
        if repeats[row]:
            picture = cv2.resize(_picture(clip, row, jpeg), size.tolist(), interpolation=cv2.INTER_AREA)
            points = (clip.labels["keypoints_2d"][row] + 0.5) * size / (width, height) - 0.5
            drawn = draw_pose(np.asarray(picture, np.uint8), points, skeleton=clip.release.skeleton)
            yield from [_captioned(drawn, clip, row)] * repeats[row]


def _moments(clip: LabelledClip) -> np.ndarray:
    steps = np.nan_to_num(np.linalg.norm(np.diff(clip.labels["keypoints_2d"], axis=0), axis=-1)).max(axis=1)
    travelled = np.concatenate([[0], np.cumsum(steps + 1e-6)])
    return np.asarray(np.interp(np.linspace(0, travelled[-1], _SHEET_COLUMNS), travelled, clip.times_s))


def _nearest(clip: LabelledClip, times_s: np.ndarray) -> Ints:
    """The rows nearest to these times, among those with a picture if any has one."""
    rows = np.flatnonzero(clip.labels["has_image"]) if clip.entry.images else np.arange(clip.entry.rows)
    return np.asarray(rows[np.interp(times_s, clip.times_s[rows], np.arange(len(rows))).round().astype(int)])


def _picture(clip: LabelledClip, row: int, jpeg: bytes | None) -> Bytes:
    if jpeg is None:
        return np.full((clip.labels["height"][row], clip.labels["width"][row], 3), 40, np.uint8)
    return decode_image(jpeg)


def _title(clip: LabelledClip) -> str:
    return f"{clip.release.manifest.identity}  {clip.entry.subject}/{clip.entry.trial}"


def _captioned(picture: Bytes, clip: LabelledClip, row: int) -> Bytes:
    _write(
        picture,
        f"{clip.entry.camera} {clip.labels['frame'][row]}  {clip.labels['phase'][row]}",
        len(picture) - 8,
    )
    return picture


def _write(picture: Bytes, text: str, baseline_px: int) -> None:
    font = cv2.FONT_HERSHEY_SIMPLEX
    (width, height), below = cv2.getTextSize(text, font, 0.5, 1)
    picture[max(baseline_px - height - 3, 0) : baseline_px + below + 2, : width + 12] //= 3
    cv2.putText(picture, text, (6, baseline_px), font, 0.5, (255, 255, 255), 1, cv2.LINE_AA)
