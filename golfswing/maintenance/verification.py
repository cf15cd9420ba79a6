"""Whether a release is what its manifest says."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from golfswing import home
from golfswing.labels import Labels, by_clip, fingerprint
from golfswing.store import format_1, layout
from golfswing.store.files import Fault
from golfswing.store.release import Release, read_manifest
from golfswing_schemas import MANIFEST_FILE
from golfswing_schemas.errors import GolfSwingError


@dataclass(frozen=True)
class Findings:
    """What `verify` found: the files that are at fault, by name."""

    faults: dict[str, Fault]
    #: Files that are no part of the release. They do it no harm.
    unlisted: tuple[str, ...]

    @property
    def whole(self) -> bool:
        return not self.faults


def verify(release: Release) -> Findings:
    """Hash every file, whatever was checked before, and compute the labels' fingerprint again.

    Returns the files that are at fault. Raises if the manifest itself was edited.
    """
    release = Release(release.folder, release.stored_manifest, release.fetch)
    folder, manifest = release.folder, release.manifest
    drawn = [name for name in layout.shards_on_demand(manifest) if (folder / name).exists()]
    faults = {name: fault for name in (*manifest.files, *drawn) if (fault := release.fault(name))}
    if not faults and (edited := _edited_fields(release)):
        raise GolfSwingError(
            f"{folder / MANIFEST_FILE} was edited: the release's other files contradict its "
            f"{', '.join(edited)}. Restore it from a copy."
        )
    return Findings(faults, tuple(layout.unlisted_files(folder, manifest)))


def _edited_fields(release: Release) -> list[str]:
    manifest = release.manifest

    def clips(split: str) -> Iterator[Labels]:
        yield from by_clip(release.arrays(split)).values()
        yield from by_clip(release.others(split)).values()

    def text(name: str) -> str:
        return release.file(name).read_text(encoding="utf-8")

    by_split = {split: clips(split) for split in release.splits}
    swings = None if manifest.labelled_by == "markers" else release.table("swings")
    found = fingerprint(by_split, text(layout.CAMERAS), manifest.skeleton, manifest.format_version, swings)
    edited = [] if found == manifest.fingerprint else ["fingerprint"]
    if manifest.format_version == 1:
        edited += format_1.edited_fields(manifest, text(layout.CARD), text(layout.REPORT))
    return edited


def check_if_listed(path: Path) -> str | None:
    """Refuse a file that was named by its path, such as a COCO file, if it is a damaged part of a release.

    Returns its SHA-256 if it is a whole part of one.
    """
    folder = path.absolute().parent.parent
    if not home.is_release(folder):
        return None
    name = path.absolute().relative_to(folder).as_posix()
    # Any program may keep a manifest.json, so only one that lists this very name is read as ours.
    if f'"{name}"'.encode() in (data := (folder / MANIFEST_FILE).read_bytes()) and b'"golfswing"' in data:
        return Release(folder, read_manifest(folder)).sha256(name)
    return None
