"""Which frame of which swing an image shows, told by its keypoints.

The names of the authors' images say nothing reliable of subject, swing or frame. Their numbers are used for
one thing: to tell apart frames that look alike, in a video whose other images all agree with the numbering.
"""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.spatial import KDTree

from golfswing.arrays import Ints
from golfswing_builders.importing.golfpose.annotations import Picture
from golfswing_builders.importing.golfpose.sequences import FilmedSwing

#: No coordinate of a pair differs by more. This admits labels that were cut to whole pixels.
MAX_TOLERANCE_PX = 1.5
#: float32 arithmetic alone makes differences of a tenth of this.
_MIN_TOLERANCE_PX = 0.01
_MIN_POINTS = 5
_NOWHERE_PX = 1e9


@dataclass(frozen=True)
class Pairing:
    """Pictures and views go by their index."""

    #: The view and frame of each picture that is certain.
    frames: dict[int, tuple[int, int]]
    #: For each picture, the views in which some frame fits it.
    fits: list[set[int]]
    tolerance_px: float


def video_and_number(name: str) -> tuple[str, int | None]:
    """'S1/a/a_000490.jpg' is image 490 of the video 'S1/a/a_'."""
    stem = name.rpartition(".")[0]
    digits = re.search(r"(?<![0-9])[0-9]{1,9}\Z", stem)
    return (stem[: digits.start()], int(digits[0])) if digits else (name.rpartition("/")[0], None)


def pair(pictures: Sequence[Picture], views: Sequence[FilmedSwing]) -> Pairing:
    # All frames of all views are numbered as one run of rows.
    lengths = [len(view.pixels) for view in views]
    view_of, starts = np.repeat(np.arange(len(views)), lengths), np.cumsum([0, *lengths])
    candidates, tolerance_px = _candidates(pictures, views, view_of)

    videos: dict[str, dict[int, int]] = {}
    for index, picture in enumerate(pictures):
        video, number = video_and_number(picture.name)
        if number is not None and len(candidates[index]):
            videos.setdefault(video, {})[index] = number
    rows = {index: int(found[0]) for index, found in enumerate(candidates) if len(found) == 1}
    for numbers in videos.values():
        _follow_numbers(numbers, candidates, view_of, starts, rows)

    claims = Counter(rows.values())
    frames = {
        index: (int(view_of[row]), int(row - starts[view_of[row]]))
        for index, row in rows.items()
        if claims[row] == 1
    }
    return Pairing(frames, [set(view_of[found].tolist()) for found in candidates], tolerance_px)


def _candidates(
    pictures: Sequence[Picture], views: Sequence[FilmedSwing], view_of: Ints
) -> tuple[list[Ints], float]:
    """The rows that fit each picture, and the tolerance, which follows how finely the labels were written."""
    pixels = np.nan_to_num(np.concatenate([view.pixels for view in views]), nan=_NOWHERE_PX)
    sizes = np.array([view.calibration.size_px for view in views])[view_of]
    alike: dict[tuple[tuple[int, int], bytes], list[int]] = {}
    for index, picture in enumerate(pictures):
        if np.count_nonzero(picture.visibility) >= _MIN_POINTS:
            alike.setdefault((picture.size_px, (picture.visibility > 0).tobytes()), []).append(index)

    near: dict[int, tuple[Ints, np.ndarray]] = {}
    for (size_px, _), members in alike.items():
        labelled = pictures[members[0]].visibility > 0
        rows = np.flatnonzero((sizes == size_px).all(axis=1))
        if not len(rows):
            continue
        points = pixels[rows][:, labelled].reshape(len(rows), -1)
        tree = KDTree(points, balanced_tree=False)
        for index in members:
            own = pictures[index].pixels[labelled].ravel()
            if found := tree.query_ball_point(own, MAX_TOLERANCE_PX, p=np.inf):
                near[index] = rows[found], np.abs(points[found] - own).max(axis=1)

    typical_px = np.median([gaps.min() for _, gaps in near.values()]) if near else 0
    tolerance_px = float(np.clip(2 * typical_px, _MIN_TOLERANCE_PX, MAX_TOLERANCE_PX))
    candidates = [np.empty(0, np.int64)] * len(pictures)
    for index, (rows, gaps) in near.items():
        candidates[index] = rows[gaps <= tolerance_px]
    return candidates, tolerance_px


def _follow_numbers(
    numbers: dict[int, int], candidates: list[Ints], view_of: Ints, starts: Ints, rows: dict[int, int]
) -> None:
    """Update `rows` for one video, where its image numbers and a view's frames differ by a constant."""
    votes = Counter((int(view_of[rows[i]]), rows[i] - number) for i, number in numbers.items() if i in rows)
    settled: set[int] = set()
    for (view, shift), count in votes.most_common():
        if count < 2 or view in settled:
            continue
        settled.add(view)
        expected = {i: n + shift for i, n in numbers.items() if starts[view] <= n + shift < starts[view + 1]}
        if all(row in candidates[index] for index, row in expected.items()):
            # An image from before or after the swing may look like its first or last frame.
            for index in numbers.keys() - expected.keys():
                if index in rows and view_of[rows[index]] == view:
                    del rows[index]
            rows.update(expected)
