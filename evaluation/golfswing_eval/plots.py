"""The report's charts."""

import numpy as np
from matplotlib.figure import Figure

from golfswing.arrays import Floats
from golfswing_eval.scores import Scores
from golfswing_eval.tables import label
from golfswing_schemas.skeleton import KEYPOINTS, LINKS, PARTS

TRUE, PREDICTED = "#00e6ff", "#ff3cff"
_BLUE, _ORANGE = "#3b75af", "#e08a2e"


def joint_chart(scores: Scores) -> Figure:
    names = list(scores.per_joint)
    figure = Figure(figsize=(10, 3.6), layout="constrained")
    axes = figure.subplots()
    colours = [_ORANGE if name in KEYPOINTS[PARTS["club"]] else _BLUE for name in names]
    values = list(scores.per_joint.values())
    bars = axes.bar(range(len(names)), [value or 0 for value in values], color=colours)
    axes.bar_label(bars, ["n/a" if value is None else f"{value:.1f}" for value in values], fontsize=8)
    axes.set_xticks(range(len(names)), names, rotation=45, ha="right", parse_math=False)
    axes.set_ylabel(f"Mean error ({'mm' if scores.task == 'pose3d' else 'px'})")
    axes.spines[["top", "right"]].set_visible(False)
    return _signed(figure, scores)


def phase_chart(scores: Scores) -> Figure:
    phases = scores.groups["phase"]
    metrics, digits = (
        (("mpjpe_golfer_mm", "mpjpe_club_mm"), 1) if scores.task == "pose3d" else (("AP", "AR"), 3)
    )
    figure = Figure(figsize=(10, 3.2), layout="constrained")
    axes = figure.subplots()
    for shift, metric, colour in zip((-0.2, 0.2), metrics, (_BLUE, _ORANGE), strict=True):
        values = [row[metric] for row in phases.values()]
        places = np.arange(len(phases)) + shift
        bars = axes.bar(places, [value or 0 for value in values], 0.38, color=colour, label=label(metric))
        axes.bar_label(
            bars, ["n/a" if value is None else f"{value:.{digits}f}" for value in values], fontsize=8
        )
    axes.set_xticks(range(len(phases)), [f"{name}\n{row['frames']:,} frames" for name, row in phases.items()])
    axes.set_ylabel("MPJPE (mm)" if scores.task == "pose3d" else "Score")
    axes.legend(loc="upper left", bbox_to_anchor=(1, 1), frameon=False)
    axes.spines[["top", "right"]].set_visible(False)
    return _signed(figure, scores)


def pose_views(true: Floats, predicted: Floats) -> Figure:
    """Two poses (22, 3) in the camera's frame, as the camera sees them, and from its right to show depth."""
    figure = Figure(figsize=(5.2, 2.8))
    figure.subplots_adjust(0.01, 0.01, 0.99, 0.9, wspace=0.03)
    both = np.concatenate([true, predicted])
    low, high = np.nanmin(both, axis=0), np.nanmax(both, axis=0)
    middle, reach = (low + high) / 2, max((high - low).max() * 0.55, 0.1)
    for axes, across, title in zip(figure.subplots(1, 2), (0, 2), ("As seen", "From the side"), strict=True):
        for pose, colour in ((true, TRUE), (predicted, PREDICTED)):
            links = pose[np.array(LINKS).T]
            axes.plot(links[..., across], links[..., 1], color=colour, linewidth=1.3)
            axes.plot(pose[:, across], pose[:, 1], ".", color=colour, markersize=3)
        axes.set(xlim=middle[across] + np.array([-reach, reach]), ylim=middle[1] + np.array([reach, -reach]))
        axes.set(xticks=[], yticks=[], aspect="equal", facecolor="#22262b")
        axes.set_title(title, fontsize=9)
    return figure


def _signed(figure: Figure, scores: Scores) -> Figure:
    """A chart is often copied out of its page, and must still say whose data it shows."""
    figure.suptitle(scores.dataset["identity"], x=0.01, ha="left", size=9, color="#59636e", parse_math=False)
    return figure
