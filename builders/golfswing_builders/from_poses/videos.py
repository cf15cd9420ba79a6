"""The step that needs pixels, as one job for each video: its poses, and the pictures of a single view."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np

from golfswing.arrays import Bytes
from golfswing_builders.from_poses.copies import copies
from golfswing_builders.from_poses.folder import NO_SUBJECT, Recording, Skipped, describe_copy, joint_sha256
from golfswing_builders.from_poses.labels import PosedVideo, labelled_clip, rows_in_2d, sure_points
from golfswing_builders.from_poses.poses import PoseSource, VideoPoses, best_skeleton
from golfswing_builders.from_poses.settings import LabelSettings
from golfswing_builders.jobs.cache import cache_key
from golfswing_builders.jobs.job import Job
from golfswing_builders.jobs.threads import core_count
from golfswing_builders.video.grays import gray_store
from golfswing_builders.video.reader import Video, open_video
from golfswing_builders.video.timeline import Timeline
from golfswing_builders.writing.release import ReleaseWriter
from golfswing_builders.writing.shards import add_shard
from golfswing_schemas.errors import GolfSwingError
from golfswing_schemas.manifest import StoredFile

_THUMBNAIL_PX = (12, 12)


@dataclass(frozen=True, eq=False)
class VideoResult:
    timeline: Timeline
    poses: VideoPoses
    thumbnails: Bytes
    #: By cache key.
    shards: dict[str, StoredFile]


def process_video(
    recording: Recording,
    source: PoseSource,
    settings: LabelSettings,
    folder: Path | None,
    threads: int,
) -> VideoResult:
    """Find a video's poses and write its shard in `folder`. One view of several has no folder."""
    with gray_store() as store:
        video = open_video(recording.video.path, settings.capture_fps, store, threads=threads)
        poses = source(video, recording.pose_path, for_3d=folder is None)
        # As they are remembered, so that a later build makes the same labels of them.
        poses = replace(
            poses, points=poses.points.astype(np.float32), confidence=poses.confidence.astype(np.float32)
        )
        thumbnails = np.array(list(video.grays(range(len(video.times_s)), _THUMBNAIL_PX)), np.uint8)
        shards = {}
        if folder:
            skeleton = settings.skeleton or best_skeleton(poses.names)
            posed = PosedVideo(recording, video, poses.in_skeleton(skeleton), skeleton)
            clip = labelled_clip(posed, rows_in_2d(posed, settings), settings)
            if clip.cache_key and clip.image_count:
                shards[clip.cache_key] = add_shard(folder, clip, skeleton)
    return VideoResult(video.timeline, poses, thumbnails, shards)


def process_videos(
    recordings: Sequence[Recording],
    source: PoseSource,
    settings: LabelSettings,
    writer: ReleaseWriter,
    skipped: Skipped,
) -> list[PosedVideo]:
    """The recordings that can be labelled. Only those that are not in the cache are worked on."""
    views = Counter(recording.key[:2] for recording in recordings)
    # Cores that no other video needs help to decode.
    threads = 1 if writer.jobs.cluster else max(1, core_count() // len(recordings))
    jobs = [
        Job(
            partial(process_video, one, source, settings, folder, threads),
            _cache_key(one, source, settings, for_3d=folder is None),
            [one.video, *one.pose_files],
        )
        for one in recordings
        # The labels of a trial with several views are known only once all of them are done.
        for folder in [writer.shards.folder if views[one.key[:2]] == 1 else None]
    ]

    def remember_shards(_: int, result: VideoResult) -> None:
        for key, shard in result.shards.items():
            writer.jobs.cache.put(key, shard)
            writer.shards.new.add(shard)

    outcomes = writer.jobs.run("Finding poses", jobs, VideoResult, remember_shards)
    results = {}
    for recording, outcome in zip(recordings, outcomes, strict=True):
        if isinstance(outcome, GolfSwingError):
            skipped.add(recording.video.path, outcome)
        else:
            results[recording] = outcome
    if not results:
        return []

    names = Counter(result.poses.names for result in results.values()).most_common(1)[0][0]
    skeleton, posed = settings.skeleton or best_skeleton(names), {}
    for recording, result in results.items():
        poses = result.poses.in_skeleton(skeleton)
        if sure_points(poses, result.timeline.size_px, settings.min_confidence).any():
            posed[recording] = PosedVideo(
                recording, Video(recording.video.path, result.timeline), poses, skeleton
            )
        else:
            skipped.add(recording.video.path, _why_no_label(result.poses, poses, skeleton.name))
    thumbnails = {recording: results[recording].thumbnails for recording in posed}
    for first, copy in sorted(copies(posed, thumbnails), key=lambda pair: (pair[0].key, pair[1].key)):
        if first in posed and copy in posed:
            del posed[copy]
            skipped.add(copy.video.path, describe_copy(first, copy))
    for recording, cause in _mirrored(list(posed.values())):
        del posed[recording]
        skipped.add(recording.video.path, cause)
    return list(posed.values())


def _mirrored(videos: Sequence[PosedVideo]) -> Iterator[tuple[Recording, str]]:
    """The videos in which a subject swings from the other side than in most trials, each with the cause.

    A mirrored video of a right-hander is in every way that of a left-hander, so only other trials can tell.
    With as many of each, the subject is taken to be right-handed, as most golfers are.
    """
    hands: dict[tuple[str, ...], set[str]] = {}
    for posed in videos:
        hands.setdefault(posed.recording.key[:2], set()).update(one.handedness for one in posed.poses.swings)
    votes = Counter((trial[0], *own) for trial, own in hands.items() if len(own) == 1)
    for recording in (posed.recording for posed in videos if posed.recording.key[0] != NO_SUBJECT):
        subject = recording.key[0]
        usual = "left" if votes[subject, "left"] > votes[subject, "right"] else "right"
        if len(own := hands[recording.key[:2]]) == 1 and usual not in own:
            cause = (
                f"{subject} swings {usual}-handed in other trials and from the other side here, so it seems "
                "to be mirrored, as a selfie camera's video is. Flip the mirrored videos from side to side, "
                "or give each side a subject's folder of its own."
            )
            yield recording, cause


def _cache_key(recording: Recording, source: PoseSource, settings: LabelSettings, *, for_3d: bool) -> str:
    files = recording.video.content, joint_sha256(recording.pose_files)
    return cache_key("poses", files, settings.capture_fps, for_3d, dict(source.inputs), source.software)


def _why_no_label(given: VideoPoses, mapped: VideoPoses, skeleton: str) -> str:
    if not given.found.any():
        return "no golfer was found. The golfer must be upright, and in view from head to knees."
    if not mapped.found.any():
        return f"none of its points is in the skeleton {skeleton}. Give a --skeleton with their names."
    return "none of its points is sure enough to be a label. Check the video, or lower --min-confidence."
