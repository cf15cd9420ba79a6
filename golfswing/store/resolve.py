"""From a name to an open release."""

import os
import re
from contextlib import suppress
from importlib.metadata import entry_points
from pathlib import Path

from filelock import FileLock

from golfswing import home
from golfswing.cli.console import tell, tell_once
from golfswing.known_sets import KNOWN_SETS
from golfswing.store.names import REPOSITORY_NAME, is_reserved, misuses_name
from golfswing.store.release import Release, read_manifest
from golfswing_schemas.errors import GolfSwingError, suggest


def open_release(
    name: str | os.PathLike[str] = home.ALIAS, version: str | None = None, protocol: str | None = None
) -> Release:
    """Open `NAME[@VERSION]`, a release folder, or `org/name` on the Hub. No version means the highest.

    A `protocol` such as "cross-view=side" gives it other splits. It may also follow the name, after a `#`.
    """
    if isinstance(name, str):
        name, protocol = split_protocol(name, protocol)
        if split_version(name)[0] == home.ALIAS:
            target, chosen = split_protocol(home.alias_target())
            name, version, protocol = target, split_version(name, version)[1], protocol or chosen
    release = _open(name, version)
    if misuses_name(release.manifest):
        tell_once(
            f"{release.manifest.identity} is someone's own release, and not the data that "
            f"{release.manifest.name} stands for. Do not report scores on it under that name."
        )
    return release.with_protocol(protocol) if protocol else release


def _open(name: str | os.PathLike[str], version: str | None) -> Release:
    if version is not None and not home.versions_among([str(version)]):
        raise GolfSwingError(f'{version!r} is not a version. Write three numbers, such as "1.0.0".')
    if not isinstance(name, str):
        return open_folder(Path(name), version)
    name, version = split_version(name, version)
    folder = Path(name).expanduser()
    versions = home.installed().get(name, [])
    if is_reserved(name) and version is None:
        versions = [one for one in versions if not _is_misnamed(name, one)]
    if home.is_release(folder) and not is_reserved(name):
        if versions:
            raise GolfSwingError(
                f"'{name}' is both a release in the data home and a release folder here. Write ./{name} for "
                f"the folder, or {home.release_folder(name, versions[-1])} for the other."
            )
        return open_folder(folder, version)
    if name in home.BUILT_IN:
        return _open_built_in(name, version, versions)
    if versions:
        if version is not None and version not in versions:
            raise GolfSwingError(f"{name} has no version {version}. It has {', '.join(versions)}.")
        return open_folder(home.release_folder(name, version or versions[-1]), version or versions[-1])

    if name in KNOWN_SETS:
        here = f"\nTo open the folder of that name here, write ./{name}." if home.is_release(folder) else ""
        raise GolfSwingError(
            f"{name} is not imported yet, and we do not ship it. {KNOWN_SETS[name].instructions()}{here}"
        )
    # A mistyped path under a folder that exists is not sent to the Hub.
    if REPOSITORY_NAME.fullmatch(name) and not folder.parent.exists():
        from golfswing.sharing.hub import open_from_hub

        return open_from_hub(name, version)
    if folder.exists() or not re.fullmatch(r"\w[\w.-]*", name):
        return open_folder(folder, version)
    known = [home.ALIAS, *home.BUILT_IN, *(KNOWN_SETS | home.installed())]
    raise GolfSwingError(f"There is no release '{name}' in {home.data_home()}. {suggest(name, known)}")


def _is_misnamed(name: str, version: str) -> bool:
    with suppress(GolfSwingError):  # A damaged manifest is reported when it is opened.
        manifest = read_manifest(home.release_folder(name, version))
        return manifest.name != name or misuses_name(manifest)
    return False


def _open_built_in(name: str, version: str | None, versions: list[str]) -> Release:
    """A newer version is built only when it is named, so that an upgrade changes no labels under a user."""
    current = home.BUILT_IN[name]
    if version is None and versions and home.versions_among([current, *versions])[-1] != versions[-1]:
        tell_once(
            f"Using {name}@{versions[-1]}, which you built earlier. This golfswing makes {current}, with "
            f"other labels. To move to it, run `golfswing info {name}@{current}` once. "
            f"To stay and be told no more, name {name}@{versions[-1]}."
        )
    version = version or (versions[-1] if versions else current)
    if version not in (current, *versions):
        here = f" The data home has {', '.join(versions)}." if versions else ""
        raise GolfSwingError(
            f"{name} has no version {version} here, and this golfswing builds only {current}.{here} "
            "Build it with the golfswing of its time, or copy its folder from someone who has it."
        )
    folder = home.release_folder(name, version)
    if not home.is_release(folder):
        with home.explaining_refusals():
            home.data_home().mkdir(parents=True, exist_ok=True)
            with FileLock(home.data_home() / f".{name}.lock"):
                if not home.is_release(folder):  # Another process may have built it while this one waited.
                    tell(f"Building {name} in {home.data_home()}. This happens once.")
                    entry_points(group="golfswing.datasets")[name].load()()
                    tell(f"Built {open_folder(folder).manifest.identity}.")
    release = open_folder(folder, version)
    if version == current and (release.manifest.name != name or misuses_name(release.manifest)):
        raise GolfSwingError(
            f"{folder} holds a release of your own, where the built-in {name}@{current} belongs. Move that "
            "folder out of the data home, and open it by its path."
        )
    return release


def open_folder(folder: Path, version: str | None = None) -> Release:
    """The release in a folder. If a `version` is given, it must be that one."""
    if not home.is_release(folder):
        reason = "it holds no manifest.json" if folder.is_dir() else "no such folder"
        raise GolfSwingError(f"{folder}: not a release ({reason}).")
    manifest = read_manifest(folder)
    if version not in (None, manifest.version):
        raise GolfSwingError(f"{folder} holds version {manifest.version}, not {version}.")
    return Release(folder.resolve(), manifest)


def split_protocol(name: str, protocol: str | None = None) -> tuple[str, str | None]:
    """Take `#PROTOCOL` off a name. A `#` may also be part of a folder's own name."""
    found = re.fullmatch(r"(.+?)#([A-Za-z_-]+(?:=.*)?)", name)
    if not found or home.is_release(Path(split_version(name)[0]).expanduser()):
        return name, protocol
    if protocol not in (None, found[2]):
        raise GolfSwingError(f"Two protocols were asked for: {name} and {protocol}.")
    return found[1], found[2]


def split_version(name: str, version: str | None = None) -> tuple[str, str | None]:
    """Take `@VERSION` off a name. An `@` may also be part of a folder's own name."""
    head, at, tail = name.rpartition("@")
    if not at or not home.versions_among([tail]) or home.is_release(Path(name)):
        return name, version
    if version not in (None, tail):
        raise GolfSwingError(f"Two versions were asked for: {name} and {version}.")
    return head, tail
