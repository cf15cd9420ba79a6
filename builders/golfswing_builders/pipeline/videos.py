"""The sync and its checks, as one job for each video, and the keys under which they are remembered."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial

from golfswing.cli.console import tell
from golfswing_builders.jobs.cache import ResultCache, cache_key
from golfswing_builders.jobs.job import HashedFile, Job
from golfswing_builders.jobs.runner import JobRunner
from golfswing_builders.pipeline.clip import Clip
from golfswing_builders.pipeline.sync import Synced, decode, sync_clip, sync_input, with_video
from golfswing_builders.video.grays import gray_store
from golfswing_builders.video.reader import Video
from golfswing_builders.video.timeline import Timeline
from golfswing_schemas.errors import GolfSwingError, Problems


@dataclass(frozen=True, eq=False)
class VideoResult:
    timeline: Timeline
    #: For each clip.
    synced: list[Synced]


def process_video(clips: Sequence[Clip]) -> VideoResult:
    """Sync the clips that share a video, and compare their labels with its pixels."""
    with gray_store() as store:
        video = decode(clips[0], store)
        return VideoResult(video.timeline, [sync_clip(with_video(clip, video)) for clip in clips])


def process_videos(clips: Sequence[Clip], jobs: JobRunner, source: object) -> list[Clip]:
    """The clips with their videos and alignments. Only those that are not in the cache are worked on."""
    cache, filmed = jobs.cache, [clip for clip in clips if clip.file]
    todo = [clip for clip in filmed if not _is_cached(clip, cache)]
    if len(todo) < len(filmed):
        tell(f"Checking videos: {len(filmed) - len(todo)} of {len(filmed)} clips done before.")
    by_video: dict[str, list[Clip]] = {}
    for clip in todo:
        by_video.setdefault(_video_key(clip), []).append(clip)
    groups = list(by_video.values())

    def remember(index: int, result: VideoResult) -> None:
        cache.put(_video_key(groups[index][0]), result.timeline)
        for clip, synced in zip(groups[index], result.synced, strict=True):
            cache.put(_sync_key(_with_timeline(clip, result.timeline)), synced)

    work = [Job(partial(process_video, group), files=[_file(group[0])]) for group in groups]
    problems = Problems()
    for group, result in zip(groups, jobs.run("Checking videos", work, VideoResult, remember), strict=True):
        if isinstance(result, GolfSwingError):
            problems.add(f"{group[0]}: {result}")
    problems.raise_if_any(source)
    return [_from_cache(clip, cache) if clip.file else clip for clip in clips]


def _file(clip: Clip) -> HashedFile:
    assert clip.file
    return clip.file


def _is_cached(clip: Clip, cache: ResultCache) -> bool:
    with suppress(GolfSwingError):  # Its job will meet the same problem.
        return _from_cache(clip, cache).alignment is not None
    return False


def _from_cache(clip: Clip, cache: ResultCache) -> Clip:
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
