"""The blind guess: for each frame, the mean training label at that share of a clip. It sees no input.

A model has learnt something of the pictures only as far as it beats this. The mean is that of the camera of
the same name. A camera that training lacks is shown the training motion through its calibration. A release
with no split `train` is guessed in five parts, each from the subjects of the other four.
"""

from collections.abc import Callable

import numpy as np

from golfswing.arrays import Floats, Ints
from golfswing.labels import Labels, clip_slices, concatenate, take
from golfswing.store.release import Release
from golfswing.store.virtual import seen_by
from golfswing_eval import Task
from golfswing_eval.options import Options
from golfswing_eval.truth.events import release_events
from golfswing_eval.truth.frames import CLIP_KEYS, NEEDED_LABELS, select_frames
from golfswing_schemas.errors import GolfSwingError

_BINS, _FOLDS = 50, 5
#: From the labels of a split to what is averaged: (rows, ...), NaN where unknown.
_Values = Callable[[Labels], Floats]
#: From the known rows and the wanted ones to a guess for each of the wanted.
_Guess = Callable[[Labels, Labels], Floats]


def guess(task: Task, release: Release, split: str) -> tuple[Labels, tuple[str, ...]]:
    """The columns of a submission, and the names of its points if it has any."""
    skeleton, usual = release.skeleton, release.manifest.measure
    in_box = usual if task == "keypoints" and usual and usual.name == "in_box" else None
    release.require("boxes" if in_box else NEEDED_LABELS[task], f"A guess of {task}", split)

    def guessed(values: _Values) -> tuple[Labels, Floats]:
        return _guessed(task, release, split, lambda known, wanted: _means(known, values(known), wanted))

    if task == "events":
        rows, events = _guessed(task, release, split, _events)
        return {key: rows[key] for key in (*CLIP_KEYS, "swing")} | {"events": events}, ()
    if task == "pose3d":
        root = [*map(skeleton.index, skeleton.root)]
        rows, poses = guessed(lambda r: r["keypoints_3d"] - r["keypoints_3d"][:, root].mean(1, keepdims=True))
        return {"id": rows["id"], "keypoints_3d": poses}, skeleton.keypoints
    if task == "keypoints" and not in_box:
        rows, points = guessed(lambda r: r["keypoints_2d"] / _size_px(r))
        return _scored(rows) | {"keypoints_2d": points * _size_px(rows)}, skeleton.keypoints

    parts = list(skeleton.parts)
    rows, boxes = guessed(lambda r: np.stack([r[f"box_{p}"] for p in parts], 1) / np.tile(_size_px(r), 2))
    boxes = boxes * np.tile(_size_px(rows), 2)
    if in_box:
        middles = (boxes[:, :1, :2] + boxes[:, :1, 2:] / 2).repeat(len(in_box.keypoints) or 1, axis=1)
        return _scored(rows) | {"keypoints_2d": middles}, in_box.keypoints
    classes = [{"box": boxes[:, n], "category": np.full(len(boxes), part)} for n, part in enumerate(parts)]
    return concatenate([_scored(rows) | columns for columns in classes]), ()


def new_cameras(task: Task, release: Release, split: str) -> list[tuple[str, str]]:
    """The session and name of each camera whose calibration the guess needs, as training lacks it."""
    trained = {clip.camera for clip in release.manifest.clips if clip.split == "train"}
    return [
        (session, camera)
        for session, camera in dict.fromkeys((clip.session, clip.camera) for clip in release.clips(split))
        if task != "events"
        and trained
        and camera not in trained
        and camera in release.cameras.get(session, ())
    ]


def _events(known: Labels, wanted: Labels) -> Floats:
    """(rows, 8) frames. An event is at a fixed time or a fixed share of the clip, whichever fits best."""
    times_s = (known["events"] - known["first"][:, None]) / known["rate_hz"][:, None]
    guess_s = np.full((len(wanted["first"]), times_s.shape[1]), np.nan)
    for event, column in enumerate(times_s.T):
        if (rows := np.isfinite(column)).any():
            own_s, lengths_s = column[rows], known["length_s"][rows]
            time_s, share = np.median(own_s), np.median(own_s / lengths_s)
            fixed = np.abs(own_s - time_s).mean() < np.abs(own_s - share * lengths_s).mean()
            guess_s[:, event] = time_s if fixed else share * wanted["length_s"]
    return np.asarray(wanted["first"][:, None] + guess_s * wanted["rate_hz"][:, None])


def _size_px(rows: Labels) -> Floats:
    return np.column_stack([rows["width"], rows["height"]]).clip(min=1)[:, None].astype(np.float64)


def _scored(rows: Labels) -> Labels:
    return {"id": rows["id"], "score": np.ones(len(rows["id"]))}


def _guessed(task: Task, release: Release, split: str, guess: _Guess) -> tuple[Labels, Floats]:
    """The rows of the split that need a guess, and their `guess`."""
    rows = _rows(task, release, split)
    if split != "train" and "train" in release.splits:
        known = _rows(task, release, "train", with_pictures=False)
        parts, rows = [known], rows | {"camera": rows["camera"].astype(object)}
        for session, name in new_cameras(task, release, split):
            key = f"{session}/{name}"
            rows["camera"][(rows["session"] == session) & (rows["camera"] == name)] = key
            view = seen_by(release.camera(session, name), known, release.skeleton)
            parts.append(view | {"camera": np.full(len(known["id"]), key)})
        rows["camera"] = rows["camera"].astype(np.str_)
        return rows, guess(concatenate(parts), rows)
    for key in ("subject", "trial"):
        if (fold := np.unique(rows[key], return_inverse=True)[1] % _FOLDS).any():
            folds = [guess(take(rows, fold != n), take(rows, fold == n)) for n in range(fold.max() + 1)]
            return take(rows, np.argsort(fold, kind="stable")), np.concatenate(folds)
    raise GolfSwingError(
        f"{release.manifest.identity} has no split 'train' and one trial, so no guess is blind."
    )


def _rows(task: Task, release: Release, split: str, with_pictures: bool = True) -> Labels:
    """A row for each frame, with its place in its clip as `bin`. For events, a row for each swing."""
    if task == "events":
        frames = select_frames(release, split, Options(), images=False)
        rows, numbers = release_events(frames), frames.labels["frame"]
        ends = np.array([numbers[[span.start, span.stop - 1]] for span in clip_slices(frames.labels)])
        first, last = ends[rows["clip"]].T
        return rows | {"first": first, "length_s": (last - first).clip(min=1) / rows["rate_hz"]}
    rows = release.arrays(split)
    clips = release.clips(split)
    rows["bin"] = np.concatenate([np.arange(c.rows) * (0 if c.stills else _BINS) // c.rows for c in clips])
    return take(rows, rows["has_image"]) if with_pictures and task != "pose3d" else rows


def _means(known: Labels, values: Floats, wanted: Labels) -> Floats:
    """For each wanted row, the mean of the known `values` of its camera and bin, or else of more rows."""
    cameras = np.unique(np.concatenate([known["camera"], wanted["camera"]]), return_inverse=True)[1]
    bins = np.concatenate([known["bin"], wanted["bin"]])
    means = np.zeros((len(wanted["bin"]), *values.shape[1:]))
    for cell in (0 * bins, bins, cameras * _BINS + bins):
        closer = _cell_means(values, cell[: len(values)], cell.max() + 1)[cell[len(values) :]]
        means = np.where(np.isnan(closer), means, closer)
    return means


def _cell_means(values: Floats, cell: Ints, count: int) -> Floats:
    sums, counts = np.zeros((2, count, *values.shape[1:]))
    np.add.at(sums, cell, np.nan_to_num(values))
    np.add.at(counts, cell, np.isfinite(values))
    return np.asarray(sums / np.where(counts, counts, np.nan))
