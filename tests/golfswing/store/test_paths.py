"""Names cannot lead outside their folder, and a folder's own name may be anything."""

import json
import shutil

import pytest
from huggingface_hub import hf_hub_download

from golfswing import GolfSwingError, load_dataset, open_release
from golfswing.sharing.hub import publish
from tests.commands import command
from tests.golfswing.readers import torch_datasets
from tests.releases import make_release

OUTSIDE = ["../x", "a/../../x", "..", "/x", "//x", "..\\x", "a\\x", "C:x", "C:/x", "~/x", "x\n", "x\0", ""]


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    return make_release(tmp_path_factory.mktemp("paths") / "r", redistributable=True)


def manifests_with(release, word):
    manifest = json.loads((release.folder / "manifest.json").read_text())
    first, *clips = manifest["clips"]
    for change in (
        {"files": manifest["files"] | {word: manifest["files"]["cameras.json"]}},
        {"clips": [first | {"shard": word}, *clips]},
        {"splits": manifest["splits"] | {word: ["S3"]}},
        {"name": word},
        {"version": word},
    ):
        yield json.dumps(manifest | change).encode()


@pytest.mark.parametrize("word", OUTSIDE)
def test_no_name_in_a_manifest_leads_outside(original, tmp_path, word):
    for manifest in manifests_with(original, word):
        if word == "x\n" and b'"x\\n": ["S3"]' in manifest:
            continue  # A split's name is stripped.
        (tmp_path / "manifest.json").write_bytes(manifest)
        with pytest.raises(GolfSwingError, match=r"not allowed here|not a plain path"):
            open_release(tmp_path)


def test_nor_in_a_manifest_from_the_hub(original, hub, tmp_path):
    publish(original, "lab/swings")
    for manifest in manifests_with(original, "../../x"):
        hub.repos["lab/swings"].files["manifest.json"] = manifest
        with pytest.raises(GolfSwingError, match=r"not allowed here|not a plain path"):
            open_release("lab/swings")
        shutil.rmtree(tmp_path / "cache")
    assert set(hub.downloads) == {"manifest.json"}


@pytest.mark.parametrize("name", ["tiny", "golfswing", "lab/swings"])
def test_a_version_is_three_numbers_before_it_is_used(hub, data_home, tmp_path, name):
    for version in (*OUTSIDE, "main", "1.0.0/..", "\u0661.0.0"):
        with pytest.raises(GolfSwingError, match="is not a version"):
            open_release(name, version)
    assert not [*data_home.iterdir(), *tmp_path.iterdir()]


@pytest.mark.parametrize("linked", ["poses/test.parquet", "poses"])
def test_a_link_out_of_the_release_is_not_followed(original, hub, tmp_path, linked):
    folder = shutil.copytree(original.folder, tmp_path / "r")
    (folder / linked).symlink_to((folder / linked).rename(tmp_path / "outside"))
    with pytest.raises(GolfSwingError, match="link that leads out"):
        open_release(folder).arrays("test")
    assert "is linked from outside" in command("golfswing", "publish", folder, "lab/swings").err
    assert not hub.repos
    assert "  linked from outside: poses/test.parquet" in command("golfswing", "verify", folder).err


def test_links_to_a_release_within_it_and_in_the_hubs_cache_are_fine(original, hub, tmp_path):
    folder = shutil.copytree(original.folder, tmp_path / "r")
    (folder / "poses").symlink_to((folder / "poses").rename(folder / "moved"))
    (tmp_path / "link").symlink_to(folder)
    publish(original, "lab/swings")
    for name in ("poses/test.parquet", "manifest.json"):
        downloaded = hf_hub_download("lab/swings", name, repo_type="dataset")
    for name in (tmp_path / "link", downloaded.removesuffix("manifest.json")):
        assert len(open_release(name).arrays("test")["id"]) == 12


@pytest.mark.parametrize("name", ["Мой дом [2] ゴルフ", "a*b?{c}'d"])
def test_an_awkward_data_home(original, tmp_path, monkeypatch, name):
    monkeypatch.setenv("GOLFSWING_HOME", str(tmp_path / name))
    shutil.copytree(original.folder, tmp_path / name / "tiny" / "1.0.0")
    monkeypatch.setattr("datasets.config.HF_DATASETS_CACHE", tmp_path / "cold [cache] ゴ")
    assert command("golfswing", "use", tmp_path / name / "tiny" / "1.0.0").status == 0
    assert original.manifest.fingerprint[:12] in command("golfswing", "list").out
    assert (
        len(load_dataset(split="test")) == len(list(load_dataset("tiny", split="test", streaming=True))) == 12
    )
    assert torch_datasets().CropDataset("tiny")[0]["image"].any()


def test_a_path_that_datasets_would_take_for_a_url(original, tmp_path):
    folder = shutil.copytree(original.folder, tmp_path / "a::b")
    assert len(load_dataset(folder, split="test")) == 12
    assert len(list(load_dataset(folder, split="test", streaming=True))) == 12
