"""A loaded dataset holds its pictures' addresses. What leaves this machine must hold the pictures."""

import pickle
import shutil
import subprocess
import sys

import datasets
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from golfswing import GolfSwingError, load_dataset
from golfswing.loading import pictures
from tests.builders.videos import number_of
from tests.releases import make_release, two_subjects


@pytest.fixture(scope="module")
def release(tmp_path_factory):
    return make_release(tmp_path_factory.mktemp("addresses") / "高爾夫 [1] 100% #2")


def frames_shown(rows):
    return [number_of(np.asarray(row["image"])) for row in rows]


def test_neither_loading_nor_mapping_the_labels_copies_a_picture(release):
    rows = load_dataset(release.folder, split="test").map(lambda row: {"twice": 2 * row["frame"]})
    assert frames_shown(rows) == list(range(12))
    cached = [path.read_bytes() for path in datasets.config.HF_DATASETS_CACHE.rglob("*.arrow")]
    picture = release.image(rows[5]["id"])
    assert len(cached) >= 2 and not any(picture in data for data in cached if b"golfswing://" in data)
    assert rows.data["image"][5].as_py()["bytes"] is None


def test_what_is_saved_holds_the_pictures_and_no_path(tmp_path):
    release = make_release(tmp_path / "private name")
    loaded = load_dataset(release.folder)
    loaded["test"] = loaded["test"].filter(lambda frame: frame % 2, input_columns="frame")
    loaded.save_to_disk(tmp_path / "saved")
    first = release.image(loaded["test"][0]["id"])
    shutil.rmtree(release.folder)
    saved = datasets.load_from_disk(tmp_path / "saved")["test"]
    assert frames_shown(saved) == [1, 3, 5, 7, 9, 11]
    assert saved.data["image"][0].as_py() == {"bytes": first, "path": f"{saved[0]['id']}.jpg"}
    assert saved.features["keypoint_ids"].feature.names == list(release.skeleton.keypoints)
    assert not any(b"private" in path.read_bytes() for path in (tmp_path / "saved").rglob("*.*"))


def test_other_addresses_are_saved_as_they_were():
    rows = datasets.Dataset.from_dict({"image": ["memory://a.jpg", None]}).cast_column(
        "image", datasets.Image()
    )
    embedded = datasets.Image().embed_storage(rows.data["image"].combine_chunks(), remote_files=False)
    assert embedded.to_pylist() == [{"bytes": None, "path": "memory://a.jpg"}, None]


def test_what_is_pushed_holds_the_pictures(release, hub):
    load_dataset(release.folder, split="test[2:5]").push_to_hub("lab/pushed")
    files = hub.repos["lab/pushed"].files
    (table,) = (
        pq.read_table(pa.BufferReader(data)) for name, data in files.items() if name.endswith("parquet")
    )
    assert table["image"].to_pylist() == [
        {"bytes": release.image(number), "path": f"{number}.jpg"} for number in table["id"].to_pylist()
    ]
    assert len(table) == 3 and b"hosel" in files["README.md"]


@pytest.mark.slow
def test_a_new_process_that_never_names_golfswing_reads_and_saves_them(release, tmp_path):
    """That is what a worker is under spawn: it gets the dataset as a pickle."""

    rows = load_dataset(release.folder, split="test[:2]+train[:2]").shuffle(seed=0).select(range(3))
    code = "import pickle, sys; rows = pickle.load(sys.stdin.buffer); rows[0]; rows.save_to_disk(sys.argv[1])"
    subprocess.run([sys.executable, "-c", code, tmp_path / "saved"], input=pickle.dumps(rows), check=True)
    saved = datasets.load_from_disk(tmp_path / "saved")
    assert saved.data["image"][2]["bytes"].as_py() == release.image(rows[2]["id"])


def test_the_labels_of_a_draft_are_not_shown_with_its_next_pictures(tmp_path, monkeypatch):
    rows = load_dataset(make_release(tmp_path / "r", draft=True).folder, split="test")
    make_release(tmp_path / "r", two_subjects(seed=5), draft=True)
    with pytest.raises(GolfSwingError, match="replaced while in use"):
        rows[0]
    monkeypatch.setattr(pictures, "_open_releases", {})  # As in a new worker.
    with pytest.raises(GolfSwingError, match="Load it again"):
        rows[0]


@pytest.mark.parametrize(("config", "streaming"), [("frames", False), ("poses", True), ("sequences", False)])
def test_the_features_name_the_keypoints(release, config, streaming):
    rows = load_dataset(release.folder, config, split="test", streaming=streaming)
    assert rows.features["keypoint_ids"].feature.str2int("left_wrist") == 13
    assert next(iter(rows))["keypoint_ids"] == list(range(22))
