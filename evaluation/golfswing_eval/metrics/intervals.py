"""Confidence intervals by resampling whole swings: the frames of one swing are far from independent."""

from collections.abc import Callable

import numpy as np

from golfswing.arrays import Floats, Ints

#: From a weight for each frame to metrics, NaN where undefined.
Measure = Callable[[Floats], dict[str, float]]
Interval = tuple[float, float]

RESAMPLES = 500


def intervals(measure: Measure, swings: Ints | None, frames: int) -> dict[str, Interval | None]:
    """95% intervals: the estimate ± Student's t × the bootstrap's standard error.

    A test split often has five swings or fewer, and percentiles of the resamples are then much too narrow.
    """
    from scipy.special import stdtrit

    estimates = measure(np.ones(frames))
    found: dict[str, Interval | None] = dict.fromkeys(estimates)
    if swings is None or (count := int(swings.max()) + 1) < 2:
        return found
    draws = np.random.default_rng(0).multinomial(count, np.full(count, 1 / count), RESAMPLES)
    resampled = [measure(draw.astype(np.float64)[swings]) for draw in draws]
    alone = [measure((swings == swing).astype(np.float64)) for swing in range(count)]
    for name, estimate in estimates.items():
        # A metric may rest on fewer swings than there are, such as those whose impact is known.
        n = sum(not np.isnan(metrics[name]) for metrics in alone)
        if n >= 2:
            error = np.nanstd([metrics[name] for metrics in resampled], ddof=1) * np.sqrt(n / (n - 1))
            reach = float(stdtrit(n - 1, 0.975) * error)
            found[name] = (estimate - reach, estimate + reach)
    return found
