"""Writing a release, whole or not at all."""

import json
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from uuid import uuid4

import numpy as np
from rich.filesize import decimal

from golfswing import home
from golfswing.cli.console import tell
from golfswing.files.textfiles import write_text
from golfswing.maintenance import cache
from golfswing.sharing.croissant import CROISSANT_FILE, croissant
from golfswing.store import layout
from golfswing.store.names import require_own_name
from golfswing.store.release import Release, write_manifest
from golfswing.store.resolve import open_folder
from golfswing_builders.jobs.cache import ResultCache
from golfswing_builders.jobs.cluster import on_cluster
from golfswing_builders.jobs.runner import JobRunner
from golfswing_builders.jobs.threads import return_memory
from golfswing_builders.report.page import render_report
from golfswing_builders.writing.card import render_card
from golfswing_builders.writing.content import CLIP_FIELDS, MANIFEST_FIELDS, Content
from golfswing_builders.writing.destination import (
    SYSTEM_FILES,
    destination,
    earlier_releases,
    finished_release,
    require_replaceable,
)
from golfswing_builders.writing.shards import ShardPool, stored_file
from golfswing_builders.writing.tables import write_labels
from golfswing_builders.writing.work_folder import WorkFolder, working_beside
from golfswing_schemas.errors import GolfSwingError
from golfswing_schemas.manifest import FORMAT_VERSION, About, ClipEntry, Manifest, Source
from golfswing_schemas.skeleton import Provenance


def write_release(
    content: Content, out: Path | None = None, *, draft: bool = False, parent: Release | None = None
) -> Release:
    """Write into `out`, or else the data home. `parent` is a release that has some of the same shards."""
    with open_writer(content.about, content.source, out, parent=parent) as writer:
        if isinstance(writer, Release):
            return writer
        manifest = writer.write(content, draft)
        del content  # The report reads the labels again.
        return writer.finish(manifest)


@dataclass(frozen=True, eq=False)
class ReleaseWriter:
    """Writes one release into the folder `place`, while no other build can."""

    place: Path
    work: WorkFolder
    shards: ShardPool
    jobs: JobRunner

    def write(self, content: Content, draft: bool) -> Manifest:
        """Write the labels and pictures, and return the manifest for `finish`."""
        _refuse_shared_ids(content)
        there = open_folder(self.place).manifest if home.is_release(self.place) else None
        repairing = there is not None and not there.draft
        manifest = _manifest(content, draft and not repairing)
        if there and repairing and there.fingerprint != manifest.fingerprint:
            raise GolfSwingError(
                f"{self.place} is damaged, and this build gives other labels than the one that made it. "
                "Restore it from a copy, or build a new version."
            )

        shards = {} if content.pictures_on_demand else self.shards.gather(content, self.jobs)
        staged, files = self.work.staged, {}
        staged.mkdir()
        for split, clips in content.clips_by_split().items():
            swings = [swing for swing in content.swings if swing["subject"] in content.splits[split]]
            swings.sort(key=lambda swing: (swing["subject"], swing["trial"], swing["swing"]))
            write_labels(staged, split, clips, swings, manifest)
            for number, clip in enumerate(clips):
                if clip in shards:
                    files[layout.shard_path(split, number)] = shards[clip]
                    self.shards.move(shards[clip], staged / layout.shard_path(split, number))
        write_text(staged / layout.CAMERAS, content.cameras_json())
        write_text(staged / layout.QUALITY, content.quality.model_dump_json() + "\n")
        if results := self.jobs.cache.used_json():
            write_text(staged / layout.UNITS, results)
        return _with_files(staged, manifest.model_copy(update={"files": files}))

    def finish(self, manifest: Manifest) -> Release:
        """Add the card, the report and the manifest, and put the release in its place."""
        return_memory()  # The labels may be gone by now, and the report reads them again.
        staged = Release(self.work.staged, manifest)
        staged.trust_files()
        write_text(staged.folder / CROISSANT_FILE, json.dumps(croissant(staged), indent=1) + "\n")
        write_text(staged.folder / layout.CARD, render_card(staged))
        write_text(staged.folder / layout.REPORT, render_report(staged))
        write_manifest(staged.folder, _with_files(staged.folder, manifest))
        require_replaceable(destination(manifest, self.place), manifest.source)  # Files may have come since.
        if home.is_release(self.place):  # Copies of a draft may show faces that this build has masked.
            replaced = open_folder(self.place).manifest
            cache.forget(replaced.key, replaced)
        self.work.deliver()
        _, rows, images = staged.counts()
        size = decimal(sum(file.bytes for file in manifest.files.values()))
        tell(f"Wrote {rows:,} frames, {images:,} with pictures: {size}.")
        return open_folder(self.place)


@contextmanager
def open_writer(
    about: About,
    source: Source,
    out: Path | None,
    *,
    workers: int | None = None,
    scheduler: str | None = None,
    fresh: bool = False,
    parent: Release | None = None,
) -> Iterator[ReleaseWriter | Release]:
    """A writer for `out`, or else the data home; or the release itself, if it is there already and final."""
    require_own_name(about.name, source)
    place = destination(about, out)
    # This much needs no lock, and so works in a folder that is only readable.
    done = None if WorkFolder(place).path.exists() else finished_release(place, source)
    with ExitStack() as stack:
        if not done:
            work = stack.enter_context(working_beside(place))
            # Another build may have ended while this one waited.
            done = finished_release(destination(about, place), source)
        if done:
            tell("This version is built already, from the same inputs.")
            yield done
            return
        earlier = [] if fresh else earlier_releases(about.name, work.place)
        shards, cluster = ShardPool(work, [*earlier, parent] if parent else earlier), None
        if scheduler is not None:
            # A worker's own disk may hold a folder with the same path, but not this file.
            (token := shards.folder / f".{uuid4().hex}").touch()
            cluster = stack.enter_context(on_cluster(scheduler, token))
        yield ReleaseWriter(
            place, work, shards, JobRunner(ResultCache(work.journal, earlier), workers, cluster)
        )


def _with_files(folder: Path, manifest: Manifest) -> Manifest:
    """The manifest, with the files of the folder that it did not list yet."""
    files = dict(manifest.files)
    for path in folder.rglob("*"):
        name = path.relative_to(folder).as_posix()
        if path.is_file() and name not in files and path.name not in SYSTEM_FILES:
            files[name] = stored_file(path)
    return manifest.model_copy(update={"files": dict(sorted(files.items()))})


def _manifest(content: Content, draft: bool) -> Manifest:
    """All but the files."""
    by_split = content.clips_by_split()
    fields = {name: getattr(content, name) for name in MANIFEST_FIELDS} | {
        "subjects": {
            name: content.subjects.get(name, {}) for name in sorted({c.key[0] for c in content.clips})
        },
        "up": dict(sorted(content.up.items())),
        "splits": {split: sorted({clip.key[0] for clip in clips}) for split, clips in by_split.items()},
    }
    return Manifest(
        **dict(content.about.revised()),
        **fields,
        format_version=FORMAT_VERSION,
        draft=draft,
        fingerprint=content.fingerprint(),
        built_with=f"golfswing {version('golfswing')}",
        corrected_points=_corrected_points(content),
        extras=content.extras,
        pictures_on_demand=content.pictures_on_demand,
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
                **{name: getattr(clip, name) for name in CLIP_FIELDS},
            )
            for split, clips in by_split.items()
            for number, clip in enumerate(clips)
        ],
        files={},
    )


def _corrected_points(content: Content) -> int:
    if content.labelled_by != "model":
        return 0
    parts = (labels for clip in content.clips for labels in (clip.labels, clip.others) if labels)
    return sum(int(np.sum(labels["provenance"] == Provenance.PERSON)) for labels in parts)


def _refuse_shared_ids(content: Content) -> None:
    ids, counts = np.unique(np.concatenate([clip.labels["id"] for clip in content.clips]), return_counts=True)
    if counts.max() > 1:
        shared = ids[counts.argmax()]
        names = " and ".join("/".join(clip.key) for clip in content.clips if shared in clip.labels["id"])
        raise GolfSwingError(f"By rare chance, {names} get the same ids. Rename one of the trials.")
