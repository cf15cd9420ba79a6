"""Inputs past the limits, and small files that would grow past them."""

import io
import re
import struct
import tracemalloc
import zipfile
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from golfswing.files.textfiles import read_json
from golfswing_builders.calibration.files import read_calibration
from golfswing_builders.mocap.read import read_mocap
from golfswing_builders.recipe.read import read_recipe
from golfswing_eval import evaluate
from golfswing_schemas import limits
from golfswing_schemas.errors import GolfSwingError
from tests.builders.mocap.texts import NEXUS
from tests.fuzzing.targets import c3d_seeds


def score(path):
    evaluate("keypoints", path, annotations="never-opened.json")


def refusal(read, path):
    """The message, which must name the file and come before much memory is spent."""
    tracemalloc.start()
    try:
        with pytest.raises(GolfSwingError) as caught:
            read(path)
        assert tracemalloc.get_traced_memory()[1] < 50e6
    finally:
        tracemalloc.stop()
    assert str(caught.value).count(str(path)) == 1
    return str(caught.value)


def past(limit):
    return f"{limit.unit} is past the limit of {limit.most:,}. {limit.remedy}"


def lower(monkeypatch, name, most):
    """For a limit that would take long to pass."""
    limit = getattr(limits, name)
    monkeypatch.setattr(limits, name, lowered := limits.Limit(most, limit.unit, limit.remedy))
    return lowered


def test_the_docs_state_every_limit():
    page = (Path(__file__).parents[1] / "docs/reference/limits.md").read_text("utf-8")
    stated = {
        name: float(number.replace(",", "")) * {"": 1, "million": 1e6, "MB": 1e6, "GB": 1e9}[scale]
        for number, scale, name in re.findall(r"\| ([\d,]+) ?(million|MB|GB|)[^|]*\| `(\w+)` \|", page)
    }
    assert stated == {name: one.most for name, one in vars(limits).items() if isinstance(one, limits.Limit)}


@pytest.mark.parametrize(
    ("read", "name", "limit"),
    [
        (read_recipe, "recipe.toml", limits.SETTINGS_BYTES),
        (read_calibration, "rig.xcp", limits.SETTINGS_BYTES),
        (read_mocap, "trial.c3d", limits.MOCAP_BYTES),
        (read_json, "any.json", limits.JSON_BYTES),
        (score, "results.json", limits.JSON_BYTES),
    ],
)
def test_a_large_file_is_refused_unread(read, name, limit, tmp_path):
    with (tmp_path / name).open("wb") as file:
        file.truncate(limit.most + 1)
    assert past(limit) in refusal(read, tmp_path / name)
    (tmp_path / name).unlink()


@pytest.mark.parametrize(
    ("points", "last", "limit"), [(10_001, 120, limits.MARKERS), (9_000, 60_000, limits.MOCAP_POSITIONS)]
)
def test_a_c3d_header_that_claims_too_much(points, last, limit, tmp_path):
    content = bytearray(c3d_seeds(path := tmp_path / "trial.c3d")[0])
    struct.pack_into("<H", content, 2, points)
    struct.pack_into("<H", content, 8, last)
    path.write_bytes(content)
    assert past(limit) in refusal(read_mocap, path)


def test_a_small_csv_of_many_markers_and_empty_frames(tmp_path):
    head = f"Trajectories\n100\n,,{'A,,,' * 5000}\nFrame,Sub Frame{',X,Y,Z' * 5000}\n,{',mm' * 15000}\n"
    (path := tmp_path / "trial.csv").write_text(head + "".join(f"{frame}\n" for frame in range(5001)))
    assert past(limits.MOCAP_POSITIONS) in refusal(read_mocap, path)


def test_too_many_lines_or_frames(tmp_path, monkeypatch):
    (path := tmp_path / "trial.csv").write_text(NEXUS + "\n" * limits.MOCAP_LINES.most)
    assert past(limits.MOCAP_LINES) in refusal(read_mocap, path)
    path.write_text(NEXUS)
    lower(monkeypatch, "MOCAP_FRAMES", 4)
    assert len(read_mocap(path).positions_m) == 4
    assert past(lower(monkeypatch, "MOCAP_FRAMES", 3)) in refusal(read_mocap, path)


ENTITIES = '<!ENTITY e0 "ha">' + "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(9))
ALIASES = "e0: &e0 [1]\n" + "".join(f"e{n + 1}: &e{n + 1} [{f'*e{n}, ' * 10}]\n" for n in range(9))


@pytest.mark.parametrize(
    ("read", "name", "text", "cause"),
    [
        (read_calibration, "a.xcp", f"<!DOCTYPE a [{ENTITIES}]><a b='&e9;'/>", "DOCTYPE"),
        (read_calibration, "a.yml", ALIASES + "camera_matrix: *e9", "aliases"),
        (read_calibration, "a.yml", "- " * 2000, "not valid YAML"),
        (read_calibration, "a.xcp", "<a>" * 50_000 + "</a>" * 50_000, "holds no camera"),
        (read_recipe, "a.toml", "a = " + "[" * 100_000, "not valid TOML"),
        (score, "a.json", '[{"keypoints": ' + "[" * 100_000, "not valid JSON"),
    ],
    ids=["entities", "aliases", "deep YAML", "deep XML", "deep TOML", "deep JSON"],
)
def test_text_that_expands_or_nests(read, name, text, cause, tmp_path):
    (tmp_path / name).write_text(text)
    assert cause in refusal(read, tmp_path / name)


@pytest.mark.parametrize(
    ("shape", "kind", "expected"),
    [
        ((10**7, 22, 2), "<f8", past(limits.TABLE_BYTES)),
        ((10**7, 22, 2), "|i1", past(limits.TABLE_NUMBERS)),
        ((10**8,), "|i1", past(limits.PREDICTIONS)),
        ((10**15, 22, 2), "<f8", "does not fit its shape"),
    ],
    ids=["bytes", "numbers", "rows", "header alone"],
)
def test_an_npz_that_claims_too_much(shape, kind, expected, tmp_path):
    header = io.BytesIO()
    np.lib.format.write_array_header_1_0(header, {"descr": kind, "fortran_order": False, "shape": shape})
    with zipfile.ZipFile(path := tmp_path / "p.npz", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("keypoints_2d.npy", header.getvalue() + bytes(10_000))
        if shape[0] < 10**15:
            size = int(np.prod(shape)) * np.dtype(kind).itemsize
            archive.infolist()[0].file_size = len(header.getvalue()) + size
    assert expected in refusal(score, path)


def test_a_small_parquet_of_too_many_rows(tmp_path):
    rows = pa.table({"id": pa.nulls(10**6, pa.int8())})
    pq.write_table(pa.concat_tables([rows] * 21), path := tmp_path / "p.parquet")
    assert path.stat().st_size < 1e6
    assert past(limits.PREDICTIONS) in refusal(score, path)


@pytest.mark.parametrize("name", ["TABLE_BYTES", "TABLE_NUMBERS"])
def test_a_parquet_counts_only_the_columns_that_are_read(name, tmp_path, monkeypatch):
    limit = lower(monkeypatch, name, 5000)
    values = np.arange(6000.0).reshape(3, 1000, 2).tolist()
    pq.write_table(pa.table({"id": [1, 2, 3], "keypoints_2d": values}), path := tmp_path / "p.parquet")
    assert past(limit) in refusal(score, path)
    pq.write_table(pa.table({"id": [1, 2, 3], "heatmap": values}), path)
    assert "no column keypoints_2d" in refusal(score, path)


def test_one_long_class_name_in_many_rows(tmp_path):
    names = pa.DictionaryArray.from_arrays(np.zeros(10**5, np.int32), ["x" * 10**5])
    pq.write_table(pa.table({"category": names}), path := tmp_path / "p.parquet", store_schema=False)
    assert past(limits.TABLE_BYTES) in refusal(score, path)


def test_too_many_results_in_json(tmp_path, monkeypatch):
    (path := tmp_path / "p.json").write_text("[" + "{}," * 10 + "{}]")
    assert past(lower(monkeypatch, "PREDICTIONS", 10)) in refusal(score, path)
