"""The golfer's 2D points in each shot of a video, from our models or from another tool's file."""

import warnings
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor, ThreadPoolExecutor
from pathlib import Path
from typing import TypeVar

import numpy as np

from golfswing.arrays import Floats
from golfswing.cli.progress import progress_bar
from golfswing_baselines.models.mobile_pose.framing import SIDE_PX, Picture
from golfswing_baselines.video.models import Models
from golfswing_baselines.video.pose2d.following import follow, search_frames, square_of
from golfswing_baselines.video.pose2d.people import LEAST_CONFIDENCE, Person
from golfswing_baselines.video.pose2d.temporal_smoothing import Observed, smooth_in_time
from golfswing_baselines.video.pose2d.tracking import LIKENESS, Likeness, choose_golfer, iou
from golfswing_baselines.video.shots import turn_to_upright
from golfswing_baselines.video.small_copies import copy_factor
from golfswing_baselines.video.source import Source, pictures_of
from golfswing_builders.jobs.threads import core_count, in_order
from golfswing_schemas.errors import GolfSwingError, suggest
from golfswing_schemas.skeleton import GOLFPOSE

Item = TypeVar("Item")

#: A golfer whose square is smaller than this in the frames' small copies is followed in the whole frames.
_LEAST_SQUARE_PX = SIDE_PX / 1.2


class NotUpright(GolfSwingError):
    """The video lies on its side, or upside down."""


def observe(
    models: Models,
    source: Source,
    shots: Sequence[range],
    track: str = "iou",
    *,
    threads: int | None = None,
    progress: bool = True,
    closely: bool = False,
) -> Observed:
    """What the 2D models see. Each shot is taken alone. One that is not upright is left out, with a warning.

    Raises `NotUpright` if the golfer is only in such shots.
    """
    if track not in LIKENESS:
        raise GolfSwingError(f"People cannot be tracked by '{track}'. {suggest(track, LIKENESS)}")
    parts, turned = [], []
    with (
        ThreadPoolExecutor(threads or core_count()) as pool,
        progress_bar("Following the golfer", len(source.times_s) * progress, transient=True) as advance,
    ):
        for shot in shots:
            times_s = source.times_s[shot]
            if models.engine is None:
                crowds = map(models.find_people, _counted(pictures_of(source, shot, whole=True), advance))
                parts.append(_as_observed(choose_golfer(crowds, LIKENESS[track])))
                continue
            whole = len(shot) == 1 or copy_factor(source.size_px) == 1
            searched, turn = _search(models, source, shot, LIKENESS[track], pool, whole=whole)
            if not (whole or turn or _large_enough(searched, copy_factor(source.size_px))):
                whole = True
                searched, turn = _search(models, source, shot, LIKENESS[track], pool, whole=whole)
            turned += [(shot, turn)] if turn else []
            if any(searched) and not turn:
                pictures = _counted(pictures_of(source, shot, whole=whole), advance)
                results = follow(models.engine, pictures, times_s, searched, pool, closely=closely)
                parts.append(smooth_in_time(results, times_s, source.size_px))
            else:
                parts.append(_as_observed([None] * len(shot)))
    observed = Observed.joined(parts)
    for shot, turn in turned:
        if not observed.confidence.any():
            raise NotUpright(_not_upright(turn, len(source.times_s)))
        warnings.warn(f"Frames {shot[0]} to {shot[-1]} are left out, as they are not upright.", stacklevel=2)
    return observed


def look_ahead(models: Models, times_s: Floats, picture_at: Callable[[int], Picture]) -> None:
    """Follow the golfer through a video that is still being decoded: a `small_copies.Meanwhile`.

    It guesses that there is one shot, and that the first search finds the golfer. What the network reads
    stays with the pictures. So `observe` is spared the looks that were guessed right, and its result does not
    depend on how far this has come.
    """
    # Small frames are decoded so soon that this would only be in the way.
    if models.engine is None or core_count() == 1 or (factor := picture_at(0).factor) == 1:
        return
    first, *later = search_frames(times_s).tolist()
    searched = choose_golfer([models.find_people(picture_at(first))], iou) + [None] * len(later)
    if _large_enough(searched, factor):
        with ThreadPoolExecutor(core_count() // 2) as pool:
            for _ in follow(models.engine, map(picture_at, range(len(times_s))), times_s, searched, pool):
                pass


def observe_file(models: Models, source: Source, path: Path, layout: str | None = None) -> Observed:
    """The golfer in a pose file, which is tested against what mobile-pose sees."""
    from golfswing_baselines.video.pose2d.pose_file import observed_in_file

    frames = _three_of(search_frames(source.times_s).tolist())
    crowds = [*map(models.find_people, pictures_of(source, frames))]
    if turn := turn_to_upright(source, frames, crowds, models.find_people):
        raise NotUpright(_not_upright(turn, len(source.times_s)))
    return observed_in_file(path, source, lambda bgr: models.find_people(Picture(bgr)), layout)


def _search(
    models: Models, source: Source, shot: range, likeness: Likeness, pool: Executor, *, whole: bool
) -> tuple[list[Person | None], int]:
    """The golfer in a shot's `search_frames`, and `turn_to_upright` of the shot."""
    frames = (shot.start + search_frames(source.times_s[shot])).tolist()
    crowds = [*in_order(pool, models.find_people, pictures_of(source, frames, whole=whole))]
    turn = turn_to_upright(source, _three_of(frames), _three_of(crowds), models.find_people)
    return choose_golfer(crowds, likeness), turn


def _three_of(items: Sequence[Item]) -> list[Item]:
    """The first, the middle and the last."""
    return [items[index] for index in sorted({0, len(items) // 2, len(items) - 1})]


def _large_enough(searched: Sequence[Person | None], factor: int) -> bool:
    """Whether there is a golfer, who can be followed in copies that are `factor` times smaller."""
    sides = [square_of(golfer)[2] for golfer in searched if golfer]
    return bool(sides and np.median(sides) >= factor * _LEAST_SQUARE_PX)


def _not_upright(turn: int, frames: int) -> str:
    fault = "the golfer is upside down" if turn == 180 else "the picture lies on its side"
    way, filters = {
        90: ("a quarter turn counterclockwise", "transpose=cclock"),
        180: ("half a turn", "hflip,vflip"),
        270: ("a quarter turn clockwise", "transpose=clock"),
    }[turn]
    example = f", as with: ffmpeg -i VIDEO -vf {filters} -crf 18 upright.mp4" if frames > 1 else "."
    return f"{fault}. Rotate it by {way}{example}"


def _counted(pictures: Iterator[Picture], advance: Callable[[int], None]) -> Iterator[Picture]:
    for picture in pictures:
        yield picture
        advance(1)


def _as_observed(golfers: Sequence[Person | None]) -> Observed:
    shape = len(golfers), len(GOLFPOSE.keypoints)
    points, confidence = np.full((*shape, 2), np.nan), np.zeros(shape)
    for frame, golfer in enumerate(golfers):
        if golfer is not None:
            points[frame], confidence[frame] = golfer.points, golfer.confidence
    return Observed.of(points, confidence, confidence >= LEAST_CONFIDENCE)
