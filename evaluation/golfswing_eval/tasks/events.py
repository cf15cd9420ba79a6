"""The eight events of each swing, lined up with a release's or GolfDB's, and GolfDB's PCE."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from golfswing.arrays import Floats, Ints, find
from golfswing.labels import Labels, take
from golfswing.posefiles.tables import numbers, whole_numbers
from golfswing_eval.io.flat_tables import clip_of_rows, split_clips
from golfswing_eval.metrics.averaging import weighted_means
from golfswing_eval.options import Options
from golfswing_eval.scores import Detail, Scores
from golfswing_eval.truth.events import (
    USUAL_FPS,
    SwingRows,
    golfdb_rows,
    release_events,
    release_rows,
    tolerance,
)
from golfswing_eval.truth.frames import CLIP_KEYS, ReleaseFrames
from golfswing_eval.truth.golfdb import read_golfdb
from golfswing_schemas.errors import GolfSwingError, some
from golfswing_schemas.submission import FACT_COLUMNS, Facts
from golfswing_schemas.tables import EVENTS

#: The columns that a table of events may have.
COLUMNS: tuple[str, ...] = ("id", *CLIP_KEYS, "swing", "score", "events", *FACT_COLUMNS)
COLUMNS += (*EVENTS, *(f"{event}_frame" for event in EVENTS))
_SETTINGS: dict[str, Any] = {"counting": "GolfDB's PCE"}
_SECONDS = "the events are seconds. Give frames of the video, counted from 0."


@dataclass(frozen=True, eq=False)
class EventCase:
    """N swings, each as one video shows it."""

    swings: SwingRows
    #: (N, 8) Frames of the video. NaN for an event that was not found, or has no truth.
    predicted: Floats
    true: Floats
    #: (N,) The frames by which an event may be off.
    tolerance: Floats
    settings: dict[str, Any]
    #: Mistakes to look for, each with the frames that the predictions would then mean.
    alternatives: list[tuple[str, Floats]]
    facts: Facts

    def correct(self, predicted: Floats) -> Floats:
        """(N, 8) 1 for an event within the tolerance, 0 for a miss, and NaN where there is no truth."""
        near = np.abs(np.round(predicted) - self.true) <= self.tolerance[:, None]
        return np.where(np.isnan(self.true), np.nan, near)

    def columns(self) -> Labels:
        """The predictions, as `diagnose` returns them."""
        return dict(zip(EVENTS, self.predicted.T, strict=True))

    def score(self) -> Scores:
        """The share of events that are correct: of all, without address and finish, and of each."""
        correct, count = self.correct(self.predicted), len(self.true)
        errors = {"PCE": correct, "PCE_inner": correct[:, 1:-1]}
        errors |= {f"PCE_{event}": column for event, column in zip(EVENTS, correct.T, strict=True)}
        errors["error_frames"] = np.abs(np.round(self.predicted) - self.true)
        compute = weighted_means(errors, np.arange(count))
        known = np.isfinite(self.true)
        counts = {"clips": count, "events": int(known.sum())}
        notes = []
        if lacking := int((known & np.isnan(self.predicted)).sum()):
            notes.append(f"Events with no prediction, which count as misses: {lacking:,} of {known.sum():,}.")
        detail = Detail(
            {}, "PCE", np.nanmean(correct, axis=1), lambda n: (self.true[[n]], self.predicted[[n]])
        )
        return Scores(
            "events", self.settings, counts, self.swings, compute, self.facts, lambda: detail, notes
        )


def on_release(table: Mapping[str, Any], facts: Facts, frames: ReleaseFrames, options: Options) -> EventCase:
    """A row goes to the swing of its clip that the column `swing` names, or else to the nearest."""
    given, true = _frames(table, CLIP_KEYS), release_events(frames)
    clips, where = list(split_clips(frames)), f"the split '{frames.split}'"
    given_clip, true_clip = (clip_of_rows(columns, clips, where) for columns in (table, true))
    if len(given) and given_clip.min() >= len(frames.release.clips(frames.split)):
        raise GolfSwingError(f"none of its clips is in {where} of {frames.about['identity']}.")
    numbered = whole_numbers("swing", table["swing"]) if "swing" in table else None
    place = np.full(len(given), -1)
    for row in np.flatnonzero(np.isin(given_clip, true_clip) & np.isfinite(given).any(axis=1)):
        own = np.flatnonzero(true_clip == given_clip[row])
        if numbered is not None and not len(own := own[true["swing"][own] == numbered[row]]):
            raise GolfSwingError(
                f"{'/'.join(clips[given_clip[row]])} has no swing {numbered[row]}. Count as `template` does, "
                "or leave the column out."
            )
        place[row] = min(own, key=lambda swing: _frames_apart(given[row], true["events"][swing]))
    true["predicted"] = _placed(table, given, place, ["/".join(clips[clip]) for clip in true_clip])
    if options.confirmed_only:
        true = take(true, true["check"] == "confirmed")
        if not len(true["id"]):
            raise GolfSwingError(f"{frames.name} has no confirmed swing. Leave out --confirmed-only.")

    predicted, rate_hz, start_s = true["predicted"], true["rate_hz"][:, None], true["start_s"][:, None]
    alternatives = [(_SECONDS, predicted * rate_hz), (_SECONDS, (predicted - start_s) * rate_hz)]
    rows, settings = release_rows(frames, true), _SETTINGS | {"confirmed_only": options.confirmed_only}
    return EventCase(rows, predicted, true["events"], true["tolerance"], settings, alternatives, facts)


def on_golfdb(table: Mapping[str, Any], facts: Facts, path: Path, split: str | None) -> EventCase:
    """Frames count from the start of each clip, as in GolfDB's `videos_160`. `split` is 1 to 4, or "all"."""
    given, true = _frames(table, ("id",)), read_golfdb(path)
    ids, splits = whole_numbers("id", table["id"]), true["split"].astype(str)
    if ((rows := find(ids, true["id"])) < 0).any():
        raise GolfSwingError(f"id {some(ids[rows < 0])} is no clip of {path.name}.")
    if (asked := str(split or "all")) not in (*splits, "all"):
        raise GolfSwingError(f"{path.name} has no split '{split}'. Give {some(sorted(splits))} or all.")
    if len(used := set(splits[rows])) == 1 < len(set(splits)) and asked not in used and split != "all":
        raise GolfSwingError(f"all its clips are of GolfDB's split {min(used)}. Give --split {min(used)}.")
    true = take(true, (splits == asked) | (asked == "all"))
    predicted = _placed(table, given, find(ids, true["id"]), [f"id {number}" for number in true["id"]])

    start = true["events"][:, :1]
    events, swings = (true["events"][:, 1:9] - start).astype(np.float64), golfdb_rows(path, asked, true)
    uncut = "the frames count from the start of the YouTube video. Count from the start of the clip."
    alternatives = [(uncut, predicted - start), (_SECONDS, predicted * USUAL_FPS)]
    return EventCase(swings, predicted, events, tolerance(events), _SETTINGS, alternatives, facts)


def _frames_apart(given: Floats, true: Floats) -> float:
    """Between two swings (8,): on the events that both have, or with none, between their middles."""
    apart = np.abs(given - true)
    return float(np.nanmean(apart) if np.isfinite(apart).any() else abs(np.nanmean(given) - np.nanmean(true)))


def _frames(table: Mapping[str, Any], keys: tuple[str, ...]) -> Floats:
    """(rows, 8) from a column for each event, or from one column `events`. NaN where none is given."""
    names = {event: event if event in table else f"{event}_frame" for event in EVENTS}
    needed = [*keys, *(["events"] if "events" in table else names.values())]
    if lacking := [name.removesuffix("_frame") for name in needed if name not in table]:
        raise GolfSwingError(
            f"no column {some(lacking, 11)}. `events` needs {', '.join(keys)}, and for each of the eight "
            "events its frame, empty where it was not found."
        )
    try:
        if "events" in table:
            events = np.array(list(table["events"]), np.float64)
        else:
            events = np.column_stack([numbers(name, table[name]) for name in names.values()])
        events = events.reshape(max(len(table[key]) for key in keys), len(EVENTS))
    except (ValueError, TypeError):
        raise GolfSwingError(f"each row needs {', '.join(keys)} and eight frames.") from None
    return np.where(np.isfinite(events) & (events >= 0), events, np.nan)


def _placed(table: Mapping[str, Any], given: Floats, place: Ints, names: list[str]) -> Floats:
    """(swings, 8) with each row of `given` at its `place`; −1 leaves a row out. The highest `score` wins."""
    rows = np.flatnonzero(place >= 0)
    if "score" in table:
        rows = rows[np.argsort(-numbers("score", table["score"])[rows], kind="stable")]
        rows = rows[np.unique(place[rows], return_index=True)[1]]
    if (repeated := np.bincount(place[rows], minlength=len(names)) > 1).any():
        raise GolfSwingError(
            f"several rows are for one swing, in {some(np.array(names)[repeated])}. Give one, or add a "
            "column `score` to choose by."
        )
    placed = np.full((len(names), len(EVENTS)), np.nan)
    placed[place[rows]] = given[rows]
    return placed
