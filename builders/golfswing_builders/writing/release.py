"""Writing a release, whole or not at all."""

import shutil
from importlib.metadata import version
from pathlib import Path

import numpy as np
from rich.filesize import decimal

from golfswing import home, layout
from golfswing.atomic import new_folder
from golfswing.console import tell
from golfswing.release import Release, file_sha256
from golfswing.resolve import open_folder
from golfswing.textfiles import write_text
from golfswing_builders.report.page import render_report
from golfswing_builders.workers import Tick, each_ticking
from golfswing_builders.writing.card import render_card
from golfswing_builders.writing.content import Clip, Content
from golfswing_builders.writing.destination import already_written, destination
from golfswing_builders.writing.tables import write_labels, write_shard
from golfswing_schemas import MANIFEST_FILE
from golfswing_schemas.errors import GolfSwingError
from golfswing_schemas.manifest import About, ClipEntry, Manifest, StoredFile

# A row stands in Parquet three times, in npz, and in four COCO files.
_LABEL_BYTES_PER_ROW = 9000


def write_release(
    content: Content, out: Path | None = None, *, draft: bool = False, workers: int | None = None
) -> Release:
    """Write into `out`, or else the data home. If the same release is there already, that is returned."""
    folder = destination(content.about, out)
    if done := already_written(folder, content.source, draft):
        return done
    _refuse_shared_ids(content)
    manifest = _manifest(content, draft)
    there = open_folder(folder).manifest if home.is_release(folder) else None
    if there and not there.draft:  # It is damaged, and is being made again.
        if there.fingerprint != manifest.fingerprint:
            raise GolfSwingError(
                f"{folder} is damaged, and this build gives other labels than the one that made it. "
                "Restore it from a copy, or build a new version."
            )
        manifest = manifest.model_copy(update={"draft": False})

    with new_folder(folder, replace=there is not None) as staged:
        _announce_size(content, staged)
        _write_files(content, manifest, staged, workers)
        if there:
            already_written(folder, content.source, draft)  # Files may have been put there meanwhile.
    return open_folder(folder)


def _write_files(content: Content, manifest: Manifest, folder: Path, workers: int | None) -> None:
    by_split = content.clips_by_split()
    clips = [clip for members in by_split.values() for clip in members]
    shards = [(entry.shard, clip) for entry, clip in zip(manifest.clips, clips, strict=True) if entry.shard]

    def write(shard: tuple[str, Clip], tick: Tick) -> StoredFile:
        write_shard(folder / shard[0], shard[1], tick)
        return _stored(folder / shard[0])

    stored = each_ticking("Writing images", write, shards, sum(c.image_count for c in clips), workers)
    files = {name: file for (name, _), file in zip(shards, stored, strict=True)}

    def listing() -> Manifest:
        for path in folder.rglob("*"):
            if path.is_file() and (name := path.relative_to(folder).as_posix()) not in files:
                files[name] = _stored(path)
        return manifest.model_copy(update={"files": dict(sorted(files.items()))})

    for split, members in by_split.items():
        swings = [swing for swing in content.swings if swing["subject"] in content.splits[split]]
        swings.sort(key=lambda swing: (swing["subject"], swing["trial"], swing["swing"]))
        write_labels(folder, split, members, swings, content.about, manifest.fingerprint)
    write_text(folder / layout.CAMERAS, content.cameras_json())
    write_text(folder / layout.QUALITY, content.quality.model_dump_json() + "\n")
    release = Release(folder, listing())
    write_text(folder / layout.CARD, render_card(release))
    write_text(folder / layout.REPORT, render_report(release))
    # Last, because a manifest is what makes a folder a release.
    write_text(folder / MANIFEST_FILE, listing().model_dump_json(indent=1) + "\n")


def _stored(path: Path) -> StoredFile:
    return StoredFile(sha256=file_sha256(path), bytes=path.stat().st_size)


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


def _announce_size(content: Content, folder: Path) -> None:
    """Estimate from one image of each camera, and refuse what cannot fit."""
    image_bytes: dict[tuple[str, str], int] = {}
    rows = images = size = 0
    for clip in content.clips:
        view = clip.name("session"), clip.name("camera")
        if clip.images and clip.image_count and view not in image_bytes:
            image_bytes[view] = len(next(clip.images()))
        rows += len(clip.labels["id"])
        images += clip.image_count
        size += clip.image_count * image_bytes.get(view, 0)
    size += rows * _LABEL_BYTES_PER_ROW
    about = content.about
    tell(f"{about.name}@{about.version}: {rows:,} frames, {images:,} with images, about {decimal(size)}.")
    if size > (free := shutil.disk_usage(folder).free):
        raise GolfSwingError(
            f"The release needs about {decimal(size)}, and its disk has {decimal(free)} free."
        )
