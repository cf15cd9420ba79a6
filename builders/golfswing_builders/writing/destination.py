"""Where a release may be written. A version never changes, unless it is a draft."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from golfswing import home
from golfswing.files.atomic import require_vacant
from golfswing.files.sorting import natural_key
from golfswing.maintenance.verification import verify
from golfswing.store.layout import unlisted_files
from golfswing.store.release import Release
from golfswing.store.resolve import open_folder
from golfswing_schemas import MANIFEST_FILE
from golfswing_schemas.errors import GolfSwingError, some
from golfswing_schemas.manifest import About, Source

# File browsers leave these in any folder that they show.
SYSTEM_FILES = {".DS_Store", "Thumbs.db", "desktop.ini"}


def destination(about: About, out: Path | None) -> Path:
    """The release's folder, which is vacant, or holds this very version or a draft of this name."""
    folder = out or home.release_folder(about.name, about.version)
    if not home.is_release(folder):
        require_vacant(folder)
        return folder
    there = open_folder(folder).manifest
    if there.name != about.name or (there.version != about.version and not there.draft):
        raise GolfSwingError(f"{folder} holds another release, {there.identity}. Choose a new folder.")
    return folder


def earlier_releases(name: str, place: Path) -> list[Release]:
    """The releases of this name in `place`, beside it, and in the data home."""
    parents = (place.parent, home.data_home() / name)
    folders = {path.parent.resolve() for parent in parents for path in parent.glob(f"*/{MANIFEST_FILE}")}
    releases = []
    for folder in sorted(folders):
        with suppress(GolfSwingError, OSError):
            releases.append(open_folder(folder))
    return [release for release in releases if release.manifest.name == name]


def versions_of(name: str, out: Path | None) -> list[Release]:
    """The releases of this name in the data home, in `out` and beside it, the lowest version first."""
    found = earlier_releases(name, out or home.release_folder(name, "1.0.0"))
    return sorted(found, key=lambda release: natural_key(release.manifest.version))


def versions_between(versions: Sequence[Release], low: str, high: str) -> list[Release]:
    """Those above `low` and below `high`."""
    return [
        one for one in versions if natural_key(low) < natural_key(one.manifest.version) < natural_key(high)
    ]


def finished_release(folder: Path, source: Source) -> Release | None:
    """The release in `folder` if it is final, whole and from this source; None if one may be written there.

    A draft is always made again, since the code may have changed. What has not changed is not redone.
    """
    if home.is_release(folder):
        release = open_folder(folder)
        if release.manifest.source == source and not release.manifest.draft and verify(release).whole:
            return release
    require_replaceable(folder, source)
    return None


def require_replaceable(folder: Path, source: Source) -> None:
    """Refuse to replace a final release from another source, or any that holds a file of the user's."""
    if not home.is_release(folder):
        return
    there = open_folder(folder).manifest
    if there.source != source and not there.draft:
        changes = sorted({role for role, _ in there.source.inputs.items() ^ source.inputs.items()})
        if there.source.recipe != source.recipe:
            changes.insert(0, "the recipe")
        raise GolfSwingError(
            f"{folder} holds {there.name}@{there.version}, made from other inputs (changed: "
            f"{some(changes)}). A version never changes: give this one a new version. While trying things "
            "out, build with --draft."
        )
    if foreign := [name for name in unlisted_files(folder, there) if Path(name).name not in SYSTEM_FILES]:
        raise GolfSwingError(
            f"{folder} would be replaced, but it holds files that are no part of the release, such as "
            f"{foreign[0]}. Move them out first."
        )
