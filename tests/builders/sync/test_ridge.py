from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from golfswing_builders.sync.measure.ridge import find_ridges

STATIONS, COLUMNS = np.arange(16)[:, None], np.arange(101)


def find_ridge(strip, widest_px):
    """Among other strips, which must make no difference."""
    ridges = find_ridges(np.array([noise(1), strip, noise(2)]), np.array([33, widest_px, 3]))
    assert set(ridges.strips) <= {1}
    return (
        SimpleNamespace(stations=ridges.stations[0], columns=ridges.columns[0])
        if len(ridges.strips)
        else None
    )


def noise(seed):
    return np.random.default_rng(seed).normal(0, 1, (16, 101)).astype(np.float32)


@given(st.floats(35, 65), st.floats(35, 65), st.floats(1.5, 20), st.integers(0, 999))
def test_the_middle_of_a_smear_is_found_whether_it_is_light_or_dark(first, last, width, seed):
    middle = first + (last - first) * STATIONS / 15
    cover = np.clip(width / 2 + 0.5 - np.abs(COLUMNS - middle), 0, 1)
    strip = noise(seed) + 25 * cover * np.where(STATIONS < 8, 1, -1)
    ridge = find_ridge(strip.astype(np.float32), 33)
    assert ridge.columns == pytest.approx(first + (last - first) * ridge.stations / 15, abs=0.5)


@given(st.integers(0, 999), st.floats(0, 100))
def test_neither_noise_nor_an_edge_is_a_line(seed, height):
    assert find_ridge((noise(seed) + height * (COLUMNS > 40 + STATIONS)).astype(np.float32), 9) is None


def test_only_the_part_that_is_not_hidden_is_reported():
    strip = noise(0)
    strip[:, 30] += 20
    strip[:7] = np.nan
    ridge = find_ridge(strip, 3)
    assert ridge.stations.tolist() == [7, 15]
    assert ridge.columns == pytest.approx([30, 30], abs=0.2)
