"""The step that needs pixels, as one job for each video: its poses, and the pictures of a single view."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np

from golfswing_builders.from_poses.copies import copies
from golfswing_builders.from_poses.folder import (
    NO_SUBJECT,
    Recording,
    Skipped,
    describe_copy,
    joint_sha256,
    with_other_views,
)
from golfswing_builders.from_poses.labels import PosedVideo, labelled_clip, rows_in_2d, sure_points
from golfswing_builders.from_poses.poses import DecodedVideo, PoseSource, VideoPoses, best_skeleton
from golfswing_builders.from_poses.settings import LabelSettings
from golfswing_builders.jobs.cache import cache_key
from golfswing_builders.jobs.job import Job
from golfswing_builders.jobs.threads import core_count
from golfswing_builders.video.reader import Video
from golfswing_builders.writing.release import ReleaseWriter
from golfswing_builders.writing.shards import add_shard
from golfswing_schemas.errors import GolfSwingError
from golfswing_schemas.manifest import StoredFile


@dataclass(frozen=True, eq=False)
class VideoResult(DecodedVideo):
    #: By cache key.
    shards: dict[str, StoredFile]


def process_video(
    recording: Recording,
    source: PoseSource,
    settings: LabelSettings,
    folder: Path,
    threads: int,
    for_3d: bool,
) -> VideoResult:
    """Find a video's poses, and write its shard in `folder` unless its labels must wait for other views."""
    decoded = source(recording, settings.capture_fps, for_3d)
    # The cache keeps float32. Rounding now makes a later build give the same labels as this one.
    poses = decoded.poses
    poses = replace(
        poses, points=poses.points.astype(np.float32), confidence=poses.confidence.astype(np.float32)
    )
    shards = {}
    if not for_3d:
        video = Video(recording.video.path, decoded.timeline, threads=threads)
        skeleton = settings.skeleton or best_skeleton(poses.names)
        posed = PosedVideo(recording, video, poses.in_skeleton(skeleton), skeleton)
        clip = labelled_clip(posed, rows_in_2d(posed, settings), settings)
        if clip.cache_key and clip.image_count:
            shards[clip.cache_key] = add_shard(folder, clip, skeleton)
    return VideoResult(decoded.timeline, decoded.thumbnails, poses, shards)


def process_videos(
    recordings: Sequence[Recording],
    source: PoseSource,
    settings: LabelSettings,
    writer: ReleaseWriter,
    skipped: Skipped,
) -> list[PosedVideo]:
    """The recordings that can be labelled. Only those that are not in the cache are worked on."""
    in_3d = set(with_other_views(recordings))
    # With fewer videos than cores, the spare cores help to decode.
    threads = 1 if writer.jobs.cluster else max(1, core_count() // len(recordings))
    jobs = [
        Job(
            partial(process_video, one, source, settings, writer.shards.folder, threads, one in in_3d),
            _cache_key(one, source, settings, one in in_3d),
            [one.video, *one.pose_files],
        )
        for one in recordings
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
            video = Video(recording.video.path, result.timeline)
            posed[recording] = PosedVideo(recording, video, poses, skeleton)
        else:
            skipped.add(recording.video.path, _why_no_label(result.poses, poses, skeleton.name))
    thumbnails = {recording: results[recording].thumbnails for recording in posed}
    place = {one: (one.rank, one.key) for one in posed}
    pairs = [sorted(pair, key=place.__getitem__) for pair in copies(posed, thumbnails)]
    for first, copy in sorted(pairs, key=lambda pair: (place[pair[0]], place[pair[1]])):
        if first in posed and copy in posed:
            del posed[copy]
            skipped.add(copy.video.path, describe_copy(first, copy))
    for recording, cause in _mirrored(list(posed.values())):
        del posed[recording]
        skipped.add(recording.video.path, cause)
    return list(posed.values())


def _mirrored(videos: Sequence[PosedVideo]) -> Iterator[tuple[Recording, str]]:
    """The videos in which a subject swings from the other side than in most trials, each with the cause.

    A mirrored video of a right-hander looks just like one of a left-hander, so only other trials can tell.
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


def _cache_key(recording: Recording, source: PoseSource, settings: LabelSettings, for_3d: bool) -> str:
    files = recording.video.content, joint_sha256(recording.pose_files)
    return cache_key("poses", files, settings.capture_fps, for_3d, dict(source.inputs), source.software)


def _why_no_label(given: VideoPoses, mapped: VideoPoses, skeleton: str) -> str:
    if not given.found.any():
        return "no golfer was found. The golfer must be upright, and in view from head to knees."
    if not mapped.found.any():
        return f"none of its points is in the skeleton {skeleton}. Give a --skeleton with their names."
    return "none of its points is sure enough to be a label. Check the video, or lower --min-confidence."
