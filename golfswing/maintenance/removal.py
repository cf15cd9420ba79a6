"""Deleting a release and every copy of it that golfswing made."""

import shutil
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock, Timeout

from golfswing import home
from golfswing.maintenance import cache
from golfswing.store import layout
from golfswing.store.release import Release
from golfswing.store.resolve import open_release, split_protocol, split_version
from golfswing_schemas.errors import GolfSwingError, some


@dataclass(frozen=True)
class Removal:
    """What would be deleted. `release` is None where only its copies are left."""

    key: str
    release: Release | None
    copies: list[Path]


def plan_removal(name: str) -> Removal:
    """Find one release by NAME[@VERSION], folder or org/name. This never builds one, or guesses a version."""
    plain, protocol = split_protocol(name)
    plain, version = split_version(plain)
    if plain == home.ALIAS:
        raise GolfSwingError(f"'{home.ALIAS}' is an alias of {home.alias_target()}. Name the release itself.")
    if protocol:
        raise GolfSwingError("A protocol takes no room. To remove the whole release, leave out the # part.")
    if not home.is_release(Path(plain).expanduser()):
        installed = home.installed().get(plain, [])
        cached = {path.name.removeprefix(f"{plain}@") for path in cache.copies()}
        versions = [version] if version else installed or home.versions_among(cached - set(installed))
        if len(versions) > 1:
            raise GolfSwingError(f"{plain} has the versions {some(versions)}. Name one as NAME@VERSION.")
        if not set(versions) & set(installed):
            if set(versions) & cached:
                key = f"{plain}@{versions[0]}"
                return Removal(key, None, cache.copies(key))
            if plain in home.BUILT_IN:
                raise GolfSwingError(f"There is no {name} in {home.data_home()} to remove.")
    release = open_release(name)
    key = release.manifest.key
    return Removal(key, release, [*cache.copies(key), *cache.stock_copies(release.manifest)])


def remove(removal: Removal) -> list[Path]:
    """Delete the release's own files, and its copies. Returns what stays in its folder: the user's files."""
    release = removal.release
    cache.forget(removal.key, release.manifest if release else None)
    if not release:
        return []
    if release.fetch:
        from golfswing.sharing.hub import remove_download

        remove_download(release)
        return []
    folder = release.folder
    _remove_work(layout.work_folder(folder))
    # The manifest goes last, so that a removal that fails can be run again.
    paths = [folder / name for name in layout.own_files(release.manifest)]
    for path in paths:
        if path.parent.resolve().is_relative_to(folder):  # A link may lead to someone else's folder.
            path.unlink(missing_ok=True)
    parents = {parent for path in paths for parent in path.parents if parent.is_relative_to(folder)}
    if folder.parent.parent == home.data_home():
        parents.add(folder.parent)
    for parent in sorted(parents, reverse=True):
        with suppress(OSError):
            parent.rmdir()
    return sorted(path for path in folder.rglob("*") if not path.is_dir() or path.is_symlink())


def _remove_work(work: Path) -> None:
    """A build that was cut short keeps pictures there."""
    if work.is_dir() and not work.is_symlink():
        try:
            FileLock(work / "lock").acquire(blocking=False).lock.release()
        except Timeout:
            raise GolfSwingError(f"A build is running in {work}. Wait for it to end.") from None
        shutil.rmtree(work)
