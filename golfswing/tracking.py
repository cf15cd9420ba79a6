"""Tracking people from frame to frame. A row is one pose in one frame, and a track is one person's rows."""

from collections.abc import Callable, Sequence

import numpy as np

from golfswing.arrays import Floats, Ints

#: So many of the people who were seen last can be found again.
_REMEMBERED = 90


def link(frame: Ints, likeness: Callable[[Ints, Ints], Floats]) -> Ints:
    """A track's number, from 0, for each row. `frame` (N,) says in which frame each row is.

    `likeness(rows, earlier)` gives (rows, earlier): how similar each pose of one frame is to the latest pose
    of each track. At 0 or less, the two cannot be one person.
    """
    from scipy.optimize import linear_sum_assignment  # It takes longer to import than a score takes.

    order = np.argsort(frame, kind="stable")
    track, count = np.full(len(order), -1), 0
    latest = order[:0]  # The last row of each track, the most recent first.
    for rows in np.split(order, np.flatnonzero(np.diff(frame[order])) + 1):
        if len(latest):
            alike = likeness(rows, latest).clip(0)
            here, before = linear_sum_assignment(alike, maximize=True)
            paired = alike[here, before] > 0
            track[rows[here[paired]]] = track[latest[before[paired]]]
        new = rows[track[rows] < 0]
        track[new], count = count + np.arange(len(new)), count + len(new)
        unseen = latest[(track[latest, None] != track[rows]).all(axis=1)]
        latest = np.concatenate([rows, unseen])[:_REMEMBERED]
    return track


def join(frame: Ints, tracks: Sequence[Ints]) -> Ints:
    """The rows of the first track, and of those that are never seen with it, as after a loss or a cut."""
    rows = tracks[0]
    for track in tracks[1:]:
        if not np.isin(frame[track], frame[rows]).any():
            rows = np.concatenate([rows, track])
    return rows
