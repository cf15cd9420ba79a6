"""A release's tables as Hugging Face datasets: mapped from a copy of the labels, or streamed."""

import hashlib
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import datasets
import numpy as np
import pyarrow as pa
from filelock import FileLock

from golfswing import home
from golfswing.cli.console import tell
from golfswing.files.atomic import replacing
from golfswing.labels import fill_nulls
from golfswing.loading import pictures
from golfswing.maintenance import cache
from golfswing.sharing.citation import citation
from golfswing.store.files import file_sha256
from golfswing.store.release import Release
from golfswing.store.resolve import open_release
from golfswing_schemas.errors import GolfSwingError, suggest
from golfswing_schemas.skeleton import Skeleton
from golfswing_schemas.tables import Config

_KEYPOINT_IDS = "keypoint_ids"


def load_dataset(
    name: str | os.PathLike[str] = home.ALIAS,
    config: Config | None = None,
    *,
    split: str | list[str] | None = None,
    version: str | None = None,
    protocol: str | None = None,
    streaming: bool = False,
) -> Any:
    """A release's `frames`, `poses`, `sequences`, `swings` or `others`, as Hugging Face datasets.

    `name`, `version` and `protocol` are as in `open_release`. The default config is `frames`, or `poses` for
    a release with no images. No value is None, so that batches collate: a null is NaN, "" or −1. The
    feature `keypoint_ids` names the keypoints.

    Without `streaming`, `split` may be a slice such as "train[:10%]", and the labels are copied into the
    cache of `datasets`. Pictures stay in the release, and are read from there when their row is read.
    """
    release = open_release(name, version, protocol)
    config = config or ("frames" if release.has("pictures") else "poses")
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
        return parts[0] if len(parts) == 1 else datasets.concatenate_datasets(parts)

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
    features = datasets.Features.from_arrow_schema(release.schema(config))
    if "keypoints_2d" in features and (names := list(release.skeleton.keypoints)):
        features[_KEYPOINT_IDS] = datasets.List(datasets.ClassLabel(names=names), len(names))
    return pictures.ReleaseInfo(
        description=release.manifest.identity,
        citation=citation(release.manifest),
        license=release.manifest.license,
        features=features,
        config_name=config,
        version=release.manifest.version,
    )


def _completed(rows: pa.Table, skeleton: Skeleton) -> pa.Table:
    """With no null, and with the column whose feature names the keypoints."""
    rows, count = fill_nulls(rows), len(skeleton.keypoints)
    if "keypoints_2d" not in rows.column_names or not count:
        return rows
    ids = pa.FixedSizeListArray.from_arrays(np.tile(np.arange(count, dtype=np.int64), len(rows)), count)
    return rows.append_column(_KEYPOINT_IDS, ids)


def _copied(release: Release, config: Config, split: str) -> Any:
    """`datasets` maps an Arrow file into memory unchecked, so its hash is noted beside it and checked."""
    info = _info(release, config)
    names = release.table_files("poses" if config == "frames" else config, split)
    # The folder is named after its content. The results of a user's `map` will lie there too.
    content = [*map(release.sha256, names), release.clips(split), info.features.to_dict()]
    if config == "frames":
        pictures.prepare(release, split)
        content.append(pictures.base_address(release))
    digest = hashlib.sha256(repr(content).encode()).hexdigest()
    folder = cache.tables_root() / release.manifest.key / f"{config}-{split}-{digest[:16]}"
    copy, note = folder / "rows.arrow", folder / "rows.sha256"
    remedy = "Set HF_DATASETS_CACHE to a folder that you may write to, or load with streaming=True."
    with home.explaining_refusals(cache.tables_root(), remedy):
        cache.make_folder(folder)
        with FileLock(folder / "lock"):
            if not (note.is_file() and copy.is_file() and note.read_bytes() == file_sha256(copy).encode()):
                if note.exists():
                    tell(f"The copy of {release.manifest.key} in {folder} is damaged, and is made again.")
                _write_copy(copy, info.features.arrow_schema, release, names, split)
                note.write_bytes(file_sha256(copy).encode())
    return datasets.Dataset.from_file(str(copy), info, datasets.NamedSplit(split))


def _write_copy(path: Path, schema: pa.Schema, release: Release, names: list[str], split: str) -> None:
    """`frames` is made of the rows of `poses` that have a picture, so no shard is read or drawn."""
    with replacing(path) as staged, staged.open("wb") as file, pa.ipc.new_stream(file, schema) as writer:
        for name in names:
            for rows in release.row_groups(name, split=split):
                if "image" in schema.names:
                    rows = rows.filter(rows["has_image"])
                    rows = rows.append_column("image", pictures.address_column(release, rows))
                writer.write_table(_completed(rows, release.skeleton).select(schema.names).cast(schema))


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
            for batch in _completed(rows, release.skeleton).to_batches(max_chunksize=64):
                yield from batch.to_pylist()
