"""The golfer's 2D points in each shot of a video, from our models or from another tool's file."""

import warnings
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor, ThreadPoolExecutor
from pathlib import Path
from typing import TypeVar

import numpy as np

from golfswing.arrays import Floats
from golfswing.cli.progress import progress_bar
from golfswing_baselines.models.mobile_pose.crops import SIDE_PX, Picture
from golfswing_baselines.video.frame_cache import shrink_factor
from golfswing_baselines.video.models import Models
from golfswing_baselines.video.pose2d.following import follow, search_frames, square_of
from golfswing_baselines.video.pose2d.people import LEAST_CONFIDENCE, Person
from golfswing_baselines.video.pose2d.temporal_smoothing import Track2D, smooth_in_time
from golfswing_baselines.video.pose2d.tracking import SIMILARITIES, Similarity, choose_golfer, iou
from golfswing_baselines.video.shots import turn_to_upright
from golfswing_baselines.video.source import Source, pictures_of
from golfswing_builders.jobs.threads import core_count, in_order
from golfswing_schemas.errors import GolfSwingError, suggest
from golfswing_schemas.skeleton import GOLFPOSE

Item = TypeVar("Item")

#: A golfer whose square is smaller than this in the frames' small copies is followed in the whole frames.
_LEAST_SQUARE_PX = SIDE_PX / 1.2


class NotUpright(GolfSwingError):
    """The video lies on its side, or upside down."""


def estimate_2d(
    models: Models,
    source: Source,
    shots: Sequence[range],
    track: str = "iou",
    *,
    progress: bool = True,
    multi_scale: bool = False,
) -> Track2D:
    """Run the 2D models. Each shot is taken alone. One that is not upright is left out, with a warning.

    Raises `NotUpright` if the golfer is only in such shots.
    """
    if track not in SIMILARITIES:
        raise GolfSwingError(f"People cannot be tracked by '{track}'. {suggest(track, SIMILARITIES)}")
    parts, turned = [], []
    with (
        ThreadPoolExecutor(core_count()) as pool,
        progress_bar(
            "Following the golfer", len(source.times_s) if progress else 0, transient=True
        ) as advance,
    ):
        for shot in shots:
            if models.engine is None:
                crowds = map(models.find_people, _counted(pictures_of(source, shot, whole=True), advance))
                parts.append(_as_track(choose_golfer(crowds, SIMILARITIES[track])))
                continue
            golfers, turn, whole = _search(models, source, shot, SIMILARITIES[track], pool)
            if turn:
                turned.append((shot, turn))
            if turn or not any(golfers):
                parts.append(_as_track([None] * len(shot)))
                continue
            pictures, times_s = (
                _counted(pictures_of(source, shot, whole=whole), advance),
                source.times_s[shot],
            )
            results = follow(models.engine, pictures, times_s, golfers, pool, multi_scale=multi_scale)
            parts.append(smooth_in_time(results, times_s, source.size_px))
    joined = Track2D.joined(parts)
    for shot, turn in turned:
        if not joined.confidence.any():
            raise _not_upright(turn, source)
        warnings.warn(f"Frames {shot[0]} to {shot[-1]} are left out, as they are not upright.", stacklevel=2)
    return joined


def warm_cache(models: Models, times_s: Floats, picture_at: Callable[[int], Picture]) -> None:
    """Run the network on a video that is still being decoded. It is a `frame_cache.Prefetch`.

    This only fills `Picture.outputs`, with the crops that `estimate_2d` needs if there is one shot and the
    first search finds the golfer. So the result does not depend on how far this has come.
    """
    if models.engine is None or core_count() == 1:
        return
    if (factor := picture_at(0).factor) == 1:  # Small frames are decoded too quickly to gain anything.
        return
    first, *later = search_frames(times_s).tolist()
    golfers = choose_golfer([models.find_people(picture_at(first))], iou) + [None] * len(later)
    if _large_enough(golfers, factor):
        with ThreadPoolExecutor(core_count() // 2) as pool:
            for _ in follow(models.engine, map(picture_at, range(len(times_s))), times_s, golfers, pool):
                pass


def load_2d(models: Models, source: Source, path: Path, layout: str | None = None) -> Track2D:
    """The golfer in another tool's pose file, which is tested against what mobile-pose sees."""
    from golfswing_baselines.video.pose2d.pose_file import track_in_file

    frames = _three_of(search_frames(source.times_s).tolist())
    crowds = [*map(models.find_people, pictures_of(source, frames))]
    if turn := turn_to_upright(source, frames, crowds, models.find_people):
        raise _not_upright(turn, source)
    return track_in_file(path, source, lambda bgr: models.find_people(Picture(bgr)), layout)


def _search(
    models: Models, source: Source, shot: range, similarity: Similarity, pool: Executor
) -> tuple[list[Person | None], int, bool]:
    """The golfer in a shot's `search_frames`, its `turn_to_upright`, and whether it needs whole frames."""
    frames = (shot.start + search_frames(source.times_s[shot])).tolist()
    factor = shrink_factor(source.size_px) if len(shot) > 1 else 1
    for whole in (False, True) if factor > 1 else (True,):
        crowds = [*in_order(pool, models.find_people, pictures_of(source, frames, whole=whole))]
        turn = turn_to_upright(source, _three_of(frames), _three_of(crowds), models.find_people)
        golfers = choose_golfer(crowds, similarity)
        if turn or _large_enough(golfers, factor):
            break
    return golfers, turn, whole


def _three_of(items: Sequence[Item]) -> list[Item]:
    """The first, the middle and the last."""
    return [items[index] for index in sorted({0, len(items) // 2, len(items) - 1})]


def _large_enough(golfers: Sequence[Person | None], factor: int) -> bool:
    """Whether there is a golfer, who can be followed in copies that are `factor` times smaller."""
    sides = [square_of(golfer)[2] for golfer in golfers if golfer]
    return bool(sides and np.median(sides) >= factor * _LEAST_SQUARE_PX)


def _not_upright(turn: int, source: Source) -> NotUpright:
    fault = "the golfer is upside down" if turn == 180 else "the picture lies on its side"
    way, filters = {
        90: ("a quarter turn counterclockwise", "transpose=cclock"),
        180: ("half a turn", "hflip,vflip"),
        270: ("a quarter turn clockwise", "transpose=clock"),
    }[turn]
    example = (
        f", as with: ffmpeg -i VIDEO -vf {filters} -crf 18 upright.mp4" if len(source.times_s) > 1 else "."
    )
    return NotUpright(f"{fault}. Rotate it by {way}{example}")


def _counted(pictures: Iterator[Picture], advance: Callable[[int], None]) -> Iterator[Picture]:
    for picture in pictures:
        yield picture
        advance(1)


def _as_track(golfers: Sequence[Person | None]) -> Track2D:
    shape = len(golfers), len(GOLFPOSE.keypoints)
    points, confidence = np.full((*shape, 2), np.nan), np.zeros(shape)
    for frame, golfer in enumerate(golfers):
        if golfer is not None:
            points[frame], confidence[frame] = golfer.points, golfer.confidence
    return Track2D.of(points, confidence, confidence >= LEAST_CONFIDENCE)
