"""What is damaged is never read in silence."""

import json
import os
import re
import shutil
from itertools import count
from pathlib import Path

import pytest

from golfswing import GolfSwingError, load_dataset, open_release
from golfswing.maintenance.verification import check_if_listed, verify
from golfswing.sharing.hub import publish
from golfswing.store.release import write_manifest
from golfswing_eval import evaluate
from golfswing_schemas.manifest import Manifest
from tests.commands import command
from tests.golfswing.readers import READERS, run, torch_datasets
from tests.releases import make_release


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("golfswing_builders.writing.tables._IMAGES_PER_GROUP", 8)  # As with large pictures.
        return make_release(tmp_path_factory.mktemp("damage") / "r", redistributable=True)


@pytest.fixture
def folder(original, tmp_path):
    return shutil.copytree(original.folder, tmp_path / "高爾夫 [2026] #1 50%25")


def files_of(release, split):
    return {"labels": f"poses/{split}.parquet", "images": release.clips(split)[0].shard}


def flipped(data, part):
    """With one bit changed, in the middle of `part`."""
    changed = bytearray(data)
    changed[data.index(part) + len(part) // 2] ^= 1
    return bytes(changed)


def damages(release, kind):
    """Wrong contents for a file of the split "test"."""
    data, other = (release.file(files_of(release, split)[kind]).read_bytes() for split in ("test", "train"))
    labels = release.arrays("test")
    if kind == "images":
        yield flipped(data, release.image(labels["id"][11]))
    number = labels["keypoints_2d"][5, 3, 0].tobytes()
    yield flipped(data, number if number in data else data[len(data) // 4 :][:8])  # It may be compressed.
    yield data[:-1]
    yield other


def overwrite(path, data):
    """As `rsync --inplace` would: the file keeps its place on the disk and its time."""
    before = path.stat()
    path.write_bytes(data)
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


def edit_manifest(folder, change):
    manifest = json.loads((folder / "manifest.json").read_text())
    change(manifest)
    (folder / "manifest.json").write_text(json.dumps(manifest))


@pytest.mark.parametrize("way", READERS)
@pytest.mark.slow
def test_each_reader_refuses_damage_and_a_newer_format(original, folder, hub, tmp_path, way):
    reader, outputs = READERS[way], (tmp_path / f"out{number}" for number in count())
    reader.read(folder, next(outputs))  # It works, under an awkward path, and any cache is now warm.

    def refused(message):
        out = next(outputs)
        with pytest.raises(GolfSwingError, match=message):
            reader.read(folder, out)
        assert not list(tmp_path.glob(f"{out.name}*")) and f"lab/{out.name}" not in hub.repos

    for kind in reader.needs:
        name = files_of(original, "test")[kind]
        for data in damages(original, kind):
            overwrite(folder / name, data)
            refused(re.escape(Path(name).name))
        (folder / name).unlink()
        refused("missing")
        shutil.copy(original.folder / name, folder / name)
    edit_manifest(folder, lambda manifest: manifest.update(format_version=99, clips="of another kind"))
    refused("format version 99")


@pytest.mark.parametrize("kind", ["labels", "images"])
def test_no_model_is_trained_on_damage(folder, tmp_path, monkeypatch, kind):
    pytest.importorskip("torchvision")
    from tests.baselines.tiny import refusal, tiny_preset

    monkeypatch.chdir(tmp_path)
    for path in folder.glob("poses/train.parquet" if kind == "labels" else "frames/train/*"):
        overwrite(path, flipped(data := path.read_bytes(), data))
    preset = tiny_preset("vitpose")
    assert "damaged" in refusal("train", "vitpose", "--preset", preset, "--dataset", folder, "--keep-last")
    assert not list(tmp_path.rglob("*.safetensors"))


def test_verify_names_every_file(original, folder):
    names = list(original.manifest.files)
    for name in names[::2]:
        (folder / name).unlink()
    (folder / names[0]).mkdir()
    for name in names[1::2]:
        data = (folder / name).read_bytes()
        overwrite(folder / name, flipped(data, data))
    done = command("golfswing", "verify", folder)
    assert done.status == 1
    assert done.err.splitlines()[1:] == [
        *(f"  changed: {name}" for name in names[1::2]),
        *(f"  missing: {name}" for name in names[::2]),
    ]


def test_verify_goes_on_past_a_file_that_cannot_be_read(folder, monkeypatch):
    real = Path.open

    def failing(path, *arguments, **options):
        if path.name == "cameras.json":
            raise OSError(5, "Input/output error")
        return real(path, *arguments, **options)

    (folder / "report.html").write_text("")
    monkeypatch.setattr(Path, "open", failing)
    lines = command("golfswing", "verify", folder).err.splitlines()
    assert lines[1:] == ["  changed: report.html", "  unreadable: cameras.json"]


def test_damage_that_comes_while_a_release_is_in_use(original, folder):
    release, stream = open_release(folder), iter(load_dataset(folder, split="test", streaming=True))
    last, crops = release.arrays("test")["id"][11], torch_datasets().CropDataset(folder, "test")
    images = release.images(release.clips("test")[0])
    release.image(last), next(stream), next(images)
    overwrite(folder / files_of(release, "test")["images"], next(damages(original, "images")))
    for read in (lambda: release.image(last), lambda: list(stream), lambda: list(images), lambda: crops[9]):
        with pytest.raises(GolfSwingError, match="damaged"):
            read()


def test_a_damaged_copy_in_the_cache_of_datasets_is_made_again(original, folder, capsys):
    point = original.arrays("test")["keypoints_2d"][5, 3, 0]
    copy = Path(load_dataset(folder, "poses", split="test").cache_files[0]["filename"])
    overwrite(copy, flipped(copy.read_bytes(), point.tobytes()))
    assert load_dataset(folder, "poses", split="test")[5]["keypoints_2d"][3][0] == point
    assert "damaged" in capsys.readouterr().err
    load_dataset(folder, "poses", split="test")
    assert "damaged" not in capsys.readouterr().err


def _rename(mapping, old, new):
    mapping[new] = mapping.pop(old)


@pytest.mark.parametrize(
    "change",
    [
        lambda m: _rename(m["files"], "poses/test.parquet", "poses/tesu.parquet"),
        lambda m: _rename(m["splits"], "test", "tesu"),
        lambda m: m["splits"].pop("test"),
        lambda m: m["splits"].update(test=["S1"]),
        lambda m: m["clips"].pop(0),
        lambda m: m["clips"][0].update(shard=None),
        lambda m: m["clips"][0].update(shard=m["clips"][3]["shard"]),
        lambda m: m["clips"][0].update(rows=11),
        lambda m: m["clips"][0].update(images=9),
        lambda m: m["clips"][0].update(camera="frons"),
    ],
)
def test_a_manifest_that_disagrees_with_its_files(folder, change):
    edit_manifest(folder, change)
    write_manifest(
        folder, Manifest.model_validate_json((folder / "manifest.json").read_text())
    )  # A new seal.
    for read in (lambda: open_release(folder).arrays(), lambda: run("golfswing", "verify", folder)):
        with pytest.raises(GolfSwingError, match=r"manifest\.json"):
            read()


@pytest.mark.parametrize(
    "change",
    [
        lambda m: m.update(origin="recorded"),
        lambda m: m.update(redistributable=False),
        lambda m: m.update(fingerprint="0" * 64),
        lambda m: m.update(description="Better than it is."),
        lambda m: m["clips"][0].update(check="passed"),
        lambda m: m["skeleton"]["sigmas"].__setitem__(0, 0.5),
        lambda m: m.pop("seal"),
        lambda m: m.update(format_version=1),
        lambda m: m.update(format_version=1, seal=None),
    ],
)
def test_an_edit_of_the_manifest_is_noticed(folder, change):
    edit_manifest(folder, lambda _: None)  # Saving it with other spaces is no edit.
    run("golfswing", "verify", folder)
    edit_manifest(folder, change)
    with pytest.raises(GolfSwingError, match="was edited"):
        run("golfswing", "verify", folder)


def test_verify_computes_the_fingerprint_that_it_prints(original, folder):
    write_manifest(folder, original.manifest.model_copy(update={"fingerprint": "0" * 64}))
    with pytest.raises(GolfSwingError, match="contradict its fingerprint"):
        run("golfswing", "verify", folder)


@pytest.mark.parametrize("way", ["arrays", "frames", "stream of frames", "crops", "verify"])
@pytest.mark.slow
def test_damage_on_the_hub(original, hub, tmp_path, way):
    reader = READERS[way]
    kind = reader.needs[-1]
    name = files_of(original, "test")[kind]
    publish(original, "lab/swings")
    files = hub.repos["lab/swings"].files
    for data in damages(original, kind):
        files[name] = data
        with pytest.raises(GolfSwingError, match=re.escape(Path(name).name)):
            reader.read("lab/swings", None)
        shutil.rmtree(tmp_path / "cache")
    files["manifest.json"] = json.dumps(json.loads(files["manifest.json"]) | {"format_version": 99}).encode()
    with pytest.raises(GolfSwingError, match="format version 99"):
        reader.read("lab/swings", None)


def test_a_download_that_is_damaged_later_is_refused_with_its_remedy(original, hub):
    publish(original, "lab/swings")
    path = open_release("lab/swings").file("poses/test.parquet").resolve()
    path.chmod(0o644)
    overwrite(path, next(damages(original, "labels")))
    with pytest.raises(GolfSwingError, match="hf cache rm"):
        open_release("lab/swings").arrays()


def test_verify_names_all_that_the_hub_lacks(original, hub):
    publish(original, "lab/swings")
    for name in ("cameras.json", "npz/test.npz"):
        del hub.repos["lab/swings"].files[name]
    assert verify(open_release("lab/swings")).faults == {"cameras.json": "missing", "npz/test.npz": "missing"}


def test_a_file_named_by_its_path_is_checked_if_a_release_lists_it(folder):
    path = folder / "coco/golfer_test.json"
    check_if_listed(path)
    path.write_text(path.read_text().replace('"bbox":[1', '"bbox":[2').replace('"area":', '"area":1'))
    with pytest.raises(GolfSwingError, match="damaged"):
        evaluate("keypoints", [], annotations=path)
    check_if_listed(shutil.copy(path, path.with_name("mine.json")))
    (folder / "manifest.json").write_text('{"files": ["coco/golfer_test.json"]}')
    check_if_listed(path)
