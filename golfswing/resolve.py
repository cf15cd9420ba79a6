"""From a name to an open release."""

import os
import re
from importlib.metadata import entry_points
from pathlib import Path

from filelock import FileLock

from golfswing import home
from golfswing.console import tell
from golfswing.release import Release, read_manifest
from golfswing_schemas.errors import GolfSwingError, suggest

_PAPER_HELP = (
    f"{home.PAPER} is the GolfPose authors' data, which may not be passed on. Ask them for it "
    "(https://github.com/MingHanLee/GolfPose), then run `golfswing-build import-golfpose FOLDER`. "
    f"{home.SIMULATED} is open, simulated, and works at once."
)


def open_release(name: str | os.PathLike[str] = home.ALIAS, version: str | None = None) -> Release:
    """Open `NAME[@VERSION]`, a release folder, or `org/name` on the Hub. No version means the highest."""
    if not isinstance(name, str):
        return open_folder(Path(name), version)
    name, version = split_version(name, version)
    if name == home.ALIAS:
        name, version = split_version(home.alias_target(), version)

    folder = Path(name).expanduser()
    built_in = entry_points(group="golfswing.datasets")
    versions = home.installed().get(name, [])
    if home.is_release(folder):
        if versions:
            raise GolfSwingError(
                f"'{name}' is both a release in the data home and a release folder here. Write ./{name} for "
                f"the folder, or {home.release_folder(name, versions[-1])} for the other."
            )
        return open_folder(folder, version)
    if name in built_in.names and not versions:
        home.data_home().mkdir(parents=True, exist_ok=True)
        with FileLock(home.data_home() / f".{name}.lock"):
            if name not in home.installed():  # Another process may have built it while this one waited.
                tell(f"Building {name} in {home.data_home()}. This happens once, and takes a few minutes.")
                built_in[name].load()()
                tell(f"Built {open_release(name).manifest.identity}.")
        versions = home.installed()[name]
    if versions:
        if version is not None and version not in versions:
            raise GolfSwingError(f"{name} has no version {version}. It has {', '.join(versions)}.")
        return open_folder(home.release_folder(name, version or versions[-1]), version or versions[-1])

    if name == home.PAPER:
        raise GolfSwingError(_PAPER_HELP)
    # A mistyped path under a folder that exists is not sent to the Hub.
    if re.fullmatch(r"\w[\w.-]*/\w[\w.-]*", name, re.ASCII) and not folder.parent.exists():
        from golfswing.hub import open_from_hub

        return open_from_hub(name, version)
    if folder.exists() or not re.fullmatch(r"\w[\w.-]*", name):
        return open_folder(folder, version)
    known = [home.ALIAS, *built_in.names, *home.installed()]
    raise GolfSwingError(f"There is no release '{name}' in {home.data_home()}. {suggest(name, known)}")


def open_folder(folder: Path, version: str | None = None) -> Release:
    if not home.is_release(folder):
        reason = "it holds no manifest.json" if folder.is_dir() else "no such folder"
        raise GolfSwingError(f"{folder}: not a release ({reason}).")
    manifest = read_manifest(folder)
    if version not in (None, manifest.version):
        raise GolfSwingError(f"{folder} holds version {manifest.version}, not {version}.")
    return Release(folder.resolve(), manifest)


def split_version(name: str, version: str | None = None) -> tuple[str, str | None]:
    """Take `@VERSION` off a name. An `@` may also be part of a folder's own name."""
    head, at, tail = name.rpartition("@")
    if not at or not home.versions_among([tail]) or home.is_release(Path(name)):
        return name, version
    if version not in (None, tail):
        raise GolfSwingError(f"Two versions were asked for: {name} and {version}.")
    return head, tail
