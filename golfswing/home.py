"""The data home: `NAME/VERSION` folders, and the choice that the alias `golfswing` stands for."""

import os
from pathlib import Path

from platformdirs import user_data_path

from golfswing.textfiles import read_text, write_text
from golfswing_schemas.manifest import MANIFEST_FILE

ALIAS = "golfswing"
SIMULATED = "golfswing-sim"
PAPER = "golfswing-paper"


def data_home() -> Path:
    chosen = os.environ.get("GOLFSWING_HOME")
    return Path(chosen).expanduser().resolve() if chosen else user_data_path("golfswing", appauthor=False)


def release_folder(name: str, version: str) -> Path:
    return data_home() / name / version


def is_release(folder: Path) -> bool:
    return (folder / MANIFEST_FILE).is_file()


def version_key(version: str) -> tuple[int, ...] | None:
    """What a version sorts by; None if the text is not one."""
    parts = version.split(".")
    return tuple(map(int, parts)) if len(parts) == 3 and all(map(str.isdecimal, parts)) else None


def installed() -> dict[str, list[str]]:
    """The versions of each release in the data home, lowest first."""
    found = sorted(
        (path.parent.parent.name, key, path.parent.name)
        for path in data_home().glob(f"*/*/{MANIFEST_FILE}")
        if (key := version_key(path.parent.name))
    )
    return {name: [version for other, _, version in found if other == name] for name, _, _ in found}


def alias_target() -> str:
    choice = data_home() / ".use"
    return read_text(choice).strip() if choice.exists() else SIMULATED


def set_alias_target(name: str) -> None:
    staged = data_home() / f".use-{os.getpid()}"
    write_text(staged, name + "\n")
    staged.replace(data_home() / ".use")
