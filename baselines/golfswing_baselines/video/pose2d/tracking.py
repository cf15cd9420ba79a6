"""Tracking the people in a shot, and choosing the golfer among them."""

from collections.abc import Callable, Iterable, Sequence

import numpy as np

from golfswing.arrays import Floats, Ints
from golfswing.tracking import join, link
from golfswing_baselines.data.parts import CLUB, GOLFER
from golfswing_baselines.video.pose2d.people import Person

Similarity = Callable[[Person, Person], float]

_LEAST_SIMILARITY = 0.3
#: Added to a similarity, so that someone who walks over a lost golfer's place keeps their own track.
_JUST_SEEN = 0.3
#: Two poses in one frame with a higher OKS than this are one person, found twice.
_DUPLICATE = 0.7


def iou(a: Person, b: Person) -> float:
    shared = (np.minimum(a.box[2:], b.box[2:]) - np.maximum(a.box[:2], b.box[:2])).clip(0).prod()
    areas = sum((person.box[2:] - person.box[:2]).prod() for person in (a, b))
    return float(shared / max(areas - shared, 1e-9))


def oks(a: Person, b: Person) -> float:
    """Over the body's points, loosely: a tenth of its diagonal away, a point still counts 0.6."""
    distances = np.linalg.norm(a.points[GOLFER] - b.points[GOLFER], axis=-1) / max(0.1 * a.size_px, 1e-9)
    return float(np.exp(-(distances**2) / 2).mean())


SIMILARITIES: dict[str, Similarity] = {"iou": iou, "oks": oks}


def choose_golfer(crowds: Iterable[Sequence[Person]], similarity: Similarity) -> list[Person | None]:
    """The golfer in each frame, given everyone in it; None where the golfer is lost.

    The golfer is chosen once the whole shot is seen, as someone else may be in view first. Tracks at other
    times join the golfer's if they look at least half as much like a golfer.
    """
    distinct = [_distinct(crowd) for crowd in crowds]
    golfers: list[Person | None] = [None] * len(distinct)
    if not (people := [person for crowd in distinct for person in crowd]):
        return golfers
    frame = np.repeat(np.arange(len(distinct)), [len(crowd) for crowd in distinct])

    def alike(rows: Ints, earlier: Ints) -> Floats:
        table = np.array([[similarity(people[before], people[row]) for before in earlier] for row in rows])
        just_seen = frame[earlier] == frame[rows[0]] - 1
        return np.where(table >= _LEAST_SIMILARITY, table + _JUST_SEEN * just_seen, 0)

    track, evidence = link(frame, alike), np.array([golfer_score(person) for person in people])
    tracks = [np.flatnonzero(track == number) for number in np.argsort(-np.bincount(track, evidence))]
    least = 0.5 * evidence[tracks[0]].mean()
    for row in join(frame, [rows for rows in tracks if evidence[rows].mean() >= least]):
        golfers[frame[row]] = people[row]
    return golfers


def golfer_score(person: Person) -> float:
    """Above all the golfer holds a club. Among equals, the camera was set up for the larger."""
    return float((0.05 + person.confidence[CLUB].mean()) * person.confidence[GOLFER].mean() * person.size_px)


def _distinct(people: Sequence[Person]) -> list[Person]:
    """Someone found twice keeps only the surer pose."""
    kept: list[Person] = []
    for person in sorted(people, key=lambda person: -person.confidence.mean()):
        if all(oks(other, person) < _DUPLICATE for other in kept):
            kept.append(person)
    return kept
