"""Whether a release's files are the ones that its manifest lists."""

from dataclasses import dataclass

from golfswing.release import Release, file_sha256
from golfswing_schemas import MANIFEST_FILE


@dataclass(frozen=True)
class Findings:
    missing: tuple[str, ...]
    changed: tuple[str, ...]
    #: Files that are no part of the release. They do it no harm.
    unlisted: tuple[str, ...]

    @property
    def whole(self) -> bool:
        return not (self.missing or self.changed)


def verify(release: Release) -> Findings:
    folder, listed = release.folder, release.manifest.files
    if release.fetch:
        for name in listed:
            if not (folder / name).exists():
                release.fetch(name)
    missing = [name for name in listed if not (folder / name).is_file()]
    changed = [
        name for name in listed if name not in missing and file_sha256(folder / name) != listed[name].sha256
    ]
    present = {path.relative_to(folder).as_posix() for path in folder.rglob("*") if not path.is_dir()}
    return Findings(tuple(missing), tuple(changed), tuple(sorted(present - {*listed, MANIFEST_FILE})))
