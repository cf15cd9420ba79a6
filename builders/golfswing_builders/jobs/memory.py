"""The results that a build need not work out again: those of earlier versions, and of its own last try."""

import hashlib
import json
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from golfswing import home
from golfswing.files.textfiles import read_json
from golfswing.store import layout
from golfswing.store.release import Release
from golfswing.store.resolve import open_folder
from golfswing_builders.jobs.keys import SOFTWARE
from golfswing_schemas import MANIFEST_FILE
from golfswing_schemas.errors import GolfSwingError


def earlier_releases(name: str, place: Path) -> list[Release]:
    """The releases of this name in `place`, beside it, and in the data home."""
    parents = (place.parent, home.data_home() / name)
    folders = {path.parent.resolve() for parent in parents for path in parent.glob(f"*/{MANIFEST_FILE}")}
    releases = []
    for folder in sorted(folders):
        with suppress(GolfSwingError, OSError):
            releases.append(open_folder(folder))
    return [release for release in releases if release.manifest.name == name]


class Memory:
    """Results as JSON, by key. One that is damaged where it was kept is simply not known."""

    def __init__(self, journal: Path, earlier: Sequence[Release]) -> None:
        self._journal = journal
        self._known: dict[str, str] = {}
        self._used: dict[str, str] = {}
        for release in earlier:
            # Other versions of golfswing may lay the file out otherwise.
            with suppress(GolfSwingError, OSError, KeyError, TypeError):
                stored = read_json(release.file(layout.UNITS))
                if stored["software"] == SOFTWARE:
                    self._known |= {key: _text(result) for key, result in stored["results"].items()}
        for line in journal.read_bytes().splitlines() if journal.exists() else ():
            checksum, _, entry = line.partition(b" ")
            if checksum == _checksum(entry):
                key, _, result = entry.decode().partition(" ")
                self._known[key] = result

    def recall(self, key: str) -> str | None:
        if key in self._known:
            self._used[key] = self._known[key]
        return self._known.get(key)

    def keep(self, key: str, result: str) -> None:
        self._known[key] = self._used[key] = result
        entry = f"{key} {result}".encode()
        with self._journal.open("ab") as file:
            # The line before may have been cut short.
            file.write(b"\n" + _checksum(entry) + b" " + entry)

    def for_release(self) -> str | None:
        """The text of `units.json`, which is the same however this build came by its results."""
        results = {key: json.loads(result) for key, result in sorted(self._used.items())}
        return _text({"software": SOFTWARE, "results": results}) + "\n" if results else None


def _text(data: object) -> str:
    return json.dumps(data, separators=(",", ":"))


def _checksum(entry: bytes) -> bytes:
    return hashlib.sha256(entry).hexdigest().encode()
