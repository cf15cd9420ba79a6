"""A smooth curve through noisy samples, with its uncertainty: Gaussian-process regression in time."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from golfswing.arrays import Floats

_NOISE_M2 = np.geomspace(0.00003, 0.03, 13) ** 2


@dataclass(frozen=True)
class Kernel:
    """Covariances to choose from: a Matérn correlation at several time scales, and gains on the variance."""

    correlation: Callable[[Floats], Floats]
    scales_s: tuple[float, ...]
    gains: tuple[float, ...]


#: How a marker drifts against its neighbours: a shaft's bend, the slide of skin. Bends like a cubic spline.
DRIFT = Kernel(lambda r: (1 + r) * np.exp(-r), (0.05, 0.1), (1, 4))
#: How a marker moves through the room, which inertia keeps smooth to the third derivative.
TRAJECTORY = Kernel(
    lambda r: (1 + r + 0.4 * r**2 + r**3 / 15) * np.exp(-r),
    (0.015, 0.04, 0.1),
    tuple(4.0 ** np.arange(-2, 5)),
)


def predict(
    kernel: Kernel, seen_s: Floats, values_m: Floats, variance_m2: Floats, wanted_s: Floats
) -> tuple[Floats, Floats]:
    """The mean (G, 3) and covariance (3, G, G) at `wanted_s` (G,), from `values_m` (N, 3) around zero.

    Each axis has a typical `variance_m2` (3,), and takes the curve and noise that make its samples likeliest.
    """
    mean, covariance = np.empty((len(wanted_s), 3)), np.empty((3, len(wanted_s), len(wanted_s)))
    signal = variance_m2[:, None] * kernel.gains
    least = np.full(3, np.inf)
    for scale in kernel.scales_s:
        eigenvalues, basis = np.linalg.eigh(kernel.correlation(np.abs(seen_s[:, None] - seen_s) / scale))
        projected = (basis.T @ values_m).T
        # (axis, gain, noise, N): in this basis the samples are independent, whatever the gain and the noise.
        variances = signal[..., None, None] * np.maximum(eigenvalues, 0) + _NOISE_M2[:, None]
        costs = (projected[:, None, None] ** 2 / variances + np.log(variances)).sum(axis=-1)
        better = np.flatnonzero(costs.min(axis=(1, 2)) < least)
        across = kernel.correlation(np.abs(wanted_s[:, None] - seen_s) / scale) @ basis
        within = kernel.correlation(np.abs(wanted_s[:, None] - wanted_s) / scale)
        for axis in better:
            gain, noise = np.unravel_index(costs[axis].argmin(), costs[axis].shape)
            least[axis] = costs[axis, gain, noise]
            link = signal[axis, gain] * across
            weights = link / variances[axis, gain, noise]
            mean[:, axis] = weights @ projected[axis]
            covariance[axis] = signal[axis, gain] * within - weights @ link.T
            covariance[axis] += _NOISE_M2[noise] * np.eye(len(wanted_s))
    return mean, covariance
