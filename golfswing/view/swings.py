"""A swing's measures as HTML: its event frames, its curves, and why any measure is absent."""

from collections.abc import Mapping, Sequence
from typing import Any

import cv2
import numpy as np
from markupsafe import Markup

from golfswing.arrays import Bytes, Floats, spaced_indices
from golfswing.geometry.track import runs
from golfswing.swing.measures import AT_EVENTS, Motion, swing_curves
from golfswing.swing.swing import Swing
from golfswing.view.pages import picture_uri, render_page
from golfswing_schemas.tables import EVENTS

_NAMES = {"x_factor": "X-factor", "head_speed_mps": "Head speed", "sequence": "Order of peak speeds"}
_OF_THE_SWING = ("tempo", "head_speed_mps", "sequence")
#: How each unit of `AT_EVENTS` is shown, and the factor to it.
_SHOWN = {"deg": ("°", 1), "m": ("cm", 100)}
_CHARTS = (("pelvis_turn", "chest_turn", "x_factor"), ("forward_bend", "side_bend"), ("sway", "lift"))
_COLOURS = ("#3b75af", "#e08a2e", "#4c9a52")
#: The area of a chart in which the curves lie, and the longer side of an event's picture.
_WIDTH, _HEIGHT, _PICTURE_PX = 300, 150, 250


def swing_html(swing: Swing, motion: Motion, pictures: Mapping[str, Bytes] | None = None) -> Markup:
    """A part of a page, for a swing from `measure_swing`. `pictures` holds BGR frames by event."""
    rows = {}
    for quantity, unit in AT_EVENTS.items():
        symbol, factor = _SHOWN[unit]
        values = [swing.measures.get(f"{quantity}_{event}_{unit}") for event in EVENTS]
        if any(value is not None for value in values):
            rows[f"{_name(quantity)} ({symbol})"] = [
                v if v is None else round(float(v) * factor) for v in values
            ]
    times_s, curves = swing_curves(swing, motion)
    charts = (_chart(swing, times_s, {q: curves[q] for q in chart if q in curves}) for chart in _CHARTS)
    html = render_page(
        "golfswing",
        "swing.html",
        swing=swing,
        events=[*map(_name, EVENTS)],
        pictures=[
            (_name(event), swing.events_frame[event], _small(pictures[event]))
            for event in EVENTS
            if pictures and event in pictures
        ],
        rows=rows,
        charts=[chart for chart in charts if chart],
        reasons=_reasons(swing),
        one_camera=motion.found is not None,
        width=_WIDTH,
        height=_HEIGHT,
    )
    return Markup(html)  # The template has escaped every value.


def swings_page(title: str, swings: Sequence[Markup], notes: Sequence[str] = ()) -> str:
    """One self-contained page from the `swing_html` of each swing of a video."""
    return render_page("golfswing", "swings.html", title=title, swings=swings, notes=notes)


def _reasons(swing: Swing) -> dict[str, list[str]]:
    """For each reason, the names of the absent measures. Those absent only at some events name them."""
    absent: dict[str, list[str]] = {}
    for reason in dict.fromkeys(swing.unmeasured.values()):
        by_events: dict[str, list[str]] = {}
        for quantity, unit in AT_EVENTS.items():
            if events := [e for e in EVENTS if swing.unmeasured.get(f"{quantity}_{e}_{unit}") == reason]:
                when = "" if len(events) == len(EVENTS) else f" (at {', '.join(events).replace('_', ' ')})"
                by_events.setdefault(when, []).append(_name(quantity))
        absent[reason] = [", ".join(names) + when for when, names in by_events.items()]
        absent[reason] += [_name(key) for key in _OF_THE_SWING if swing.unmeasured.get(key) == reason]
    return absent


def _name(key: str) -> str:
    return _NAMES.get(key, key.replace("_", " ").capitalize())


def _small(picture: Bytes) -> str:
    scale = min(_PICTURE_PX / max(picture.shape[:2]), 1)
    small = cv2.resize(picture, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    return picture_uri(np.asarray(small, np.uint8))


def _chart(swing: Swing, times_s: Floats, curves: Mapping[str, Floats]) -> dict[str, Any] | None:
    """What the template needs to draw curves of one unit. None if there is nothing to draw."""
    if len(times_s) < 2 or not (curves := {q: c for q, c in curves.items() if np.isfinite(c).any()}):
        return None
    unit, factor = _SHOWN[AT_EVENTS[next(iter(curves))]]
    # More than a point for every few pixels would only make the page larger.
    rows = spaced_indices(len(times_s), _WIDTH // 3)
    values = factor * np.array([*curves.values()])
    low, high = 5 * np.floor(min(np.nanmin(values), 0) / 5), 5 * np.ceil(max(np.nanmax(values), 1) / 5)

    def x(time_s: Any) -> Any:
        return np.interp(time_s, times_s[[0, -1]], [0, _WIDTH]).round(1)

    def y(value: Any) -> Any:
        return np.interp(value, [low, high], [_HEIGHT, 0]).round(1)

    def path(curve: Floats) -> str:
        points = [f"{a},{b}" for a, b in zip(x(times_s[rows]), y(curve[rows]), strict=True)]
        return "".join("M" + " ".join(points[start:stop]) for start, stop in runs(np.isfinite(curve[rows])))

    return {
        "unit": unit,
        "duration_s": times_s[-1] - times_s[0],
        "lines": [*zip(map(_name, curves), _COLOURS, map(path, values), strict=False)],
        "levels": {int(value): y(value) for value in (low, 0, high)},
        "events": {_name(e): x(at) for e in ("top", "impact") if (at := swing.events_s[e]) is not None},
    }
