"""Confidence intervals by resampling whole swings: the frames of one swing are far from independent."""

import math
from collections.abc import Mapping

import numpy as np

from golfswing.arrays import Ints
from golfswing_eval.metrics.weights import MetricFunction, Weights

Interval = tuple[float, float]

RESAMPLES = 500
#: Two swings leave one degree of freedom, and an interval that says nothing.
MIN_SWINGS = 3
# With more swings than this, they are resampled in this many fixed blocks.
_MAX_BLOCKS = 200


def is_share(metric: str) -> bool:
    """Whether a metric runs from 0 to 1. All others are errors."""
    return metric.startswith(("AP", "AR", "PC")) or metric.endswith("_share")


def intervals(
    compute: MetricFunction,
    estimates: Mapping[str, float | None],
    swings: Ints | None,
    *,
    differences: bool = False,
) -> dict[str, Interval | None]:
    """95% intervals: the estimate ± Student's t × the bootstrap's standard error. None if meaningless.

    A test split often has five swings or fewer, and percentiles of the resamples are then much too narrow.
    """
    found: dict[str, Interval | None] = dict.fromkeys(estimates)
    if swings is None or (count := min(int(swings.max()) + 1, _MAX_BLOCKS)) < MIN_SWINGS:
        return found
    from scipy.special import stdtrit
    from threadpoolctl import threadpool_limits

    draws = np.random.default_rng(0).multinomial(count, np.full(count, 1 / count), RESAMPLES)
    with threadpool_limits(1, "blas"):  # On these small matrices, more threads only cost CPU time.
        resampled = compute(Weights(swings % count, np.vstack([draws, np.eye(count)]), False))
    for name, values in resampled.items():
        # A metric may rest on fewer swings than there are, such as those whose impact is known.
        estimate, n = estimates[name], int(np.isfinite(values[RESAMPLES:]).sum())
        if estimate is not None and n >= MIN_SWINGS:
            error = np.nanstd(values[:RESAMPLES], ddof=1) * math.sqrt(n / (n - 1))
            found[name] = _within_range(name, estimate, float(stdtrit(n - 1, 0.975) * error), n, differences)
    return found


def _within_range(metric: str, estimate: float, reach: float, swings: int, signed: bool) -> Interval | None:
    """The interval, held to what the metric can be. None where the swings are too few for their spread."""
    low, high = estimate - reach, estimate + reach
    most = 180 if metric.endswith("_deg") else math.inf
    if signed:
        most = 1 if is_share(metric) else most
        return (max(low, -most), min(high, most)) if reach < most else None
    if not is_share(metric):
        return (max(low, 0.0), high) if low > -1e-9 and high <= most else None
    if min(estimate, 1 - estimate) < 1e-9:  # Resampling finds no spread. This is Clopper and Pearson's bound.
        margin = 1 - 0.025 ** (1 / swings)
        low, high = estimate - margin, estimate + margin
    return (max(low, 0.0), min(high, 1.0)) if low > 0 or high < 1 else None
