"""What fuzzing has found, each in a file built here."""

import io
import re
import struct
import zipfile

import ezc3d
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from golfswing_eval import write_submission
from golfswing_schemas.errors import GolfSwingError
from tests.builders.mocap.texts import NEXUS, OLDER_NEXUS, TRC
from tests.fuzzing.damage import misreadings
from tests.fuzzing.targets import COLUMNS, TARGETS, TOML


def seed(name, folder):
    target = TARGETS[name]
    return next(iter(target.seeds(folder / f"seed{target.suffix}")))


def read(name, content, folder):
    path = folder / f"input{TARGETS[name].suffix}"
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return TARGETS[name].read(path)


def patched(content, at, new):
    return content[:at] + new + content[at + len(new) :]


@pytest.mark.parametrize("name", TARGETS)
@pytest.mark.slow
def test_seeds_are_read_and_no_wrong_byte_is_misread(name, tmp_path):
    target = TARGETS[name]
    for content in list(target.seeds(tmp_path / f"seed{target.suffix}")):
        read(name, content, tmp_path)
    assert list(misreadings(target, tmp_path, step=61 if name == "parquet" else 13)) == []


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("nexus", OLDER_NEXUS.replace("1030.25,", '1030.25,"'), "line 5 opens a quote"),
        ("nexus", NEXUS.replace("102,0", '102,"0').replace("103,0", '103,0"'), "line 15 opens a quote"),
        ("nexus", NEXUS.replace("mm\n", "mm"), "line 13 has more values"),
        ("nexus", OLDER_NEXUS.replace("Z\n", "Z"), "line 4 should hold only headings"),
        ("nexus", NEXUS.replace("B,,", "B,,,").replace("10.25", "10.,25"), "line 14 has more values"),
        ("nexus", NEXUS.replace("1030.25", "1_30.25"), "'1_30.25' is not a number"),
        ("nexus", NEXUS.replace("\n100\n", "\n1e-320\n"), "not a frame rate"),
        ("nexus", NEXUS.replace("1030.25", "1e300"), "marker 2 has a coordinate of 1e.300 in sample 1"),
        ("trc", TRC.replace("10.25", "10.\t25"), "line 7 has more values"),
        ("trc", re.sub(r"1\.0\d", "1e308", TRC), "the time '1e308' does not fit"),
        ("toml", TOML.replace("320", "9" * 400), "`size` must be 2 number"),
        ("toml", TOML.replace("320", "9" * 5000), "not valid TOML"),
    ],
    ids=lambda value: value[:24],
)
def test_damaged_text_is_refused(name, text, cause, tmp_path):
    with pytest.raises(GolfSwingError, match=cause):
        read(name, text, tmp_path)


def test_a_trc_may_have_unnamed_markers_after_the_named(tmp_path):
    assert read("trc", TRC.replace("1030.25", "1030.25\t1\t2\t3"), tmp_path).shape == (4, 2, 3)


@pytest.mark.parametrize(
    ("at", "value", "cause"),
    [
        (2, struct.pack("<H", 2), "count frames, markers or analog channels differently"),
        (8, struct.pack("<H", 119), "count frames, markers or analog channels differently"),
        (12, struct.pack("<f", 0.1), "scale is 0.1 in the header"),
        (20, struct.pack("<f", 50), "frame rate is 50 in the header and 100 in the parameters"),
    ],
)
def test_a_c3d_header_must_agree_with_the_parameters(at, value, cause, tmp_path):
    with pytest.raises(GolfSwingError, match=cause):
        read("c3d", patched(seed("c3d", tmp_path), at, value), tmp_path)


def test_c3d_samples_out_of_step_are_refused(tmp_path):
    content = seed("c3d", tmp_path)
    with pytest.raises(GolfSwingError, match="samples are damaged"):
        read("c3d", content[:-900] + content[-899:], tmp_path)


def test_a_damaged_rotation_ratio_does_not_matter(tmp_path):
    file = ezc3d.c3d()
    for name, value in {"RATE": [100], "UNITS": ["m"], "LABELS": ["A"]}.items():
        file["parameters"]["POINT"][name]["value"] = value
    file["data"]["points"] = np.ones((4, 1, 10))
    file.write(str(tmp_path / "a.c3d"))
    content = (tmp_path / "a.c3d").read_bytes()
    # The value follows the name, a link, a type and a rank. On this one ezc3d 1.7.2 runs out of memory.
    content = patched(content, content.index(b"RATIO") + 9, b"\x00\x80")
    np.testing.assert_array_equal(read("c3d", content, tmp_path), np.ones((10, 1, 3)))


@pytest.mark.parametrize(("offset", "value"), [(6, b"\xff"), (8, b"\x01"), (10, b"\x77")])
def test_an_npz_that_zipfile_cannot_unpack_is_refused(offset, value, tmp_path):
    # The version, the flag for a password, and the kind of compression.
    content = seed("npz", tmp_path)
    with pytest.raises(GolfSwingError, match="cannot be read as npz"):
        read("npz", patched(content, content.index(b"PK\x01\x02") + offset, value), tmp_path)


@pytest.mark.parametrize(
    ("old", "new"), [(b"}", b" "), (b"(3, 5, 2)", b"(3, 4, 2)"), (b"'shape'", b"[     ]")]
)
def test_an_array_with_a_damaged_header_is_refused(old, new, tmp_path):
    with pytest.raises(GolfSwingError, match="cannot be read as npz"):
        read("npy", seed("npy", tmp_path).replace(old, new), tmp_path)


@pytest.mark.filterwarnings("ignore:Duplicate name")
def test_two_columns_of_one_name_are_refused(tmp_path):
    archive = io.BytesIO(seed("npz", tmp_path))
    with zipfile.ZipFile(archive, "a") as file:
        file.writestr("id.npy", file.read("id.npy"))
    table = pa.table({name: values.tolist() for name, values in COLUMNS["boxes"].items()})
    pq.write_table(table.append_column("id", table["id"]), parquet := io.BytesIO())
    for name, content in (("npz", archive), ("parquet", parquet)):
        with pytest.raises(GolfSwingError, match="several columns are named id"):
            read(name, content.getvalue(), tmp_path)


def test_a_parquet_footer_at_odds_with_itself_does_not_end_the_process(tmp_path):
    content = seed("parquet", tmp_path)
    # In the schema, the column `id` is made required, while its statistics still count nulls.
    optional = b"\x25\x02\x18\x02id"
    assert content.count(optional) == 1
    with pytest.raises(GolfSwingError, match="cannot be read as parquet"):
        read("parquet", content.replace(optional, b"\x25\x00\x18\x02id"), tmp_path)


def test_a_changed_value_in_our_parquet_is_refused(tmp_path):
    write_submission(path := tmp_path / "p.parquet", COLUMNS["boxes"] | {"score": np.full(3, 0.123456789)})
    content = path.read_bytes()
    with pytest.raises(GolfSwingError, match="checksum"):
        read("parquet", patched(content, content.index(struct.pack("<d", 0.123456789)) + 6, b"\0"), tmp_path)


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("name", ["nexus", "trc", "xcp", "toml", "yaml", "json"])
def test_extreme_numbers_in_any_place_are_read_or_refused(name, tmp_path):
    content = seed(name, tmp_path)
    for number in list(re.finditer(rb"\b\d[\d.e-]*", content))[:50]:
        for extreme in (b"1e308", b"1e-320", b"999999999", b"9" * 30):
            TARGETS[name].attempt(content[: number.start()] + extreme + content[number.end() :], tmp_path)
