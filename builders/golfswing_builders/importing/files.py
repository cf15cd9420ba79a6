"""The files of the folder to import, on disk or in a zip. A zip is read in place and never unpacked."""

import hashlib
import io
import json
import lzma
import os
import re
import zipfile
import zlib
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

from golfswing.files.sorting import natural_key
from golfswing_schemas import limits
from golfswing_schemas.errors import GolfSwingError

#: What zipfile raises on a damaged, encrypted or oddly compressed archive.
ZIP_ERRORS = (zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError, RuntimeError, OSError, ValueError)


@dataclass(frozen=True)
class Files:
    """Only listed files can be read, so a name taken from a file cannot lead anywhere else."""

    where: Path
    #: By path within the folder, with / between its parts.
    sizes: Mapping[str, int]
    opener: Callable[[str], IO[bytes]]

    def __contains__(self, name: str) -> bool:
        return name in self.sizes

    def read(self, name: str, limit: limits.Limit = limits.IMPORT_FILE_BYTES) -> bytes:
        if name not in self:
            raise GolfSwingError(f"{self.where / name} is missing. Copy the data again from its source.")
        if self.sizes[name] > limit.most:
            limit.check(self.sizes[name], self.where / name)
        try:
            with self.opener(name) as file:
                return file.read(self.sizes[name] + 1)
        except ZIP_ERRORS as error:
            raise GolfSwingError(
                f"{self.where / name} cannot be read ({error}). Copy it again, or unpack its zip."
            ) from None

    def sha256(self, name: str) -> str:
        return hashlib.sha256(self.read(name)).hexdigest()

    def text(self, name: str) -> str:
        try:
            return self.read(name).decode("utf-8-sig")
        except UnicodeDecodeError:
            raise GolfSwingError(f"{self.where / name}: not UTF-8 text. Save it as UTF-8.") from None

    def json(self, name: str) -> Any:
        try:
            return json.loads(self.read(name))
        except (ValueError, RecursionError) as error:
            raise GolfSwingError(f"{self.where / name}: not valid JSON: {error}.") from None

    def named(self, pattern: str) -> list[str]:
        """The files whose last name fits a regular expression in any letter case, in natural order."""
        fits = re.compile(pattern, re.IGNORECASE).fullmatch
        return sorted((name for name in self.sizes if fits(name.rpartition("/")[2])), key=natural_key)

    def inside(self, prefix: str) -> "Files":
        """The files of a subfolder. `prefix` is empty, or ends with a /."""
        sizes = {name[len(prefix) :]: size for name, size in self.sizes.items() if name.startswith(prefix)}
        return Files(self.where / prefix, sizes, lambda name: self.opener(prefix + name))


def folder_of(name: str) -> str:
    """The folder of a listed file, as a prefix: empty, or ending with a /."""
    return name[: name.rfind("/") + 1]


@contextmanager
def open_source(source: Path, wanted: str) -> Iterator[Files]:
    """All files of a folder or zip, but the hidden ones. `wanted` tells a user what to give instead."""
    if source.is_dir():
        root = os.fspath(source)
        yield Files(source, dict(_walk(root, "", ())), lambda name: io.FileIO(f"{root}/{name}"))
        return
    with open_zip(source, wanted) as files:
        shown = {name: size for name, size in files.sizes.items() if not re.search(r"(^|/)\.", name)}
        yield Files(source, shown, files.opener)


@contextmanager
def open_zip(source: Path, wanted: str) -> Iterator[Files]:
    if not source.is_file():
        raise GolfSwingError(f"{source}: no such folder or zip file.")
    try:
        archive = zipfile.ZipFile(source)
    except ZIP_ERRORS:
        raise GolfSwingError(
            f"{source}: not a zip file, or an incomplete one. Give {wanted}, or its zip."
        ) from None
    with archive:
        infos = (info for info in archive.infolist() if not info.is_dir())
        entries = {info.filename.replace("\\", "/").removeprefix("./"): info for info in infos}
        sizes = {name: info.file_size for name, info in entries.items()}
        limits.IMPORT_ZIP_BYTES.check(sum(sizes.values()), source)
        yield Files(source, sizes, lambda name: archive.open(entries[name]))


def _walk(folder: str, prefix: str, above: tuple[str, ...]) -> Iterator[tuple[str, int]]:
    """Links are followed, as pictures often lie on another disk, but not round in a circle."""
    if (real := os.path.realpath(folder)) in above:
        return
    with os.scandir(folder) as entries:
        for entry in entries:
            if entry.name.startswith("."):
                continue
            if entry.is_dir():
                yield from _walk(entry.path, f"{prefix}{entry.name}/", (*above, real))
            elif entry.is_file():
                yield prefix + entry.name, entry.stat().st_size
