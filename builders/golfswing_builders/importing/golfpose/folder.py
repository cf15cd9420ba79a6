"""Finding the authors' folder, on disk or in a zip."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path, PurePosixPath

from golfswing.exporting.golfpose_layout import NPZ_2D, NPZ_3D
from golfswing_builders.importing.files import Files, open_zip
from golfswing_schemas.errors import GolfSwingError, some


@contextmanager
def open_files(source: Path) -> Iterator[Files]:
    """The folder that holds the 3D npz: `source` itself, or one up to two levels inside it."""
    if source.is_dir():
        found = [path for depth in range(3) for path in source.glob("*/" * depth + NPZ_3D)]
        root = source / _root(source, [path.relative_to(source).as_posix() for path in found])
        yield Files(root, dict(_list_folder(root)), lambda name: (root / name).open("rb"))
        return
    with open_zip(source, f"the folder with {NPZ_3D}") as files:
        yield files.inside(_root(source, list(files.sizes)))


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
