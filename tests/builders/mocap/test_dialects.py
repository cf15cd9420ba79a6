"""Files as other tools write them."""

import re
from pathlib import Path

import ezc3d
import numpy as np
import pytest

from golfswing.geometry.track import Track
from golfswing_builders.cli.describe import describe_file
from golfswing_builders.mocap.read import read_mocap
from golfswing_builders.mocap.select import find_markers
from golfswing_schemas.errors import GolfSwingError
from tests.builders.mocap.texts import EXPECTED_M, MOTIVE, QTM, TRC, without_line

DATA = Path(__file__).parent / "data"


def read(text, folder):
    (folder / "trial.txt").write_text(text)
    return read_mocap(folder / "trial.txt")


@pytest.mark.parametrize(
    ("name", "rate_hz", "frames"),
    [
        ("doubled-tabs.trc", 120, 6),
        ("space-separated.trc", 100, 6),
        ("webcam-clock.trc", 29 / 0.968, 30),
        ("short-labels-record.c3d", 100, 8),
        ("unit-cut-to-four.c3d", 60, 8),
        ("motive.csv", 120, 5),
    ],
)
def test_dialects(name, rate_hz, frames):
    markers = read_mocap(DATA / name)
    assert (markers.rate_hz, markers.start_s, markers.positions_m.shape) == (rate_hz, 0, (frames, 9, 3))
    hip, head = markers.positions_m[0, find_markers(markers, ["RHip", "Head"])]
    assert [*hip, *head] == pytest.approx([-0.1, 0, 0.95, 0, -0.15, 1.68])


def test_a_name_in_windows_1252_is_found_and_another_encoding_is_named():
    markers = read_mocap(DATA / "windows-codepage-names.c3d")
    assert markers.positions_m[0, find_markers(markers, ["Tête"])[0]] == pytest.approx([0, -0.15, 1.68])
    with pytest.raises(GolfSwingError, match="encoding"):
        find_markers(markers, ["Голова"])


def test_uneven_samples_keep_their_stated_times(tmp_path):
    """A wrist circles at 6 m/s before a camera whose clock is 29.6 Hz, and up to 4 ms from even."""
    times = (2 + np.arange(60) / 29.6 + np.random.default_rng(0).uniform(-0.004, 0.004, 60)).round(3)
    truth = np.column_stack([np.cos(6 * times), np.sin(6 * times), np.ones(60)])
    rows = ["\t".join(map(str, [frame, times[frame], *truth[frame]])) for frame in range(60)]
    rows[30] = f"30\t{times[30]}\t\t\t"
    header = "DataRate\tUnits\n29\tm\nFrame#\tTime\tA\n\t\tX1\tY1\tZ1\n"
    markers = read(header + "\n".join(rows) + "\n", tmp_path)
    track = Track(markers.positions_m, np.ones((60, 1), np.uint8), markers.rate_hz, markers.start_s)
    errors = np.linalg.norm(track.at(times)[0][:, 0] - truth, axis=1)
    assert np.isnan(errors[30])
    assert np.isnan(errors).sum() <= 5
    assert np.nanmax(errors) < 0.0002  # Taken as even, they would be 24 mm off.


def test_a_trc_of_spaces_alone_cannot_leave_a_gap_empty(tmp_path):
    spaced = re.sub(r"\t+", "  ", TRC.replace("1.01\t\t\t", "1.01\tNaN\tNaN\tNaN"))
    np.testing.assert_allclose(read(spaced, tmp_path).positions_m, EXPECTED_M)
    with pytest.raises(GolfSwingError, match="line 8 lacks values"):
        read(spaced.replace("NaN", ""), tmp_path)


def without_frames(text):
    return re.sub(r"(?m)^(10\d\t1\.0\d|Frame\tTime)\t", "", text)


@pytest.mark.parametrize(
    ("text", "start_s"),
    [
        (without_line(QTM, "Sub:A X"), 1),
        (without_frames(QTM), 0),
        (without_frames(without_line(QTM, "Sub:A X")), 0),
        (without_frames(QTM).replace("0.0\t0.0\t0.0", "\t\t"), 0),
        (QTM.replace("0.0\t0.0\t0.0", "NULL\tNULL\tNULL"), 1),
        (re.sub(r"(?m)^(10\d\t1\.0\d|Frame\tTime)\t", r"\1\tSMPTE\t", QTM), 1),
    ],
    ids=["no headings", "no frames", "neither", "empty gaps", "null gaps", "timecode"],
)
def test_qtm_layouts(text, start_s, tmp_path):
    markers = read(text, tmp_path)
    assert (markers.labels, markers.start_s) == (("Sub:A", "Sub:B"), start_s)
    np.testing.assert_allclose(markers.positions_m, EXPECTED_M)


def test_a_real_qtm_export(samples):
    markers = read_mocap(samples / "vendors/qtm.tsv")
    assert (markers.labels[0], markers.rate_hz, markers.positions_m.shape) == (
        "cylinder_tip",
        250,
        (1250, 5, 3),
    )
    assert markers.positions_m[0, 0] * 1000 == pytest.approx([-395.029, 382.589, 1186.407])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (QTM.replace("\t3D", "\t6D"), "QTM's 6D data"),
        (without_line(without_frames(QTM), "1032.25"), "holds 3 of its 4 frames"),
        (QTM.replace("Sub:B X", "Sub:C X"), "each of MARKER_NAMES"),
        (MOTIVE.replace(",Marker", ",Bone"), "turn Markers on"),
        ("1\t2\t3\n", "without its header.*C3D, TRC.*Motive.*QTM"),
    ],
    ids=lambda value: value[-12:],
)
def test_refusals(text, message, tmp_path):
    with pytest.raises(GolfSwingError, match=message):
        read(text, tmp_path)


def test_theias_segments_are_named(tmp_path):
    file = ezc3d.c3d()
    file["parameters"]["POINT"]["RATE"]["value"] = [100]
    file["data"]["points"] = np.zeros((4, 0, 5))
    file.add_parameter("ROTATION", "RATE", [100])
    file.add_parameter("ROTATION", "LABELS", ["pelvis_4X4"])
    file["data"]["rotations"] = np.tile(np.eye(4)[..., None, None], (1, 1, 1, 5))
    file.write(str(tmp_path / "pose.c3d"))
    with pytest.raises(GolfSwingError, match=r"Theia3D.*joint centres"):
        read_mocap(tmp_path / "pose.c3d")


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("notes.docx", r"(?s)no kind of file that is read.*C3D.*\.qca\.txt.*MP4"),
        ("README", "no kind of file that is read"),
        ("swing.tak", "Export its markers from Motive"),
        ("lab.mcal", "calibration from OptiTrack's Motive"),
    ],
)
def test_a_file_of_another_kind_is_not_called_a_video(name, message, tmp_path):
    (tmp_path / name).write_bytes(b"PK\3\4" + bytes(100))
    with pytest.raises(GolfSwingError, match=message) as refusal:
        describe_file(tmp_path / name, None, None)
    assert "damaged" not in str(refusal.value)
