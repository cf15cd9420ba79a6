"""Following one golfer with mobile-pose: a search now and then, and a close look at every frame."""

from collections.abc import Iterator
from itertools import islice

import numpy as np

from golfswing.arrays import Floats, Ints
from golfswing.cli.progress import with_bar
from golfswing_baselines.inference.engines import Engine
from golfswing_baselines.models.mobile_pose.finding import (
    LEAST_BODY,
    Sighting,
    same_place,
    sight,
    sight_twice,
)
from golfswing_baselines.models.mobile_pose.framing import Picture, golfer_height, square_about
from golfswing_baselines.video.people import sighted_people
from golfswing_baselines.video.source import Source
from golfswing_baselines.video.tracking import Likeness, follow_golfer

#: The whole picture is searched about this often, and at least this many times.
_SEARCH_EVERY_S, _FEWEST_SEARCHES = 1.5, 3
#: These frames share a square and one call of the network.
_AT_ONCE = 4
#: How far the square's middle and side move towards each new pose's. A bent body only seems to shrink.
_AGILITY = np.array([0.6, 0.6, 0.25])


def follow(source: Source, engine: Engine, likeness: Likeness) -> Iterator[Sighting | None]:
    """The golfer in each frame of `source`, or None where the golfer is lost."""
    count = len(source.times_s)
    searches = min(count, max(_FEWEST_SEARCHES, round(source.times_s[-1] / _SEARCH_EVERY_S)))
    rows = ((np.arange(searches) + 0.5) * (count / searches)).astype(int)
    anchors = _anchors(source, rows, engine, likeness)
    if all(square is None for square in anchors):
        yield from [None] * count
        return
    pictures, square = (
        iter(with_bar(source.frames(range(count)), "Following the golfer", count, transient=True)),
        None,
    )
    # A single picture has no neighbours to check it against, but there is time for its mirror image.
    look = sight_twice if count == 1 else sight
    for first in range(0, count, _AT_ONCE):
        batch = list(islice(pictures, _AT_ONCE))
        # The searches on either side of these frames, the nearer first. They put right a cut or a stray.
        near = np.abs(rows - (first + (len(batch) - 1) / 2)).argsort()[:2]
        known = [found for n in near if (found := anchors[n]) is not None]
        at_search = first <= rows[near[0]] < first + len(batch)
        if at_search and square is not None and (here := anchors[near[0]]) is not None:
            square = square if same_place(square, here) else here
        golfers: list[Sighting | None] = [None] * len(batch)
        tried: list[Floats] = []
        for option in ([] if square is None else [square]) + known:
            lost = [row for row, golfer in enumerate(golfers) if golfer is None]
            if not lost or any(same_place(option, other, within=0.06) for other in tried):
                continue
            tried.append(option)
            seen = [look(engine, Picture(batch[row]), option) for row in lost]
            for row, golfer in zip(lost, seen, strict=True):
                if golfer.body >= LEAST_BODY:
                    golfers[row], square = golfer, option + _AGILITY * (golfer.square - option)
        square = square if any(golfers) else None
        yield from golfers


def _anchors(source: Source, rows: Ints, engine: Engine, likeness: Likeness) -> list[Floats | None]:
    """The square about the golfer in each of these frames, chosen among all who are found there."""
    pictures = with_bar(source.frames(rows.tolist()), "Finding the golfer", len(rows), transient=True)
    crowds = (sighted_people(engine, picture) for picture in pictures)
    return [
        None if golfer is None else square_about(golfer.points[0], float(golfer_height(golfer.points)))
        for golfer in follow_golfer(crowds, source.times_s[rows], likeness)
    ]
