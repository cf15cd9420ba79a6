"""How the errors of single frames are averaged."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from golfswing.arrays import Floats, Ints, Mask
from golfswing.labels import Labels, clip_slices
from golfswing_eval.intervals import Measure

WINDOW = 243


@dataclass(frozen=True, eq=False)
class Counting:
    #: (frames,) How often each frame counts, and how often the step that ends on it does.
    frames: Floats
    steps: Floats
    #: (frames,) Errors are pooled within each of these, and the pools are averaged.
    pool: Ints


def each_once(count: int) -> Counting:
    return Counting(np.ones(count), np.ones(count), np.zeros(count, np.int64))


def paper_windows(labels: Labels, has_truth: Mask) -> Counting:
    """The authors' count. Each clip is cut into windows of 243 frames, and every slot of a window counts.

    The last window is moved back to end on the last frame; a shorter clip is padded with its last frame.
    Subjects and cameras are pooled by the trial's name.
    """
    frames, steps = np.zeros(len(has_truth)), np.zeros(len(has_truth))
    for clip in clip_slices(labels):
        rows = clip.start + np.flatnonzero(has_truth[clip])
        if not len(rows):
            continue
        # An import may have images from before or after the authors' 3D, which their script never sees.
        first, end = rows[0], rows[-1] + 1
        for start in range(first, end, WINDOW):
            start = max(min(start, end - WINDOW), first)
            stop = min(start + WINDOW, end)
            frames[start:stop] += 1
            frames[stop - 1] += WINDOW - (stop - start)
            steps[start + 1 : stop] += 1
    return Counting(frames, steps, np.unique(labels["trial"], return_inverse=True)[1])


def averaging(errors: Mapping[str, tuple[Floats, Floats]], pool: Ints) -> Measure:
    """Weighted means. Each entry is errors (frames, any), NaN left out, and how often each frame counts."""
    sums = np.column_stack([np.nansum(error, axis=1) * times for error, times in errors.values()])
    counts = np.column_stack([np.isfinite(error).sum(axis=1) * times for error, times in errors.values()])
    members = [np.flatnonzero(pool == number) for number in np.unique(pool)]
    blocks = [(rows, sums[rows], counts[rows]) for rows in members]

    def measure(weights: Floats) -> dict[str, float]:
        total, shares = np.zeros(len(errors)), np.zeros(len(errors))
        for rows, block_sums, block_counts in blocks:
            weight = weights[rows]
            if weight.any():
                count = weight @ block_counts
                # In a resampling, a pool whose swing was drawn twice must itself count twice.
                share = (count > 0) * weight[weight > 0].mean()
                total += share * (weight @ block_sums) / np.where(count > 0, count, 1)
                shares += share
        with np.errstate(invalid="ignore"):
            return dict(zip(errors, (total / shares).tolist(), strict=True))

    return measure
