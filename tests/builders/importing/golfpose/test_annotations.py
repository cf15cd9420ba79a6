import numpy as np
import pytest

from golfswing_schemas.errors import GolfSwingError
from golfswing_schemas.skeleton import GOLFPOSE
from tests.builders.importing.golfpose.reading import pictures_and_notes


def renumber(new_id):
    def change(coco):
        for image in coco["images"]:
            image["id"] = new_id(image["id"])
        for annotation in coco["annotations"]:
            annotation["image_id"] = new_id(annotation["image_id"])

    return change


def test_files_that_agree_need_no_note(imported):
    assert pictures_and_notes(imported[0])[1] == ""


def test_files_with_ids_of_their_own_are_joined_by_name(stand_in):
    before, _ = pictures_and_notes(stand_in)
    stand_in.edit_coco(renumber(lambda number: 2000 - number), ["club", "2cls"])
    after, notes = pictures_and_notes(stand_in)
    assert [(p.source_id, p.boxes["club"].bbox) for p in after] == [
        (p.source_id, p.boxes["club"].bbox) for p in before
    ]
    assert "Other ids are used in coco/hscc_golf_club_2d_train.json" in notes


def test_an_id_that_means_two_images_is_not_kept(stand_in):
    stand_in.edit_coco(renumber(lambda number: {0: 1, 1: 0}.get(number, number)), ["person"])
    pictures, notes = pictures_and_notes(stand_in)
    assert [picture.source_id for picture in pictures[:3]] == [-1, -1, 2]
    assert "null for 2 images of train" in notes


def test_an_image_that_some_files_lack_keeps_the_labels_that_it_has(stand_in):
    def drop_first(coco):
        del coco["images"][0]
        coco["annotations"] = [a for a in coco["annotations"] if a["image_id"]]

    stand_in.edit_coco(drop_first, ["kps22", "club", "2cls"])
    pictures, notes = pictures_and_notes(stand_in)
    assert list(pictures[0].boxes) == ["golfer"]
    assert pictures[0].visibility.tolist() == [2] * 17 + [0] * 5
    assert "hscc_golf_kps22_2d_train.json lacks 1 of the 48" in notes


@pytest.mark.parametrize(("word", "key"), [("2cls", "bbox"), ("person", "keypoints")])
def test_a_file_that_is_overruled_is_named(stand_in, word, key):
    before, _ = pictures_and_notes(stand_in)
    stand_in.edit_coco(lambda coco: coco["annotations"][0][key].__setitem__(0, 1.0), [word])
    after, notes = pictures_and_notes(stand_in)
    np.testing.assert_array_equal(after[0].pixels, before[0].pixels)
    assert after[0].boxes["golfer"].bbox == before[0].boxes["golfer"].bbox
    assert notes.startswith(f"coco/hscc_golf_{word}_2d_train.json lacks 1 of the 48")


def test_classes_go_by_name(stand_in):
    def swap(coco):
        for category in coco["categories"]:
            category.update(id=3 - category["id"], name=category["name"].title())
        for annotation in coco["annotations"]:
            annotation["category_id"] = 3 - annotation["category_id"]

    stand_in.edit_coco(swap, ["2cls"])
    notes = pictures_and_notes(stand_in)[1]
    assert "but golfer 2 and club 1" in notes
    assert "disagrees" not in notes


@pytest.mark.parametrize("respell", [lambda name: name.replace("/", "\\"), "./{}".format, "images/{}".format])
def test_other_spellings_of_a_path_are_the_same_image(stand_in, respell):
    stand_in.edit_coco(
        lambda coco: [i.update(file_name=respell(i["file_name"])) for i in coco["images"]], ["club"]
    )
    pictures, notes = pictures_and_notes(stand_in)
    assert ({picture.name for picture in pictures}, notes) == (set(stand_in.truth), "")


def test_absent_files_and_unlisted_images_are_told(stand_in):
    for word in ("2cls", "person", "club", "kps22"):
        stand_in.coco_path(word, "test").unlink()
    notes = pictures_and_notes(stand_in)[1]
    assert "hscc_golf_club_2d_test.json" in notes
    assert "left out: 24" in notes


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda coco: coco["annotations"].append(coco["annotations"][0]), "two annotations of one class"),
        (lambda coco: coco["annotations"][0].update(iscrowd=1), "crowds"),
        (lambda coco: coco["annotations"][0].update(image_id=999), "not listed: 999"),
        (lambda coco: coco["annotations"][0].update(category_id=9), "not known: 9"),
        (lambda coco: coco["annotations"][0]["keypoints"].pop(), "not 22 keypoints"),
        (lambda coco: [a.pop("area") for a in coco["annotations"]], r"annotations\.0\.area.*and 43 more"),
        (lambda coco: coco["images"][1].update(id=0), "ids that several images have"),
        (lambda coco: coco["categories"][0].update(keypoints=GOLFPOSE.keypoints[::-1]), "another order"),
        (lambda coco: coco.clear(), "not COCO annotations"),
    ],
)
def test_what_a_release_cannot_hold_is_refused(stand_in, change, message):
    stand_in.edit_coco(change, ["kps22"])
    with pytest.raises(GolfSwingError, match=rf"(?s)kps22_2d_train\.json.*{message}"):
        pictures_and_notes(stand_in)
