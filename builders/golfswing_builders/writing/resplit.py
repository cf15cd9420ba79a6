"""A new version of a release with other splits. It needs no recordings."""

import hashlib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from golfswing.labels import clip_slices, take
from golfswing.store.names import is_reserved
from golfswing.store.protocols import notes_for_splits
from golfswing.store.release import Release
from golfswing_builders.recipe.duplicates import mocap_signature, refuse_copies
from golfswing_builders.recipe.splits import check_splits, check_unidentified
from golfswing_builders.writing.content import Content, LabelledClip
from golfswing_builders.writing.release import write_release
from golfswing_schemas.base import validate
from golfswing_schemas.errors import GolfSwingError, Problems
from golfswing_schemas.manifest import FORMAT_VERSION, About, ClipEntry, Source
from golfswing_schemas.recipe import Splits


def resplit(
    release: Release,
    splits: Mapping[str, Sequence[str]],
    version: str,
    name: str | None = None,
    out: Path | None = None,
) -> Release:
    """Write and return `release` as a new `version`, in `out` or else the data home.

    The subjects that `splits` names move there, and the others stay where they are.
    """
    old = release.manifest
    about = old.model_dump(include=set(About.model_fields)) | {"name": name or old.name, "version": version}
    if (about["name"], version) == (old.name, old.version):
        raise GolfSwingError(f"{old.name}@{version} exists, and a version never changes. Give a new one.")
    if is_reserved(about["name"]):
        raise GolfSwingError(
            f"The name {about['name']} is kept for the same data and splits everywhere. Give yours a name "
            "of its own with --name."
        )
    asked = validate(Splits, splits, "splits").root
    moved = {subject for subjects in asked.values() for subject in subjects}
    new = {split: [s for s in subjects if s not in moved] for split, subjects in old.splits.items()}
    for split, subjects in asked.items():
        new[split] = sorted({*new.get(split, []), *subjects})
    problems = Problems()
    check_splits(new, old.subjects, problems)
    check_unidentified(old.splits, new, problems)
    problems.raise_if_any(old.identity)

    labels = release.arrays()
    clips = [
        replace(
            LabelledClip.of_entry(entry, take(labels, rows), partial(_jpegs, release, entry)),
            shard=old.files.get(entry.shard or "") if old.format_version == FORMAT_VERSION else None,
        )
        for entry, rows in zip(old.clips, clip_slices(labels), strict=True)
    ]
    split_of = {subject: split for split, subjects in new.items() for subject in subjects}
    motions = [
        mocap_signature(
            "trial {}/{}".format(*clip.key), split_of[clip.key[0]], clip.labels["keypoints_world"]
        )
        for clip in clips
    ]
    refuse_copies(motions, "mocap recording", problems)
    problems.raise_if_any(old.identity)

    notes = notes_for_splits(old, [c.model_copy(update={"split": split_of[c.subject]}) for c in old.clips])
    content = Content.of_manifest(
        old,
        about=validate(About, about, "the new release"),
        source=Source(
            recipe=old.source.recipe | {"name": about["name"], "version": version, "splits": new},
            inputs=old.source.inputs
            | {"release": hashlib.sha256(old.model_dump_json().encode()).hexdigest()},
        ),
        splits=new,
        cameras=release.cameras,
        clips=clips,
        swings=release.table("swings").to_pylist(),
        quality=release.quality,
        notes=[
            *notes,
            f"Made from {old.identity} with other splits: scores on the two cannot be compared.",
        ],
    )
    return write_release(content, out, draft=old.draft, parent=release)


def _jpegs(release: Release, clip: ClipEntry) -> Iterator[bytes]:
    return (jpeg for _, jpeg in release.images(clip))
