"""The report's charts, and its pictures of the worst frames."""

import cv2
import numpy as np
from matplotlib.figure import Figure

from golfswing.arrays import Bytes, Floats
from golfswing.boxes import corners
from golfswing.view.drawing import decode_image, draw_pose
from golfswing.view.pages import figure_uri, picture_uri
from golfswing_eval.report.text import label, number
from golfswing_eval.scores import Scores
from golfswing_eval.tasks.points import implement_part
from golfswing_eval.truth.frames import ReleaseFrames
from golfswing_schemas.skeleton import Skeleton

_TRUE, _PREDICTED, _BLUE, _ORANGE = "#00e6ff", "#ff3cff", "#3b75af", "#e08a2e"
_TRUE_BGR, _PREDICTED_BGR = (255, 230, 0), (255, 60, 255)
_SIDE_PX = 350
# The worst frames shown, and how far apart: neighbours fail alike, and would fill the page with one moment.
_COUNT, _APART = 6, 10


def joint_chart(scores: Scores) -> Figure:
    """Bars of each point's mean error, with the implement's in their own colour."""
    names, skeleton = list(scores.per_joint), scores.detail.skeleton
    held = skeleton.names(part) if skeleton and (part := implement_part(skeleton)) else []
    figure = Figure(figsize=(10, 3.6), layout="constrained")
    axes = figure.subplots()
    colours = [_ORANGE if name in held else _BLUE for name in names]
    values = list(scores.per_joint.values())
    bars = axes.bar(range(len(names)), [value or 0 for value in values], color=colours)
    axes.bar_label(bars, [number(value, 1) for value in values], fontsize=8)
    axes.set_xticks(range(len(names)), names, rotation=45, ha="right", parse_math=False)
    axes.set_ylabel(f"Mean error ({'mm' if scores.task == 'pose3d' else 'px'})")
    axes.spines[["top", "right"]].set_visible(False)
    return _with_dataset_title(figure, scores)


def phase_chart(scores: Scores) -> Figure:
    """Bars of two metrics in each phase of the swing."""
    phases, metrics, digits = scores.groups["phase"], [scores.main_metric], 3
    if metrics == ["AP"]:
        metrics.append("AR")
    elif scores.task == "pose3d":
        metrics, digits = [metric for metric in scores.metrics if metric.startswith("mpjpe_")][-2:], 1
    figure = Figure(figsize=(10, 3.2), layout="constrained")
    axes = figure.subplots()
    for shift, metric, colour in zip((-0.2, 0.2), metrics, (_BLUE, _ORANGE), strict=False):
        values = [row[metric] for row in phases.values()]
        places = np.arange(len(phases)) + shift
        bars = axes.bar(places, [value or 0 for value in values], 0.38, color=colour, label=label(metric))
        axes.bar_label(bars, [number(value, digits) for value in values], fontsize=8)
    axes.set_xticks(range(len(phases)), [f"{name}\n{row['frames']:,} frames" for name, row in phases.items()])
    axes.set_ylabel("MPJPE (mm)" if scores.task == "pose3d" else "Score")
    axes.legend(loc="upper left", bbox_to_anchor=(1, 1), frameon=False)
    axes.spines[["top", "right"]].set_visible(False)
    return _with_dataset_title(figure, scores)


def _pose_views(true: Floats, predicted: Floats, skeleton: Skeleton) -> Figure:
    """Two poses (K, 3) in the camera's frame, as the camera sees them, and from its right to show depth."""
    figure = Figure(figsize=(5.2, 2.8))
    figure.subplots_adjust(0.01, 0.01, 0.99, 0.9, wspace=0.03)
    both = np.concatenate([true, predicted])
    low, high = np.nanmin(both, axis=0), np.nanmax(both, axis=0)
    middle, reach = (low + high) / 2, max((high - low).max() * 0.55, 0.1)
    for axes, across, title in zip(figure.subplots(1, 2), (0, 2), ("As seen", "From the side"), strict=True):
        for pose, colour in ((true, _TRUE), (predicted, _PREDICTED)):
            links = pose[np.array(skeleton.link_indices(), int).reshape(-1, 2).T]
            axes.plot(links[..., across], links[..., 1], color=colour, linewidth=1.3)
            axes.plot(pose[:, across], pose[:, 1], ".", color=colour, markersize=3)
        axes.set(xlim=middle[across] + np.array([-reach, reach]), ylim=middle[1] + np.array([reach, -reach]))
        axes.set(xticks=[], yticks=[], aspect="equal", facecolor="#22262b")
        axes.set_title(title, fontsize=9)
    return figure


def _with_dataset_title(figure: Figure, scores: Scores) -> Figure:
    """A chart is often copied out of its page, and must still say whose data it shows."""
    figure.suptitle(scores.dataset["identity"], x=0.01, ha="left", size=9, color="#59636e", parse_math=False)
    return figure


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
    skeleton = scores.detail.skeleton
    frames, value = scores.frames, scores.detail.per_frame[frame]
    where, image = f"id {frames.ids[frame]}", None
    if isinstance(frames, ReleaseFrames):
        row = {key: column[frame] for key, column in frames.labels.items()}
        where = f"{row['subject']}, {row['trial']}, {row['camera']}, frame {row['frame']}"
        where += f", {row['phase']}" if row["phase"] else ""
        if scores.task != "pose3d":
            image = decode_image(frames.release.image(int(row["id"])))
    if scores.task == "pose3d" and skeleton:
        return figure_uri(_pose_views(true[0], predicted[0], skeleton)), f"MPJPE {value:.1f} mm: {where}"
    result = f"{scores.detail.figure} {value:.2f}" if len(predicted) else "No prediction"
    if scores.task == "boxes":
        true, predicted = (corners(box).reshape(-1, 2, 2) for box in (true, predicted))
    return picture_uri(_overlay(image, true, predicted, skeleton)), f"{result}: {where}"


def _overlay(image: Bytes | None, true: Floats, predicted: Floats, skeleton: Skeleton | None) -> Bytes:
    """A square view about the truth. Shapes are poses (n, K, 2), or corners of boxes (n, 2, 2)."""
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
            if skeleton:
                view = draw_pose(view, points, colour, skeleton)
            else:
                start, end = points.round().astype(int).tolist()
                cv2.rectangle(view, start, end, colour, 2)
    return view
