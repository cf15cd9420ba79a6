"""The golfer's 2D points in each shot of a video, from our models or from another tool's file."""

import warnings
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor, ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import numpy as np

from golfswing.arrays import Floats
from golfswing.cli.progress import progress_bar
from golfswing.geometry.track import runs
from golfswing_baselines.data.parts import GOLFER
from golfswing_baselines.data.view import frame_rate
from golfswing_baselines.models.mobile_pose.framing import Picture, golfer_height
from golfswing_baselines.video.models import Models
from golfswing_baselines.video.pose2d.following import follow, search_frames
from golfswing_baselines.video.pose2d.people import LEAST_CONFIDENCE, Person
from golfswing_baselines.video.pose2d.temporal_smoothing import SURE, Observed, smooth_in_time
from golfswing_baselines.video.pose2d.tracking import LIKENESS, Likeness, choose_golfer
from golfswing_baselines.video.shots import turn_to_upright
from golfswing_baselines.video.source import Source, pictures_of
from golfswing_builders.jobs.threads import core_count, in_order
from golfswing_schemas.errors import GolfSwingError, suggest
from golfswing_schemas.skeleton import GOLFPOSE

#: A leap lasts up to this many frames or seconds. It goes this far from the path, in heights of the golfer,
#: beyond what a curve of the path explains.
_LEAP_FRAMES, _LEAP_S, _LEAP = 5, 0.17, 0.06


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
            times_s, pictures = source.times_s[shot], _counted(pictures_of(source, shot), advance)
            if models.engine is None:
                crowds = map(models.find_people, pictures)
                parts.append(_as_observed(choose_golfer(crowds, LIKENESS[track])))
                continue
            searched, turn = _search(models, source, shot, LIKENESS[track], pool)
            turned += [(shot, turn)] if turn else []
            if any(searched) and not turn:
                detections = follow(models.engine, pictures, times_s, searched, pool)
                parts.append(smooth_in_time(detections, times_s, source.size_px))
            else:
                parts.append(_as_observed([None] * len(shot)))
    observed = Observed(*map(np.concatenate, zip(*(vars(part).values() for part in parts), strict=True)))
    for shot, turn in turned:
        if not observed.confidence.any():
            raise NotUpright(_not_upright(turn, len(source.times_s)))
        warnings.warn(f"Frames {shot[0]} to {shot[-1]} are left out, as they are not upright.", stacklevel=2)
    return observed


def observe_file(models: Models, source: Source, path: Path, layout: str | None = None) -> Observed:
    """The golfer in a pose file, which is tested against what mobile-pose sees."""
    from golfswing_baselines.video.pose2d.pose_file import observed_in_file

    with ThreadPoolExecutor(core_count()) as pool:
        if turn := _search(models, source, range(len(source.times_s)), LIKENESS["iou"], pool, few=True)[1]:
            raise NotUpright(_not_upright(turn, len(source.times_s)))
    return observed_in_file(path, source, lambda bgr: models.find_people(Picture(bgr)), layout)


def without_leaps(observed: Observed, times_s: Floats) -> Observed:
    """One shot, less the unsure body points that leap away from the path of the sure ones, and soon return.

    A model puts hidden hands just anywhere, and three frames of that can pass for the top of a swing.
    """
    points, sure = observed.points.copy(), observed.confidence[:, GOLFER] >= SURE
    longest = max(_LEAP_FRAMES, _LEAP_S * (frame_rate(times_s) or 0))
    height_px = golfer_height(points)
    for point in range(sure.shape[1]):
        for start, stop in runs(~sure[:, point]):
            if start and stop < len(points) and stop - start <= longest:
                before, after = points[[start - 1, stop], point]
                path = np.linspace(before, after, stop - start + 2)[1:-1]
                reach = _LEAP * height_px[start - 1] + np.linalg.norm(after - before) / 2
                own = points[start:stop, point]
                own[np.linalg.norm(own - path, axis=-1) > reach] = np.nan
    return replace(observed, points=points)


def _search(
    models: Models, source: Source, shot: range, likeness: Likeness, pool: Executor, *, few: bool = False
) -> tuple[list[Person | None], int]:
    """The golfer in a shot's `search_frames`, or in a `few` of them, and `turn_to_upright` of the shot."""
    frames = shot.start + search_frames(source.times_s[shot])
    three = np.unique(np.linspace(0, len(frames) - 1, 3).round().astype(int))
    if few:
        frames, three = frames[three], np.arange(len(three))
    crowds = [*in_order(pool, models.find_people, pictures_of(source, frames.tolist()))]
    turn = turn_to_upright(source, frames[three].tolist(), [crowds[n] for n in three], models.find_people)
    return choose_golfer(crowds, likeness), turn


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
    return Observed(points, confidence, confidence >= LEAST_CONFIDENCE)
