"""The files of the folder to import, on disk or in a zip. A zip is read in place and never unpacked."""

import hashlib
import json
import lzma
import re
import zipfile
import zlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import IO, Any

from golfswing.exporting.golfpose_layout import NPZ_2D, NPZ_3D
from golfswing_schemas import limits
from golfswing_schemas.errors import GolfSwingError, some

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

    def json(self, name: str) -> Any:
        try:
            return json.loads(self.read(name))
        except (ValueError, RecursionError) as error:
            raise GolfSwingError(f"{self.where / name}: not valid JSON: {error}.") from None


@contextmanager
def open_files(source: Path) -> Iterator[Files]:
    """The folder that holds the 3D npz: `source` itself, or one up to two levels inside it."""
    if source.is_dir():
        found = [path for depth in range(3) for path in source.glob("*/" * depth + NPZ_3D)]
        root = source / _root(source, [path.relative_to(source).as_posix() for path in found])
        yield Files(root, dict(_list_folder(root)), lambda name: (root / name).open("rb"))
        return
    if not source.is_file():
        raise GolfSwingError(f"{source}: no such folder or zip file.")
    try:
        archive = zipfile.ZipFile(source)
    except ZIP_ERRORS:
        raise GolfSwingError(
            f"{source}: not a zip file, or an incomplete one. Give the folder with {NPZ_3D}, or its zip."
        ) from None
    with archive:
        entries = {info.filename.replace("\\", "/"): info for info in archive.infolist() if not info.is_dir()}
        limits.IMPORT_ZIP_BYTES.check(sum(info.file_size for info in entries.values()), source)
        prefix = _root(source, list(entries))
        inside = {
            name.removeprefix(prefix): info for name, info in entries.items() if name.startswith(prefix)
        }
        sizes = {name: info.file_size for name, info in inside.items()}
        yield Files(source / prefix, sizes, lambda name: archive.open(inside[name]))


def _root(source: Path, names: Sequence[str]) -> str:
    pattern = re.compile(r"((?:[^/]+/){0,2})" + re.escape(NPZ_3D))
    roots = sorted(match[1] for name in names if (match := pattern.fullmatch(name)))
    if not roots:
        raise GolfSwingError(
            f"{source} holds no {NPZ_3D}. Give the folder with that file and {NPZ_2D} (and coco/ and "
            "images/, if you have them), or its zip."
        )
    if len(roots) > 1 and roots[0]:
        raise GolfSwingError(f"{source} holds several datasets ({some(roots)}). Give the folder of one.")
    return roots[0]


def _list_folder(root: Path) -> Iterator[tuple[str, int]]:
    """The npz files, coco/ and images/ may be links, as on shared disks. No link may lead out of those."""
    for entry in root.iterdir():
        if entry.is_file():
            yield entry.name, entry.stat().st_size
        elif entry.name in ("coco", "images"):
            target = entry.resolve()
            for path in target.rglob("*"):
                if path.is_file() and (not path.is_symlink() or path.resolve().is_relative_to(target)):
                    yield str(PurePosixPath(entry.name, *path.relative_to(target).parts)), path.stat().st_size
