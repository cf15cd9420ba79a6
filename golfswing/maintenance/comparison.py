"""How two releases differ, in a user's terms."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from golfswing.labels import Labels, by_clip
from golfswing.store.release import Release
from golfswing_schemas.manifest import About, ClipEntry

_FIELDS = (
    "notes", "up", "faces", "image_every", "labelled_by", "label_models", "corrected_points", "credit",
    "measure", "assumed_sigmas",
)  # fmt: skip
_DISTANCES = {"keypoints_2d": (1, "px"), "keypoints_3d": (1000, "mm"), "keypoints_world": (1000, "mm")}


def differences(old: Release, new: Release) -> Iterator[str]:
    """One line for each difference. Names and versions are not counted."""
    for field in (*About.model_fields, *_FIELDS):
        before, after = getattr(old.manifest, field), getattr(new.manifest, field)
        if field not in ("name", "version") and before != after:
            yield f"{field}: {before!r} -> {after!r}"

    if old.skeleton != new.skeleton:
        fields = [name for name, value in old.skeleton if value != getattr(new.skeleton, name)]
        if "name" in fields:
            yield f"skeleton: {old.skeleton.name} -> {new.skeleton.name}"
        else:
            yield f"skeleton: {', '.join(fields)} changed"

    splits = [{s: split for split, members in r.manifest.splits.items() for s in members} for r in (old, new)]
    for subject in sorted(splits[0].keys() & splits[1].keys()):
        if splits[0][subject] != splits[1][subject]:
            yield f"subject {subject}: moved from {splits[0][subject]} to {splits[1][subject]}"
    yield from _keyed("subject", old.manifest.subjects, new.manifest.subjects)
    yield from _keyed("camera", _cameras(old), _cameras(new))
    yield from _keyed("swing", _swings(old), _swings(new))

    before, after = _clips(old), _clips(new)
    yield from _keyed("clip", dict.fromkeys(before), dict.fromkeys(after))
    for name in sorted(before.keys() & after.keys()):
        (old_entry, old_labels, old_others), (new_entry, new_labels, new_others) = before[name], after[name]
        changes = list(_label_changes(old_labels, new_labels))
        if len(old_others.get("id", ())) != len(new_others.get("id", ())) or not all(
            _equal(old_others[column], new_others[column]) for column in old_others.keys() & new_others.keys()
        ):
            changes.append("further people or objects changed")
        changes += [
            f"{field}: {getattr(old_entry, field)!r} -> {getattr(new_entry, field)!r}"
            for field in ("fold", "facts")
            if getattr(old_entry, field) != getattr(new_entry, field)
        ]
        if _images_differ(old, old_entry, new, new_entry):
            changes.append("images differ")
        if changes:
            yield f"clip {name}: {'; '.join(changes)}"


def _keyed(kind: str, before: Mapping[str, Any], after: Mapping[str, Any]) -> Iterator[str]:
    for name in sorted(before.keys() | after.keys()):
        if name not in before or name not in after:
            yield f"{kind} {name}: {'added' if name in after else 'removed'}"
        elif before[name] != after[name]:
            yield f"{kind} {name}: changed"


def _cameras(release: Release) -> dict[str, Any]:
    return {f"{session}/{name}": c for session, named in release.cameras.items() for name, c in named.items()}


def _swings(release: Release) -> dict[str, Any]:
    return {"{subject}/{trial}/{swing}".format(**row): row for row in release.table("swings").to_pylist()}


def _clips(release: Release) -> dict[str, tuple[ClipEntry, Labels, Labels]]:
    """Each clip's entry, its rows, and its rows of `others`, by its name."""
    labels, others = by_clip(release.arrays()), by_clip(release.others())
    return {"/".join(c.key): (c, labels[c.key], others.get(c.key, {})) for c in release.clips()}


def _equal(before: NDArray[Any], after: NDArray[Any]) -> bool:
    return np.array_equal(before, after, equal_nan=before.dtype.kind == "f")


def _label_changes(old: Labels, new: Labels) -> Iterator[str]:
    common, old_rows, new_rows = np.intersect1d(old["id"], new["id"], return_indices=True)
    for labels, verb in ((old, "removed"), (new, "added")):
        if count := len(labels["id"]) - len(common):
            yield f"{count} frames {verb}"
    changed = []
    for column in (column for column in old if column in new):
        before, after = old[column][old_rows], new[column][new_rows]
        if before.shape != after.shape or _equal(before, after):
            continue
        distances = np.linalg.norm(after - before, axis=-1) if column in _DISTANCES else np.zeros(0)
        if moved := np.nan_to_num(distances).max(initial=0):
            scale, unit = _DISTANCES[column]
            yield f"{column} moved by up to {moved * scale:.3g} {unit}"
        else:
            changed.append(column)
    if changed:
        yield f"{', '.join(changed)} changed"


def _images_differ(old: Release, old_clip: ClipEntry, new: Release, new_clip: ClipEntry) -> bool:
    """Among the frames that have an image in both."""
    if not (old_clip.shard and new_clip.shard):
        return False
    listed = old.manifest.files.get(old_clip.shard), new.manifest.files.get(new_clip.shard)
    if listed[0] == listed[1] and (listed[0] or old.manifest.fingerprint == new.manifest.fingerprint):
        return False
    before = {frame_id: hash(jpeg) for frame_id, jpeg in old.images(old_clip)}
    return any(before.get(frame_id, hash(jpeg)) != hash(jpeg) for frame_id, jpeg in new.images(new_clip))
