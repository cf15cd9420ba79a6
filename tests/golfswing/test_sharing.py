"""What a release tells those who get it, and what keeps it from being published."""

import json
import re
import shutil
import tomllib
from dataclasses import replace
from io import BytesIO
from pathlib import Path

import datasets
import numpy as np
import pytest
import yaml
from huggingface_hub import DatasetCard, constants
from PIL import ExifTags, Image

from golfswing import GolfSwingError, load_dataset, open_release
from golfswing.sharing.hub import publish
from golfswing.store.release import write_manifest
from golfswing_builders import resplit
from golfswing_builders.writing.content import LabelledClip
from golfswing_schemas.manifest import About, Credit, LabelModel
from tests.builders.videos import number_of
from tests.commands import command
from tests.releases import make_clip, make_footage, make_release, two_subjects

ROOT = Path(__file__).parents[2]
CREDIT = Credit(title="Swing Set", url="https://example.org/set", terms="For research only.")
THEIR_PAPER = "@article{theirs,\n  title = {Swings}\n}"


def changed(release, **changes):
    write_manifest(release.folder, release.manifest.model_copy(update=changes))
    return open_release(release.folder)


def recorded(folder, check="confirmed", **changes):
    clips = [make_clip(check=np.full(10, check))]
    return changed(make_release(folder, clips, origin="recorded", redistributable=True), **changes)


def test_unmasked_faces_go_public_only_with_the_flag(hub, tmp_path):
    folder = recorded(tmp_path / "r").folder
    refused = command("golfswing", "publish", folder, "lab/open", "--public")
    assert refused.status == 1 and "--unmasked-faces" in refused.err and not hub.repos
    assert "not masked" in command("golfswing", "publish", folder, "lab/closed").out
    assert command("golfswing", "publish", folder, "lab/open", "--public", "--unmasked-faces").status == 0
    assert {name: repo.private for name, repo in hub.repos.items()} == {"lab/closed": True, "lab/open": False}


def test_a_picture_with_a_gps_position_does_not_go_public(hub, tmp_path):
    tags, file = Image.Exif(), BytesIO()
    tags.get_ifd(ExifTags.IFD.GPSInfo)[ExifTags.GPS.GPSLatitude] = (56.0, 20.0, 35.0)
    Image.new("RGB", (320, 240)).save(file, "JPEG", exif=tags)
    clips = two_subjects()
    clips[0] = LabelledClip(
        clips[0].labels, ([file.getvalue()] * clips[0].labels["has_image"].sum()).__iter__
    )
    folder = make_release(tmp_path / "r", clips, origin="recorded", redistributable=True).folder
    refused = command("golfswing", "publish", folder, "lab/open", "--public", "--unmasked-faces")
    assert refused.status == 1 and "GPS tag" in refused.err and not hub.repos
    assert command("golfswing", "publish", folder, "lab/closed", "--dry-run").status == 0


@pytest.mark.parametrize(
    ("check", "format_version", "trusted"),
    [("confirmed", 3, True), ("unchecked", 3, False), ("confirmed", 2, False)],
)
def test_only_confirmed_masks_are_promised_also_in_a_new_split(hub, tmp_path, check, format_version, trusted):
    release = recorded(tmp_path / "r", check, faces="blur", format_version=format_version)
    child = resplit(release, {"test": ["S1"]}, "1.1.0")
    for one in (release, child):
        assert command("golfswing", "publish", one.folder, "a/b", "--public", "--dry-run").status == (
            not trusted
        )
    for text in (
        command("golfswing", "info", release.folder).out,
        child.file("README.md").read_text("utf-8"),
    ):
        assert ("masked in every picture" in text, "a face may show" in text) == (trusted, not trusted)
        assert "Bystanders, mirrors and screens are not masked" in text


def test_a_rebuilt_draft_leaves_none_of_its_old_pictures_in_the_cache_of_datasets(tmp_path, monkeypatch):
    monkeypatch.setattr(datasets.config, "HF_DATASETS_CACHE", tmp_path / "cache")
    draft, other = (
        make_release(tmp_path / "r", draft=True),
        make_release(tmp_path / "o", [make_clip()], name="o"),
    )
    datasets.load_dataset(str(draft.folder)), datasets.load_dataset(str(other.folder))
    load_dataset(draft.folder).map(lambda row: {"copy": draft.image(row["id"])})
    picture = draft.image(draft.arrays("test")["id"][11])

    def holders():
        return [path for path in (tmp_path / "cache").rglob("*.arrow") if picture in path.read_bytes()]

    assert len(holders()) == 2
    make_release(tmp_path / "r", two_subjects()[:2], draft=True)
    assert not holders() and list((tmp_path / "cache/o").rglob("*.arrow"))


def test_a_dry_run_is_offline_and_names_every_obstacle(hub, tmp_path, monkeypatch):
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    good = make_release(tmp_path / "good", redistributable=True, access={"terms": "Be kind."})
    done = command("golfswing", "publish", good.folder, "lab/swings", "--dry-run")
    assert done.status == 0 and "lab/swings@1.0.0, private" in done.out and "Be kind." in done.out
    assert re.search(r"^frames/ +3 ", done.out, re.M)
    assert re.search(rf"^total +{len(good.manifest.files) + 1} ", done.out, re.M)

    bad = make_release(tmp_path / "bad", draft=True, origin="recorded")
    done = command("golfswing", "publish", bad.folder, "swings", "--public", "--dry-run")
    assert done.status == 1 and "4 problems" in done.err
    assert all(words in done.err for words in ("redistributed", "draft", "org/name", "unmasked"))

    with pytest.raises(GolfSwingError, match="upload to lab/swings is not finished") as refusal:
        publish(good, "lab/swings")
    assert "download" not in str(refusal.value) and not hub.repos


@pytest.mark.parametrize("kind", ["points", "boxes", "events"])
@pytest.mark.slow
def test_a_release_with_no_mocap_loads_splits_compares_and_publishes(hub, tmp_path, kind):
    about = About(name=kind, version="1.0.0", redistributable=True)
    release = make_footage(tmp_path / "r", kind, "model", about=about, label_models=[LabelModel(name="net")])
    for rows in (load_dataset(release.folder)["test"], load_dataset(release.folder, streaming=True)["test"]):
        assert [number_of(np.asarray(row["image"])) for row in rows] == [0, 1, 2, 3]
        assert ("keypoint_ids" in rows.features) == (kind == "points")
    child = resplit(release, {"validation": ["S2"]}, "1.1.0")
    config = "swings" if kind == "events" else "others"
    before, after = (
        load_dataset(release.folder, config)["test"],
        load_dataset(child.folder, config)["validation"],
    )
    np.testing.assert_equal(after.to_dict(), before.to_dict())
    assert "S2" in command("golfswing", "diff", release.folder, child.folder).out
    assert (
        publish(child, "lab/swings") and len(load_dataset("lab/swings", split="validation")[:]["image"]) == 4
    )
    card = DatasetCard(hub.repos["lab/swings"].files["README.md"].decode())
    for text in (card.text, command("golfswing", "info", child.folder).out):
        assert "model-labelled (by net)" in text and not re.search("motion capture|confirmed|3D motion", text)
    assert card.data.to_dict()["annotations_creators"] == ["machine-generated"]


def test_a_public_sets_credit_citation_and_terms_follow_it_into_a_new_split(hub, tmp_path):
    about = About(name="set", version="1.0.0", authors=["Ng, A"], citation=THEIR_PAPER)
    parent = make_footage(tmp_path / "r", about=about, credit=CREDIT)
    child = resplit(parent, {"train": ["S2"]}, "1.0.0", "mine")
    for text in (child.file("README.md").read_text("utf-8"), command("golfswing", "info", "mine").out):
        assert all(words in text for words in (CREDIT.url, CREDIT.terms, "made by people, for Swing Set"))
    cited = command("golfswing", "cite", "mine").out
    assert (
        THEIR_PAPER in cited and f"Made from set@1.0.0 (labels {parent.manifest.fingerprint[:12]})" in cited
    )
    assert "golfpose" not in cited.lower()
    assert "Swing Set. For research only." in command("golfswing", "publish", "mine", "lab/set").err
    assert not hub.repos


def test_a_source_with_only_a_title_is_cited_and_its_licence_can_be_added(tmp_path):
    folder = make_footage(tmp_path / "r", credit=Credit(title="Heads & Co, by A. Ng, CC BY 4.0")).folder
    assert "title = {{Heads \\& Co, by A. Ng, CC BY 4.0}}" in command("golfswing", "cite", folder).out
    done = command("golfswing", "publish", folder, "lab/set", "--dry-run")
    assert "Licence: not recorded" in done.out and "--about" in done.err


def test_the_command_the_card_and_the_dataset_give_one_citation(tmp_path):
    release = make_release(tmp_path / "r", [make_clip()], name="my_lab", authors=["Ö. Ng", "R&D and {Co"])
    cited = command("golfswing", "cite", release.folder).out
    assert cited.startswith(
        "@misc{my_lab_1_0_0,\n"
        "  author = {Ö. Ng and {R\\&D and \\textbraceleft{}Co}},\n"
        "  title = {{my\\_lab}, version 1.0.0},\n"
    )
    assert (
        f"simulated data, labels {release.manifest.fingerprint[:12]}" in cited and "lee2025golfpose" in cited
    )
    assert load_dataset(release.folder, split="train").info.citation == cited.strip()
    assert release.file("README.md").read_text("utf-8").split("## Citation")[1].split() == cited.split()


def test_the_softwares_citation_has_its_version():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    stated = yaml.safe_load((ROOT / "CITATION.cff").read_text("utf-8"))
    assert (stated["version"], stated["license"]) == (project["version"], project["license"])


def test_a_sets_own_folds(tmp_path):
    trials = [("A", "t1", 1), ("A", "t2", 2), ("B", "t3", 2), ("C", "t4", None)]
    clips = [replace(make_clip(subject, trial, images=False), fold=fold) for subject, trial, fold in trials]
    first, second = make_release(tmp_path / "r", clips, {"test": ["A", "B", "C"]}).folds("fold")
    assert set(first.arrays("test")["trial"]) == set(second.arrays("train")["trial"]) == {"t1"}
    assert set(load_dataset(first.folder, protocol=first.manifest.protocol, split="train")["trial"]) == {
        "t2",
        "t3",
    }
    assert "in both train and test: 1" in first.manifest.notes[-1]


def croissant_records(folder):
    mlcroissant = pytest.importorskip("mlcroissant")
    dataset = mlcroissant.Dataset(folder / "croissant.json")
    assert not dataset.metadata.issues.errors
    return {records.uuid: list(dataset.records(records.uuid)) for records in dataset.metadata.record_sets}


@pytest.mark.slow
def test_mlcroissant_reads_every_table_as_it_is_stored(tmp_path):
    release = make_release(tmp_path / "r", authors=["A. Ng"], license="mit")
    records, labels = croissant_records(release.folder), release.arrays()
    rows = {row["poses/id"]: row for row in records["poses"]}
    for name in ("keypoints_2d", "keypoints_world", "visibility", "frame"):
        np.testing.assert_array_equal(
            [rows[number][f"poses/{name}"] for number in labels["id"]], labels[name]
        )
    assert [rows[number]["poses/split"] for number in labels["id"]] == [b"train"] * 25 + [b"test"] * 12
    assert len(records["frames"]) == 32 and len(records["sequences"]) == 4
    for row in records["frames"]:
        assert number_of(np.asarray(row["frames/image"])) == row["frames/frame"]
        assert row["frames/split"] == rows[row["frames/id"]]["poses/split"]
    assert records["keypoints"][13] == {"keypoints/index": 13, "keypoints/name": "left_wrist"}


@pytest.mark.slow
def test_mlcroissant_reads_events_alone_and_a_release_of_format_1(tmp_path):
    events = croissant_records(make_footage(tmp_path / "events", "events").folder)
    assert [row["swings/finish_frame"] for row in events["swings"]] == [3, 3]
    old = shutil.copytree(Path(__file__).parent / "format_1/release", tmp_path / "old")
    printed = command("golfswing", "cite", old, "--croissant").out
    (old / "croissant.json").write_text(printed)
    assert json.loads(printed)["version"] == open_release(old).manifest.version
    assert len(croissant_records(old)["poses"]) == len(open_release(old).arrays()["id"])
