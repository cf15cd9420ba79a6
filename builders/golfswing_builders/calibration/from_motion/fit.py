"""Robust least squares of a camera on all its evidence, with the uncertainty that remains."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.linalg import cho_factor, cho_solve

from golfswing.arrays import Floats
from golfswing_builders.calibration.from_motion.model import CameraModel
from golfswing_builders.calibration.from_motion.residuals import Evidence, Residuals

# The factors by which an error's standard deviation may exceed its least value.
_FACTORS = (1.0, 1.5, 2.2, 3.3, 5.0, 7.5, 11.0)
# A measurement this many standard deviations off has a quarter of its weight.
_OUTLIER_SD = 3.5
# How far a bump moves a camera, and the χ² that three such errors exceed once in a hundred times.
_BUMP_M, _MOVED_CHI2 = 0.03, 11.3
_FOLDS = 4
# Detections are held out in runs, as a frame is all but given away by its neighbours.
_RUN = 8


@dataclass(frozen=True, eq=False)
class Weights:
    """The factors on a piece of evidence's scatter and shared error, and each row's robust weight (N,)."""

    scatter: float
    shared: float
    robust: Floats


@dataclass(frozen=True, eq=False)
class Fit:
    model: CameraModel
    #: Of the model's unknowns.
    covariance: Floats
    evidence: Sequence[Evidence]
    weights: Sequence[Weights]


@dataclass(frozen=True, eq=False)
class _Terms:
    """One piece of evidence's share of the normal equations, and of −2 × the log likelihood."""

    hessian: Floats
    gradient: Floats
    cost: float


def fit_camera(model: CameraModel, evidence: Sequence[Evidence], slack_px: float) -> Fit:
    """The most probable camera, from a `model` that misses the evidence by about `slack_px`.

    Outliers are down-weighted by degrees, while the slack shrinks to the evidence's own error.
    """
    weights = [Weights(1, 1, np.ones(len(own.times_s))) for own in evidence]
    while True:
        rows = [own.residuals(model) for own in evidence]
        weights = [_reweighted(*pair, slack_px) for pair in zip(rows, weights, strict=True)]
        model, _ = _step(model, _all_terms(rows, weights, slack_px))
        slack_px *= 0.6
        if slack_px < 0.3:
            break
    for iteration in range(6):
        rows = [own.residuals(model) for own in evidence]
        weights = [_reweighted(*pair, 0) for pair in zip(rows, weights, strict=True)]
        if iteration in (0, 3):
            weights = _with_noise_scales(model, rows, weights)
        model, covariance = _step(model, _all_terms(rows, weights))
    return Fit(model, covariance, evidence, weights)


def held_in_place(fit: Fit) -> Fit:
    """The fit, with the camera drawn to where it was calibrated, unless the evidence says that it has left.

    A bump turns a camera and hardly moves it, and its distance is what one swing tells worst. The covariance
    stays that of the evidence alone, in case the camera did move.
    """
    model, step = fit.model, 1e-6
    moved_m = model.moved_m(model.unknowns)
    changes = step * np.eye(len(model.unknowns))
    slopes = np.column_stack([model.moved_m(model.unknowns + change) - moved_m for change in changes]) / step
    pull = np.linalg.solve(slopes @ fit.covariance @ slopes.T + _BUMP_M**2 * np.eye(3), moved_m)
    if moved_m @ pull > _MOVED_CHI2:
        return fit
    return replace(fit, model=replace(model, unknowns=model.unknowns - fit.covariance @ slopes.T @ pull))


def held_out_misses(fit: Fit) -> list[Floats]:
    """For each piece of evidence, the misses (N,) of its rows by cameras that were fitted without them."""
    rows = [own.residuals(fit.model) for own in fit.evidence]
    folds = [_folds(own) for own in fit.evidence]
    result = [np.full(len(own.misses), np.nan) for own in rows]
    for fold in range(_FOLDS):
        weights = [
            replace(w, robust=w.robust * (own != fold)) for w, own in zip(fit.weights, folds, strict=True)
        ]
        refitted, _ = _step(fit.model, _all_terms(rows, weights))
        for own, weight, own_folds, misses in zip(rows, weights, folds, result, strict=True):
            moved = own.misses + own.slopes @ (refitted.unknowns - fit.model.unknowns)
            # The markers' places on the shaft are fitted too, on the same frames as the camera.
            moved -= own.mounting @ cho_solve(cho_factor(_covariance(own, weight)), moved)
            misses[(own_folds == fold) & own.known] = moved[(own_folds == fold) & own.known]
    return result


def _folds(evidence: Evidence) -> np.ndarray:
    if evidence.clicked:
        return np.arange(len(evidence.times_s)) // 2 % _FOLDS
    return np.asarray(np.unique(evidence.times_s, return_inverse=True)[1] // _RUN % _FOLDS)


def _own_variance(rows: Residuals, weights: Weights, slack_px: float) -> Floats:
    return (rows.scatter * weights.scatter**2 + slack_px**2) / np.maximum(weights.robust * rows.known, 1e-9)


def _covariance(rows: Residuals, weights: Weights, slack_px: float = 0) -> Floats:
    return np.diag(_own_variance(rows, weights, slack_px)) + weights.shared**2 * rows.shared + rows.mounting


def _terms(rows: Residuals, weights: Weights, slack_px: float = 0) -> _Terms:
    factor = cho_factor(_covariance(rows, weights, slack_px), check_finite=False)
    solved = cho_solve(factor, np.column_stack([rows.slopes, rows.misses]), check_finite=False)
    cost = rows.misses @ solved[:, -1] + 2 * np.log(np.diag(factor[0])).sum()
    return _Terms(rows.slopes.T @ solved[:, :-1], rows.slopes.T @ solved[:, -1], float(cost))


def _all_terms(rows: Sequence[Residuals], weights: Sequence[Weights], slack_px: float = 0) -> list[_Terms]:
    return [_terms(*pair, slack_px) for pair in zip(rows, weights, strict=True)]


def _reweighted(rows: Residuals, weights: Weights, slack_px: float) -> Weights:
    """New robust weights for each pair of rows, by the miss that the shared errors do not explain."""
    factor = cho_factor(_covariance(rows, weights, slack_px), check_finite=False)
    left = _own_variance(rows, weights, slack_px) * cho_solve(factor, rows.misses, check_finite=False)
    squares = (left**2 / (rows.scatter * weights.scatter**2 + slack_px**2)).reshape(-1, 2).mean(axis=1)
    return replace(weights, robust=np.repeat(1 / (1 + squares / _OUTLIER_SD**2) ** 2, 2) * rows.known)


def _normal_equations(model: CameraModel, terms: Sequence[_Terms]) -> tuple[Floats, Floats]:
    """The covariance of the unknowns, and the gradient of the cost."""
    sd = model.prior_sd
    # In units of the prior, or seconds and radians side by side would make it ill-conditioned.
    hessian = np.eye(len(sd)) + sum(own.hessian for own in terms) * np.outer(sd, sd)
    gradient = (model.unknowns - model.prior) / sd**2 + sum(own.gradient for own in terms)
    return np.linalg.inv(hessian) * np.outer(sd, sd), gradient


def _step(model: CameraModel, terms: Sequence[_Terms]) -> tuple[CameraModel, Floats]:
    """One Gauss-Newton step, short enough that the slopes hold, and the covariance of the unknowns."""
    covariance, gradient = _normal_equations(model, terms)
    change = covariance @ gradient
    return replace(model, unknowns=model.unknowns - change / max(1, np.abs(change).max() / 0.3)), covariance


def _with_noise_scales(
    model: CameraModel, rows: Sequence[Residuals], weights: Sequence[Weights]
) -> list[Weights]:
    """The sizes of error under which each piece of evidence is likeliest, whatever the camera."""
    chosen = list(weights)
    terms = _all_terms(rows, weights)

    def cost(index: int, own: _Terms) -> float:
        covariance, gradient = _normal_equations(model, [*terms[:index], own, *terms[index + 1 :]])
        return float(own.cost - gradient @ covariance @ gradient - np.linalg.slogdet(covariance)[1])

    for index, own in enumerate(rows):
        for shared in (True, False):
            now = chosen[index]
            options = [replace(now, shared=f) if shared else replace(now, scatter=f) for f in _FACTORS]
            tried = [_terms(own, option) for option in options]
            best = int(np.argmin([cost(index, option) for option in tried]))
            chosen[index], terms[index] = options[best], tried[best]
    return chosen
