"""A new version of a release with other splits. It needs no recordings."""

import hashlib
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path

from golfswing import home
from golfswing.labels import clip_slices, take
from golfswing.store.release import Release
from golfswing_builders.recipe.splits import check_splits, check_unidentified
from golfswing_builders.writing.content import Clip, Content
from golfswing_builders.writing.release import write_release
from golfswing_schemas.base import validate
from golfswing_schemas.errors import GolfSwingError, Problems
from golfswing_schemas.manifest import About, ClipEntry, Source
from golfswing_schemas.recipe import Splits


def resplit(
    release: Release,
    splits: Mapping[str, Sequence[str]],
    version: str,
    name: str | None = None,
    out: Path | None = None,
) -> Release:
    """The subjects that `splits` names move there, and the others stay where they are."""
    old = release.manifest
    about = old.model_dump(include=set(About.model_fields)) | {"name": name or old.name, "version": version}
    if (about["name"], version) == (old.name, old.version):
        raise GolfSwingError(f"{old.name}@{version} exists, and a version never changes. Give a new one.")
    if name and name != old.name and name.casefold() in (home.PAPER, home.SIMULATED):
        raise GolfSwingError(f"The name {name} is kept for other data. Choose another.")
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
    content = Content(
        about=validate(About, about, "the new release"),
        source=Source(
            recipe=old.source.recipe | {"name": about["name"], "version": version, "splits": new},
            inputs=old.source.inputs
            | {"release": hashlib.sha256(old.model_dump_json().encode()).hexdigest()},
        ),
        splits=new,
        cameras=release.cameras,
        up=old.up,
        clips=[
            Clip(
                take(labels, rows),
                partial(_jpegs, release, entry),
                entry.offset_s,
                entry.sync,
                entry.check,
                shard=old.files.get(entry.shard or ""),
            )
            for entry, rows in zip(old.clips, clip_slices(labels), strict=True)
        ],
        subjects=old.subjects,
        swings=release.table("swings").to_pylist(),
        quality=release.quality,
        notes=[
            *old.notes,
            f"Made from {old.identity} with other splits: scores on the two cannot be compared.",
        ],
    )
    return write_release(content, out, draft=old.draft, parent=release)


def _jpegs(release: Release, clip: ClipEntry) -> Iterator[bytes]:
    return (jpeg for _, jpeg in release.images(clip))
