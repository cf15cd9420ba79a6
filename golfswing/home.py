"""The data home: `NAME/VERSION` folders, and the choice that the alias `golfswing` stands for."""

import errno
import os
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from platformdirs import user_data_path

from golfswing.files.atomic import replacing
from golfswing.files.sorting import natural_key
from golfswing.files.textfiles import read_text, write_text
from golfswing_schemas import MANIFEST_FILE
from golfswing_schemas.errors import GolfSwingError

ALIAS = "golfswing"
SIMULATED = "golfswing-sim"
PAPER = "golfswing-paper"
#: Starts the name of each release that `golfswing-build training-set` writes.
TRAINING_SET = "golfswing-sim-training"
#: The version of each built-in release that this golfswing makes.
BUILT_IN = {SIMULATED: "2.0.0"}

_REFUSALS = {errno.EACCES, errno.EPERM, errno.EROFS, errno.ENOTDIR, errno.EEXIST}


def data_home() -> Path:
    """`$GOLFSWING_HOME`, or else the platform's user data folder."""
    chosen = os.environ.get("GOLFSWING_HOME")
    return Path(chosen).expanduser().resolve() if chosen else user_data_path("golfswing", appauthor=False)


def release_folder(name: str, version: str) -> Path:
    """Where a release lies, or would lie, in the data home."""
    return data_home() / name / version


def is_release(folder: Path) -> bool:
    """Whether a folder holds a manifest."""
    return (folder / MANIFEST_FILE).is_file()


def versions_among(names: Iterable[str]) -> list[str]:
    """The names that are versions, lowest first."""
    versions = [name for name in names if re.fullmatch(r"\d+\.\d+\.\d+", name, re.ASCII)]
    return sorted(versions, key=natural_key)


def installed() -> dict[str, list[str]]:
    """The versions of each release in the data home, lowest first."""
    found = {
        folder.name: versions_among(path.parent.name for path in folder.glob(f"*/{MANIFEST_FILE}"))
        for folder in sorted(data_home().glob("*/"))
    }
    return {name: versions for name, versions in found.items() if versions}


def alias_target() -> str:
    """The name that `golfswing` stands for."""
    choice = data_home() / ".use"
    return read_text(choice).strip() if choice.exists() else SIMULATED


def set_alias_target(name: str) -> None:
    """Make `golfswing` stand for a name that `open_release` takes."""
    with explaining_refusals(), replacing(data_home() / ".use") as staged:
        write_text(staged, name + "\n")


@contextmanager
def explaining_refusals(folder: Path | None = None, remedy: str = "") -> Iterator[None]:
    """Where the system refuses access within `folder`, by default the data home, say what to do about it."""
    try:
        yield
    except OSError as error:
        folder = folder or data_home()
        path = Path(os.fsdecode(error.filename)).absolute() if error.filename else None
        # Making the folder may fail at one of its parents.
        inside = path is not None and (path.is_relative_to(folder) or folder.is_relative_to(path))
        if not inside or error.errno not in _REFUSALS:
            raise
        remedy = remedy or "Set GOLFSWING_HOME to a folder that you may write to."
        raise GolfSwingError(f"{folder} cannot be used ({path}: {error.strerror}). {remedy}") from None
