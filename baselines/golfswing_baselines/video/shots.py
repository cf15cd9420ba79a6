"""Shot boundary detection, and whether a shot lies on its side."""

from collections import deque
from collections.abc import Iterable, Sequence
from itertools import pairwise

import cv2
import numpy as np

from golfswing.arrays import Bytes, Floats
from golfswing_baselines.data.parts import GOLFER
from golfswing_baselines.models.mobile_pose.crops import Picture
from golfswing_baselines.video.pose2d.people import PeopleFinder, Person
from golfswing_baselines.video.pose2d.tracking import golfer_score
from golfswing_baselines.video.source import Source, pictures_of, thumbnails

#: The change from one frame to the next is the share of a thumbnail's pixels that differ by more gray levels.
_LEVELS = 16
#: No cut changes less than this.
_LEAST_CHANGE = 0.015
#: A cut changes this many times as much as is usual around it, or this much more.
_TIMES_USUAL, _ABOVE_USUAL = 2.5, 0.25
#: What is usual is judged from this many steps with any change on each side, within this many frames.
_STEPS_AROUND, _FRAMES_AROUND = 8, 64
#: A picture that comes back within this many frames was a flash.
_FLASH_FRAMES = 3
#: A golfer whose points move less than this on average, in diagonals of the body, has kept the pose.
_SAME_POSE = 0.04
#: A body with this mean confidence shows that a shot is upright.
_PLAINLY_UPRIGHT = 0.97
#: A shot is called turned only if the body has this mean confidence once it is turned back.
_PLAINLY_TURNED = 0.9
#: Turned pictures are searched at up to this size, which saves the many close views of a large one.
_TURNED_PX = 1100


def find_shots(source: Source, find_people: PeopleFinder) -> list[range]:
    """The frames of each shot. At a cut the picture changes at once, and so does the golfer's pose.

    The pose tells a cut from a caption that appears, or from a step in the exposure.
    """
    cuts = [
        frame
        for frame in sudden_changes(thumbnails(source), source.times_s)
        if not _same_pose(*map(find_people, pictures_of(source, (frame - 1, frame))))
    ]
    return [range(*ends) for ends in pairwise([0, *cuts, len(source.times_s)])]


def sudden_changes(grays: Iterable[Bytes], times_s: Floats) -> list[int]:
    """The frames whose thumbnails differ from the one before far more than those around do, and stay so."""
    if len(times_s) < 2:
        return []
    # Step n leads to frame n + 1. Row n holds that frame's change from frame n, from n − 1, and so on.
    skips = np.arange(_FLASH_FRAMES + 1)
    table = np.full((len(times_s) + _FLASH_FRAMES, len(skips)), np.inf)
    recent: deque[Bytes] = deque(maxlen=len(skips))
    for frame, gray in enumerate(grays):
        table[frame - 1, : len(recent)] = [_change(earlier, gray) for earlier in recent]
        recent.appendleft(gray)
    # For each step, the change across it and 0, 1, ... more frames, before or after. A flash leaves none.
    steps = np.arange(len(times_s) - 1)
    across = np.minimum(table[steps], table[steps[:, None] + skips, skips])
    changes = across.min(axis=1)
    # Where frames were dropped, a step is longer and changes more.
    lengths = (np.diff(times_s) / np.median(np.diff(times_s))).clip(1)
    sudden = []
    for step in np.flatnonzero(changes > _LEAST_CHANGE).tolist():
        sides = changes[max(step - _FRAMES_AROUND, 0) : step][::-1], changes[step + 1 :][:_FRAMES_AROUND]
        # The second largest, as the largest may be another cut. Repeated frames do not count.
        usual = np.sort(np.concatenate([[0, 0], *(side[side > 0][:_STEPS_AROUND] for side in sides)]))[-2]
        bounds = np.minimum(
            _LEAST_CHANGE + usual * (_TIMES_USUAL * lengths[step] + skips), usual + _ABOVE_USUAL
        )
        if (across[step] > bounds).all():
            sudden.append(step + 1)
    return sudden


def _change(first: Bytes, second: Bytes) -> float:
    return np.count_nonzero(cv2.absdiff(first, second) > _LEVELS) / first.size


def _same_pose(before: Sequence[Person], after: Sequence[Person]) -> bool:
    if not before or not after:
        return False
    golfer = max(before, key=golfer_score)
    moves = [np.linalg.norm(golfer.points[GOLFER] - one.points[GOLFER], axis=-1).mean() for one in after]
    return bool(min(moves) < _SAME_POSE * golfer.size_px)


def turn_to_upright(
    source: Source, frames: Sequence[int], crowds: Sequence[Sequence[Person]], find_people: PeopleFinder
) -> int:
    """By how many degrees counterclockwise a shot must be turned: 0, 90, 180 or 270.

    `crowds` are the people that mobile-pose finds in a few `frames` as they are. It makes up an upright
    person for one who is not, but it is far less sure of that than of the true one.
    """
    bodies = [*map(_surest_body, crowds)]
    if max(bodies) >= _PLAINLY_UPRIGHT:
        return 0
    upright, zoom = float(np.mean(bodies)), min(_TURNED_PX / max(source.size_px), 1)
    size = [max(round(side * zoom), 1) for side in source.size_px]
    pictures = [
        np.asarray(cv2.resize(picture.bgr(), size, interpolation=cv2.INTER_AREA), np.uint8)
        for picture in pictures_of(source, frames)
    ]

    def body(picture: Bytes, quarters: int) -> float:
        return _surest_body(find_people(Picture(np.ascontiguousarray(np.rot90(picture, quarters)))))

    middle = pictures.pop(len(pictures) // 2)
    best, quarters = max((body(middle, quarters), quarters) for quarters in (1, 2, 3))
    if best <= upright:
        return 0
    turned = np.mean([best, *(body(picture, quarters) for picture in pictures)])
    return 90 * quarters if turned >= _PLAINLY_TURNED and 1 - turned < 0.5 * (1 - upright) else 0


def _surest_body(people: Sequence[Person]) -> float:
    return max((float(person.confidence[GOLFER].mean()) for person in people), default=0)
