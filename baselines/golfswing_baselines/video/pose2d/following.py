"""Following one golfer with mobile-pose: a search now and then, and a close look at every frame."""

from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import Executor, Future

import numpy as np

from golfswing.arrays import Floats, Ints
from golfswing_baselines.data.view import frame_rate
from golfswing_baselines.inference.engines import Engine
from golfswing_baselines.models.mobile_pose.finding import (
    LEAST_BODY,
    Detection,
    detect,
    detect_with_flip,
    same_place,
)
from golfswing_baselines.models.mobile_pose.framing import Picture, golfer_height, square_about
from golfswing_baselines.video.pose2d.people import Person

#: The whole picture is searched about this often, and at least this many times.
_SEARCH_EVERY_S, _FEWEST_SEARCHES = 1.5, 3
#: A frame's square comes from the pose this many frames before it, or twice as many from a fast camera. The
#: frames between are looked at side by side, and the result does not depend on the number of cores.
_LAG_FRAMES, _FAST_FPS = 4, 50
#: How far the square's middle and side move towards each new pose's. A bent body only seems to shrink.
_GAINS = np.array([0.2, 0.2, 0.07])


def search_frames(times_s: Floats) -> Ints:
    """The frames of a shot in which the whole picture is searched."""
    count = min(len(times_s), max(_FEWEST_SEARCHES, round(np.ptp(times_s) / _SEARCH_EVERY_S)))
    return ((np.arange(count) + 0.5) * (len(times_s) / count)).astype(np.int64)


def follow(
    engine: Engine,
    pictures: Iterable[Picture],
    times_s: Floats,
    searched: Sequence[Person | None],
    pool: Executor,
) -> Iterator[Detection | None]:
    """The golfer in each of a shot's pictures, or None where the golfer is lost.

    `searched` is the golfer in each of the `search_frames`. Those put the square right if it strays.
    """
    rows = search_frames(times_s)
    anchors = [one and square_about(one.points[0], float(golfer_height(one.points))) for one in searched]
    lag = _LAG_FRAMES * (2 if (frame_rate(times_s) or 0) >= _FAST_FPS else 1)
    # A single picture has no neighbours to check it against, but there is time for its mirror image.
    look = detect_with_flip if len(times_s) == 1 else detect
    square: Floats | None = None
    pending: deque[Future[tuple[Detection | None, Floats | None]]] = deque()

    def first_detection(
        picture: Picture, own: Floats | None, others: list[Floats]
    ) -> tuple[Detection | None, Floats | None]:
        """The golfer in the `own` square, or else in one of the `others`, which is then returned too."""
        tried: list[Floats] = []
        for option in others if own is None else [own, *others]:
            if not any(same_place(option, other, within=0.06) for other in tried):
                tried.append(option)
                if (golfer := look(engine, picture, option)).body >= LEAST_BODY:
                    return golfer, None if option is own else option
        return None, None

    def oldest() -> Detection | None:
        nonlocal square
        golfer, fallback = pending.popleft().result()
        if golfer is None:
            square = None
        elif square is None or (fallback is not None and not same_place(square, golfer.square)):
            square = golfer.square
        elif same_place(square, golfer.square, within=0.3):  # If not, a search has moved the square since.
            square = square + _GAINS * (golfer.square - square)
        return golfer

    for frame, picture in enumerate(pictures):
        if len(pending) == lag:
            yield oldest()
        nearest = np.abs(rows - frame).argsort(kind="stable")[:2]
        here = anchors[nearest[0]] if rows[nearest[0]] == frame else None
        if here is not None and (square is None or not same_place(square, here)):
            square = here
        known = [anchor for row in nearest if (anchor := anchors[row]) is not None]
        pending.append(pool.submit(first_detection, picture, square, known))
    while pending:
        yield oldest()
