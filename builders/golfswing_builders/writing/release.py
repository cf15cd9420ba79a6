"""Writing a release, whole or not at all."""

from collections.abc import Callable
from importlib.metadata import version
from pathlib import Path

import numpy as np

from golfswing import home
from golfswing.cli.console import tell
from golfswing.files.textfiles import write_text
from golfswing.store import layout
from golfswing.store.release import Release
from golfswing.store.resolve import open_folder
from golfswing_builders.jobs.folder import WorkFolder, working_beside
from golfswing_builders.jobs.shards import stored_file
from golfswing_builders.jobs.threads import return_memory
from golfswing_builders.jobs.workshop import Options, Workshop, open_workshop
from golfswing_builders.report.page import render_report
from golfswing_builders.writing.card import render_card
from golfswing_builders.writing.content import Content
from golfswing_builders.writing.destination import LITTER, destination, finished_release, require_replaceable
from golfswing_builders.writing.images import gather_shards
from golfswing_builders.writing.tables import write_labels
from golfswing_schemas import MANIFEST_FILE
from golfswing_schemas.errors import GolfSwingError
from golfswing_schemas.manifest import About, ClipEntry, Manifest, Source


def write_release(
    content: Content, out: Path | None = None, *, draft: bool = False, parent: Release | None = None
) -> Release:
    """Write into `out`, or else the data home. `parent` is a release that has some of the same shards."""
    return make_release(content.about, content.source, lambda _: content, out, draft, Options(parent=parent))


def make_release(
    about: About,
    source: Source,
    make_content: Callable[[Workshop], Content],
    out: Path | None,
    draft: bool,
    options: Options,
) -> Release:
    """If the same final release is there already, it is returned, and `make_content` is not called."""
    place = destination(about, out)
    # This much needs no lock, and so works in a folder that is only readable.
    done = None if WorkFolder(place.resolve()).path.exists() else finished_release(place, source)
    if not done:
        with working_beside(place) as folder:
            # Another build may have ended while this one waited.
            if not (done := finished_release(destination(about, place), source)):
                with open_workshop(about.name, folder, options) as workshop:
                    manifest = _write_data(make_content(workshop), draft, workshop)
                _write_pages(folder.staged, manifest)
                require_replaceable(destination(about, place), source)  # Files may have been put there since.
                folder.deliver()
                return open_folder(place)
    tell("This version is built already, from the same inputs.")
    return done


def _write_data(content: Content, draft: bool, workshop: Workshop) -> Manifest:
    """All files but the pages and the manifest, which is returned."""
    _refuse_shared_ids(content)
    place, staged = workshop.folder.place, workshop.folder.staged
    there = open_folder(place).manifest if home.is_release(place) else None
    repairing = there is not None and not there.draft
    manifest = _manifest(content, draft and not repairing)
    if there and repairing and there.fingerprint != manifest.fingerprint:
        raise GolfSwingError(
            f"{place} is damaged, and this build gives other labels than the one that made it. "
            "Restore it from a copy, or build a new version."
        )

    shards = gather_shards(content, workshop)
    staged.mkdir()
    files = {}
    for split, clips in content.clips_by_split().items():
        swings = [swing for swing in content.swings if swing["subject"] in content.splits[split]]
        swings.sort(key=lambda swing: (swing["subject"], swing["trial"], swing["swing"]))
        write_labels(staged, split, clips, swings, content.about, manifest.fingerprint)
        for number, clip in enumerate(clips):
            if clip in shards:
                name = layout.shard_path(split, number)
                files[name] = shards[clip]
                workshop.shards.move(shards[clip], staged / name)
    write_text(staged / layout.CAMERAS, content.cameras_json())
    write_text(staged / layout.QUALITY, content.quality.model_dump_json() + "\n")
    if units := workshop.memory.for_release():
        write_text(staged / layout.UNITS, units)
    return _listing(staged, manifest.model_copy(update={"files": files}))


def _write_pages(folder: Path, manifest: Manifest) -> None:
    return_memory()  # The labels are gone by now, and the report reads them again.
    release = Release(folder, manifest)
    write_text(folder / layout.CARD, render_card(release))
    write_text(folder / layout.REPORT, render_report(release))
    # Last, because a manifest is what makes a folder a release.
    write_text(folder / MANIFEST_FILE, _listing(folder, manifest).model_dump_json(indent=1) + "\n")


def _listing(folder: Path, manifest: Manifest) -> Manifest:
    """The manifest, with the files of the folder that it did not list yet."""
    files = dict(manifest.files)
    for path in folder.rglob("*"):
        name = path.relative_to(folder).as_posix()
        if path.is_file() and name not in files and path.name not in LITTER:
            files[name] = stored_file(path)
    return manifest.model_copy(update={"files": dict(sorted(files.items()))})


def _manifest(content: Content, draft: bool) -> Manifest:
    """All but the files."""
    by_split = content.clips_by_split()
    return Manifest(
        **content.about.model_dump(include=set(About.model_fields)),
        draft=draft,
        fingerprint=content.fingerprint(),
        built_with=f"golfswing {version('golfswing')}",
        source=content.source,
        notes=content.notes,
        subjects={name: content.subjects.get(name, {}) for name in sorted({c.key[0] for c in content.clips})},
        up=dict(sorted(content.up.items())),
        splits={split: sorted({clip.key[0] for clip in clips}) for split, clips in by_split.items()},
        clips=[
            ClipEntry(
                subject=clip.name("subject"),
                trial=clip.name("trial"),
                camera=clip.name("camera"),
                session=clip.name("session"),
                split=split,
                rows=len(clip.labels["id"]),
                images=clip.image_count,
                shard=layout.shard_path(split, number) if clip.image_count else None,
                offset_s=clip.offset_s,
                sync=clip.sync,
                check=clip.check,
            )
            for split, clips in by_split.items()
            for number, clip in enumerate(clips)
        ],
        files={},
    )


def _refuse_shared_ids(content: Content) -> None:
    ids, counts = np.unique(np.concatenate([clip.labels["id"] for clip in content.clips]), return_counts=True)
    if counts.max() > 1:
        shared = ids[counts.argmax()]
        names = " and ".join("/".join(clip.key) for clip in content.clips if shared in clip.labels["id"])
        raise GolfSwingError(f"By rare chance, {names} get the same ids. Rename one of the trials.")
