"""A unit's key: a hash of the code that runs and of every value that it is given."""

import hashlib
import sys
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, fields, is_dataclass
from functools import partial
from importlib.metadata import version
from pathlib import Path
from types import FunctionType

import av
import cv2
import numpy as np
from pydantic import BaseModel

import golfswing
import golfswing_builders
import golfswing_schemas
from golfswing_builders.jobs.files import HashedFile

_LIBRARIES = ("av", "ezc3d", "msgspec", "numpy", "pyarrow", "pydantic", "pyyaml", "scipy")


def source_sha256(*folders: Path) -> str:
    """In a checkout, the code changes while its version number stays."""
    digest = hashlib.sha256()
    for folder in folders:
        for name in sorted(path.relative_to(folder).as_posix() for path in folder.rglob("[!.]*.py")):
            digest.update(name.encode() + hashlib.sha256((folder / name).read_bytes()).digest())
    return digest.hexdigest()


#: Taken on import, since the files may be upgraded under a process that goes on running the old code.
SOFTWARE = {
    "golfswing": version("golfswing"),
    "golfswing's source": source_sha256(
        *[Path(package.__path__[0]) for package in (golfswing_schemas, golfswing, golfswing_builders)]
    )[:16],
    "Python": f"{sys.version_info.major}.{sys.version_info.minor}",
    "FFmpeg": av.ffmpeg_version_info,
    "OpenCV": cv2.__version__,
    **{name: version(name) for name in _LIBRARIES},
}


@dataclass(frozen=True)
class Basis:
    """What a result rests on: its `key`, and the input files that went into that."""

    key: str
    files: tuple[HashedFile, ...]


def basis_of(value: object, inputs: Mapping[Path, HashedFile]) -> Basis:
    """Of a call, given as a `partial`, or of other data. A path counts by its content, not by its name.

    Every field of every value is taken, so a new one cannot be forgotten; an unknown type is an error.
    """
    digest, files = hashlib.sha256(), {}
    for part in _parts([SOFTWARE, value]):
        if isinstance(part, Path):
            file = files[part] = inputs[part]
            # Readers are chosen by suffix.
            part = ascii((file.sha256, "" if part.is_dir() else part.suffix.lower())).encode()
        digest.update(len(part).to_bytes(8) + part)
    return Basis(digest.hexdigest(), tuple(files.values()))


def _parts(value: object) -> Iterator[bytes | Path]:
    if isinstance(value, Path):
        yield value
    elif isinstance(value, np.ndarray | np.generic) and not value.dtype.hasobject:
        yield f"array {value.dtype.str} {value.shape}".encode()
        yield value.tobytes()
    elif value is None or isinstance(value, str | int | float):
        yield ascii(value).encode()
    elif isinstance(value, tuple | list):
        yield f"items {len(value)}".encode()
        for item in value:
            yield from _parts(item)
    elif isinstance(value, Mapping):
        yield from _parts(["mapping", *[(name, value[name]) for name in sorted(value)]])
    elif isinstance(value, BaseModel):
        yield from _parts([type(value).__name__, dict(value)])
    elif is_dataclass(value):
        yield from _parts([type(value).__name__, {f.name: getattr(value, f.name) for f in fields(value)}])
    elif isinstance(value, partial):
        yield from _parts([value.func, value.args, value.keywords])
    elif isinstance(value, FunctionType):
        # What a nested function holds on to decides its result too.
        held = [cell.cell_contents for cell in value.__closure__ or ()]
        yield from _parts([f"{value.__module__}.{value.__qualname__}", held])
    else:
        raise TypeError(f"a {type(value).__name__} cannot be part of a key")
