"""A release's files: each is fetched or drawn if need be, and checked against its hash before it is used."""

import hashlib
from collections.abc import Callable, Iterable, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from importlib.metadata import entry_points
from pathlib import Path
from typing import Literal

from filelock import FileLock

from golfswing import home
from golfswing.files.atomic import replacing
from golfswing.store import layout
from golfswing.store.shard_index import ShardIndex
from golfswing_schemas.errors import GolfSwingError
from golfswing_schemas.manifest import ClipEntry, Manifest

Fault = Literal["missing", "changed", "unreadable", "linked from outside"]
_FAULTS: dict[Fault, str] = {
    "missing": "is missing",
    "changed": "is not the file that the manifest lists: it is damaged, or was replaced while in use",
    "unreadable": "cannot be read: it is damaged, or you lack permission",
    "linked from outside": "is reached by a link that leads out of the release",
}


def file_sha256(path: Path) -> str:
    """The SHA-256 of a file's content, in hexadecimal."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@dataclass(frozen=True, eq=False)
class ReleaseFiles:
    """The part of a `Release` that finds and checks its files."""

    folder: Path
    manifest: Manifest = field(repr=False)
    #: For a release on the Hub: brings one of its files into `folder`, if the Hub has it.
    fetch: Callable[[str], object] | None = field(default=None, repr=False)
    _stored: Manifest | None = field(default=None, repr=False)
    _checked: dict[str, tuple[str, object]] = field(default_factory=dict, repr=False, init=False)
    _indexes: dict[str, ShardIndex] = field(default_factory=dict, repr=False, init=False)

    @property
    def stored_manifest(self) -> Manifest:
        """The manifest as it is on disk, where `manifest` has the splits and clips of a protocol."""
        return self._stored or self.manifest

    def prepare(self, names: Iterable[str]) -> None:
        """Get several files ready and check them. Pictures that are drawn on demand are drawn together."""
        names = list(names)
        self._draw(names)
        for name in names:
            self.file(name)

    def prepare_shards(self, names: Iterable[str]) -> None:
        """`prepare` shards whose pictures will be read in any order, so that each worker need not."""
        self.prepare(names := list(names))
        for name in names:
            self._index(name)

    def sha256(self, name: str) -> str:
        """The hash of one of the release's files, once it is known to be whole."""
        self.file(name)
        return self._checked[name][0]

    def file(self, name: str) -> Path:
        """The path of one of the release's files, once it is known to be whole."""
        if name not in self.manifest.files:
            if name not in self._on_demand:
                raise GolfSwingError(f"{self.manifest.identity} has no file {name}.")
            self._draw([name])
        if fault := self.fault(name):
            remedy = "Delete it, and it is drawn again." if name in self._on_demand else self.remedy
            raise GolfSwingError(f"{self.folder / name} {_FAULTS[fault]}. {remedy}")
        return self.folder / name

    def fault(self, name: str) -> Fault | None:
        """What is wrong with one of the release's files. It is hashed again only if it was touched."""
        path = self.folder / name
        if self.fetch and not path.exists():
            self.fetch(name)
        try:
            if not path.is_file():
                return "missing"
            stamp = _stamp(path)
            if name not in self._checked or self._checked[name][1] != stamp:
                if not _within(path, self.folder):
                    return "linked from outside"
                if (found := file_sha256(path)) != self._listed_sha256(name, found):
                    return "changed"
                self._checked[name] = found, stamp
        except OSError:
            return "unreadable"
        return None

    def trust_files(self) -> None:
        """For the writer, which has just hashed them: check a file again only if it is touched."""
        for name, file in self.manifest.files.items():
            self._checked[name] = file.sha256, _stamp(self.folder / name)

    @property
    def remedy(self) -> str:
        """What to do about a damaged file."""
        if self.fetch:
            return (
                f"Remove the download with `hf cache rm {self.folder.name}`, and try again. If that does "
                "not help, the copy on the Hub is damaged."
            )
        return "Restore the release from a copy, or build it again."

    def _listed_sha256(self, name: str, found: str) -> str:
        """A shard that is drawn on demand appears whole, and its hash is noted when it is first read."""
        if name in self.manifest.files:
            return self.manifest.files[name].sha256
        if not (note := self.folder / layout.hash_path(name)).exists():
            with suppress(OSError), replacing(note) as staged:  # The folder may be someone else's.
                staged.write_bytes(found.encode())
            return found
        return note.read_bytes().decode("latin-1")

    def _draw(self, names: Sequence[str]) -> None:
        """Have the package that made the release draw those of these files that are due to be drawn."""

        def due() -> list[str]:
            return [name for name in names if name in self._on_demand and not (self.folder / name).exists()]

        if not due():
            return
        manifest = self.stored_manifest
        drawers = list(entry_points(group="golfswing.pictures", name=manifest.lineage[-1].name))
        if not drawers:
            raise GolfSwingError(
                f"{manifest.identity} has no pictures stored, and nothing here can draw them."
            )
        remedy = "Its pictures are not drawn yet. Copy it to a folder that you may write to."
        with home.explaining_refusals(self.folder, remedy), ExitStack() as locks:
            for lock in sorted({layout.drawing_lock(shard) for shard in due()}):
                locks.enter_context(FileLock(self.folder / lock))
            if shards := due():  # Another process may have drawn them while this one waited.
                for shard in shards:
                    (self.folder / layout.hash_path(shard)).unlink(missing_ok=True)
                draw = drawers[0].load()
                draw(replace(self, manifest=manifest), [self._on_demand[name] for name in shards])

    def _read_image(self, shard: str, row: int) -> tuple[int, bytes]:
        """The id and picture in a row of a shard."""
        index = self._index(shard)
        return int(index.ids[row]), index.read(self.folder / shard, row)

    def _index(self, shard: str) -> ShardIndex:
        if (sha256 := self.sha256(shard)) not in self._indexes:
            self._indexes[sha256] = ShardIndex.of(self.folder / shard)
        return self._indexes[sha256]

    @cached_property
    def _on_demand(self) -> dict[str, ClipEntry]:
        return layout.shards_on_demand(self.stored_manifest)


def _stamp(path: Path) -> object:
    status = path.stat()
    return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns


def _within(path: Path, folder: Path) -> bool:
    """In the Hub's cache, files are links into the `blobs` of their repository or of the whole cache."""
    folder = folder.resolve()
    blobs = [above / "blobs" for above in folder.parents[1:3]] if folder.parent.name == "snapshots" else []
    return any(map(path.resolve().is_relative_to, [folder, *blobs]))
