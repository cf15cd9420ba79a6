"""A release's shards: taken from an earlier version or the last try where they can be, else written."""

import shutil
from collections.abc import Sequence
from functools import partial

from rich.filesize import decimal

from golfswing.cli.console import tell
from golfswing_builders.jobs.results import from_json
from golfswing_builders.jobs.shards import add_shard
from golfswing_builders.jobs.threads import each
from golfswing_builders.jobs.unit import Unit
from golfswing_builders.jobs.workshop import Workshop
from golfswing_builders.writing.content import Clip, Content
from golfswing_builders.writing.tables import write_shard
from golfswing_schemas.errors import GolfSwingError, Problems
from golfswing_schemas.manifest import StoredFile

# A row stands in Parquet three times, in npz, and in four COCO files.
_LABEL_BYTES_PER_ROW = 9000


def gather_shards(content: Content, workshop: Workshop) -> dict[Clip, StoredFile]:
    """Get the shard of each clip that has images into `workshop.shards`."""
    pool, clips = workshop.shards, [clip for clip in content.clips if clip.image_count]
    known = {clip: shard for clip in clips if (shard := _known_shard(clip, workshop))}
    found = each("Finding earlier images", pool.find, list(known.values()), workshop.workers)
    shards = {clip: known[clip] for clip, there in zip(known, found, strict=True) if there}
    if shards:
        tell(f"Writing images: {len(shards)} of {len(clips)} clips done before.")
    pool.keep_only(shards.values())

    missing = [clip for clip in clips if clip not in shards]
    _announce_size(content, missing, workshop)
    units = [
        Unit(partial(add_shard, pool.folder, partial(write_shard, clip)), clip.basis, clip.image_count)
        for clip in missing
    ]
    problems = Problems()
    for clip, outcome in zip(missing, workshop.run("Writing images", units), strict=True):
        if isinstance(outcome, str):
            shards[clip] = from_json(outcome, StoredFile)
            pool.share(shards[clip])  # New code, or an import, may well have given the old bytes.
        else:
            problems.add(str(outcome))
    problems.raise_if_any(f"{content.about.name}@{content.about.version}")
    return shards


def _known_shard(clip: Clip, workshop: Workshop) -> StoredFile | None:
    if clip.basis and (result := workshop.memory.recall(clip.basis.key)):
        return from_json(result, StoredFile)
    return clip.shard


def _announce_size(content: Content, missing: Sequence[Clip], workshop: Workshop) -> None:
    """Estimate from one image of each camera, and refuse what cannot fit."""
    rows = sum(len(clip.labels["id"]) for clip in content.clips)
    images = sum(clip.image_count for clip in content.clips)
    image_bytes: dict[tuple[str, str], int] = {}
    size = rows * _LABEL_BYTES_PER_ROW
    for clip in missing:
        view = clip.name("session"), clip.name("camera")
        if clip.images and view not in image_bytes:
            image_bytes[view] = len(next(clip.images()))
        size += clip.image_count * image_bytes.get(view, 0)
    about, folder = content.about, workshop.folder.path
    tell(
        f"{about.name}@{about.version}: {rows:,} frames, {images:,} with images. Writing about "
        f"{decimal(size)}, by way of {folder}."
    )
    if size > (free := shutil.disk_usage(folder).free):
        raise GolfSwingError(
            f"The release needs about {decimal(size)}, and its disk has {decimal(free)} free."
        )
