"""The report's plots, as data URIs."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from golfswing.view.pages import figure_uri
from golfswing_schemas.quality import CameraQuality, Curve, TrialQuality
from golfswing_schemas.skeleton import KEYPOINTS, Provenance
from golfswing_schemas.tables import EVENTS

_STRETCHES = {
    Provenance.MISSING: ("missing", "#c62828"),
    Provenance.RIGID: ("filled from a rigid group", "#1976d2"),
    Provenance.INTERPOLATED: ("interpolated", "#f9a825"),
}


def coverage_plot(quality: CameraQuality, size_px: tuple[int, int]) -> str:
    """Where in the image the board's corners were seen. The lens is only a guess elsewhere."""
    figure = Figure(figsize=(3.4, 3.4 * size_px[1] / size_px[0]))
    axes = figure.add_axes((0.01, 0.01, 0.98, 0.98), xlim=(0, size_px[0]), ylim=(size_px[1], 0))
    axes.plot(*np.array(quality.corners_px).T, ".", markersize=2)
    axes.set(xticks=[], yticks=[])
    return figure_uri(figure)


def sync_plot(curve: Curve, offset_s: float | None) -> str:
    figure = Figure(figsize=(2.7, 2.5))
    axes = figure.add_axes((0.2, 0.17, 0.76, 0.8), xlabel="offset (s)")
    _draw(axes, curve)
    if offset_s is not None:
        axes.axvline(offset_s, color="#c62828", linewidth=0.8)
    return figure_uri(figure)


def motion_plot(quality: TrialQuality, swings: Sequence[Mapping[str, Any]]) -> str:
    """Club-head speed with the events, above a row for each keypoint that was not always measured."""
    shown = sorted({stretch.keypoint for stretch in quality.stretches})
    inches = [2.0, 0.3 + 0.16 * max(len(shown), 1)]
    figure = Figure(figsize=(10.6, sum(inches) + 0.8))
    speed, gaps = figure.subplots(2, sharex=True, height_ratios=inches)
    height = figure.get_figheight()
    figure.subplots_adjust(0.1, 0.7 / height, 0.99, 1 - 0.1 / height, hspace=0.08)

    _draw(speed, quality.head_speed_mps)
    speed.set(ylabel="club head (m/s)", ylim=(0, None))
    for swing in swings:
        for event in EVENTS:
            if (time_s := swing[f"{event}_s"]) is not None:
                speed.axvline(time_s, color="#999999", linewidth=0.6)
                if len(swings) <= 2 or event == "impact":
                    place = speed.get_xaxis_transform()
                    speed.text(
                        time_s, 0.98, event, transform=place, rotation=90, size=7, ha="right", va="top"
                    )

    for row, keypoint in enumerate(shown):
        own = [stretch for stretch in quality.stretches if stretch.keypoint == keypoint]
        bars = [(stretch.span_s[0], stretch.span_s[1] - stretch.span_s[0]) for stretch in own]
        gaps.broken_barh(bars, (row - 0.4, 0.8), color=[_STRETCHES[Provenance(s.provenance)][1] for s in own])
    gaps.set_yticks(range(len(shown)), [KEYPOINTS[keypoint] for keypoint in shown], size=8)
    gaps.set(xlim=quality.span_s, ylim=(max(len(shown), 1) - 0.4, -0.6), xlabel="mocap time (s)")
    if shown:
        keys = [Patch(color=colour, label=label) for label, colour in _STRETCHES.values()]
        figure.legend(handles=keys, loc="lower right", ncols=3, fontsize=8, frameon=False)
    else:
        gaps.text(0.5, 0.5, "every keypoint measured", transform=gaps.transAxes, ha="center", va="center")
    return figure_uri(figure)


def _draw(axes: Axes, curve: Curve) -> None:
    axes.plot(curve.times_s, np.array(curve.values, dtype=np.float64), linewidth=1.2)
    axes.tick_params(labelsize=8)
