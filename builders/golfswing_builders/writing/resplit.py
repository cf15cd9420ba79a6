"""A new version of a release with other splits. It needs no recordings."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from golfswing.sharing.statements import UNSURE_MASKS, has_unsure_masks
from golfswing.store.names import is_reserved
from golfswing.store.protocols import notes_for_splits
from golfswing.store.release import Release
from golfswing_builders.recipe.duplicates import mocap_signature, refuse_copies
from golfswing_builders.recipe.splits import check_splits, check_unidentified
from golfswing_builders.writing.content import Content, manifest_sha256
from golfswing_builders.writing.destination import versions_between, versions_of
from golfswing_builders.writing.release import write_release
from golfswing_schemas.base import validate
from golfswing_schemas.errors import GolfSwingError, Problems
from golfswing_schemas.manifest import Manifest, Source
from golfswing_schemas.recipe import Splits


def resplit(
    release: Release,
    splits: Mapping[str, Sequence[str]],
    version: str,
    name: str | None = None,
    out: Path | None = None,
    *,
    store_pictures: bool = False,
) -> Release:
    """Write and return `release` as a new `version`, in `out` or else the data home.

    The subjects that `splits` names move there, and the others stay where they are. Pictures that are drawn
    on demand stay so, unless `store_pictures` is set.
    """
    if name in (None, release.manifest.name):
        _refuse_outdated(release.manifest, version, out)
    # The content is given no name here, so that the writer can free its labels.
    return write_release(
        _content(release, splits, version, name or release.manifest.name, store_pictures),
        out,
        draft=release.manifest.draft,
        parent=release,
    )


def _refuse_outdated(old: Manifest, version: str, out: Path | None) -> None:
    """`label` goes on from the highest version, which must keep the videos, masks and corrections."""

    def content_of(manifest: Manifest) -> object:
        return manifest.source.recipe.get("label"), manifest.source.inputs | {"release": ""}

    if "label" in old.source.recipe:
        for later in reversed(versions_between(versions_of(old.name, out), old.version, version)):
            if content_of(later.manifest) != content_of(old):
                raise GolfSwingError(
                    f"{version} would lack what is new in {later.manifest.key}. Split that version, or give "
                    "another --name."
                )


def _content(
    release: Release, splits: Mapping[str, Sequence[str]], version: str, name: str, store_pictures: bool
) -> Content:
    old = release.manifest
    about = old.revised("the new release", name=name, version=version)
    if (about.name, version) == (old.name, old.version):
        raise GolfSwingError(f"{old.name}@{version} exists, and a version never changes. Give a new one.")
    if is_reserved(about.name):
        raise GolfSwingError(
            f"The name {about.name} is kept for the same data and splits everywhere. Give yours a name "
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

    split_of = {subject: split for split, subjects in new.items() for subject in subjects}
    notes = notes_for_splits(old, [c.model_copy(update={"split": split_of[c.subject]}) for c in old.clips])
    if has_unsure_masks(release) and UNSURE_MASKS not in notes:
        notes.append(UNSURE_MASKS)
    notes.append(f"Made from {old.identity} with other splits: scores on the two cannot be compared.")
    stored = {"store_pictures": True} if old.pictures_on_demand and store_pictures else {}
    source = Source(
        recipe=old.source.recipe | {"name": about.name, "version": version, "splits": new} | stored,
        inputs=old.source.inputs | {"release": manifest_sha256(old)},
    )
    content = Content.child_of(
        release,
        about,
        source,
        splits=new,
        notes=notes,
        pictures_on_demand=old.pictures_on_demand and not store_pictures,
    )
    _refuse_copies_across_splits(content, split_of, old.identity)
    if stored:
        release.prepare(clip.shard for clip in old.clips if clip.shard)  # Drawn together, with a bar.
    return content


def _refuse_copies_across_splits(content: Content, split_of: Mapping[str, str], where: str) -> None:
    problems, signatures = Problems(), []
    for clip in content.clips:
        (subject, trial, _), world = clip.key, clip.labels["keypoints_world"]
        if np.isfinite(world).any():
            signatures.append(mocap_signature(f"trial {subject}/{trial}", split_of[subject], world))
    refuse_copies(signatures, "mocap recording", problems)
    problems.raise_if_any(where)
