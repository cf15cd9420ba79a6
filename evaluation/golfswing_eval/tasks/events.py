"""The eight events of each swing, lined up with a release's or GolfDB's, and GolfDB's PCE."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from golfswing.arrays import Floats, Ints
from golfswing.labels import Labels, clip_slices, take
from golfswing.posefiles.tables import numbers
from golfswing.store.files import file_sha256
from golfswing_eval.io.flat_tables import CLIP_KEYS, clip_of_rows, split_clips, whole_numbers
from golfswing_eval.io.golfdb import read_golfdb
from golfswing_eval.metrics.averaging import averaging
from golfswing_eval.options import Options
from golfswing_eval.scores import Detail, Scores, figures
from golfswing_eval.tasks.frames import ReleaseFrames, SwingRows, find, groups_of
from golfswing_schemas.errors import GolfSwingError, some
from golfswing_schemas.tables import EVENTS

#: The columns that a table of events may have.
COLUMNS = ("id", *CLIP_KEYS, "swing", "events", *EVENTS, *(f"{event}_frame" for event in EVENTS))
_SETTINGS: dict[str, Any] = {"protocol": "GolfDB's PCE"}
_SECONDS = "the events are seconds. Give frames of the video, counted from 0."
_ADDRESS, _IMPACT = EVENTS.index("address"), EVENTS.index("impact")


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
    readings: list[tuple[str, Floats]]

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
        measure = averaging(errors, np.arange(count), np.zeros(count, np.int64))
        known = np.isfinite(self.true)
        counts = {"clips": count, "events": int(known.sum())}
        notes = []
        if lacking := int((known & np.isnan(self.predicted)).sum()):
            notes.append(f"Events with no prediction, which count as misses: {lacking:,} of {known.sum():,}.")
        detail = Detail(
            {}, np.nanmean(correct, axis=1), lambda row: (self.true[[row]], self.predicted[[row]])
        )
        metrics = figures(measure(np.ones(count)))
        return Scores(
            "events", self.settings, counts, metrics, {}, tuple(notes), self.swings, measure, lambda: detail
        )


def release_events(frames: ReleaseFrames) -> Labels:
    """A row for each swing in each clip, with the clip's keys and the columns of `_in_clip`."""
    swings: dict[tuple[str, str], list[dict[str, Any]]] = {}
    for swing in frames.release.table("swings", frames.split).to_pylist():
        swings.setdefault((swing["subject"], swing["trial"]), []).append(swing)
    rows = []
    for span in clip_slices(frames.labels):
        clip = take(frames.labels | {"check": frames.checks}, span)
        keys = {key: clip[key][0] for key in (*CLIP_KEYS, "id")}
        found = [_in_clip(swing, clip) for swing in swings.get((keys["subject"], keys["trial"]), ())]
        rows += [keys | row for row in found if row]
    if not rows:
        raise GolfSwingError(f"{frames.name} has no swing with events. They need golfpose's moving club.")
    return {key: np.array([row[key] for row in rows]) for key in rows[0]}


def _in_clip(swing: dict[str, Any], clip: Labels) -> dict[str, Any] | None:
    """A swing as one video shows it. An event is the frame nearest to its time, or NaN outside the clip."""
    times, frame = clip["time_s"], clip["frame"]
    events_s = np.array([swing[f"{event}_s"] for event in EVENTS], np.float64)
    events = np.round(np.interp(events_s, times, frame, left=np.nan, right=np.nan))
    if times[-1] <= times[0] or np.isnan(events).all():
        return None
    rate_hz, length = (frame[-1] - frame[0]) / (times[-1] - times[0]), events[_IMPACT] - events[_ADDRESS]
    if np.isnan(length):  # From address to impact takes about a second, if the mocap does not tell.
        length = np.nan_to_num(events_s[_IMPACT] - events_s[_ADDRESS], nan=1) * rate_hz
    checks = clip["check"][np.abs(frame - events[np.isfinite(events), None]).argmin(axis=1)]
    return {
        "swing": swing["swing"],
        "events": events,
        "tolerance": _tolerance(length),
        "check": next((check for check in checks if check != "confirmed"), "confirmed"),
        "rate_hz": rate_hz,
        "start_s": times[0] - frame[0] / rate_hz,
    }


def on_release(table: Mapping[str, Any], frames: ReleaseFrames, options: Options) -> EventCase:
    """A row goes to the swing of its clip that the column `swing` names, or else to the nearest."""
    given, true = _frames(table, CLIP_KEYS), release_events(frames)
    clips, where = list(split_clips(frames)), f"the split '{frames.split}'"
    given_clip, true_clip = (clip_of_rows(columns, clips, where) for columns in (table, true))
    numbered = whole_numbers("swing", table["swing"]) if "swing" in table else None
    place = np.full(len(given), -1)
    for row in np.flatnonzero(np.isin(given_clip, true_clip)):
        own = np.flatnonzero(true_clip == given_clip[row])
        if numbered is not None and not len(own := own[true["swing"][own] == numbered[row]]):
            raise GolfSwingError(
                f"{'/'.join(clips[given_clip[row]])} has no swing {numbered[row]}. Count as `template` does, "
                "or leave the column out."
            )
        apart = np.abs(true["events"][own] - given[row])
        place[row] = own[(np.nansum(apart, axis=1) / np.isfinite(apart).sum(axis=1).clip(min=1)).argmin()]
    true["predicted"] = _placed(given, place, ["/".join(clips[clip]) for clip in true_clip])
    if options.confirmed_only and not len((true := take(true, true["check"] == "confirmed"))["id"]):
        raise GolfSwingError(f"{frames.name} has no confirmed swing. Leave out --confirmed-only.")

    keys = np.column_stack([true[key].astype(str) for key in ("subject", "trial", "swing")])
    swing, groups = np.unique(keys, axis=0, return_inverse=True)[1], groups_of(true, ("subject", "camera"))
    rows = SwingRows(true["id"] + true["swing"], frames.about, groups, swing.ravel(), true["check"])
    predicted, rate_hz, start_s = true["predicted"], true["rate_hz"][:, None], true["start_s"][:, None]
    readings = [(_SECONDS, predicted * rate_hz), (_SECONDS, (predicted - start_s) * rate_hz)]
    settings = _SETTINGS | {"confirmed_only": options.confirmed_only}
    return EventCase(rows, predicted, true["events"], true["tolerance"], settings, readings)


def on_golfdb(table: Mapping[str, Any], path: Path, split: str | None) -> EventCase:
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
    predicted = _placed(given, find(ids, true["id"]), [f"id {number}" for number in true["id"]])

    start, digest = true["events"][:, :1], file_sha256(path)
    events = (true["events"][:, 1:9] - start).astype(np.float64)
    about = {"name": "GolfDB", "version": None, "fingerprint": digest, "origin": "recorded", "protocol": None}
    about |= {"identity": f"{path.name} (GolfDB, recorded data; SHA-256 {digest[:12]})", "split": asked}
    true["speed"] = np.where(true["slow"], "slow motion", "real time")
    groups = groups_of(true, ("speed", "view", "club"))
    swings = SwingRows(true["id"], about, groups, np.arange(len(events)), None)
    uncut = "the frames count from the start of the YouTube video. Count from the start of the clip."
    readings = [(uncut, predicted - start), (_SECONDS, predicted * 30)]
    tolerance = _tolerance(events[:, _IMPACT] - events[:, _ADDRESS])
    return EventCase(swings, predicted, events, tolerance, _SETTINGS, readings)


def _tolerance(address_to_impact: Any) -> Any:
    return np.maximum(np.round(address_to_impact / 30), 1)


def _frames(table: Mapping[str, Any], keys: tuple[str, ...]) -> Floats:
    """(rows, 8) from a column for each event, or from one column `events`."""
    names = {event: event if event in table else f"{event}_frame" for event in EVENTS}
    needed = [*keys, *(["events"] if "events" in table else names.values())]
    if lacking := [name.removesuffix("_frame") for name in needed if name not in table]:
        raise GolfSwingError(
            f"no column {some(lacking, 11)}. `events` needs {', '.join(keys)}, and for each of the eight "
            "events its frame, empty where it was not found."
        )
    try:
        events = (
            np.array(list(table["events"]), np.float64)
            if "events" in table
            else np.column_stack([numbers(n, table[n]) for n in names.values()])
        )
        return events.reshape(max(len(table[key]) for key in keys), len(EVENTS))
    except (ValueError, TypeError):
        raise GolfSwingError(f"each row needs {', '.join(keys)} and eight frames.") from None


def _placed(given: Floats, place: Ints, names: list[str]) -> Floats:
    """(swings, 8) with each row of `given` at its `place`; −1 leaves a row out."""
    if (repeated := np.bincount(place[place >= 0], minlength=len(names)) > 1).any():
        raise GolfSwingError(
            f"several rows are for one swing, in {some(np.array(names)[repeated])}. Give one."
        )
    placed = np.full((len(names), len(EVENTS)), np.nan)
    placed[place[place >= 0]] = np.where(np.isfinite(given) & (given >= 0), given, np.nan)[place >= 0]
    return placed
