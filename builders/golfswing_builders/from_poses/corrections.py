"""A new version of a release, with the points that people have corrected."""

import hashlib
import os
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from golfswing.arrays import Floats, Mask
from golfswing.boxes import incomplete
from golfswing.cli.console import tell
from golfswing.labels import Labels, take
from golfswing.review.cvat import Annotation, read_annotations
from golfswing.review.frames import checksum, parse_picture_name, require_correctable, shown_points
from golfswing.store.release import Release
from golfswing_builders.from_poses.folder import Key
from golfswing_builders.from_poses.labels import boxes_about
from golfswing_builders.writing.content import Content, LabelledClip, manifest_sha256
from golfswing_builders.writing.release import write_release
from golfswing_builders.writing.rows import enclosing
from golfswing_schemas.errors import GolfSwingError, Problems, some
from golfswing_schemas.manifest import Source
from golfswing_schemas.skeleton import Provenance, Skeleton, Visibility

#: A point that moves no further than this was only rounded.
_ROUNDING_PX = 0.1
_UNKNOWN = (
    "{names}: no picture of {release}. Keep the names that `golfswing review` gave, and name its release."
)
_RESIZED = "{names}: the size differs from the picture in {release}. Correct the pictures as they are."
_SHUFFLED = '{names}: the points are in another order than their names. Export as "CVAT for images 1.1".'
_RELABELLED = "{names}: {release} has other labels than were reviewed. Name the version that was reviewed."


@dataclass(frozen=True, eq=False)
class Correction:
    """A frame as a person left it. `points` (K, 2) is NaN where there is to be no label."""

    points: Floats
    #: (K,): the points that cannot be seen, and those whose place is the person's.
    hidden: Mask
    placed: Mask


def correct(
    release: Release,
    corrected: str | os.PathLike[str],
    version: str,
    out: Path | None = None,
    *,
    all_checked: bool = False,
) -> Release:
    """Write and return `release` as a new `version`, with the corrections that CVAT has exported.

    A point that was moved or added is marked as a person's. With `all_checked`, so is every other point of
    the file: say so only if people have looked at all of its frames.
    """
    require_correctable(release)
    if release.manifest.protocol:
        raise GolfSwingError(f"{release.manifest.identity}: name the release without its protocol.")
    old, path = release.manifest, Path(corrected)
    about = old.revised("--version", version=version)
    if version == old.version:
        raise GolfSwingError(f"{old.key} exists, and a version never changes. Give a new one.")
    corrections = _corrections(release, read_annotations(path, release.skeleton), path, all_checked)
    placed = sum(int(correction.placed.sum()) for correction in corrections.values())
    note = f"People placed {placed:,} points in {len(corrections):,} frames of {old.identity}."
    digest = hashlib.sha256()
    for frame_id, one in sorted(corrections.items()):
        digest.update(
            repr((frame_id, one.points.tolist(), one.hidden.tolist(), one.placed.tolist())).encode()
        )
    source = Source(
        recipe=old.source.recipe | {"version": version},
        inputs=old.source.inputs | {"release": manifest_sha256(old), "corrections": digest.hexdigest()},
    )
    # The content is given no name here, so that the writer can free its labels.
    new = write_release(
        _corrected(Content.child_of(release, about, source, notes=[*old.notes, note]), corrections),
        out,
        parent=release,
    )
    tell(note)
    return new


def _corrected(content: Content, corrections: Mapping[int, Correction]) -> Content:
    return replace(content, clips=apply_corrections(content.clips, corrections, content.skeleton))


def corrections_in(release: Release, clips: Collection[Key]) -> dict[int, Correction]:
    """By id, the frames of these clips that people have corrected in a model-labelled release."""
    labels = release.arrays()
    points = shown_points(labels)
    return {
        int(labels["id"][row]): Correction(
            points[row],
            labels["visibility"][row] == Visibility.HIDDEN,
            labels["provenance"][row] == Provenance.PERSON,
        )
        for row in np.flatnonzero(labels["check"] == "confirmed")
        if (labels["subject"][row], labels["trial"][row], labels["camera"][row]) in clips
    }


def apply_corrections(
    clips: Sequence[LabelledClip], corrections: Mapping[int, Correction], skeleton: Skeleton
) -> list[LabelledClip]:
    """The clips with the corrections, which are by id. A 3D point whose 2D label was changed is withdrawn."""
    edited: dict[LabelledClip, Labels] = {}

    def editable(clip: LabelledClip) -> Labels:
        if clip not in edited:
            edited[clip] = {name: column.copy() for name, column in clip.labels.items()}
            edited[clip]["check"] = clip.labels["check"].astype("U9")
        return edited[clip]

    views: dict[tuple[str, ...], list[LabelledClip]] = {}
    for clip in clips:
        views.setdefault(clip.key[:2], []).append(clip)
    wanted = np.array(list(corrections), np.int64)
    for clip in clips:
        for row in np.flatnonzero(np.isin(clip.labels["id"], wanted)).tolist():
            labels = editable(clip)
            changed = _correct_row(labels, row, corrections[labels["id"][row]], skeleton)
            if (wrong := changed & np.isfinite(labels["keypoints_world"][row, :, 0])).any():
                for view in views[clip.key[:2]]:
                    _withdraw_3d(editable(view), labels["time_s"][row], wrong)
    return [
        replace(clip, labels=edited[clip], shard=None, cache_key=None) if clip in edited else clip
        for clip in clips
    ]


def _corrections(
    release: Release, annotations: Mapping[str, Annotation], path: Path, all_checked: bool
) -> dict[int, Correction]:
    """By id, what differs from the release."""
    labels = release.arrays()
    labels = take(labels, labels["has_image"])
    row_of = {frame_id: row for row, frame_id in enumerate(labels["id"].tolist())}
    points, hidden = shown_points(labels), labels["visibility"] == Visibility.HIDDEN
    corrections, wrong = {}, dict[str, list[str]]()
    for name, given in annotations.items():
        frame_id, written = parse_picture_name(name)
        if (row := row_of.get(frame_id)) is None:
            wrong.setdefault(_UNKNOWN, []).append(name)
            continue
        if given.size_px not in (None, (labels["width"][row], labels["height"][row])):
            wrong.setdefault(_RESIZED, []).append(name)
        known = np.isfinite(given.points[:, 0])
        moved = known & ~(np.abs(given.points - points[row]) <= _ROUNDING_PX).all(axis=1)
        if _is_shuffled(given.points, points[row], moved, release.skeleton):
            wrong.setdefault(_SHUFFLED, []).append(name)
        same = not moved.any() and (known == np.isfinite(points[row, :, 0])).all()
        same = same and (given.hidden == hidden[row])[known].all()
        if written not in (None, checksum(points[row], hidden[row])) and not same:
            # The labels have changed since the review. What differs from them need not be a person's work.
            if written == checksum(given.points, given.hidden):
                continue
            if labels["check"][row] != "confirmed":
                wrong.setdefault(_RELABELLED, []).append(name)
        if all_checked or not same:
            exact = np.where((known & ~moved)[:, None], points[row], given.points)
            corrections[frame_id] = Correction(exact, given.hidden, known if all_checked else moved)
    problems = Problems()
    for cause, names in wrong.items():
        problems.add(cause.format(names=some(names, 3), release=release.manifest.key))
    problems.raise_if_any(path)
    if not corrections:
        raise GolfSwingError(
            f"{path}: no point differs from {release.manifest.key}. Save the job in CVAT before you export "
            "it. If people found every point right, give --all-checked."
        )
    return corrections


def _is_shuffled(given: Floats, points: Floats, moved: Mask, skeleton: Skeleton) -> bool:
    """Whether several points lie exactly where others were, other than by a swap of left and right.

    COCO's format names a point only by its place in a list, and no person places points so exactly.
    """
    on_other = np.abs(given[:, None] - points).max(axis=-1) <= _ROUNDING_PX
    on_twin = on_other[np.arange(len(points)), skeleton.flip_order()]
    return bool(np.sum(moved & on_other.any(axis=1) & ~on_twin) >= 3)


def _correct_row(labels: Labels, row: int, correction: Correction, skeleton: Skeleton) -> Mask:
    """Returns which points (K,) have another place now, or none."""
    points, had = labels["keypoints_2d"][row], labels["visibility"][row] > 0
    placed, removed = correction.placed, had & np.isnan(correction.points[:, 0])
    changed = removed | (placed & (correction.points != points).any(axis=1))
    points[placed | removed] = correction.points[placed | removed]
    labelled = (had | placed) & ~removed
    flags = np.where(correction.hidden, Visibility.HIDDEN, Visibility.IN_VIEW)
    labels["visibility"][row] = np.where(labelled, flags, Visibility.ABSENT)
    labels["provenance"][row, placed], labels["provenance"][row, removed] = Provenance.PERSON, 0
    labels["check"][row] = "confirmed"
    if "confidence" in labels:
        labels["confidence"][row, placed], labels["confidence"][row, removed] = 1, 0
    if changed.any() and labels["source_id"][row] < 0:  # An imported box was not made from the points.
        size_px = labels["width"][row], labels["height"][row]
        boxes = boxes_about(points[None], labelled[None], size_px, skeleton)
        for part in skeleton.parts:
            box, area = boxes[f"box_{part}"], boxes[f"area_{part}"]
            if incomplete(points[None], skeleton, part)[0] and np.isfinite(area[0]):
                box = enclosing([box, labels[f"box_{part}"][[row]]])  # It holds the unsure points too.
                area = box[:, 2] * box[:, 3]
            labels[f"box_{part}"][row], labels[f"area_{part}"][row] = box[0], area[0]
    return np.asarray(changed)


def _withdraw_3d(labels: Labels, time_s: float, points: Mask) -> None:
    """Remove the 3D of these points from a view's frame at this time, and the hidden labels made from it."""
    row = int(np.abs(labels["time_s"] - time_s).argmin())
    by_model = labels["provenance"][row] == Provenance.MODEL
    guessed = points & by_model & (labels["visibility"][row] < Visibility.IN_VIEW)
    labels["keypoints_3d"][row, points] = labels["keypoints_world"][row, points] = np.nan
    labels["keypoints_2d"][row, guessed] = np.nan
    labels["visibility"][row, guessed] = labels["provenance"][row, guessed] = 0
