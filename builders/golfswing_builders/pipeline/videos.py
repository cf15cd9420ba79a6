"""The steps that need pixels, as one job for each video, and the keys under which they are remembered."""

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from golfswing.arrays import Bytes
from golfswing.cli.console import tell
from golfswing_builders.jobs.cache import ResultCache, cache_key
from golfswing_builders.jobs.job import Job
from golfswing_builders.jobs.runner import JobRunner
from golfswing_builders.pipeline.check import check_clip, choose_camera
from golfswing_builders.pipeline.clip import Clip
from golfswing_builders.pipeline.label import label_clip
from golfswing_builders.pipeline.sync import decode, sync_clip, sync_input, with_video
from golfswing_builders.sync import Alignment
from golfswing_builders.video.frames import frame_store
from golfswing_builders.video.reader import Video
from golfswing_builders.video.timeline import Timeline
from golfswing_builders.writing.shards import ShardPool, add_shard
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


def process_video(clips: Sequence[Clip], folder: Path) -> VideoResult:
    """Decode a video once; sync, check and label its clips; and write their shards into `folder`.

    Should the session's other videos overrule a clip's choice of camera, its shard is written again later.
    """
    synced, shards = [], {}
    with frame_store() as store:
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


def process_videos(clips: Sequence[Clip], jobs: JobRunner, shards: ShardPool, source: object) -> list[Clip]:
    """The clips with their videos and alignments. Only those that are not in the cache are worked on."""
    filmed, by_video = [clip for clip in clips if clip.file], dict[str, list[Clip]]()
    todo = [clip for clip in filmed if not _is_known(clip, jobs.cache)]
    if len(todo) < len(filmed):
        tell(f"Checking videos: {len(filmed) - len(todo)} of {len(filmed)} clips done before.")
    for clip in todo:
        by_video.setdefault(_video_key(clip), []).append(clip)
    groups = list(by_video.values())
    seconds_left: Counter[tuple[str, str]] = Counter()
    for clip in todo:
        seconds_left[clip.view] += clip.span_s[1] - clip.span_s[0]  # type: ignore[assignment]
    bytes_per_s: dict[tuple[str, str], float] = {}

    def remember(index: int, result: VideoResult) -> None:
        group = groups[index]
        jobs.cache.put(_video_key(group[0]), result.timeline)
        for clip, synced in zip(group, result.synced, strict=True):
            jobs.cache.put(_sync_key(_with_timeline(clip, result.timeline)), synced)
        for key, shard in result.shards.items():
            jobs.cache.put(key, shard)
            shards.new.add(shard)
        # What is done tells early whether the rest can fit.
        view, seconds = group[0].view, sum(clip.span_s[1] - clip.span_s[0] for clip in group)
        seconds_left[view] -= seconds  # type: ignore[assignment]
        bytes_per_s[view] = sum(shard.bytes for shard in result.shards.values()) / max(seconds, 1e-3)
        shards.require_room(round(sum(rate * seconds_left[view] for view, rate in bytes_per_s.items())))

    work = [
        Job(partial(process_video, group, shards.folder), files=[c.file for c in group[:1] if c.file])
        for group in groups
    ]
    problems = Problems()
    for group, result in zip(groups, jobs.run("Checking videos", work, VideoResult, remember), strict=True):
        if isinstance(result, GolfSwingError):
            problems.add(f"{group[0]}: {result}")
    problems.raise_if_any(source)
    return [_recall(clip, jobs.cache) if clip.file else clip for clip in clips]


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
    assert clip.file
    return with_video(clip, Video(clip.file.path, timeline))


def _video_key(clip: Clip) -> str:
    return cache_key("video", clip.file and clip.file.content, clip.capture_fps)


def _sync_key(clip: Clip) -> str:
    return cache_key("sync", vars(sync_input(clip)) | {"video": _video_key(clip)})
