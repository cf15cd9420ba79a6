"""Fitting steady lengths, against cases that can be worked out on paper and against scipy."""

import numpy as np
import pytest
from scipy.optimize import minimize

from golfswing.geometry.lengths import link_vectors, steady_lengths

LINK, ONE_METRE, RIGID = [(0, 1)], np.array([1.0]), np.array([0.0005])


def information(*deviations_m, frames=1):
    """Of points, each with a standard deviation along x, y and z."""
    return np.tile([np.diag(np.power(one, -2.0) * np.ones(3)) for one in deviations_m], (frames, 1, 1, 1))


def test_a_link_that_looks_short_is_turned_along_the_axis_that_is_least_sure():
    points = np.array([[(0, 0, 0), (0.6, 0, 0.5)]])
    fitted = steady_lengths(points, information(1e-4, (1e-3, 1e-3, 0.5)), LINK, ONE_METRE, RIGID)
    assert fitted[0, 1] == pytest.approx((0.6, 0, 0.8), abs=1e-3)


def test_an_outlier_follows_the_others_and_does_not_drag_them():
    corners = np.array([(0, 0, 0), (1, 0, 0), (0, 1, 0), (0, 0, 1), (1, 1, 1.0)])
    links = [(a, b) for a in range(5) for b in range(a)]
    lengths, seen = np.linalg.norm(link_vectors(corners, links), axis=-1), corners.copy()
    seen[4] += 0.3
    fitted = steady_lengths(seen[None], information(*[0.01] * 5), links, lengths, np.full(10, 0.001))
    assert np.abs(fitted[0] - corners).max() < 0.002


def test_every_term_gives_the_minimum_that_scipy_finds():
    rng, links, pairs = np.random.default_rng(0), [(0, 1), (1, 2)], [(0, 2)]
    seen = np.array([(0, 0, 0), (1, 0, 0), (1, 0.5, 0)]) + rng.normal(0, 0.02, (4, 3, 3))
    roots = rng.normal(0, 20, (4, 4, 3, 3))
    known = roots @ roots.swapaxes(2, 3)
    lengths, give, drift = np.array([1, 0.5]), np.array([0.01, 0.02]), np.array([0.03, 0.05, np.inf])
    step = np.tile([0.01, np.inf, np.inf], (3, 1))

    def cost(flat):
        points = flat.reshape(seen.shape)
        moves = np.concatenate([points - seen, link_vectors(points - seen, pairs)], axis=1)
        squares = np.einsum("tmi,tmij,tmj->tm", moves, known, moves)
        others = [
            (np.linalg.norm(link_vectors(points, links), axis=-1) - lengths) / give,
            np.diff(points - seen, axis=0) / drift[:, None],
            np.diff(points, axis=0) / step[..., None],
        ]
        return (
            9 * np.log1p(squares[:, :3] / 9).sum() + squares[:, 3].sum() + sum((x**2).sum() for x in others)
        )

    fitted = steady_lengths(seen, known, links, lengths, give, drift, pairs=pairs, step_m=step)
    assert np.abs(fitted - seen).max() > 0.02
    assert fitted.ravel() == pytest.approx(minimize(cost, seen.ravel()).x, abs=1e-3)


def test_a_long_track_has_no_seams():
    points = np.zeros((1300, 2, 3))
    points[:, 1, 0] = 1.02 + 0.01 * np.sin(np.arange(1300) / 30)
    known = information(0.02, 0.02, frames=1300)
    fitted = steady_lengths(points, known, LINK, ONE_METRE, RIGID, np.full(2, 0.01))
    assert fitted[:, 0, 0] == pytest.approx((points[:, 1, 0] - 1) / 2, abs=1e-4)
