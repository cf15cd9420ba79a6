"""A new version of a release, with the points that people have corrected."""

import hashlib
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

import numpy as np

from golfswing.arrays import Floats, Mask
from golfswing.boxes import incomplete
from golfswing.cli.console import tell
from golfswing.files.sorting import natural_key
from golfswing.labels import Labels, frame_ids, take
from golfswing.review.cvat import Annotation, read_annotations
from golfswing.review.frames import checksum, parse_picture_name, require_correctable, shown_points
from golfswing.store.lineage import video_role
from golfswing.store.release import Release
from golfswing_builders.from_poses.folder import Key
from golfswing_builders.from_poses.labels import boxes_about
from golfswing_builders.writing.content import Content, LabelledClip, manifest_sha256
from golfswing_builders.writing.destination import versions_between, versions_of
from golfswing_builders.writing.release import write_release
from golfswing_builders.writing.rows import enclosing
from golfswing_schemas.errors import GolfSwingError, Problems, some
from golfswing_schemas.manifest import Source
from golfswing_schemas.skeleton import Provenance, Skeleton, Visibility

#: A point that moves no further than this was only rounded.
_ROUNDING_PX = 0.1
_KEYS = ("subject", "trial", "camera")
_UNKNOWN = (
    "{names}: no picture of {release}. Keep the names that `golfswing review` gave, and name its release."
)
_RESIZED = "{names}: the size differs from the picture in {release}. Correct the pictures as they are."
_SHUFFLED = '{names}: the points are in another order than their names. Export as "CVAT for images 1.1".'
_RELABELLED = "{names}: {release} has other labels than were reviewed, as have its earlier versions."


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
    if later := versions_between(versions_of(old.name, out), old.version, version):
        raise GolfSwingError(
            f"{version} would lack what is new in {later[-1].manifest.key}. Correct that version: it takes a "
            "review of an earlier one."
        )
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
    latest = [new, *versions_of(old.name, out)][-1].manifest
    if natural_key(latest.version) > natural_key(version) and not latest.draft:
        tell(f"The latest version, {latest.key}, lacks these corrections, and so will the next from `label`.")
    return new


def _corrected(content: Content, corrections: Mapping[int, Correction]) -> Content:
    return replace(content, clips=apply_corrections(content.clips, corrections, content.skeleton))


def corrected_clips(release: Release) -> list[Key]:
    """The clips of a model-labelled release in which people have corrected a frame."""
    labels = release.arrays(columns=[*_KEYS, "check"])
    return list(dict.fromkeys(_key_of(labels, row) for row in np.flatnonzero(labels["check"] == "confirmed")))


def corrections_in(release: Release, new_keys: Mapping[Key, Key]) -> dict[int, Correction]:
    """The frames of some clips that people have corrected, by their ids under the clips' new keys."""
    labels = release.arrays()
    points, corrections = shown_points(labels), {}
    for row in np.flatnonzero(labels["check"] == "confirmed"):
        if key := new_keys.get(_key_of(labels, row)):
            corrections[int(frame_ids(*key, labels["frame"][[row]])[0])] = Correction(
                points[row],
                labels["visibility"][row] == Visibility.HIDDEN,
                labels["provenance"][row] == Provenance.PERSON,
            )
    return corrections


def _key_of(labels: Labels, row: np.intp) -> Key:
    subject, trial, camera = (str(labels[column][row]) for column in _KEYS)
    return subject, trial, camera


def apply_corrections(
    clips: Sequence[LabelledClip],
    corrections: Mapping[int, Correction],
    skeleton: Skeleton,
    *,
    keep_hidden: bool = False,
) -> list[LabelledClip]:
    """The clips with the corrections, which are by id. A 3D point whose 2D label was changed is withdrawn.

    With `keep_hidden`, points that the clips mark as hidden stay so, as under a mask that people did not see.
    """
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
            correction = corrections[labels["id"][row]]
            if keep_hidden:
                hidden = correction.hidden | (labels["visibility"][row] == Visibility.HIDDEN)
                correction = replace(correction, hidden=hidden)
            changed = _correct_row(labels, row, correction, skeleton)
            if (wrong := changed & np.isfinite(labels["keypoints_world"][row, :, 0])).any():
                for view in views[clip.key[:2]]:
                    _withdraw_3d(editable(view), labels["time_s"][row], wrong)
    return [
        replace(clip, labels=edited[clip], shard=None, cache_key=None) if clip in edited else clip
        for clip in clips
    ]


@dataclass(frozen=True, eq=False)
class _Frame:
    """One frame's labels in one version."""

    id: int
    #: The SHA-256 of its video, if that is known, and its number there.
    video: str | None
    number: int
    points: Floats
    hidden: Mask
    size_px: tuple[int, int]
    #: (K,): the points that people have placed, or have left with no label.
    settled: Mask

    @property
    def checksum(self) -> str:
        return checksum(self.points, self.hidden)

    def moved(self, given: Annotation) -> Mask:
        """(K,): the points that were given another place, or a first one."""
        near = (np.abs(given.points - self.points) <= _ROUNDING_PX).all(axis=1)
        return np.asarray(np.isfinite(given.points[:, 0]) & ~near)

    def differs_from(self, given: Annotation) -> bool:
        known = np.isfinite(given.points[:, 0])
        removed = ~known & np.isfinite(self.points[:, 0])
        return bool((self.moved(given) | removed | (known & (given.hidden != self.hidden))).any())


class _Versions:
    """A release, and its earlier versions, which are read only if they are needed."""

    def __init__(self, release: Release) -> None:
        manifest, self._read = release.manifest, cache(Release.arrays)
        earlier = versions_between(versions_of(manifest.name, release.folder), "", manifest.version)
        self._releases = [release, *(one for one in earlier[::-1] if one.skeleton == release.skeleton)]
        self._keys = {manifest.source.inputs.get(video_role(one.key)): one.key for one in manifest.clips}

    def present(self, frame_id: int) -> _Frame | None:
        return self._frame(self._releases[0], frame_id)

    def reviewed(self, frame_id: int, written: str | None) -> _Frame | None:
        """The frame in the newest version in which it has the checksum that was `written`, if one was."""
        frames = filter(None, (self._frame(release, frame_id) for release in self._releases))
        return next((frame for frame in frames if written in (None, frame.checksum)), None)

    def since(self, frame: _Frame) -> _Frame | None:
        """An earlier version's frame as it is now, under whatever name its video has."""
        if (same := self.present(frame.id)) and same.video == frame.video:
            return same
        if frame.video is None or frame.video not in self._keys:
            return None
        return self.present(int(frame_ids(*self._keys[frame.video], np.array([frame.number]))[0]))

    def _frame(self, release: Release, frame_id: int) -> _Frame | None:
        labels = self._read(release)
        if not len(rows := np.flatnonzero(labels["id"] == frame_id)):
            return None
        row, points = rows[0], shown_points(take(labels, rows))[0]
        settled = (labels["provenance"][row] == Provenance.PERSON) | np.isnan(points[:, 0])
        return _Frame(
            frame_id,
            release.manifest.source.inputs.get(video_role(_key_of(labels, row))),
            int(labels["frame"][row]),
            points,
            labels["visibility"][row] == Visibility.HIDDEN,
            (labels["width"][row], labels["height"][row]),
            settled & (labels["check"][row] == "confirmed"),
        )


def _merged(given: Annotation, reviewed: _Frame, now: _Frame, all_checked: bool) -> Correction:
    """The frame as it is `now`, with the changes that people made to it as it was `reviewed`."""
    known, moved = np.isfinite(given.points[:, 0]), reviewed.moved(given)
    # A point that was only looked at undoes no correction of another review.
    confirmed = known & ~now.settled if all_checked else np.zeros_like(known)
    removed = ~known & np.isfinite(reviewed.points[:, 0])
    points = np.where(confirmed[:, None], reviewed.points, now.points)
    points = np.where((moved | removed)[:, None], given.points, points)
    # Unless people changed it, a point's mark is the present one, which may be due to a new mask.
    marked = (given.hidden != reviewed.hidden) | np.isnan(now.points[:, 0])
    return Correction(points, np.where(known & marked, given.hidden, now.hidden), moved | confirmed)


def _corrections(
    release: Release, annotations: Mapping[str, Annotation], path: Path, all_checked: bool
) -> dict[int, Correction]:
    """By id, the frames of the release with what people changed in them."""
    versions = _Versions(release)
    corrections, wrong = {}, dict[str, list[str]]()
    for name, given in annotations.items():
        frame_id, written = parse_picture_name(name)
        present = versions.present(frame_id)
        if present and not present.differs_from(given):
            written = None  # Whatever was reviewed, the release has the result.
        # If the labels have changed since the review, what differs from them need not be a person's work.
        reviewed = versions.reviewed(frame_id, written)
        now = versions.since(reviewed) if reviewed else None
        if reviewed is None or now is None:
            untouched = written == checksum(given.points, given.hidden) and not all_checked
            if not (untouched and (present or reviewed)):
                wrong.setdefault(_RELABELLED if present else _UNKNOWN, []).append(name)
        elif given.size_px not in (None, now.size_px):
            wrong.setdefault(_RESIZED, []).append(name)
        elif _is_shuffled(given.points, reviewed.points, reviewed.moved(given), release.skeleton):
            wrong.setdefault(_SHUFFLED, []).append(name)
        elif all_checked or (reviewed.differs_from(given) and now.differs_from(given)):
            corrections[now.id] = _merged(given, reviewed, now, all_checked)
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
