"""Releases as Hugging Face `datasets` objects."""

import hashlib
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import datasets
import pyarrow as pa
from filelock import FileLock

from golfswing import home
from golfswing.cli.console import tell
from golfswing.cli.progress import with_bar
from golfswing.files.atomic import replacing
from golfswing.labels import fill_nulls
from golfswing.store import cache
from golfswing.store.files import file_sha256
from golfswing.store.release import Release
from golfswing.store.resolve import open_release
from golfswing_schemas.errors import GolfSwingError, suggest
from golfswing_schemas.tables import Config, table_schema


def load_dataset(
    name: str | os.PathLike[str] = home.ALIAS,
    config: Config | None = None,
    *,
    split: str | list[str] | None = None,
    version: str | None = None,
    protocol: str | None = None,
    streaming: bool = False,
) -> Any:
    """A release's `frames`, `poses`, `sequences` or `swings`, as `datasets.load_dataset` would return them.

    `name`, `version` and `protocol` are as in `open_release`. The default config is `frames`, or `poses` for
    a release with no images. No value is None, so that batches collate: a null is NaN, "" or −1. Without
    `streaming`, the splits asked for are copied into the cache of `datasets`, images included, and `split`
    may be a slice such as "train[:10%]".
    """
    release = open_release(name, version, protocol)
    config = config or ("frames" if any(clip.images for clip in release.clips()) else "poses")
    splits = [name for name in release.splits if release.table_files(config, name)]
    if not splits:
        raise GolfSwingError(f"{release.manifest.identity} has no rows in '{config}'. Try 'poses'.")

    def whole(name: str) -> Any:
        if name not in splits:
            raise GolfSwingError(
                f"{release.manifest.identity} has no split '{name}' in '{config}'. {suggest(name, splits)}"
            )
        return (_streamed if streaming else _copied)(release, config, name)

    def load(asked: str) -> Any:
        if streaming or asked in splits:
            return whole(asked)
        instruction = _instruction("+".join(splits) if asked == "all" else asked)
        names = [part.partition("[")[0] for part in instruction.to_spec().split("+")]
        loaded = {name: whole(name) for name in names}
        slices = instruction.to_absolute({name: len(rows) for name, rows in loaded.items()})
        parts = [
            loaded[part.splitname].select(range(part.from_, max(part.from_, part.to))) for part in slices
        ]
        return datasets.concatenate_datasets(parts)

    if split is None:
        kind = datasets.IterableDatasetDict if streaming else datasets.DatasetDict
        return kind({name: whole(name) for name in splits})
    return [load(str(item)) for item in split] if isinstance(split, list) else load(str(split))


def _instruction(asked: str) -> Any:
    try:
        return datasets.ReadInstruction.from_spec(asked)
    except ValueError:
        raise GolfSwingError(f"'{asked}' is not a split, or a slice such as 'train[:10%]'.") from None


def _info(release: Release, config: Config) -> Any:
    return datasets.DatasetInfo(
        description=release.manifest.identity,
        citation=release.manifest.citation,
        license=release.manifest.license,
        features=datasets.Features.from_arrow_schema(table_schema(config, release.skeleton)),
        config_name=config,
        version=release.manifest.version,
    )


def _copied(release: Release, config: Config, split: str) -> Any:
    """`datasets` maps an Arrow file into memory unchecked, so its hash is noted beside it and checked."""
    info, names = _info(release, config), release.table_files(config, split)
    release.prepare(names)
    # The folder is named after its content. The results of a user's `map` will lie there too.
    hashes = [release.sha256(name) for name in names]
    content = hashlib.sha256(f"{hashes}{release.clips(split)}".encode()).hexdigest()
    folder = cache.tables_root() / release.manifest.key / f"{config}-{split}-{content[:16]}"
    copy, note = folder / "rows.arrow", folder / "rows.sha256"
    cache.make_folder(folder)
    with FileLock(folder / "lock"):
        if not (note.is_file() and copy.is_file() and note.read_bytes() == file_sha256(copy).encode()):
            if note.exists():
                tell(f"The copy of {release.manifest.identity} in {folder} is damaged, and is made again.")
            _write_copy(copy, table_schema(config, release.skeleton), release, names, split)
            note.write_bytes(file_sha256(copy).encode())
    return datasets.Dataset.from_file(str(copy), info, datasets.NamedSplit(split))


def _write_copy(path: Path, schema: pa.Schema, release: Release, names: list[str], split: str) -> None:
    with replacing(path) as staged, staged.open("wb") as file, pa.ipc.new_stream(file, schema) as writer:
        for name in with_bar(names, f"Copying {split}", transient=True):
            for rows in release.row_groups(name, split=split):
                writer.write_table(fill_nulls(rows))


def _streamed(release: Release, config: Config, split: str) -> Any:
    info = _info(release, config)
    arguments = {"release": release, "names": release.table_files(config, split), "split": split}
    stream = datasets.IterableDataset.from_generator(
        _rows, info.features, arguments, split=datasets.NamedSplit(split)
    )
    stream.info.update(info)
    return stream


def _rows(release: Release, names: list[str], split: str) -> Iterator[dict[str, Any]]:
    """Each shard is fetched and checked only when its turn comes."""
    for name in names:
        for rows in release.row_groups(name, split=split):
            yield from fill_nulls(rows).to_pylist()
