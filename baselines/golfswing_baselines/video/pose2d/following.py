"""Following one golfer with mobile-pose: a crop moves with the pose, and a search now and then corrects it.

Every few frames there is a key frame, on which the network always runs. The frames between two key frames are
bisected, and skipped where the pose stays still or moves in a straight line.
"""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor, Future
from functools import partial
from itertools import chain, islice, pairwise
from typing import NamedTuple

import numpy as np

from golfswing.arrays import Floats, Ints
from golfswing_baselines.data.parts import HOSEL
from golfswing_baselines.data.view import frame_rate
from golfswing_baselines.inference.engines import Engine
from golfswing_baselines.models.mobile_pose.crops import SIDE_PX, Picture, golfer_height, square_about
from golfswing_baselines.models.mobile_pose.inference import (
    LEAST_BODY,
    Detection,
    detect,
    detect_multi_scale,
    detect_with_flip,
    same_place,
)
from golfswing_baselines.video.pose2d.people import Person
from golfswing_baselines.video.pose2d.temporal_smoothing import SKIPPED, SURE, FrameResult
from golfswing_builders.jobs.threads import in_order

#: The whole picture is searched about this often, and at least this many times.
_SEARCH_EVERY_S, _FEWEST_SEARCHES = 1.5, 3
#: Key frames are at most this many seconds, and this many frames, apart.
_KEY_STEP_S, _KEY_STEP_FRAMES = 0.14, 8
#: The frames between key frames wait in memory. Pictures of more pixels than this are all key frames.
_MOST_WAITING_PX = 1_500_000
#: A key frame's square comes from the pose at least this many frames, and two key frames, before it. Those
#: between run in parallel, and the result does not depend on the number of cores.
_LAG_FRAMES = 4
#: How far the square's middle and side move towards the pose's in each frame. A bent body only seems smaller.
_GAINS = np.array([0.2, 0.2, 0.07])
#: A pose is still if no point has moved this far in the network's input, where a pixel is about 14 mm.
_STILL_PX = 2
#: It moves straight if no point is this far off the line at halfway. In each half, a quarter of that is left.
_STRAIGHT_PX = 3
#: A point whose confidence changes by this much has come into view, or left it.
_CONFIDENCE_CHANGE = 0.3
#: The points that are compared. The club head's others go with the hosel.
_COMPARED = slice(HOSEL + 1)

Detect = Callable[[Picture, Floats], Detection]
_Found = tuple[Detection | None, list[Floats]]


class _KeyFrame(NamedTuple):
    golfer: Detection | None
    #: The squares in which to look for the golfer near this frame, the likeliest first.
    squares: list[Floats]
    #: The pictures between the last key frame and this one.
    before: list[Picture]


def search_frames(times_s: Floats) -> Ints:
    """The frames of a shot in which the whole picture is searched."""
    count = min(len(times_s), max(_FEWEST_SEARCHES, round(np.ptp(times_s) / _SEARCH_EVERY_S)))
    return ((np.arange(count) + 0.5) * (len(times_s) / count)).astype(np.int64)


def square_of(person: Person) -> Floats:
    """The network's crop of someone."""
    return square_about(person.points[0], float(golfer_height(person.points)))


def follow(
    engine: Engine,
    pictures: Iterator[Picture],
    times_s: Floats,
    golfers: Sequence[Person | None],
    pool: Executor,
    *,
    multi_scale: bool = False,
) -> Iterator[FrameResult]:
    """The golfer in each of a shot's pictures. `golfers` has one for each of the `search_frames`."""
    run = partial(detect_multi_scale if multi_scale else detect, engine)
    if len(times_s) == 1:  # It has no neighbours to check it against, but there is time for the flip test.
        run = partial(detect_with_flip, engine)
    keys = _key_frames(run, pictures, times_s, golfers, pool)

    def up_to_key(pair: tuple[_KeyFrame, _KeyFrame]) -> list[FrameResult]:
        last, key = pair
        squares = (key if key.golfer else last).squares
        between = _bisect(lambda one: _first_found(run, one, squares)[0], key.before, last.golfer, key.golfer)
        return [*between, key.golfer]

    first = next(keys)
    yield first.golfer
    yield from chain.from_iterable(in_order(pool, up_to_key, pairwise(chain([first], keys))))


def _key_frames(
    run: Detect,
    pictures: Iterator[Picture],
    times_s: Floats,
    golfers: Sequence[Person | None],
    pool: Executor,
) -> Iterator[_KeyFrame]:
    """The square goes with the golfer from one key frame to the next. A search puts it right if it strays."""
    rows, searched = search_frames(times_s), [square_of(one) if one else None for one in golfers]
    first = next(pictures)
    step = int(np.clip(_KEY_STEP_S * (frame_rate(times_s) or 0), 1, _KEY_STEP_FRAMES))
    step = step if np.prod(first.size_px) <= _MOST_WAITING_PX * first.factor**2 else 1
    pictures, gains = chain([first], pictures), 1 - (1 - _GAINS) ** step
    square: Floats | None = None
    pending: deque[tuple[Future[_Found], Floats | None, list[Picture]]] = deque()

    def oldest() -> _KeyFrame:
        nonlocal square
        future, first_tried, before = pending.popleft()
        golfer, squares = future.result()
        if golfer is None:
            square = None
        elif square is None or (squares[0] is not first_tried and not same_place(square, golfer.square)):
            square = golfer.square
        elif same_place(square, golfer.square, within=0.3):  # If not, a search has moved the square since.
            square = square + gains * (golfer.square - square)
        return _KeyFrame(golfer, squares, before)

    for last, frame in pairwise([-1, *range(0, len(times_s) - 1, step), len(times_s) - 1]):
        *before, picture = islice(pictures, frame - last)
        if len(pending) == max(2, _LAG_FRAMES // step):
            yield oldest()
        for row in np.flatnonzero((last < rows) & (rows <= frame)):
            if (found := searched[row]) is not None and (square is None or not same_place(square, found)):
                square = found
        nearest = (searched[row] for row in np.abs(rows - frame).argsort(kind="stable")[:2])
        squares = [one for one in (square, *nearest) if one is not None]
        pending.append((pool.submit(_first_found, run, picture, squares), square, before))
    while pending:
        yield oldest()


def _first_found(run: Detect, picture: Picture, squares: list[Floats]) -> _Found:
    """The golfer in the first of the squares that shows one, and the squares with that one first."""
    tried: list[Floats] = []
    for square in squares:
        if not any(same_place(square, other, within=0.06) for other in tried):
            tried.append(square)
            if (golfer := run(picture, square)).body >= LEAST_BODY:
                return golfer, [square, *(other for other in squares if other is not square)]
    return None, squares


def _bisect(
    find: Callable[[Picture], Detection | None],
    pictures: Sequence[Picture],
    first: Detection | None,
    last: Detection | None,
) -> list[FrameResult]:
    """The golfer in the pictures that lie between two detections."""
    results: list[FrameResult] = [SKIPPED] * len(pictures)
    if not pictures or _off_line_px(first, first, last, 0) < _STILL_PX:
        return results
    half = len(pictures) // 2
    results[half] = middle = find(pictures[half])
    if _off_line_px(first, last, middle, (half + 1) / (len(pictures) + 1)) >= _STRAIGHT_PX:
        results[:half] = _bisect(find, pictures[:half], first, middle)
        results[half + 1 :] = _bisect(find, pictures[half + 1 :], middle, last)
    return results


def _off_line_px(
    first: Detection | None, last: Detection | None, pose: Detection | None, share: float
) -> float:
    """How far the sure points of `pose` lie, at most, from a `share` of the way from `first` to `last`.

    It is infinite if the golfer, or a point, is lost in one of the three.
    """
    if first is None or last is None or pose is None:
        return np.inf
    confidence = np.array([one.confidence[_COMPARED, 0] for one in (first, last, pose)])
    sure, changed = confidence >= SURE, np.ptp(confidence, axis=0) > _CONFIDENCE_CHANGE
    if (changed & sure.any(axis=0)).any() or not sure.all(axis=0).any():
        return np.inf
    off = ((1 - share) * first.points + share * last.points - pose.points)[_COMPARED, 0][sure.all(axis=0)]
    return float(np.linalg.norm(off, axis=-1).max() * SIDE_PX / pose.square[2])
