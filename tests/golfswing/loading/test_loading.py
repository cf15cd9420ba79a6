import json
import os
import shutil
import threading
from concurrent.futures import ThreadPoolExecutor

import datasets
import numpy as np
import pytest

from golfswing import GolfSwingError, home, load_dataset, open_release
from golfswing_builders.simulator.plan import VERSION
from tests.builders.videos import number_of
from tests.commands import command
from tests.golfswing.built_in import stored_as
from tests.releases import make_clip, make_release, two_subjects, wandering_points


@pytest.fixture(scope="module")
def release(tmp_path_factory):
    return make_release(tmp_path_factory.mktemp("loading") / "高爾夫 [2026] @ lab")


def test_configs_splits_and_slices(release):
    frames = load_dataset(release.folder)
    assert frames.num_rows == {"train": 20, "test": 12}
    assert frames["test"].info.description == release.manifest.identity
    assert load_dataset(str(release.folder), "poses").num_rows == {"train": 25, "test": 12}
    assert load_dataset(release.folder, "sequences", split="train")["camera"][:] == ["front", "side", "front"]
    assert load_dataset(release.folder, "poses", split="test[2:4]+train[:1]")["frame"][:] == [2, 3, 0]
    assert [len(part) for part in load_dataset(release.folder, split=["test", "train"])] == [12, 20]


def test_a_stream_gives_the_same_rows(release):
    whole, stream = (
        load_dataset(release.folder)["train"],
        load_dataset(release.folder, streaming=True)["train"],
    )
    assert isinstance(stream, datasets.IterableDataset)
    assert (stream.num_shards, stream.features) == (2, whole.features)
    for a, b in zip(whole, stream, strict=True):
        assert number_of(np.asarray(a.pop("image"))) == number_of(np.asarray(b.pop("image"))) == a["frame"]
        np.testing.assert_equal(a, b)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"config": "pose"}, "Did you mean 'poses'"),
        ({"config": "swings"}, "no rows in 'swings'"),
        ({"split": "tets"}, "Did you mean 'test'"),
        ({"split": "test[:2]", "streaming": True}, "no split"),
        ({"version": "2.0.0"}, "holds version 1.0.0"),
    ],
)
def test_a_wrong_request_is_explained(release, arguments, message):
    with pytest.raises(GolfSwingError, match=message):
        load_dataset(release.folder, **arguments)


@pytest.mark.parametrize("load", [load_dataset, datasets.load_dataset])
@pytest.mark.parametrize("config", ["frames", "poses"])
@pytest.mark.slow
def test_releases_in_folders_of_one_name_never_share_rows(tmp_path, load, config):
    def check(folder, seed):
        release = make_release(folder, two_subjects(seed))
        for path in folder.rglob("*"):
            os.utime(path, (0, 0))
        loaded = load(str(folder), config, split="test")[5]["keypoints_2d"]
        assert loaded == release.arrays("test")["keypoints_2d"][5].tolist()

    check(tmp_path / "a/1.0.0", 0)
    check(tmp_path / "b/1.0.0", 10)
    shutil.rmtree(tmp_path / "a")
    check(tmp_path / "a/1.0.0", 20)


def test_a_release_without_images_loads_its_poses(tmp_path):
    folder = make_release(tmp_path / "r", [make_clip(images=False)]).folder
    assert load_dataset(folder).num_rows == datasets.load_dataset(str(folder)).num_rows == {"train": 10}


def test_names_and_versions_in_the_data_home(tmp_path, monkeypatch):
    for version in ("1.9.0", "1.10.0"):
        make_release(None, [make_clip()], version=version)
    assert open_release("tiny").manifest.version == "1.10.0"
    assert (
        open_release("tiny@1.9.0").manifest.version
        == open_release("tiny", "1.9.0").manifest.version
        == "1.9.0"
    )
    for name, message in [
        ("tiny@1.0.0", r"1\.9\.0, 1\.10\.0"),
        ("tinny", "'tiny'"),
        ("golfswing-paper", "Ask them"),
    ]:
        with pytest.raises(GolfSwingError, match=message):
            open_release(name)

    monkeypatch.chdir(tmp_path)
    (tmp_path / "tiny").mkdir()
    assert open_release("tiny").manifest.version == "1.10.0"
    make_release(tmp_path / "tiny", [make_clip()])
    with pytest.raises(GolfSwingError, match="both"):
        open_release("tiny")
    assert open_release("./tiny").manifest.version == "1.0.0"


def test_a_damaged_shard_is_never_served(tmp_path):
    release = make_release(tmp_path / "r")
    load_dataset(release.folder, split="test")
    shard = release.folder / "frames/test/00000.parquet"
    data = bytearray(shard.read_bytes())
    data[len(data) // 2] ^= 1
    shard.write_bytes(data)
    for read in (
        lambda: load_dataset(release.folder, split="test"),
        lambda: list(load_dataset(release.folder, split="test", streaming=True)),
        lambda: release.image(int(release.arrays("test")["id"][0])),
    ):
        with pytest.raises(GolfSwingError, match=r"00000\.parquet is not the file"):
            read()
    assert len(load_dataset(release.folder, "poses", split="test")) == 12


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"format_version": 99, "novel": True}, "format version 99"),
        ({"format": "npm"}, "another program's"),
        ({"files": {"../outside": {"sha256": "0" * 64, "bytes": 1}}}, "inside the release"),
    ],
)
def test_a_manifest_that_is_not_ours_to_read(release, tmp_path, change, message):
    manifest = json.loads((release.folder / "manifest.json").read_text())
    (tmp_path / "manifest.json").write_text(json.dumps(manifest | change))
    with pytest.raises(GolfSwingError, match=message):
        open_release(tmp_path)


def test_a_built_in_release_is_built_once_however_many_ask(monkeypatch):
    builds, together = [], threading.Barrier(3)

    def build():
        builds.append(stored_as("golfswing-sim", VERSION, built_in=True))

    def ask(_):
        together.wait()
        return open_release("golfswing").folder

    monkeypatch.setattr("golfswing_builders.simulator.builtin.build", build)
    with ThreadPoolExecutor(3) as pool:
        assert set(pool.map(ask, range(3))) == {builds[0].folder}
    assert len(builds) == 1


def test_an_older_built_in_release_is_kept_with_a_note_until_the_newer_is_named(monkeypatch, capsys):
    def build(version="1.10.0"):
        stored_as("golfswing-sim", version, built_in=True)

    monkeypatch.setattr("golfswing_builders.simulator.builtin.build", build)
    monkeypatch.setitem(home.BUILT_IN, "golfswing-sim", "1.10.0")
    with pytest.raises(GolfSwingError, match=r"builds only 1\.10\.0"):
        open_release("golfswing@1.9.0")
    assert not home.installed()

    build("1.9.0")
    open_release("golfswing@1.9.0")
    assert "1.10.0" not in capsys.readouterr().err
    assert open_release().manifest.version == open_release("golfswing-sim").manifest.version == "1.9.0"
    assert capsys.readouterr().err.count("`golfswing info golfswing-sim@1.10.0`") == 1
    assert "built on first use" in command("golfswing", "list").out

    assert command("golfswing", "info", "golfswing-sim@1.10.0").status == 0
    assert (open_release().manifest.version, capsys.readouterr().err) == ("1.10.0", "")
    assert open_release("golfswing@1.9.0").manifest.version == "1.9.0"
    assert "built on first use" not in command("golfswing", "list").out


def test_labels_come_whole_across_row_groups(tmp_path):
    world = wandering_points(4100)
    world[4090:4098, 17:] = np.nan
    phases = np.array(["", "idle"] * 2049 + ["follow_through"] * 2)
    clips = [
        make_clip("S1", "t", world=world, images=False, phase=phases, source_id=np.arange(4100) % 3 - 1),
        make_clip("S2", "a longer name", time_s=np.full(10, np.nan)),
    ]
    release = make_release(tmp_path / "r", clips)
    for name, column in release.arrays(columns=list(clips[0].labels)).items():
        np.testing.assert_array_equal(column, np.concatenate([clip.labels[name] for clip in clips]))


@pytest.mark.parametrize("streaming", [False, True])
def test_batches_collate_where_boxes_and_phases_are_null(release, streaming):
    loader = pytest.importorskip("torch.utils.data").DataLoader

    def batches(config, size):
        rows = load_dataset(release.folder, config, split="test", streaming=streaming)
        return list(loader(rows.shuffle(seed=0).with_format("torch"), batch_size=size))

    for config in ("poses", "frames"):
        found = batches(config, 4)
        assert [tuple(batch["box_club"].shape) for batch in found] == [(4, 4)] * 3
        assert sum(int(batch["box_club"].isnan().all(dim=1).sum()) for batch in found) == 2
        assert (found[0]["phase"], found[0]["source_id"].tolist()) == ([""] * 4, [-1] * 4)
    assert batches("sequences", 1)[0]["keypoints_3d"].shape == (1, 12, 22, 3)


def test_a_dataframe_has_a_plain_column_for_each_number(release):
    frame, labels = release.dataframe("test"), release.arrays("test")
    assert frame.select_dtypes("float64").shape == (12, 1 + 22 * 8 + 3 * 5)
    assert frame["left_wrist_world_z"].tolist() == labels["keypoints_world"][:, 13, 2].tolist()
    np.testing.assert_array_equal(
        frame.filter(like="_3d_").to_numpy().reshape(12, 22, 3), labels["keypoints_3d"]
    )
    np.testing.assert_array_equal(frame["box_club_width"], labels["box_club"][:, 2])
    assert frame.groupby("subject")["shaft_visibility"].sum().to_dict() == {"S2": 20}
