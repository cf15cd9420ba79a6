"""Results that a build need not work out again: those of earlier versions, and of its own last try."""

import base64
import hashlib
import json
import sys
import zlib
from collections.abc import Sequence
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path
from typing import Any, TypeVar

import av
import cv2
import msgspec
import numpy as np
from pydantic import BaseModel

import golfswing
import golfswing_builders
import golfswing_schemas
from golfswing.files.textfiles import read_json
from golfswing.store import layout
from golfswing.store.release import Release
from golfswing_schemas.errors import GolfSwingError

Result = TypeVar("Result")

_LIBRARIES = ("av", "ezc3d", "msgspec", "numpy", "pyarrow", "pydantic", "pyyaml", "scipy")


def source_sha256(*folders: Path) -> str:
    """A hash of the Python files in `folders`. In a checkout, the code changes while its version stays."""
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


def cache_key(step: str, *given: object) -> str:
    """A hash of the software, a step's name, and all that its result depends on.

    `given` may hold plain values, arrays, dataclasses and pydantic models. A path is refused: give its hash.
    """

    def encode(value: object) -> Any:
        if isinstance(value, np.ndarray) and not value.dtype.hasobject:
            return [value.dtype.str, value.shape, hashlib.sha256(value.tobytes()).digest()]
        return _encode(value)

    packed = msgspec.msgpack.encode([SOFTWARE, step, given], enc_hook=encode, order="deterministic")
    return hashlib.sha256(packed).hexdigest()


def to_json(result: object) -> str:
    """JSON from which a result comes back exactly. A path is refused: it may hold a person's name."""
    return msgspec.json.encode(result, enc_hook=_encode).decode()


def from_json(text: str, kind: type[Result]) -> Result:
    return msgspec.json.decode(text, type=kind, dec_hook=_decode)


def _encode(value: object) -> Any:
    if isinstance(value, BaseModel):
        return value.model_dump()
    if isinstance(value, np.generic):
        return value.item()
    if isinstance(value, np.ndarray) and not value.dtype.hasobject:
        return [value.dtype.str, value.shape, base64.b64encode(zlib.compress(value.tobytes())).decode()]
    raise TypeError(f"a {type(value).__name__} cannot be part of a key or a result")


def _decode(kind: Any, data: Any) -> Any:
    if isinstance(data, dict):
        return kind.model_validate(data)
    dtype, shape, packed = data
    return np.frombuffer(zlib.decompress(base64.b64decode(packed)), dtype).reshape(shape).copy()


class ResultCache:
    """Results by key, from `earlier` releases and a `journal` file. A damaged one is simply not known."""

    def __init__(self, journal: Path, earlier: Sequence[Release]) -> None:
        self._journal = journal
        self._known: dict[str, str] = {}
        self._used: set[str] = set()
        for release in earlier:
            # Other versions of golfswing may lay the file out otherwise.
            with suppress(GolfSwingError, OSError, KeyError, TypeError):
                stored = read_json(release.file(layout.UNITS))
                if stored["software"] == SOFTWARE:
                    self._known |= {key: json.dumps(result) for key, result in stored["results"].items()}
        for line in journal.read_bytes().splitlines() if journal.exists() else ():
            checksum, _, entry = line.partition(b" ")
            if checksum == hashlib.sha256(entry).hexdigest().encode():
                key, _, result = entry.decode().partition(" ")
                self._known[key] = result

    def get(self, key: str | None, kind: type[Result]) -> Result | None:
        if key is None or key not in self._known:
            return None
        self._used.add(key)
        return from_json(self._known[key], kind)

    def put(self, key: str, result: object) -> None:
        self._known[key] = to_json(result)
        entry = f"{key} {self._known[key]}".encode()
        with self._journal.open("ab") as file:
            # The line before may have been cut short.
            file.write(b"\n" + hashlib.sha256(entry).hexdigest().encode() + b" " + entry)

    def forget(self, key: str | None) -> None:
        self._known.pop(key or "", None)

    def used_json(self) -> str | None:
        """The text of `units.json`: the results that were asked for, however this build came by them."""
        results = {key: json.loads(self._known[key]) for key in sorted(self._used)}
        stored = {"software": SOFTWARE, "results": results}
        return json.dumps(stored, separators=(",", ":")) + "\n" if results else None
