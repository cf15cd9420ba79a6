"""Only what we made is deleted, and all of it."""

import shutil
from pathlib import Path

import datasets
import pytest

from golfswing import load_dataset
from golfswing.maintenance import cache
from golfswing.sharing.hub import publish
from tests.commands import command
from tests.releases import make_clip, make_release


@pytest.fixture(autouse=True)
def tables(tmp_path, monkeypatch):
    monkeypatch.setattr(datasets.config, "HF_DATASETS_CACHE", tmp_path / "datasets")
    return tmp_path / "datasets"


def used(folder=None, **about):
    """A release that has been loaded, mapped and cropped."""
    release = make_release(folder, [make_clip()], **about)
    load_dataset(release.folder, split="train").map(lambda _: {"mine": 1}, input_columns="id")
    cache.write(cache.crops_root() / release.manifest.key / "settings" / "1", b"", a_picture(release))
    return release


def a_picture(release):
    return release.image(release.arrays()["id"][0])


def files_in(*folders):
    return {path for folder in folders for path in Path(folder).rglob("*") if path.is_file()}


def holders(picture, *folders):
    return [path for path in files_in(*folders) if picture in path.read_bytes()]


def test_clearing_spares_other_programs_when_the_data_home_is_the_users_home(data_home, tables):
    theirs = [data_home / ".cache" / name for name in ("pip/x.whl", "a@1.0.0/CACHEDIR.TAG", f"{'a' * 24}/17")]
    theirs.append(tables / "golfswing/default-0123/0.0.0/data.arrow")
    for path in theirs:
        path.parent.mkdir(parents=True)
        path.write_bytes(b"1234")
    release = used()
    assert "tiny@1.0.0" in command("golfswing", "cache").out
    assert command("golfswing", "cache", "--clear").status == 0
    assert files_in(data_home / ".cache", tables) == set(theirs)
    assert command("golfswing", "verify", release.folder).status == 0


def test_remove_leaves_no_picture_anywhere(data_home, tables):
    picture = a_picture(release := used())
    work = release.folder.with_name("1.0.0.golfswing-work")
    work.mkdir()
    (work / "shard").write_bytes(picture)
    datasets.load_dataset(str(release.folder))
    assert len(holders(picture, data_home, tables)) == 4
    assert "--yes" in command("golfswing", "remove", "tiny").err
    assert len(holders(picture, data_home, tables)) == 4
    assert command("golfswing", "remove", "tiny", "--yes").status == 0
    assert all(path.suffix == ".lock" for path in files_in(data_home, tables))
    assert not (data_home / "tiny").exists()


def test_remove_spares_the_users_files_and_other_releases(tmp_path, data_home, tables):
    used(name="other")
    kept = files_in(data_home, tables)
    folder = used(tmp_path / "r").folder
    (folder / "coco/mine.json").write_text("mine")
    (folder / "npz").symlink_to((folder / "npz").rename(tmp_path / "elsewhere"))
    assert "mine.json" in command("golfswing", "remove", folder, "--yes").err
    assert files_in(folder, tmp_path / "elsewhere") == {
        folder / "coco/mine.json",
        tmp_path / "elsewhere/train.npz",
    }
    assert files_in(data_home, tables) == kept


def test_the_copies_of_a_release_that_was_deleted_by_hand(tmp_path, data_home, tables):
    shutil.rmtree(used(tmp_path / "r").folder)
    assert command("golfswing", "remove", "tiny", "--yes").status == 0
    assert not files_in(data_home, tables)


def test_remove_never_guesses_or_builds(data_home):
    for version in ("1.0.0", "1.1.0"):
        make_release(None, [make_clip(images=False)], version=version)
    before = files_in(data_home)
    for name, message in {
        "tiny": "Name one",
        "tiny@2.0.0": "no version 2.0.0",
        "tiny@1.0.0#one-camera": "protocol",
        "golfswing": "alias",
        "golfswing-sim": "no golfswing-sim",
        data_home: "not a release",
    }.items():
        assert message in command("golfswing", "remove", name, "--yes").err
    assert files_in(data_home) == before
    assert "1.0.0" in command("golfswing", "remove", "tiny@1.1.0", "--yes").err.splitlines()[-1]


def test_of_a_release_on_the_hub_only_the_download_goes(hub, tmp_path, tables):
    release = make_release(tmp_path / "r", [make_clip()], redistributable=True)
    publish(release, "lab/swings")
    load_dataset("lab/swings")
    assert holders(a_picture(release), tmp_path / "cache")
    assert command("golfswing", "remove", "lab/swings", "--yes").status == 0
    assert not holders(a_picture(release), tmp_path / "cache", tables)
    assert len(load_dataset("lab/swings", split="train")) == 10
