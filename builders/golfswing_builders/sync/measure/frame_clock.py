"""Whether each frame was taken at its stated time, by a hidden Markov model.

A frame's state is its delay against the fitted clock. The delay seldom changes, except where a frame seems
dropped or repeated. Each detection of a moving shaft favours one delay. That gives every frame, with or
without a detection, a probability for each delay.
"""

import numpy as np

from golfswing.arrays import Floats, Mask
from golfswing_builders.sync import limits
from golfswing_builders.sync.measure.shaft_fit import ShaftFit

#: How much later than its stated time a frame may have been taken. The first is 0.
DELAYS_S = np.concatenate([[0], *(sign * np.geomspace(0.0007, 0.25, 24) for sign in (1, -1))])
# A true delay lies up to this share from the nearest of those.
_DELAY_SPACING = 0.13
# The log likelihood of a false detection, against that of a perfect detection.
_OUTLIER_LOG_LIKELIHOOD = -7.0
# Detections that are closer in time than this have correlated errors, and count as one.
_CORRELATED_S = 0.01
# The probability that the video's clock jumps at a break, and at any other frame.
_JUMP_AT_BREAK, _JUMP_ELSEWHERE = 0.3, 1e-6
# The probability that a delay other than 0 changes at the next frame, as it does in a slow-motion ramp.
_JUMP_WHILE_OFF = 0.2
# Each wrong delay is this likely at the first frame, so that one before a break is not ruled out.
_OFF_AT_START = 0.01


def timing_scatter_s(fit: ShaftFit) -> float:
    """How far the times of frames stray from the mean of their two neighbours', by the upper quartile.

    It is 0 if too few consecutive frames show the shaft moving fast enough to tell.
    """
    weights = fit.speeds_px_s / fit.errors_px**2
    precision = (weights * fit.speeds_px_s).sum(axis=1) + 1e-9
    delays_s = -(weights * fit.misses_px).sum(axis=1) / precision
    rest = np.abs((fit.misses_px + delays_s[:, None] * fit.speeds_px_s) / fit.errors_px).max(axis=1)
    timed = (precision > limits.UNEVEN_S**-2) & (rest < 2)
    triples = timed[:-2] & timed[1:-1] & timed[2:] & (fit.seen.frames[2:] - fit.seen.frames[:-2] == 2)
    deviations_s = np.abs(np.diff(delays_s, 2))[triples] / 2
    return float(np.quantile(deviations_s, 0.75)) if len(deviations_s) >= limits.LEAST_DETECTIONS else 0.0


def delay_evidence(fit: ShaftFit, period_s: float) -> Floats:
    """(N, delays): the log likelihood of each detection, if its frame was taken that much later."""
    moves = fit.speeds_px_s[:, None] * DELAYS_S[:, None]
    variances = np.square(1.5 * fit.errors_px[:, None]) + np.square(_DELAY_SPACING * moves)
    squares = (np.square(fit.misses_px[:, None] + moves) / variances).sum(axis=-1)
    widening = np.log(variances / variances[:, :1]).mean(axis=-1)
    weight = min(1.0, period_s / _CORRELATED_S)
    return np.asarray(weight * np.logaddexp(-(squares + widening) / 2, _OUTLIER_LOG_LIKELIHOOD))


def delay_probabilities(evidence: Floats, breaks: Mask) -> Floats:
    """(N, delays): the probability of each delay in each frame, by the forward-backward algorithm."""
    transitions, others = [], len(DELAYS_S) - 1
    for jump in (_JUMP_ELSEWHERE, _JUMP_AT_BREAK):
        matrix = np.full((others + 1, others + 1), max(jump, _JUMP_WHILE_OFF) / others)
        matrix[0, 1:], matrix[1:, 0] = jump / others, jump
        np.fill_diagonal(matrix, 0)
        transitions.append(matrix + np.diag(1 - matrix.sum(axis=1)))
    likelihood = np.exp(evidence - evidence.max(axis=1, keepdims=True))
    forward, backward = np.ones((2, *likelihood.shape))
    belief = np.append(1, np.full(others, _OFF_AT_START))
    for frame, broken in enumerate(breaks.tolist()):
        belief = belief @ transitions[broken] * likelihood[frame]
        forward[frame] = belief = belief / belief.sum()
    for frame in range(len(likelihood) - 1, 0, -1):
        belief = transitions[int(breaks[frame])] @ (likelihood[frame] * backward[frame])
        backward[frame - 1] = belief / belief.sum()
    posterior = forward * backward
    return np.asarray(posterior / posterior.sum(axis=1, keepdims=True))
