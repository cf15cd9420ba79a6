import json
import shutil

import numpy as np
import pytest

from golfswing.exporting import export_golfpose
from golfswing_builders import import_release
from golfswing_schemas.errors import GolfSwingError
from tests.builders.importing.golfpose.stand_in import write_stand_in
from tests.releases import make_clip, make_release, two_subjects, wandering_points


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    clips = [*two_subjects(), make_clip("../é: x", "CON", "side", wandering_points(6, seed=9))]
    swings = [{"subject": "S1", "trial": "t1", "session": "default", "swing": 1, "top_s": 0.05}]
    splits = {"train": ["S1"], "validation": ["S2"], "test": ["../é: x"]}
    folder = tmp_path_factory.mktemp("built")
    return make_release(folder, clips, splits, swings, name="lab", version="2.1.0", redistributable=True)


@pytest.fixture
def exported(built, tmp_path):
    export_golfpose(built, tmp_path / "export")
    return tmp_path / "export"


def edit_side_file(folder, change):
    path = folder / "golfswing-export.json"
    side = json.loads(path.read_text("utf-8"))
    change(side)
    path.write_text(json.dumps(side))


@pytest.mark.slow
def test_import_export_import_changes_nothing(tmp_path):
    stand_in = write_stand_in(tmp_path / "golfswing", decimals=1)
    del stand_in.world["G6"], stand_in.pixels["G6"]
    stand_in.save_npz()
    first = import_release(stand_in.folder, tmp_path / "first")
    export_golfpose(first, tmp_path / "export")
    # The manifest holds the hash of every file.
    assert import_release(tmp_path / "export", tmp_path / "second").manifest == first.manifest

    # The authors' layout alone carries the same labels: the side files hide no loss.
    for path in (tmp_path / "export").glob("golfswing-*"):
        path.unlink()
    third = import_release(tmp_path / "export", tmp_path / "third")
    unseen = ~first.arrays()["has_image"]
    assert 0 < unseen.sum() < len(unseen)
    np.testing.assert_equal(third.arrays(), first.arrays())
    assert third.manifest.fingerprint == first.manifest.fingerprint
    assert third.table("frames")["image"] == first.table("frames")["image"]


def test_any_other_release_comes_back_as_itself(built, exported, data_home):
    again = import_release(exported)
    assert again.manifest == built.manifest
    assert again.folder == data_home / "lab" / "2.1.0"


def test_an_export_without_its_side_file_is_not_taken_for_the_authors(exported):
    (exported / "golfswing-export.json").unlink()
    with pytest.raises(GolfSwingError, match="an export of 'lab' that has lost"):
        import_release(exported)


def test_a_side_file_cannot_give_another_rig_the_papers_name(exported):
    claim = {"name": "GolfSwing-Paper", "origin": "recorded", "redistributable": False}
    edit_side_file(exported, lambda side: side["manifest"].update(claim))
    with pytest.raises(GolfSwingError, match="the name golfswing-paper is for"):
        import_release(exported)


def test_a_side_file_cannot_make_the_papers_data_redistributable(imported, tmp_path):
    export_golfpose(imported[1], tmp_path / "export")
    edit_side_file(tmp_path / "export", lambda side: side["manifest"].update(redistributable=True))
    with pytest.raises(GolfSwingError, match="the name golfswing-paper is for"):
        import_release(tmp_path / "export")


def test_changed_labels_are_read_and_do_not_pass_for_the_exported_version(built, exported):
    path = exported / "coco/hscc_golf_kps22_2d_test.json"
    coco = json.loads(path.read_text())
    coco["annotations"][0]["bbox"] = [1, 2, 3, 4]
    path.write_text(json.dumps(coco))
    again = import_release(exported)
    manifest = again.manifest
    assert (manifest.name, manifest.origin, manifest.redistributable) == ("lab", "simulated", True)
    assert manifest.draft
    assert again.cameras == built.cameras
    labels = again.arrays("test")
    assert labels["box_golfer_with_club"][labels["has_image"]][0].tolist() == [1, 2, 3, 4]
    assert set(labels["camera"][labels["has_image"]]) == {"side"}


def test_an_export_without_its_images_is_still_its_own_release(exported):
    shutil.rmtree(exported / "coco")
    shutil.rmtree(exported / "images")
    manifest = import_release(exported, version="3.0.0").manifest
    assert (manifest.name, manifest.version, manifest.draft) == ("lab", "3.0.0", False)
    assert not any(clip.images for clip in manifest.clips)


def test_a_damaged_image_in_an_export_is_refused(exported):
    next(exported.rglob("*.jpg")).write_bytes(b"cut")
    with pytest.raises(GolfSwingError, match="damaged"):
        import_release(exported)


def test_changed_cameras_are_checked_against_the_labels(exported):
    edit_side_file(exported, lambda side: side["cameras"]["default"]["side"].update(translation_m=[1, 1, 4]))
    with pytest.raises(GolfSwingError, match="does not give the 2D"):
        import_release(exported)
