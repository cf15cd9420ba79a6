"""The steps that need pixels, as one job for each video, and the keys under which they are remembered."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import IO

from golfswing.arrays import Bytes
from golfswing.cli.console import tell
from golfswing_builders.jobs.cache import ResultCache, cache_key
from golfswing_builders.jobs.job import HashedFile, Job
from golfswing_builders.pipeline.check import check_clip, choose_camera
from golfswing_builders.pipeline.clip import Clip
from golfswing_builders.pipeline.label import label_clip
from golfswing_builders.pipeline.sync import decode, sync_clip, sync_input, with_video
from golfswing_builders.sync import Alignment
from golfswing_builders.video.frames import frame_store
from golfswing_builders.video.reader import Video
from golfswing_builders.video.timeline import Timeline
from golfswing_builders.writing.release import ReleaseWriter
from golfswing_builders.writing.shards import add_shard
from golfswing_schemas.errors import GolfSwingError, Problems
from golfswing_schemas.manifest import StoredFile


@dataclass(frozen=True, eq=False)
class Synced:
    alignment: Alignment
    thumbnails: Bytes


@dataclass(frozen=True, eq=False)
class VideoResult:
    timeline: Timeline
    #: For each clip.
    synced: list[Synced]
    #: By cache key, of the clips that may ship.
    shards: dict[str, StoredFile]


def process_video(clips: Sequence[Clip], folder: Path, scratch: list[IO[bytes]] | None) -> VideoResult:
    """Decode a video once; sync, check and label its clips; and write their shards into `folder`.

    Should the session's other videos overrule a clip's choice of camera, its shard is written again later.
    """
    synced, shards = [], {}
    with frame_store(scratch) as store:
        video = decode(clips, store)
        for unsynced in clips:
            clip = sync_clip(with_video(unsynced, video))
            assert clip.alignment and clip.thumbnails is not None
            synced.append(Synced(clip.alignment, clip.thumbnails))
            try:
                check_clip(clip)
                labelled = label_clip(*choose_camera([clip]))
            except GolfSwingError:
                continue  # `check_clips` will tell this, with all other problems.
            if labelled.cache_key and labelled.image_count:
                shards[labelled.cache_key] = add_shard(folder, labelled, clip.motion.track.skeleton)
    return VideoResult(video.timeline, synced, shards)


def process_videos(clips: Sequence[Clip], writer: ReleaseWriter, source: object) -> list[Clip]:
    """The clips with their videos and alignments. Only those that are not in the cache are worked on."""
    cache, filmed = writer.jobs.cache, [clip for clip in clips if clip.file]
    todo = [clip for clip in filmed if not _is_known(clip, cache)]
    if len(todo) < len(filmed):
        tell(f"Checking videos: {len(filmed) - len(todo)} of {len(filmed)} clips done before.")
    by_video: dict[str, list[Clip]] = {}
    for clip in todo:
        by_video.setdefault(_video_key(clip), []).append(clip)
    groups, written = list(by_video.values()), dict[int, int]()

    def remember(index: int, result: VideoResult) -> None:
        cache.put(_video_key(groups[index][0]), result.timeline)
        for clip, synced in zip(groups[index], result.synced, strict=True):
            cache.put(_sync_key(_with_timeline(clip, result.timeline)), synced)
        for key, shard in result.shards.items():
            cache.put(key, shard)
            writer.shards.new.add(shard)
        written[index] = sum(shard.bytes for shard in result.shards.values())
        writer.shards.require_room(_bytes_to_come(groups, written))

    scratch: list[IO[bytes]] | None = None if writer.jobs.cluster else []
    jobs = [
        Job(partial(process_video, g, writer.shards.folder, scratch), files=[_file(g[0])]) for g in groups
    ]
    try:
        results = writer.jobs.run("Checking videos", jobs, VideoResult, remember)
    finally:
        for file in scratch or ():
            file.close()
    problems = Problems()
    for group, result in zip(groups, results, strict=True):
        if isinstance(result, GolfSwingError):
            problems.add(f"{group[0]}: {result}")
    problems.raise_if_any(source)
    return [_recall(clip, cache) if clip.file else clip for clip in clips]


def _bytes_to_come(groups: Sequence[Sequence[Clip]], written: Mapping[int, int]) -> int:
    """What the other videos will need, judged by the bytes that a second has taken in each camera so far."""
    seconds = [sum(clip.span_s[1] - clip.span_s[0] for clip in group) + 1e-3 for group in groups]
    rates = {groups[index][0].view: size / seconds[index] for index, size in written.items()}
    return round(sum(rates.get(g[0].view, 0) * seconds[i] for i, g in enumerate(groups) if i not in written))


def _file(clip: Clip) -> HashedFile:
    assert clip.file
    return clip.file


def _is_known(clip: Clip, cache: ResultCache) -> bool:
    with suppress(GolfSwingError):  # Its job will meet the same problem.
        return _recall(clip, cache).alignment is not None
    return False


def _recall(clip: Clip, cache: ResultCache) -> Clip:
    if (timeline := cache.get(_video_key(clip), Timeline)) is None:
        return clip
    clip = _with_timeline(clip, timeline)
    synced = cache.get(_sync_key(clip), Synced)
    return replace(clip, alignment=synced.alignment, thumbnails=synced.thumbnails) if synced else clip


def _with_timeline(clip: Clip, timeline: Timeline) -> Clip:
    return with_video(clip, Video(_file(clip).path, timeline))


def _video_key(clip: Clip) -> str:
    return cache_key("video", _file(clip).content, clip.capture_fps)


def _sync_key(clip: Clip) -> str:
    return cache_key("sync", vars(sync_input(clip)) | {"video": _video_key(clip)})
