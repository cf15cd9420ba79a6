"""The report's plots, as coordinates that its template draws in SVG.

SVG stays sharp in print, and takes a thousandth of the time of a rendered figure, of which a build needs
several for each clip.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from golfswing.geometry.track import runs
from golfswing_schemas.quality import ClipMeasurements, Curve, Stretch, TrialQuality
from golfswing_schemas.skeleton import Provenance, Skeleton
from golfswing_schemas.tables import EVENTS

_LEFT, _TOP, _RIGHT, _BOTTOM = 100, 10, 16, 40
_ROW = 15


@dataclass(frozen=True)
class Plot:
    """Axes that show `x_range` and `y_range` in a box of `width` × `height`. Lists are in SVG's units."""

    x_range: tuple[float, float]
    y_range: tuple[float, float]
    x_label: str
    y_label: str
    width: int
    height: int
    #: The points of each line, and of each set of dots, as "x,y x,y …".
    lines: list[str] = field(default_factory=list)
    dots: list[str] = field(default_factory=list)
    #: Labelled vertical lines (x, text) and horizontal ones (y, text).
    marks: list[tuple[float, str]] = field(default_factory=list)
    levels: list[tuple[float, str]] = field(default_factory=list)
    #: Rectangles (x, y, width, height, style), and the names (y, text) of their rows.
    bars: list[tuple[float, float, float, float, str]] = field(default_factory=list)
    rows: list[tuple[float, str]] = field(default_factory=list)

    @property
    def view_box(self) -> str:
        """SVG's `viewBox`: the axes, with room for their labels."""
        return f"{-_LEFT} {-_TOP} {self.width + _LEFT + _RIGHT} {self.height + _TOP + _BOTTOM}"

    @property
    def x_ticks(self) -> list[tuple[float, str]]:
        """Round values, as (x, text)."""
        return [(self.x(tick), f"{tick:g}") for tick in _ticks(self.x_range, self.width // 50)]

    @property
    def y_ticks(self) -> list[tuple[float, str]]:
        """Round values, as (y, text). There are none beside named rows."""
        return [] if self.rows else [(self.y(tick), f"{tick:g}") for tick in _ticks(self.y_range, 5)]

    def x(self, value: float) -> float:
        """Where a value lies along the box."""
        return round(float(np.interp(value, self.x_range, (0, self.width))), 1)

    def y(self, value: float) -> float:
        """Where a value lies down the box."""
        return round(float(np.interp(value, self.y_range, (self.height, 0))), 1)

    def points(self, curve: Curve) -> list[str]:
        """One "x,y x,y …" for each unbroken stretch of a curve."""
        pairs = list(zip(curve.times_s, curve.values, strict=True))
        return [
            " ".join(f"{self.x(time_s)},{self.y(value or 0)}" for time_s, value in pairs[start:stop])
            for start, stop in runs(np.array([value is not None for value in curve.values], bool))
        ]

    def add_bar(self, span: tuple[float, float], top: float, height: float, style: str) -> None:
        """Add a rectangle over `span` of the x axis, wide enough to see."""
        left, right = map(self.x, span)
        self.bars.append((left, top, max(round(right - left, 1), 2), height, style))


def sync_plot(curve: Curve, offset_s: float | None) -> Plot | None:
    """How well the motion matches at each offset. None if there was no search."""
    if len(curve.values) < 2:
        return None
    plot = Plot((curve.times_s[0], curve.times_s[-1]), (0, 1), "offset (s)", "match", 260, 150)
    plot.lines.extend(plot.points(curve))
    if offset_s is not None:
        plot.marks.append((plot.x(offset_s), "used"))
    return plot


def misfit_plot(measured: ClipMeasurements, span_s: tuple[float, float]) -> Plot | None:
    """How far the labels are from what is seen, with the frames left out. None if nothing was seen."""
    times_s, values = np.array(measured.misfit_px.times_s), np.array(measured.misfit_px.values, np.float64)
    inside = (times_s >= span_s[0]) & (times_s <= span_s[1])
    if not inside.any() or span_s[0] == span_s[1]:
        return None
    top_px = 1.15 * max(measured.tolerance_px, values[inside].max())
    plot = Plot(span_s, (0, top_px), "mocap time (s)", "misfit (px)", 560, 150)
    plot.dots.extend(plot.points(Curve(times_s=times_s[inside].tolist(), values=values[inside].tolist())))
    name = "limit" if measured.evidence == "shaft" else "limit for the clip as a whole"
    plot.levels.append((plot.y(measured.tolerance_px), name))
    for stretch in measured.left_out:
        plot.add_bar(stretch.span_s, 0, plot.height, "left-out")
    return plot


def speed_plot(quality: TrialQuality, swings: Sequence[Mapping[str, Any]]) -> Plot | None:
    """Club-head speed with the swings' events. None with no club."""
    fastest = max((value or 0 for value in quality.head_speed_mps.values), default=0)
    if not fastest:
        return None
    plot = Plot(quality.span_s, (0, 1.1 * fastest), "mocap time (s)", "club head (m/s)", 940, 170)
    plot.lines.extend(plot.points(quality.head_speed_mps))
    plot.marks.extend(
        (plot.x(swing[f"{event}_s"]), event.replace("_", " ") if len(swings) <= 2 else "")
        for swing in swings
        for event in EVENTS
        if swing[f"{event}_s"] is not None
    )
    return plot


def never_seen(quality: TrialQuality) -> list[int]:
    """The keypoints that are missing throughout a trial, as when no rule defines them."""
    missing = (stretch for stretch in quality.stretches if stretch.provenance == Provenance.MISSING)
    return [stretch.keypoint for stretch in missing if stretch.span_s == quality.span_s]


def gaps_plot(quality: TrialQuality, skeleton: Skeleton) -> Plot | None:
    """A row for each keypoint that was measured at times, but not always. None if there is none."""
    by_keypoint: dict[int, list[Stretch]] = {}
    for stretch in quality.stretches:
        by_keypoint.setdefault(stretch.keypoint, []).append(stretch)
    shown = sorted(set(by_keypoint) - set(never_seen(quality)))
    if not shown:
        return None
    plot = Plot(quality.span_s, (0, 1), "mocap time (s)", "", 940, _ROW * len(shown) + 4)
    for row, keypoint in enumerate(shown):
        plot.rows.append((_ROW * (row + 0.5) + 2, skeleton.keypoints[keypoint]))
        for stretch in by_keypoint[keypoint]:
            style = Provenance(stretch.provenance).name.lower()
            plot.add_bar(stretch.span_s, _ROW * row + 4, _ROW - 4, style)
    return plot


def _ticks(limits: tuple[float, float], most: int) -> list[float]:
    """Multiples of 1, 2 or 5 times a power of ten, with at most `most` steps between the limits."""
    least = (limits[1] - limits[0]) / most
    step = next(step for step in 10 ** np.floor(np.log10(least)) * np.array([1, 2, 5, 10]) if step >= least)
    counts = range(int(np.ceil(limits[0] / step)), int(np.floor(limits[1] / step)) + 1)
    return [round(float(count * step), 9) for count in counts]
