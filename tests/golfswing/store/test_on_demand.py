"""A release whose pictures are drawn when they are first wanted."""

import shutil
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import pytest

from golfswing import GolfSwingError, load_dataset, open_release
from golfswing.files.atomic import new_file
from golfswing.store.release import write_manifest
from tests.commands import command
from tests.releases import make_release


@pytest.fixture(scope="module")
def whole(tmp_path_factory):
    return make_release(tmp_path_factory.mktemp("on_demand") / "r", redistributable=True)


@pytest.fixture
def folder(whole, tmp_path):
    folder = shutil.copytree(whole.folder, tmp_path / "r", ignore=shutil.ignore_patterns("frames"))
    files = {name: file for name, file in whole.manifest.files.items() if not name.startswith("frames/")}
    write_manifest(folder, whole.manifest.model_copy(update={"files": files, "pictures_on_demand": True}))
    return folder


@pytest.fixture
def drawn(whole, monkeypatch):
    """The cameras of each request to a drawer that copies the shards of `whole`."""
    requests = []

    def draw(release, clips):
        requests.append([clip.camera for clip in clips])
        for clip in clips:
            with new_file(release.folder / clip.shard) as path:
                shutil.copy(whole.folder / clip.shard, path)

    monkeypatch.setattr(
        "golfswing.store.files.entry_points", lambda **_: [SimpleNamespace(load=lambda: draw)]
    )
    return requests


def test_loading_draws_nothing_a_picture_one_clip_and_a_table_the_rest_together(whole, folder, drawn, hub):
    rows = load_dataset(folder)
    load_dataset(folder, "poses"), open_release(folder).coco("test")
    assert [command("golfswing", word, folder).status for word in ("info", "verify")] == [0, 0] and not drawn
    number = whole.arrays("test")["id"][3]
    with ThreadPoolExecutor(3) as pool:
        assert set(pool.map(lambda _: open_release(folder).image(number), range(3))) == {whole.image(number)}
    assert rows.num_rows == {"train": 20, "test": 12} and rows["test"][0]["image"].size == (320, 240)
    assert len(open_release(folder).table("frames", "train")) == 20
    assert drawn == [["front"], ["front", "side"]]
    assert command("golfswing", "verify", folder).err == ""
    assert "--store-pictures" in command("golfswing", "publish", folder, "lab/swings").err
    assert command("golfswing", "remove", folder, "--yes").status == 0 and not folder.exists()


def test_a_drawn_shard_that_is_damaged_later_is_refused_until_it_is_drawn_again(whole, folder, drawn):
    number = whole.arrays("test")["id"][0]
    open_release(folder).image(number)
    shard = folder / "frames/test/00000.parquet"
    shard.write_bytes(shard.read_bytes()[:-1])
    assert "changed: frames/test" in command("golfswing", "verify", folder).err
    with pytest.raises(GolfSwingError, match="Delete it"):
        open_release(folder).image(number)
    shard.unlink()
    assert open_release(folder).image(number) == whole.image(number)


def test_a_new_split_stores_the_pictures_only_if_asked(whole, folder, drawn, hub):
    split = ("golfswing-build", "split", folder, "validation=S2", "--version")
    assert command(*split, "1.1.0").status == 0 and not drawn
    assert command(*split, "1.2.0", "--store-pictures").status == 0 and len(drawn) == 1
    assert command("golfswing", "publish", "tiny@1.2.0", "lab/swings", "--dry-run").status == 0
    number = whole.arrays("test")["id"][3]
    assert open_release("tiny@1.2.0").image(number) == whole.image(number)


def test_with_nothing_to_draw_them(whole, folder):
    with pytest.raises(GolfSwingError, match="nothing here can draw"):
        load_dataset(folder)["test"][0]
