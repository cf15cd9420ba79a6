"""Releases as Hugging Face `datasets` objects."""

import glob
import hashlib
import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import datasets
from datasets.packaged_modules.parquet.parquet import Parquet
from filelock import FileLock

from golfswing import home
from golfswing.cli.console import tell
from golfswing.store.layout import config_files
from golfswing.store.release import Release, file_sha256
from golfswing.store.resolve import open_release
from golfswing_schemas.errors import GolfSwingError, suggest
from golfswing_schemas.tables import SCHEMAS, Config

_DIGESTS = "golfswing.sha256"


def load_dataset(
    name: str | os.PathLike[str] = home.ALIAS,
    config: Config | None = None,
    *,
    split: str | list[str] | None = None,
    version: str | None = None,
    streaming: bool = False,
) -> Any:
    """A release's `frames`, `poses`, `sequences` or `swings`, as `datasets.load_dataset` would return them.

    The default config is `frames`, or `poses` for a release with no images. Without `streaming`, `datasets`
    copies the splits asked for, images included, into its own cache, and `split` may be a slice such as
    "train[:10%]".
    """
    release = open_release(name, version)
    config = config or ("frames" if config_files(release.manifest, "frames") else "poses")
    if config not in SCHEMAS:
        raise GolfSwingError(f"There is no config '{config}'. {suggest(config, SCHEMAS)}")
    files = config_files(release.manifest, config)
    if not files:
        raise GolfSwingError(f"{release.manifest.identity} has no rows in '{config}'. Try 'poses'.")

    asked = [] if split is None else [str(item) for item in (split if isinstance(split, list) else [split])]
    names = asked if streaming else re.sub(r"\[.*?\]|\+", " ", " ".join(asked)).split()
    if names and (streaming or "all" not in names):
        if unknown := next((name for name in names if name not in files), None):
            hint = suggest(unknown, files)
            raise GolfSwingError(
                f"{release.manifest.identity} has no split '{unknown}' in '{config}'. {hint}"
            )
        files = {name: paths for name, paths in files.items() if name in names}

    info = datasets.DatasetInfo(
        description=release.manifest.identity,
        citation=release.manifest.citation,
        license=release.manifest.license,
        features=datasets.Features.from_arrow_schema(SCHEMAS[config]),
    )
    if not streaming:
        return _prepared(release, config, files, info).as_dataset(split)
    streams = {name: _stream(release, name, paths, info) for name, paths in files.items()}
    if split is None:
        return datasets.IterableDatasetDict(streams)
    return [streams[name] for name in asked] if isinstance(split, list) else streams[asked[0]]


def _prepared(release: Release, config: Config, files: dict[str, list[str]], info: Any) -> Any:
    if "::" in str(release.folder):
        raise GolfSwingError(
            f"`datasets` takes the '::' in {release.folder} for part of a URL. Rename the folder, or stream."
        )
    # The builder is used directly: datasets.load_dataset("parquet") would report each load to a server.
    # Its own cache key trusts file times, so the content's hash names the cache folder instead.
    content = hashlib.sha256(f"{release.manifest.model_dump_json()}{files}".encode()).hexdigest()
    builder = Parquet(
        dataset_name="golfswing",
        config_name=config,
        config_id=f"{config}-{content[:32]}",
        data_files={
            name: [glob.escape(str(release.file(p))) for p in paths] for name, paths in files.items()
        },
        features=info.features,
        version=release.manifest.version,
    )
    _copy_whole(builder, release)
    builder.info.update(info)
    return builder


def _copy_whole(builder: Any, release: Release) -> None:
    """`datasets` serves its copy unchecked, so we note the copy's hashes when it is made, and check them."""
    folder = Path(builder.cache_dir)
    folder.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(folder.with_name(f"{folder.name}.golfswing.lock")):
        noted = (folder / _DIGESTS).read_bytes() if (folder / _DIGESTS).is_file() else None
        if noted == _digests(folder):
            builder.download_and_prepare()
            return
        if noted is not None:
            tell(f"The copy of {release.manifest.identity} in {folder} is damaged, and is made again.")
        builder.download_and_prepare(download_mode=datasets.DownloadMode.REUSE_CACHE_IF_EXISTS)
        (folder / _DIGESTS).write_bytes(_digests(folder))


def _digests(folder: Path) -> bytes:
    """The results of a user's `map` lie in the same folder, under other names."""
    paths = sorted(folder.glob("golfswing-*.arrow"))
    return "".join(f"{file_sha256(path)}  {path.name}\n" for path in paths).encode()


def _stream(release: Release, split: str, paths: list[str], info: Any) -> Any:
    stream = datasets.IterableDataset.from_generator(
        _rows, info.features, {"release": release, "paths": paths}, split=datasets.NamedSplit(split)
    )
    stream.info.update(info)
    return stream


def _rows(release: Release, paths: list[str]) -> Iterator[dict[str, Any]]:
    """Each shard is fetched and checked only when its turn comes."""
    for path in paths:
        for rows in release.row_groups(path):
            yield from rows.to_pylist()
