import numpy as np
import pytest

from golfswing_builders.mocap.markers import Markers
from golfswing_builders.mocap.select import find_markers, reorient
from golfswing_schemas.errors import GolfSwingError


def labelled(labels):
    names = tuple(labels.split())
    return Markers(names, np.zeros((1, len(names), 3)), 100.0, 0.0)


@pytest.mark.parametrize(
    ("labels", "names", "prefixes", "expected"),
    [
        ("LASI RASI", "rasi LASI", [], [1, 0]),
        ("A:LASI Club:hosel", "lasi Hosel", [], [0, 1]),
        ("A:LASI B:LASI Club:hosel", "LASI hosel", ["b:"], [1, 2]),
        ("A:LASI B:LASI", "B:LASI", [], [1]),
        ("A_LASI B_LASI", "LASI", ["B"], [1]),
        ("LASI B:LASI", "LASI", [""], [0]),
        ("Marker_2:2:1 A:Marker_3:3:1", "marker_3:3:1 Marker_2:2:1", [], [1, 0]),
        ("pv4 PV4", "PV4", [], [1]),
    ],
)
def test_found(labels, names, prefixes, expected):
    assert find_markers(labelled(labels), names.split(), prefixes) == expected


@pytest.mark.parametrize(
    ("labels", "names", "prefixes", "message"),
    [
        ("A:LASI B:LASI", "LASI", [], "'A', 'B' each have 'LASI'. Set the trial's `prefix`"),
        ("RKNE RKNE", "RKNE", [], "2 markers are labelled 'RKNE'.*`prefix`"),
        ("A:LASI A:RASI B:LASI", "LASI RASI", ["B"], "no marker 'RASI'"),
        ("Golfer:LASI", "LASI", ["Golfr"], "Did you mean 'Golfer'"),
        ("Marker_2:2:1", "2:1", [], "no marker '2:1'"),
        ("LASI RKNE", "LASIS RKNEE hosel", [], "(?s)mean 'LASI'.*mean 'RKNE'.*'hosel'. Known: LASI, RKNE"),
    ],
)
def test_refused(labels, names, prefixes, message):
    with pytest.raises(GolfSwingError, match=message):
        find_markers(labelled(labels), names.split(), prefixes)


def test_reorient_names_the_files_axis_for_each_of_the_worlds():
    markers = Markers(("A",), np.array([[[1.0, 2, 3]]]), 100.0, 0.0)
    assert reorient(markers, ("x", "-z", "y")).positions_m.tolist() == [[[1, -3, 2]]]
