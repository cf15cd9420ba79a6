import struct
from pathlib import Path

import ezc3d
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from golfswing_builders.cli.describe import describe_mocap
from golfswing_builders.mocap.markers import Markers
from golfswing_builders.mocap.read import read_mocap
from golfswing_builders.mocap.write import write_c3d
from golfswing_schemas.errors import GolfSwingError


def some_markers(frames=20, count=3, rate_hz=100.0, skipped=0, seed=0):
    rng = np.random.default_rng(seed)
    positions = rng.uniform(-3, 3, (frames, count, 3))
    positions[rng.random((frames, count)) < 0.2] = np.nan
    return Markers(tuple(f"M{index}" for index in range(count)), positions, rate_hz, skipped / rate_hz)


@pytest.fixture
def trial(tmp_path):
    write_c3d(tmp_path / "trial.c3d", some_markers())
    return tmp_path / "trial.c3d"


def gaps(markers):
    return np.isnan(markers.positions_m).all(axis=-1).sum()


@pytest.mark.parametrize("encoding", ["pi", "pr", "vi", "vr"])
def test_intel_and_dec_encodings_agree(samples, encoding):
    markers = read_mocap(samples / f"c3d/Eb015{encoding}.c3d")
    assert (markers.positions_m.shape, markers.rate_hz, gaps(markers)) == ((450, 26, 3), 50, 226)
    assert (len(markers.labels), markers.labels[0]) == (26, "RFT1")
    assert markers.positions_m[0, 0] == pytest.approx([0.248583, 0.226833, 0.037417], abs=1e-6)


@pytest.mark.parametrize("encoding", ["si", "sr"])
def test_mips_is_refused_by_name(samples, encoding):
    with pytest.raises(GolfSwingError, match="MIPS"):
        read_mocap(samples / f"c3d/Eb015{encoding}.c3d")


@pytest.mark.parametrize(
    ("name", "per_metre", "count", "start_s"),
    [
        ("c3d/Gait.c3d", 1000, 33, 0),
        ("c3d/MotionMonitorC3D.c3d", 1, 8, 0),
        ("c3d/walkingOptiTrack.c3d", 1000, 12, 0),
        ("c3d/PiG_Motion-FlatFoot-Hole.c3d", 1000, 35 + 78, 1.42),
        ("gears/driver.c3d", 1, 38, 0),
    ],
)
def test_samples_are_those_of_ezc3d(samples, name, per_metre, count, start_s):
    markers = read_mocap(samples / name)
    expected = ezc3d.c3d(str(samples / name))["data"]["points"][:3, :count].T / per_metre
    np.testing.assert_allclose(markers.positions_m, expected, atol=1e-6)
    assert markers.start_s == start_s


def test_wrong_analog_group_does_not_shift_the_samples(samples):
    with pytest.raises(GolfSwingError, match="states no units"):
        read_mocap(samples / "c3d/dynamic.C3D")
    markers = read_mocap(samples / "c3d/dynamic.C3D", "mm")
    assert gaps(markers) == 3572
    assert np.nanmax(np.abs(np.diff(markers.positions_m, axis=0))) < 0.3


def test_units_may_repeat_but_not_contradict_the_file(trial):
    assert read_mocap(trial, "mm").labels == ("M0", "M1", "M2")
    with pytest.raises(GolfSwingError, match=r'in mm, but units = "m"'):
        read_mocap(trial, "m")


@given(st.integers(1, 40), st.sampled_from([1, 5, 300]), st.sampled_from([59.94, 100.0]), st.integers(0, 500))
def test_round_trip(tmp_path_factory, frames, count, rate_hz, skipped):
    path = tmp_path_factory.mktemp("c3d") / "trial.c3d"
    markers = some_markers(frames, count, rate_hz, skipped, seed=frames)
    write_c3d(path, markers)
    back = read_mocap(path)
    assert (back.labels, back.rate_hz, back.start_s) == (markers.labels, rate_hz, markers.start_s)
    np.testing.assert_allclose(back.positions_m, markers.positions_m, atol=1e-6)


def test_writing_twice_gives_the_same_bytes(trial):
    write_c3d(trial.with_stem("again"), some_markers())
    assert trial.with_stem("again").read_bytes() == trial.read_bytes()


@pytest.mark.parametrize("name", ["swing.C3D", "swing", "Müller/Schläger.c3d"])
def test_any_name_is_written_as_given(name, trial, monkeypatch):
    real_write = ezc3d.c3d.write

    def write_as_on_windows(self, path):
        if path.isascii():
            real_write(self, path)

    monkeypatch.setattr(ezc3d.c3d, "write", write_as_on_windows)
    write_c3d(path := trial.parent / "out" / name, some_markers())
    assert [file for file in (trial.parent / "out").rglob("*") if file.is_file()] == [path]
    assert path.read_bytes() == trial.read_bytes()


@pytest.mark.parametrize("size", [None, 2000])
def test_a_failed_write_is_told_and_spares_the_old_file(size, trial, monkeypatch):
    before = trial.read_bytes()
    monkeypatch.setattr(ezc3d.c3d, "write", lambda _, path: size and Path(path).write_bytes(before[:size]))
    with pytest.raises(GolfSwingError, match="could not be written"):
        write_c3d(trial, some_markers(seed=1))
    assert (list(trial.parent.iterdir()), trial.read_bytes()) == ([trial], before)


def test_writing_refuses_a_start_between_frames(tmp_path):
    with pytest.raises(GolfSwingError, match="whole frame"):
        write_c3d(tmp_path / "trial.c3d", some_markers(skipped=0.5))


def test_a_file_cut_anywhere_is_refused(trial):
    content = trial.read_bytes()
    data_end = (struct.unpack_from("<H", content, 16)[0] - 1) * 512 + 20 * 3 * 16
    for size in [*range(2, data_end, 97), data_end - 1]:
        trial.write_bytes(content[:size])
        with pytest.raises(GolfSwingError, match=r"trial\.c3d: the file is cut short"):
            read_mocap(trial)


def test_a_parameter_of_the_wrong_size_is_refused(trial):
    content = bytearray(trial.read_bytes())
    content[content.index(b"LABELS") + 10] = 200
    trial.write_bytes(content)
    with pytest.raises(GolfSwingError, match="parameters are damaged"):
        read_mocap(trial)


def test_frames_past_the_headers_range_come_from_the_trial_group(tmp_path):
    file = ezc3d.c3d()
    for name, value in {"RATE": [100], "UNITS": ["mm"], "LABELS": ["A"]}.items():
        file["parameters"]["POINT"][name]["value"] = value
    file["data"]["points"] = np.ones((4, 1, 10))
    file.add_parameter("TRIAL", "ACTUAL_START_FIELD", [101, 1])
    file.add_parameter("TRIAL", "ACTUAL_END_FIELD", [110, 1])
    file.write(str(path := tmp_path / "late.c3d"))
    content = bytearray(path.read_bytes())
    struct.pack_into("<2H", content, 6, 101, 110)
    path.write_bytes(content)
    markers = read_mocap(path)
    assert (markers.start_s, len(markers.positions_m)) == (656.36, 10)


def test_exact_zeros_are_a_gap(tmp_path):
    write_c3d(tmp_path / "a.c3d", Markers(("A",), np.array([[[0, 0, 0]], [[0, 0, 1.0]]]), 100, 0))
    assert describe_mocap(read_mocap(tmp_path / "a.c3d"))["markers"] == {
        "A": {"missing": 1, "first_m": [0, 0, 1]}
    }


def test_describe_keeps_repeated_labels_apart():
    markers = Markers(("A", "A"), np.array([[[1.0, 2, 3], [np.nan] * 3]]), 50.0, 2.0)
    described = {"A": {"missing": 0, "first_m": [1, 2, 3]}, "A (2)": {"missing": 1, "first_m": None}}
    assert describe_mocap(markers) == {"rate_hz": 50, "frames": 1, "start_s": 2, "markers": described}


def test_what_is_no_mocap_file(tmp_path):
    (tmp_path / "folder.c3d").mkdir()
    for name, text in {"empty.c3d": "", "text.c3d": "hello", "film.mp4": "x"}.items():
        (tmp_path / name).write_text(text)
    causes = {
        "folder.c3d": "is a folder",
        "absent.c3d": "no such file",
        "empty.c3d": "is empty",
        "text.c3d": "not a C3D",
        "film.mp4": "no mocap file",
        "long" * 70 + ".c3d": "cannot be read|no such file",
    }
    for name, cause in causes.items():
        with pytest.raises(GolfSwingError, match=f"{name}: .*{cause}"):
            read_mocap(tmp_path / name)
