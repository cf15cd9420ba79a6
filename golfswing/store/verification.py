"""Whether a release's files are the ones that its manifest lists."""

from dataclasses import dataclass
from pathlib import Path

from golfswing import home
from golfswing.store.release import Fault, Release, read_manifest
from golfswing_schemas import MANIFEST_FILE


@dataclass(frozen=True)
class Findings:
    faults: dict[str, Fault]
    #: Files that are no part of the release. They do it no harm.
    unlisted: tuple[str, ...]

    @property
    def whole(self) -> bool:
        return not self.faults


def verify(release: Release) -> Findings:
    """Hashes every file, whatever was checked before. Raises if the manifest itself is at fault."""
    folder, listed = release.folder, release.manifest.files
    release = Release(folder, release.manifest, release.fetch)
    faults = {name: fault for name in listed if (fault := release.fault(name))}
    if not faults:
        release.arrays(columns=["id"])  # This holds the manifest's clips against the labels.
    present = {path.relative_to(folder).as_posix() for path in folder.rglob("*") if not path.is_dir()}
    return Findings(faults, tuple(sorted(present - {*listed, MANIFEST_FILE})))


def check_if_listed(path: Path) -> None:
    """Refuse a file that was named by its path, such as a COCO file, if it is a damaged part of a release."""
    folder = path.absolute().parent.parent
    if not home.is_release(folder):
        return
    name = path.absolute().relative_to(folder).as_posix()
    # Any program may keep a manifest.json, so only one that lists this very name is read as ours.
    if f'"{name}"'.encode() in (data := (folder / MANIFEST_FILE).read_bytes()) and b'"golfswing"' in data:
        Release(folder, read_manifest(folder)).file(name)
