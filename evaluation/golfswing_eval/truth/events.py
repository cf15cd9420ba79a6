"""The true events of each swing, as frames of each video: from a release, or from GolfDB's table."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from golfswing.arrays import Ints
from golfswing.labels import Labels, clip_slices, take
from golfswing.store.files import file_sha256
from golfswing_eval.truth.frames import CLIP_KEYS, ReleaseFrames
from golfswing_eval.truth.groups import Grouping, clip_groups, grouping
from golfswing_schemas.errors import GolfSwingError
from golfswing_schemas.tables import EVENTS

#: Of GolfDB's clips, and of any other whose times are not known.
USUAL_FPS = 30
_ADDRESS, _IMPACT = EVENTS.index("address"), EVENTS.index("impact")


@dataclass(frozen=True, eq=False)
class SwingRows:
    """The rows of a score of events: one for each swing in each video. Other tasks have frames."""

    ids: Ints
    about: dict[str, Any]
    groups: dict[str, Grouping]
    #: Each row's swing, from 0. All cameras share it.
    swings: Ints
    checks: NDArray[np.str_] | None
    notes: tuple[str, ...] = ()

    @property
    def keys(self) -> Ints:
        return self.ids


def release_events(frames: ReleaseFrames) -> Labels:
    """A row for each swing in each clip: the clip's keys and its place as `clip`, and those of `_in_clip`."""
    swings: dict[tuple[str, str], list[dict[str, Any]]] = {}
    for swing in frames.release.table("swings", frames.split).to_pylist():
        swings.setdefault((swing["subject"], swing["trial"]), []).append(swing)
    rows = []
    for span in clip_slices(frames.labels):
        clip = take(frames.labels | {"check": frames.checks, "clip": frames.clip}, span)
        keys = {key: clip[key][0] for key in (*CLIP_KEYS, "id", "clip")}
        found = [_in_clip(swing, clip) for swing in swings.get((keys["subject"], keys["trial"]), ())]
        rows += [keys | row for row in found if row]
    if not rows:
        raise GolfSwingError(f"{frames.name} has no swing with events.")
    return {key: np.array([row[key] for row in rows]) for key in rows[0]}


def release_rows(frames: ReleaseFrames, true: Labels) -> SwingRows:
    """For rows of `release_events`."""
    keys = np.column_stack([true[key].astype(str) for key in ("subject", "trial", "swing")])
    swing = np.unique(keys, axis=0, return_inverse=True)[1].ravel()
    groups = clip_groups(frames.release.manifest, frames.release.clips(frames.split), true["clip"])
    return SwingRows(true["id"] + true["swing"], frames.about, groups, swing, true["check"])


def golfdb_rows(path: Path, split: str, true: Labels) -> SwingRows:
    """For rows of `read_golfdb`."""
    digest = file_sha256(path)
    about = {"name": "GolfDB", "version": None, "fingerprint": digest, "origin": "recorded", "protocol": None}
    about |= {"identity": f"{path.name} (GolfDB, recorded data; SHA-256 {digest[:12]})", "split": split}
    groups = {"speed": grouping(np.where(true["slow"], "slow motion", "real time"))}
    groups |= {key: grouping(true[key]) for key in ("view", "club")}
    return SwingRows(true["id"], about | {"labelled_by": "people"}, groups, np.arange(len(true["id"])), None)


def tolerance(events: Any, second: float = USUAL_FPS) -> Any:
    """GolfDB's, in frames, for events (..., 8). With no address or impact, they are a `second` apart."""
    length = np.nan_to_num(events[..., _IMPACT] - events[..., _ADDRESS], nan=second)
    return np.maximum(np.round(length / 30), 1)


def _in_clip(swing: dict[str, Any], clip: Labels) -> dict[str, Any] | None:
    """A swing as one video shows it. An event is the frame nearest to its time, or NaN outside the clip.

    Where the times are not known, it is the frame that the release gives.
    """
    times, frame = clip["time_s"], clip["frame"]
    events_s = np.array([swing[f"{event}_s"] for event in EVENTS], np.float64)
    if times[-1] > times[0] and np.isfinite(events_s).any():
        rate_hz, start_s = (frame[-1] - frame[0]) / (times[-1] - times[0]), times[0]
        events = np.round(np.interp(events_s, times, frame, left=np.nan, right=np.nan))
        whole = np.where(np.isnan(events), frame[0] + (events_s - start_s) * rate_hz, events)
    else:
        rate_hz, start_s = USUAL_FPS, 0
        whole = events = np.array([swing.get(f"{event}_frame") for event in EVENTS], np.float64)
    if np.isnan(events).all():
        return None
    checks = clip["check"][np.abs(frame - events[np.isfinite(events), None]).argmin(axis=1)]
    return {
        "swing": swing["swing"],
        "events": events,
        "tolerance": tolerance(whole, rate_hz),
        "check": next((check for check in checks if check != "confirmed"), "confirmed"),
        "rate_hz": rate_hz,
        "start_s": start_s - frame[0] / rate_hz,
    }
