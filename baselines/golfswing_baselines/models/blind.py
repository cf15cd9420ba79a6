"""The blind guess: for each frame, the mean training label at that share of a clip. It sees no input.

A model has learnt something of the pictures only as far as it beats this. The mean is that of the camera of
the same name, or of all cameras if training has none. A release with no split `train` is guessed in five
parts, each from the subjects of the other four.
"""

from collections.abc import Callable

import numpy as np

from golfswing.arrays import Floats, Ints
from golfswing.labels import Labels, clip_slices, concatenate, take
from golfswing.store.release import Release
from golfswing_eval import Task
from golfswing_eval.options import Options
from golfswing_eval.truth.events import release_events
from golfswing_eval.truth.frames import CLIP_KEYS, NEEDED_LABELS, select_frames
from golfswing_schemas.errors import GolfSwingError

_BINS, _FOLDS = 50, 5
#: From the labels of a split to what is averaged: (rows, ...), NaN where unknown.
_Values = Callable[[Labels], Floats]


def guess(task: Task, release: Release, split: str) -> tuple[Labels, tuple[str, ...]]:
    """The columns of a submission, and the names of its points if it has any."""
    skeleton, usual = release.skeleton, release.manifest.measure
    in_box = usual if task == "keypoints" and usual and usual.name == "in_box" else None
    release.require("boxes" if in_box else NEEDED_LABELS[task], f"A guess of {task}", split)

    def guessed(values: _Values) -> tuple[Labels, Floats]:
        return _guessed(task, release, split, values)

    if task == "events":
        rows, share = guessed(lambda r: (r["events"] - r["first"][:, None]) / r["length"][:, None])
        events = rows["first"][:, None] + share * rows["length"][:, None]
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


def _size_px(rows: Labels) -> Floats:
    return np.column_stack([rows["width"], rows["height"]]).clip(min=1)[:, None].astype(np.float64)


def _scored(rows: Labels) -> Labels:
    return {"id": rows["id"], "score": np.ones(len(rows["id"]))}


def _guessed(task: Task, release: Release, split: str, values: _Values) -> tuple[Labels, Floats]:
    """The rows of the split that need a guess, and the guess of their `values`."""
    rows = _rows(task, release, split)
    if split != "train" and "train" in release.splits:
        known = _rows(task, release, "train", with_pictures=False)
        return rows, _means(known, values(known), rows)
    own = values(rows)
    for key in ("subject", "trial"):
        if (fold := np.unique(rows[key], return_inverse=True)[1] % _FOLDS).any():
            means = np.empty_like(own)
            for held in (fold == number for number in range(fold.max() + 1)):
                means[held] = _means(take(rows, ~held), own[~held], take(rows, held))
            return rows, means
    raise GolfSwingError(
        f"{release.manifest.identity} has no split 'train' and one trial, so no guess is blind."
    )


def _rows(task: Task, release: Release, split: str, with_pictures: bool = True) -> Labels:
    """A row for each frame, or for events each swing, with `bin`: its place in its clip."""
    if task == "events":
        frames = select_frames(release, split, Options(), images=False)
        rows, numbers = release_events(frames), frames.labels["frame"]
        first, last = np.array(
            [numbers[[span.start, span.stop - 1]] for span in clip_slices(frames.labels)]
        ).T
        nth = np.arange(len(rows["clip"])) - np.searchsorted(rows["clip"], rows["clip"])
        spans = {"first": first[rows["clip"]], "length": (last - first).clip(min=1)[rows["clip"]]}
        return rows | spans | {"bin": nth.clip(max=_BINS - 1)}
    rows = release.arrays(split)
    bins = [np.arange(clip.rows) * _BINS // clip.rows * (not clip.stills) for clip in release.clips(split)]
    rows["bin"] = np.concatenate(bins)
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
