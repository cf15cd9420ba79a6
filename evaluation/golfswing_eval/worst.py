"""The frames with the worst scores, drawn."""

from collections.abc import Sequence

import cv2
import numpy as np

from golfswing.arrays import Bytes, Floats
from golfswing.view.drawing import decode_image, draw_pose
from golfswing.view.pages import figure_uri, picture_uri
from golfswing_eval.frames import ReleaseFrames
from golfswing_eval.plots import pose_views
from golfswing_eval.scores import Scores
from golfswing_schemas.skeleton import INDEX, KEYPOINTS

_COUNT = 6
# Neighbouring frames fail alike, and would fill the page with one moment.
_APART = 10
_SIDE_PX = 350
_TRUE_BGR, _PREDICTED_BGR = (255, 230, 0), (255, 60, 255)


def worst_frames(scores: Scores) -> list[int]:
    """Indices into the scored frames, the worst first."""
    badness = scores.detail.per_frame * (1 if scores.task == "pose3d" else -1)
    apart = _APART if isinstance(scores.frames, ReleaseFrames) else 0
    chosen: list[int] = []
    while len(chosen) < _COUNT and not np.isnan(badness).all():
        chosen.append(frame := int(np.nanargmax(badness)))
        badness[max(frame - apart, 0) : frame + apart + 1] = np.nan
    return chosen


def draw_frame(scores: Scores, frame: int) -> tuple[str, str]:
    """A picture, as a URI, and its caption."""
    true, predicted = scores.detail.shapes(frame)
    frames, value = scores.frames, scores.detail.per_frame[frame]
    where, image = f"id {frames.ids[frame]}", None
    if isinstance(frames, ReleaseFrames):
        row = {key: column[frame] for key, column in frames.labels.items()}
        where = f"{row['subject']}, {row['trial']}, {row['camera']}, frame {row['frame']}"
        where += f", {row['phase']}" * bool(row["phase"])
        if scores.task != "pose3d":
            image = decode_image(frames.release.image(int(row["id"])))
    if scores.task == "pose3d":
        return figure_uri(pose_views(true[0], predicted[0])), f"MPJPE {value:.1f} mm: {where}"
    result = (
        f"{'IoU' if scores.task == 'boxes' else 'OKS'} {value:.2f}" if len(predicted) else "No prediction"
    )
    if scores.task == "boxes":
        true, predicted = (
            np.stack([box[:, :2], box[:, :2] + box[:, 2:]], axis=1) for box in (true, predicted)
        )
    return picture_uri(_overlay(image, true, predicted, list(scores.per_joint))), f"{result}: {where}"


def _overlay(image: Bytes | None, true: Floats, predicted: Floats, names: Sequence[str]) -> Bytes:
    """A square view about the truth. Shapes are (n, K, 2) named points, or (n, 2, 2) corners of boxes."""
    low, high = np.nanmin(true, axis=(0, 1)), np.nanmax(true, axis=(0, 1))
    scale = _SIDE_PX / max(1.4 * (high - low).max(), 100)
    shift = _SIDE_PX / 2 - scale * (low + high) / 2
    view = np.full((_SIDE_PX, _SIDE_PX, 3), 40, np.uint8)
    if image is not None:
        image = cv2.convertScaleAbs(image, alpha=0.65).astype(np.uint8)  # Dimmed, for the lines to stand out.
        smooth = cv2.GaussianBlur(image, (0, 0), 0.4 / scale) if scale < 0.7 else image
        warp = np.column_stack([scale * np.eye(2), shift])
        view = np.asarray(cv2.warpAffine(smooth, warp, (_SIDE_PX, _SIDE_PX), borderValue=(40,) * 3), np.uint8)
    for shapes, colour in ((true, _TRUE_BGR), (predicted, _PREDICTED_BGR)):
        for points in (shapes * scale + shift).clip(-5e4, 5e4):
            if not names:
                start, end = points.round().astype(int).tolist()
                cv2.rectangle(view, start, end, colour, 2)
                continue
            pose = np.full((len(KEYPOINTS), 2), np.nan)
            for name, point in zip(names, points, strict=True):
                if name in INDEX:
                    pose[INDEX[name]] = point
                elif np.isfinite(point).all():
                    cv2.circle(view, point.round().astype(int).tolist(), 2, colour, -1, cv2.LINE_AA)
            view = draw_pose(view, pose, colour)
    return view
