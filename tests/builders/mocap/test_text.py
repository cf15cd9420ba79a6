import numpy as np
import pytest

from golfswing_builders.mocap.read import read_mocap
from golfswing_schemas.errors import GolfSwingError
from tests.builders.mocap.texts import EXPECTED_M, MOTIVE, NEXUS, QTM, TRC, without_line

SAVED_AS = {
    "clean": lambda text: text,
    "windows": lambda text: "\ufeff" + text.replace("\n", "\r\n"),
    "decimal commas": lambda text: text.replace(",", ";").replace(".", ","),
    "tabs": lambda text: text.replace(",", "\t"),
    "title and empty rows": lambda text: "My export\n\n" + text.replace("\n", "\n\n"),
    "no last line break": str.rstrip,
    "NaN for a gap": lambda text: text.replace(",,,,", ",NaN,NaN,NaN,"),
}
all_formats = pytest.mark.parametrize(
    "text", [NEXUS, TRC, MOTIVE, QTM], ids=["nexus", "trc", "motive", "qtm"]
)


@pytest.fixture
def read(tmp_path):
    def read_text(text, units=None):
        path = tmp_path / ("trial.trc" if "PathFileType" in text else "trial.csv")
        path.write_bytes(text.encode())
        return read_mocap(path, units)

    return read_text


@all_formats
@pytest.mark.parametrize("way", SAVED_AS)
def test_ways_of_saving(read, text, way):
    markers = read(SAVED_AS[way](text))
    assert (markers.labels, markers.rate_hz, markers.start_s) == (("Sub:A", "Sub:B"), 100, 1)
    np.testing.assert_allclose(markers.positions_m, EXPECTED_M)


@all_formats
def test_a_missing_row_is_a_gap_and_no_shift(read, text):
    positions = read(without_line(text, "1032.25")).positions_m
    assert np.isnan(positions[2]).all()
    np.testing.assert_allclose(positions[3], EXPECTED_M[3])


@all_formats
def test_a_file_cut_anywhere_is_refused(read, text):
    # Only the loss of the very last digit cannot be told from a shorter number.
    for size in range(1, len(text) - 2):
        with pytest.raises(GolfSwingError):
            read(text[:size])


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (NEXUS.replace("103,", "102,"), "line 16: frame 102 follows frame 102"),
        (NEXUS.replace("104,0", "900000000,0"), "only 4 rows"),
        (NEXUS.replace("12.25", "#REF!").replace("10.25", "x"), r"(?s)line 14: 'x'.*line 16: '#REF!'"),
        (NEXUS.replace("12.25", ""), "line 16: a marker has only part"),
        (NEXUS.replace(".", ","), "more values than headings"),
        (NEXUS.replace(",", ";").replace("1030.25", "1,030"), "one decimal mark"),
        (NEXUS + NEXUS, "second trial"),
        (NEXUS.replace("mm", "in"), "units are 'in'"),
        (TRC.replace("1.03", "1.04"), "line 10: the time '1.04' does not fit"),
        (TRC.replace("100\t100", "50\t50"), "does not fit"),
        (TRC.replace("Sub:A\t\t\t", "Sub:A\t"), "name each marker above"),
        (TRC.replace("\tmm", "\t"), "states no units"),
    ],
    ids=lambda value: value[:20],
)
def test_refusals_name_the_cause(read, text, cause):
    with pytest.raises(GolfSwingError, match=cause):
        read(text)


def test_speed_columns_are_not_markers(read):
    assert read(NEXUS.replace("mm,mm,mm\n", "mm/s,mm/s,mm/s\n")).labels == ("Sub:A",)


def test_rounded_trc_times_do_not_move_the_start(read):
    text = TRC.replace("100\t100", "360\t360")
    for old, new in {"1.00": "0.278", "1.01": "0.281", "1.02": "0.283", "1.03": "0.286"}.items():
        text = text.replace(old, new)
    assert read(text).start_s == 100 / 360


def test_older_layout_matches_its_c3d_twin(samples):
    text, binary = (read_mocap(samples / f"nexus_csv/Sample_Static.{suffix}") for suffix in ("csv", "c3d"))
    assert (text.labels, text.rate_hz, len(text.positions_m)) == (binary.labels, binary.rate_hz, 275)
    np.testing.assert_allclose(text.positions_m, binary.positions_m, atol=1e-8)


@pytest.mark.parametrize(
    ("name", "shape", "gaps", "first_mm"),
    [
        ("nexus_csv/five_sections.csv", (448, 64), 7354, (-105.37, -313.734, 933.427)),
        ("nexus_csv/short.csv", (2, 4), 4, (209.331, 1219.74, 1780.67)),
    ],
)
def test_real_nexus_exports(samples, name, shape, gaps, first_mm):
    positions = read_mocap(samples / name).positions_m
    assert (positions.shape[:2], np.isnan(positions[..., 0]).sum()) == (shape, gaps)
    assert positions[0, 0] * 1000 == pytest.approx(first_mm)


def test_model_outputs_alone_are_refused(samples):
    with pytest.raises(GolfSwingError, match="set Trajectories to All"):
        read_mocap(samples / "nexus_csv/model_outputs_only.csv")


def test_real_trc_files(samples):
    gait = read_mocap(samples / "trc/Gait.trc")
    assert gait.positions_m.shape == (487, 33, 3)
    assert gait.positions_m[194, 0] == pytest.approx([1.3746366, 0.1110144, 1.37684998])
    assert read_mocap(samples / "trc/Knee.trc").labels[0] == "genou1_ NewMarker"
    assert read_mocap(samples / "pose2sim/Pose2Sim_markers.trc").start_s == 1 / 60
