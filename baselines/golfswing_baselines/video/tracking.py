"""Who is who from frame to frame, and which of them is the golfer."""

import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from golfswing.arrays import Floats
from golfswing_baselines.data.parts import CLUB, GOLFER
from golfswing_baselines.video.people import Person
from golfswing_schemas.skeleton import GOLFPOSE

Likeness = Callable[[Person, Person], float]

_LEAST_LIKENESS = 0.3
#: A track waits this long for its person to be seen again. The likeliest golfers' few wait for ever.
_PATIENCE_S, _AWAITED = 1.0, 3
#: Added to a likeness, so that someone who walks over a lost golfer's place keeps their own track.
_JUST_SEEN = 0.3
_RECORD = np.dtype(
    [("frame", np.int64), ("track", np.int64), ("values", np.float64, (len(GOLFPOSE.keypoints), 3))]
)


def iou(a: Person, b: Person) -> float:
    shared = (np.minimum(a.box[2:], b.box[2:]) - np.maximum(a.box[:2], b.box[:2])).clip(0).prod()
    areas = sum((person.box[2:] - person.box[:2]).prod() for person in (a, b))
    return float(shared / max(areas - shared, 1e-9))


def oks(a: Person, b: Person) -> float:
    """Over the body's points, loosely: a tenth of its diagonal away, a point still counts 0.6."""
    distances = np.linalg.norm(a.points[GOLFER] - b.points[GOLFER], axis=-1) / max(0.1 * a.size_px, 1e-9)
    return float(np.exp(-(distances**2) / 2).mean())


LIKENESS: dict[str, Likeness] = {"iou": iou, "oks": oks}


@dataclass(eq=False)
class _Track:
    number: int
    first: int
    last: int
    latest: Person
    sightings: int = 0
    #: The sum over its sightings of how much this person looks like the video's golfer.
    evidence: float = 0

    def see(self, frame: int, person: Person) -> None:
        self.last, self.latest, self.sightings = frame, person, self.sightings + 1
        # Above all the golfer holds a club. Among equals, the camera was set up for the larger.
        holding = 0.05 + person.confidence[CLUB].mean()
        self.evidence += float(holding * person.confidence[GOLFER].mean() * person.size_px)


def follow_golfer(
    crowds: Iterable[Sequence[Person]], times_s: Floats, likeness: Likeness
) -> Iterator[Person | None]:
    """The golfer in each frame, given everyone in it; None where the golfer is lost.

    The golfer is chosen once the whole video is seen, as someone else may be in view first. Until then the
    sightings wait on disk.
    """
    tracks: list[_Track] = []
    live: list[_Track] = []
    with tempfile.TemporaryFile() as spool:
        for frame, people in enumerate(crowds):
            live.sort(key=lambda track: -track.evidence)
            live[_AWAITED:] = [t for t in live[_AWAITED:] if times_s[frame] - times_s[t.last] <= _PATIENCE_S]
            for person, track in _paired(people, live, frame, likeness):
                if track is None:
                    track = _Track(len(tracks), frame, frame, person)
                    tracks.append(track)
                    live.append(track)
                track.see(frame, person)
                values = np.column_stack([person.points, person.confidence])
                spool.write(np.array((frame, track.number, values), _RECORD).tobytes())

        golfer, done = _golfer_tracks(tracks), 0
        spool.seek(0)
        while chunk := spool.read(_RECORD.itemsize):
            (record,) = np.frombuffer(chunk, _RECORD)
            if record["track"] in golfer:
                yield from [None] * (record["frame"] - done)
                yield Person(record["values"][:, :2], record["values"][:, 2])
                done = record["frame"] + 1
        yield from [None] * (len(times_s) - done)


def _paired(
    people: Sequence[Person], tracks: Sequence[_Track], frame: int, likeness: Likeness
) -> list[tuple[Person, _Track | None]]:
    """The most alike first. Someone found twice over keeps only the surer pose."""
    distinct: list[Person] = []
    for person in sorted(people, key=lambda person: -person.confidence.mean()):
        if all(oks(other, person) < 0.7 for other in distinct):
            distinct.append(person)
    pairs = [(likeness(track.latest, person), person, track) for person in distinct for track in tracks]
    owners: dict[Person, _Track] = {}
    pairs.sort(key=lambda pair: -pair[0] - _JUST_SEEN * (pair[2].last == frame - 1))
    for alike, person, track in pairs:
        if alike >= _LEAST_LIKENESS and person not in owners and track not in owners.values():
            owners[person] = track
    return [(person, owners.get(person)) for person in distinct]


def _golfer_tracks(tracks: Sequence[_Track]) -> set[int]:
    """The track with the most evidence, and those at other times that may be the same golfer found again.

    Someone who was ever in view beside the golfer is not the golfer.
    """
    chosen: list[_Track] = []
    for track in sorted(tracks, key=lambda track: -track.evidence):
        apart = all(track.last < other.first or other.last < track.first for other in chosen)
        best = chosen[0] if chosen else track
        if apart and track.evidence / track.sightings >= 0.5 * best.evidence / best.sightings:
            chosen.append(track)
    return {track.number for track in chosen}
