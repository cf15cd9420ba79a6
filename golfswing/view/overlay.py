"""Labels drawn over a trial's frames, as a video or a contact sheet."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import cv2
import numpy as np

from golfswing.arrays import Bytes, Floats, Ints
from golfswing.view.drawing import decode_image, draw_box, draw_pose, square_view
from golfswing.view.trial import ShownClip

_TILE_PX = 300
_SHEET_COLUMNS = 8
_VIDEO_HEIGHT_PX = 720


def write_sheet(path: Path, clips: Sequence[ShownClip]) -> None:
    """A row for each camera, at the same moments."""
    moments_s = clips[0].times_s[representative_rows(clips[0], _SHEET_COLUMNS)]
    rows = []
    for clip in clips:
        picked = _nearest(clip, moments_s)
        tiles = {row: _captioned(tile(clip, row, _TILE_PX), clip, row) for row in set(picked.tolist())}
        rows.append(np.hstack([tiles[row] for row in picked]))
    sheet = np.vstack(rows)
    title = np.zeros((26, sheet.shape[1], 3), np.uint8)
    _write(title, _title(clips[0]), 18)
    path.write_bytes(cv2.imencode(path.suffix, np.vstack([title, sheet]))[1].tobytes())


def write_overlay(path: Path, clips: Sequence[ShownClip], fps: int) -> None:
    """A video of each picture of the first camera, beside the others' nearest pictures."""
    from golfswing.files.video import write_video  # The report uses this module, and needs no FFmpeg.

    times_s = clips[0].times_s[np.unique(_nearest(clips[0], clips[0].times_s))]
    columns = [_drawn(clip, _nearest(clip, times_s)) for clip in clips]
    frames = (_write(np.hstack(pictures), _title(clips[0]), 20) for pictures in zip(*columns, strict=True))
    write_video(path, frames, fps)


def representative_rows(clip: ShownClip, count: int) -> Ints:
    """Rows that show what a clip holds: its events, or rows that are spaced by how far the pose has moved."""
    if clip.events and not clip.labels["keypoints_2d"].size:
        rows = np.array(sorted(clip.events))
        return _nearest(clip, clip.times_s[rows[np.linspace(0, len(rows) - 1, count).round().astype(int)]])
    moves = np.linalg.norm(np.diff(clip.labels["keypoints_2d"], axis=0), axis=-1)
    steps = np.zeros(len(moves)) if clip.entry.stills else np.nan_to_num(moves).max(axis=1, initial=0)
    travelled = np.concatenate([[0], np.cumsum(steps + 1e-6)])
    return _nearest(clip, np.interp(np.linspace(0, travelled[-1], count), travelled, clip.times_s))


def tile(clip: ShownClip, row: int, side_px: int, *, with_picture: bool = True) -> Bytes:
    """A square view of one row with its labels. In a video, it holds all of the clip's points."""
    labels = clip.labels
    stored = clip.release.image(int(labels["id"][row])) if with_picture and labels["has_image"][row] else None
    whole = clip.entry.stills or len(clip.objects(row)) > 1
    around = np.empty((0, 2)) if whole else labels["keypoints_2d"]
    view, scale, offset = square_view(_picture(clip, row, stored), around, side_px)
    return _with_labels(view, clip, row, scale, offset)


def _drawn(clip: ShownClip, rows: Ints) -> Iterator[Bytes]:
    """Pictures that differ in size are each fitted into the widest."""
    sizes = np.column_stack([clip.labels["width"], clip.labels["height"]])
    width = 2 * round(min((sizes[:, 0] / sizes[:, 1]).max(), 3) * _VIDEO_HEIGHT_PX / 2) or 2
    repeats = np.bincount(rows, minlength=len(clip.times_s))
    for row, stored in enumerate(clip.pictures()):
        if repeats[row]:
            scale = min(width / sizes[row, 0], _VIDEO_HEIGHT_PX / sizes[row, 1])
            size = np.maximum(sizes[row] * scale, 1).round().astype(int)
            canvas = np.zeros((_VIDEO_HEIGHT_PX, width, 3), np.uint8)
            picture = _picture(clip, row, stored)
            canvas[: size[1], : size[0]] = cv2.resize(picture, size.tolist(), interpolation=cv2.INTER_AREA)
            drawn = _with_labels(canvas, clip, row, scale, np.full(2, (scale - 1) / 2))
            yield from [_captioned(drawn, clip, row)] * repeats[row]


def _with_labels(view: Bytes, clip: ShownClip, row: int, scale: float, offset: Floats) -> Bytes:
    """A point `p` of the row's picture is at `scale * p + offset` in the view."""
    skeleton = clip.release.skeleton
    for labels in clip.objects(row):
        points = labels["keypoints_2d"]
        for number, part in enumerate(skeleton.classes):
            # A box that follows from markers would only hide them.
            if clip.release.manifest.labelled_by != "markers" or not skeleton.part_indices(part):
                box = labels[f"box_{part}"]
                corners = scale * np.array([box[:2], box[:2] + box[2:]]) + offset
                draw_box(view, corners, None if labels.get("crowd") else number)
        view = draw_pose(view, scale * points + offset, skeleton=skeleton)
    return view


def _nearest(clip: ShownClip, times_s: Floats) -> Ints:
    """The rows nearest to these times, among those with a picture if any has one."""
    rows = np.flatnonzero(clip.labels["has_image"]) if clip.entry.images else np.arange(clip.entry.rows)
    return np.asarray(rows[np.interp(times_s, clip.times_s[rows], np.arange(len(rows))).round().astype(int)])


def _picture(clip: ShownClip, row: int, stored: bytes | None) -> Bytes:
    if stored is None:
        return np.full((clip.labels["height"][row], clip.labels["width"][row], 3), 40, np.uint8)
    return decode_image(stored)


def _title(clip: ShownClip) -> str:
    return f"{clip.release.manifest.identity}  {clip.entry.subject}/{clip.entry.trial}"


def _captioned(picture: Bytes, clip: ShownClip, row: int) -> Bytes:
    moment = clip.events.get(row, clip.labels["phase"][row])
    return _write(picture, f"{clip.view} {clip.labels['frame'][row]}  {moment}", len(picture) - 8)


def _write(picture: Bytes, text: str, baseline_px: int) -> Bytes:
    font = cv2.FONT_HERSHEY_SIMPLEX
    (width, height), below = cv2.getTextSize(text, font, 0.5, 1)
    picture[max(baseline_px - height - 3, 0) : baseline_px + below + 2, : width + 12] //= 3
    cv2.putText(picture, text, (6, baseline_px), font, 0.5, (255, 255, 255), 1, cv2.LINE_AA)
    return picture
