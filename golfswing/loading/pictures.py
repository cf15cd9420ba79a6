"""Pictures by address, so that a `datasets` table need not hold them.

An address is `golfswing://SEAL/FOLDER/ID.jpg`. `datasets.Image` opens it through fsspec when a row is read.
The seal ties it to one manifest: the labels of a draft are never shown with the pictures of its next build.
"""

import io
from functools import wraps
from pathlib import Path, PurePosixPath
from typing import Any
from urllib.parse import quote, unquote

import datasets
import fsspec
import pyarrow as pa

from golfswing.labels import from_table
from golfswing.store import layout
from golfswing.store.release import Release
from golfswing.store.resolve import open_folder
from golfswing_schemas.errors import GolfSwingError

_PROTOCOL = "golfswing"
_START = f"{_PROTOCOL}://"
#: By the start of their addresses. A forked worker inherits these, with the files that they have checked.
_open_releases: dict[str, Release] = {}


class ReleaseInfo(datasets.DatasetInfo):  # type: ignore[misc]
    """A dataset carries this into each new process, which then imports this module and can read addresses."""


def base_address(release: Release) -> str:
    """What the addresses of all of a release's pictures start with."""
    manifest = release.stored_manifest
    folder = quote(str(release.folder), safe="")
    return f"{_START}{(manifest.seal or manifest.fingerprint)[:16]}/{folder}"


def address_column(release: Release, rows: pa.Table) -> pa.Array:
    """A column for `datasets.Image` that has the address of each row's picture, and no bytes."""
    base, keys = base_address(release), from_table(rows.select(["id", "subject", "trial", "camera"]))
    names = layout.image_names(keys, release.manifest).values()
    return pa.array([{"path": f"{base}/{name}"} for name in names], datasets.Image.pa_type)


def prepare(release: Release, split: str) -> None:
    """Fetch and check a split's stored pictures here, so that each worker need not. Nothing is drawn."""
    whole = release.with_protocol(None) if release.manifest.protocol else release
    whole.prepare_shards(
        name for name in release.table_files("frames", split) if name in release.manifest.files
    )
    labels = release.arrays(split, ["id", "has_image"])
    whole.image_place(labels["id"][labels["has_image"]][0])  # This builds the index of all pictures.
    _open_releases[base_address(release)] = whole


def read_picture(address: str) -> bytes:
    """The bytes of the picture at an address. It is drawn first, if the release draws its own."""
    base, _, name = address.rpartition("/")
    if base not in _open_releases:
        folder = Path(unquote(base.removeprefix(_START).partition("/")[2]))
        release = open_folder(folder)
        if base_address(release) != base:
            raise GolfSwingError(f"{folder} was built again after this dataset was loaded. Load it again.")
        _open_releases[base] = release
    return _open_releases[base].image(int(PurePosixPath(name).stem))


class PictureFileSystem(fsspec.AbstractFileSystem):  # type: ignore[misc]
    """Opens addresses for fsspec, which also finds this class through an entry point."""

    protocol = _PROTOCOL

    def _open(self, path: str, mode: str = "rb", **_: Any) -> io.BytesIO:
        if mode != "rb":
            raise GolfSwingError("A release's pictures can only be read.")
        return io.BytesIO(read_picture(_START + path))

    def info(self, path: str, **_: Any) -> dict[str, Any]:
        name = self._strip_protocol(path)
        return {"name": name, "type": "file", "size": len(read_picture(_START + name))}


def _embed_our_pictures_too() -> None:
    """`save_to_disk` takes any address for a remote file, and saves the address in place of the picture.

    `datasets` has no hook for this. A subclass would not do: `select`, `map` and the like return plain
    datasets with plain features. So the method is wrapped, and leaves all other addresses as they are.
    """
    embed = datasets.Image.embed_storage

    @wraps(embed)
    def embed_storage(self: Any, storage: pa.StructArray, *arguments: Any, **options: Any) -> pa.StructArray:
        paths = storage.field("path").to_pylist()
        if any(path and path.startswith(_START) for path in paths):
            storage = pa.array(map(_embedded, storage.to_pylist()), storage.type)
        return embed(self, storage, *arguments, **options)

    datasets.Image.embed_storage = embed_storage


def _embedded(image: dict[str, Any] | None) -> dict[str, Any] | None:
    if not image or not (image["path"] or "").startswith(_START):
        return image
    return {"bytes": image["bytes"] or read_picture(image["path"]), "path": PurePosixPath(image["path"]).name}


fsspec.register_implementation(_PROTOCOL, PictureFileSystem, clobber=True)
_embed_our_pictures_too()
