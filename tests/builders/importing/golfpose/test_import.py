import shutil
import zipfile

import cv2
import numpy as np
import pytest

from golfswing import open_release
from golfswing_builders import import_release
from golfswing_builders.importing.golfpose.folder import open_files
from golfswing_builders.importing.golfpose.rows import phases_and_swings
from golfswing_schemas import limits
from golfswing_schemas.errors import GolfSwingError
from tests.builders.importing.golfpose.stand_in import write_stand_in
from tests.commands import command

FIRST_IMAGE = "S1/S1_Swing_01.2120309/S1_Swing_01.2120309_000490.jpg"


@pytest.mark.parametrize("split", ["train", "test"])
def test_each_image_keeps_its_bytes_id_and_labels_and_gains_its_3d(imported, split):
    stand_in, release = imported
    labels = release.arrays(split)
    row_of = {number: row for row, number in enumerate(labels["source_id"].tolist()) if number >= 0}
    images = stand_in.coco("kps22", split)["images"]
    assert len(images) == len(row_of) == labels["has_image"].sum()
    for image in images:
        row, (golfer, swing, frame) = row_of[image["id"]], stand_in.truth[image["file_name"]]
        key = [labels[name][row] for name in ("subject", "trial", "camera", "frame")]
        assert key == [golfer, swing, "cam0", frame]
        np.testing.assert_array_equal(labels["keypoints_world"][row], stand_in.world[golfer][swing][frame])
        assert (
            release.image(labels["id"][row]) == (stand_in.folder / "images" / image["file_name"]).read_bytes()
        )
    parts = {
        "person": ("golfer", slice(17)),
        "club": ("club", slice(17, 22)),
        "kps22": ("golfer_with_club", slice(22)),
    }
    for word, (part, points) in parts.items():
        for annotation in stand_in.coco(word, split)["annotations"]:
            row = row_of[annotation["image_id"]]
            ours = np.column_stack([labels["keypoints_2d"][row], labels["visibility"][row]])[points]
            assert ours.ravel().tolist() == annotation["keypoints"]
            assert labels[f"box_{part}"][row].tolist() == annotation["bbox"]
            assert labels[f"area_{part}"][row] == annotation["area"]


def test_the_release_says_what_it_is_and_what_is_unknown(imported):
    manifest = imported[1].manifest
    assert (manifest.name, manifest.origin, manifest.redistributable) == (
        "golfswing-paper",
        "recorded",
        False,
    )
    assert manifest.splits == {"train": ("G1", "G2", "G3", "G4"), "test": ("G5", "G6")}
    card = (imported[1].folder / "README.md").read_text("utf-8")
    assert "End User License Agreement" in card
    assert "lee2025golfpose" in card
    assert "2120309" not in card + manifest.model_dump_json()
    poses = imported[1].table("poses")
    assert poses["time_s"].null_count == len(poses) == 8 * 2 * 12
    assert set(imported[1].arrays()["provenance"].ravel()) == {4}
    assert len(imported[1].table("sequences")) == 8 * 2


def test_phases_are_kept_only_where_both_frame_rates_agree(tmp_path):
    world = write_stand_in(tmp_path / "g", frames=None, images=False).world["G1"]["Swing10"].astype(float)
    told, swings = phases_and_swings(world, (100, 50))
    assert swings == [{"swing": 1, "handedness": "right"}]
    assert {"backswing", "downswing", "follow_through"} <= set(told)
    # At 5 Hz the same frames are too slow to be a swing.
    told, swings = phases_and_swings(world, (100, 5))
    assert (set(told) - {"idle"}, swings) == ({""}, [])


def test_the_npz_alone_is_imported_and_the_whole_release_may_follow(stand_in, tmp_path):
    alone = write_stand_in(tmp_path / "alone", images=False)
    assert command("golfswing-build", "import-golfpose", alone.folder).status == 0
    assert not open_release("golfswing-paper").arrays()["has_image"].any()
    outcome = command("golfswing-build", "import-golfpose", stand_in.folder)
    assert "72 of 72 images are paired" in outcome.out
    assert "may not be redistributed" in outcome.out
    assert "12 paired with G4/Swing08/cam0" in outcome.err
    assert open_release("golfswing-paper").arrays()["has_image"].sum() == 72


def test_other_files_need_another_version(npz_only):
    import_release(npz_only.folder)
    del npz_only.world["G3"], npz_only.pixels["G3"]
    npz_only.save_npz()
    with pytest.raises(GolfSwingError, match="new version"):
        import_release(npz_only.folder)
    with pytest.raises(GolfSwingError, match="three numbers"):
        import_release(npz_only.folder, version="../2")
    assert import_release(npz_only.folder, version="0.2.0").manifest.splits["train"] == ("G1", "G2", "G4")


def test_a_zip_gives_the_same_release_and_nothing_is_unpacked(imported, tmp_path):
    stand_in, release = imported
    path = shutil.make_archive(tmp_path / "data", "zip", stand_in.folder.parent, "golfswing")
    with zipfile.ZipFile(path, "a") as archive:
        archive.writestr("golfswing/images/../../../escaped.txt", "x")
        archive.writestr("__MACOSX/golfswing/._data_3d_golf_gt.npz", "x")
    assert import_release(tmp_path / "data.zip", tmp_path / "out").manifest == release.manifest
    assert sorted(path.name for path in tmp_path.iterdir()) == ["data.zip", "out"]


def test_a_zip_past_the_limit_is_refused(npz_only, tmp_path, monkeypatch):
    shutil.make_archive(tmp_path / "data", "zip", npz_only.folder)
    monkeypatch.setattr(limits, "IMPORT_ZIP_BYTES", limits.Limit(1000, "bytes", ""))
    with pytest.raises(GolfSwingError, match=r"limit of 1,000"):
        import_release(tmp_path / "data.zip")


def test_the_folder_is_found_inside_its_parent_if_it_is_alone(npz_only, tmp_path):
    with open_files(tmp_path) as found:
        assert found.where == npz_only.folder
    shutil.copytree(npz_only.folder, tmp_path / "second")
    with pytest.raises(GolfSwingError, match="several datasets"):
        import_release(tmp_path)


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("absent", "no such folder"),
        ("golfswing/coco", "holds no data_3d"),
        (f"golfswing/images/{FIRST_IMAGE}", "not a zip"),
    ],
)
def test_a_wrong_path_ends_in_one_message(imported, name, message):
    outcome = command("golfswing-build", "import-golfpose", imported[0].folder.parent / name)
    assert outcome.status == 1
    assert message in outcome.err


def test_all_problems_of_the_npz_files_are_told_together(npz_only):
    npz_only.world["G1"]["Swing10"] = npz_only.world["G1"]["Swing10"][:, :17]
    npz_only.pixels["G2"]["Swing02"].pop()
    npz_only.pixels["G3"]["Swing02"][0] = npz_only.pixels["G3"]["Swing02"][0][:5]
    del npz_only.pixels["G4"]
    npz_only.world["G7"], npz_only.pixels["G7"] = npz_only.world["G6"], npz_only.pixels["G6"]
    npz_only.save_npz()
    with pytest.raises(GolfSwingError) as refusal:
        import_release(npz_only.folder)
    for words in ("(12, 17, 3)", "list of 2 arrays", "5 frames in 2D", "lacks G4/Swing08", "'G7' must be in"):
        assert words in str(refusal.value)


def test_gaps_are_missing_and_surplus_2d_frames_are_cut(npz_only):
    npz_only.world["G6"]["Swing04"] = npz_only.world["G6"]["Swing04"][:10]
    npz_only.world["G6"]["Swing04"][3, 5, 0] = np.nan
    npz_only.save_npz()
    release = import_release(npz_only.folder)
    labels = release.arrays("test")
    rows = np.flatnonzero(labels["subject"] == "G6")
    assert len(rows) == 20
    assert labels["provenance"][rows[3], 4:6].tolist() == [4, 0]
    assert np.isnan(labels["keypoints_world"][rows[3], 5]).all()
    assert "longer than their 3D: 2" in " ".join(release.manifest.notes)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda path: path.unlink(), "annotated, but not in images/"),
        (lambda path: path.write_bytes(path.read_bytes()[:5000]), "damaged"),
        (lambda path: path.write_bytes(cv2.imencode(".png", np.zeros((720, 1280), np.uint8))[1]), "not JPEG"),
        (lambda path: path.write_bytes(cv2.imencode(".jpg", np.zeros((360, 640), np.uint8))[1]), "640 × 360"),
    ],
)
def test_a_bad_image_is_named(stand_in, change, message):
    change(stand_in.folder / "images" / FIRST_IMAGE)
    with pytest.raises(GolfSwingError, match=message) as refusal:
        import_release(stand_in.folder)
    assert FIRST_IMAGE in str(refusal.value)


@pytest.mark.parametrize("way", ["relative", "absolute", "link"])
def test_no_image_is_read_from_outside_the_folder(stand_in, tmp_path, way):
    inside, outside = stand_in.folder / "images" / FIRST_IMAGE, tmp_path / "private.jpg"
    inside.rename(outside)
    if way == "link":
        inside.symlink_to(outside)
    else:
        name = "S1/../../../private.jpg" if way == "relative" else str(outside)
        stand_in.edit_coco(lambda coco: coco["images"][0].update(file_name=name))
    with pytest.raises(GolfSwingError, match=r"outside images/|not in images/"):
        import_release(stand_in.folder)
