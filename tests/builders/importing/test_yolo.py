import numpy as np
import pytest

from golfswing import GolfSwingError
from golfswing.exporting import export_yolo
from golfswing_builders import import_labels
from golfswing_schemas.skeleton import COCO_17
from tests.builders.importing.sets import roboflow, save_picture, ultralytics, write
from tests.releases import make_release

pytestmark = pytest.mark.usefixtures("no_report")
BOX = [30, 15, 20, 30]


@pytest.mark.parametrize(
    ("settings", "line", "points"),
    [
        ("", "\ufeff0\t0.5 0.5 0.25 0.5 \r\n\r\n0\t0.5 0.5 0.25 0.5\r\n", []),
        ("", "0 0.375 0.25 0.625 0.25 0.5 0.75", []),
        ("kpt_shape: [2, 2]", "0.0 0.5 0.5 0.25 0.5 0.25 0.5 -1 -1", [[20, 30], [np.nan] * 2]),
        ("kpt_shape: [2, 3]", "0 0.5 0.5 0.25 0.5 0.25 0.5 2 0.5 0.5 0 7", [[20, 30], [np.nan] * 2]),
    ],
    ids=["repeated and from Windows", "polygon", "no flags", "with a track"],
)
def test_each_kind_of_line_gives_pixels(tmp_path, settings, line, points):
    release = import_labels(ultralytics(tmp_path, settings, line), "set", "people")
    labels = release.arrays()
    assert (release.splits, labels["box_club"].tolist(), release.others()) == (
        ("train", "validation"),
        [BOX] * 3,
        None,
    )
    np.testing.assert_array_equal(labels["keypoints_2d"][2], np.reshape(points, (-1, 2)))


def test_roboflows_layout_with_cocos_flips_is_cocos_skeleton(tmp_path):
    settings = "train: ../train/images\nval: ../valid/images\ntest: ../test/images\n"
    settings += f"kpt_shape: [17, 3]\nflip_idx: {COCO_17.flip_order()}\n"
    write(
        tmp_path / "data.yaml",
        settings + "nc: 1\nnames: ['person']\nroboflow:\n  project: swings\n  license: BY-NC-SA 4.0",
    )
    for number, split in enumerate(("train", "valid")):
        save_picture(tmp_path / split / "images/a.jpg", number, orientation=8)
        write(tmp_path / split / "labels/a.txt", "0 0.5 0.5 0.5 0.5" + " 0.25 0.75 2" * 17)
    save_picture(tmp_path / "train/images/empty.jpg", 5)
    release = import_labels(tmp_path, "set", "people")
    assert (release.skeleton, release.manifest.credit.title, release.manifest.redistributable) == (
        COCO_17,
        "swings",
        True,
    )
    assert release.arrays("validation")["keypoints_2d"][0, 0].tolist() == [15, 60]
    assert "taken to show no object: 1." in " ".join(release.manifest.notes)


def test_a_class_that_never_has_a_keypoint_is_boxes_alone(tmp_path):
    lines = "0 0.5 0.5 0.25 0.5 0.5 0.5 2\n1 0.1 0.1 0.1 0.1 0 0 0"
    ultralytics(tmp_path, "kpt_shape: [1, 3]\nkpt_names: {0: [hosel]}\nnames: [club, ball]", lines)
    skeleton = import_labels(tmp_path, "set", "people").skeleton
    assert {part: skeleton.names(part) for part in skeleton.parts} == {"club": ["hosel"], "ball": []}


@pytest.mark.parametrize(
    ("names", "club"),
    [("", ["point_1", "point_2"]), ("kpt_names: {1: [grip, head]}", ["grip", "head"])],
)
def test_a_club_that_is_padded_to_a_bodys_points_gets_none_of_their_names(tmp_path, names, club):
    """As CVAT writes two skeletons. It also keeps the place of a point that is outside the picture."""
    body = "0 0.5 0.5 0.5 0.5 0.5 2.5 0" + " 0.25 0.75 2" * 16
    lines = f"{body}\n1 0.5 0.5 0.25 0.5 0.5 0.25 2 0.5 0.75 1" + " 0.0 0.0 0" * 15
    settings = f"names: [golfer, club]\nkpt_shape: [17, 3]\nflip_idx: {COCO_17.flip_order()}\n{names}"
    release = import_labels(ultralytics(tmp_path, settings, lines), "set", "people")
    skeleton, labels = release.skeleton, release.arrays()
    assert (skeleton.names("golfer"), skeleton.names("club")) == ([*COCO_17.keypoints], club)
    assert skeleton.flip_order() == [*COCO_17.flip_order(), 17, 18]
    assert labels["keypoints_2d"][0, 16:].tolist() == [[20, 45], [40, 15], [40, 45]]
    assert (labels["visibility"][0, 0], release.others()) == (0, None)


def test_a_split_with_no_label_at_all_is_not_taken_to_show_nothing(tmp_path):
    """Ultralytics's coco-pose.yaml names COCO's test pictures, whose labels are secret."""
    save_picture(ultralytics(tmp_path, "test: test-dev.txt") / "images/test/d.jpg", 9)
    write(tmp_path / "test-dev.txt", "./images/test/d.jpg\n./images/test/not-downloaded.jpg\n")
    release = import_labels(tmp_path, "set", "people")
    assert release.splits == ("train", "validation")
    assert "of test that are left out, as none of them has a label: 2" in release.manifest.notes[0]


@pytest.mark.parametrize(
    ("picture", "label", "classes"),
    [("{}", "{}", "_darknet.labels"), ("images/{}", "labels/{}", "classes.txt")],
    ids=["Roboflow", "LabelImg"],
)
def test_a_list_of_classes_in_each_splits_folder_gives_all_splits(tmp_path, picture, label, classes):
    for number, split in enumerate(("train", "valid")):
        save_picture(tmp_path / picture.format(split) / "test_1.jpg", number)
        write(tmp_path / label.format(split) / "test_1.txt", "0 0.5 0.5 0.25 0.5")
        write(tmp_path / label.format(split) / classes, "club")
    release = import_labels(tmp_path, "set", "people")
    assert (release.splits, release.arrays()["box_club"].tolist()) == (("train", "validation"), [BOX] * 2)


@pytest.mark.parametrize("layout", ["cvat", "darknet"])
def test_lists_of_pictures_and_labels_beside_them(tmp_path, layout):
    folder = "images/train" if layout == "cvat" else "obj_train_data"
    save_picture(tmp_path / folder / "frame_000000.PNG")
    write(tmp_path / folder.replace("images", "labels") / "frame_000000.txt", "1 0.5 0.5 0.25 0.5")
    write(tmp_path / "train.txt", f"data/{folder}/frame_000000.PNG\n")
    if layout == "cvat":
        write(tmp_path / "data.yaml", "names:\n  0: ball\n  1: club\npath: .\nTrain: train.txt")
    else:
        write(tmp_path / "obj.names", "ball\nclub\n")
    release = import_labels(tmp_path, "set", "people")
    assert (release.skeleton.classes, release.arrays("train")["box_club"].tolist()) == (("club",), [BOX])


@pytest.mark.parametrize(
    ("settings", "line", "message"),
    [
        ("", "\n0 0,5 0,5 0,2 0,2", r"a\.txt, line 2: write numbers with a decimal point"),
        ("", "0 40 30 20 30", r"a\.txt, line 1: 40 is no share"),
        ("", "1 0.5 0.5 0.2 0.2", "there is no class 1"),
        ("", "0 0.5 0.5 0.2 0.2 0.1 0.1 2 0.2 0.2 2", "add kpt_shape"),
        ("kpt_shape: [2, 3]", "0 0.5 0.5 0.2 0.2 0.1 0.1 2", "it has 8 numbers, and .* needs 11"),
        ("kpt_shape: [2, 3]\nflip_idx: [0]", "0 0.5 0.5 0.2 0.2", "flip_idx has 1 entries for 2"),
        ("test: [[a]]", "0 0.5 0.5 0.2 0.2", "test must be a path, or a list"),
        ("nc: [", "", r"data\.yaml: not valid YAML"),
        ("", "", "no picture has a label"),
    ],
)
def test_a_wrong_line_is_named(tmp_path, settings, line, message):
    with pytest.raises(GolfSwingError, match=message):
        import_labels(ultralytics(tmp_path, settings, line), "set", "people")


def test_pictures_that_the_settings_leave_out_are_counted(tmp_path):
    release = import_labels(ultralytics(tmp_path, "val:"), "set", "people")
    assert (release.splits, release.manifest.notes[0][-12:]) == (("train",), "no split: 1.")


def test_a_label_with_no_picture_is_a_partial_copy(tmp_path):
    (ultralytics(tmp_path) / "images/val/c.JPG").unlink()
    with pytest.raises(GolfSwingError, match=r"1 of 3 pictures are missing: images/val/c\."):
        import_labels(tmp_path, "set", "people")
    assert import_labels(tmp_path, "set", "people", partial=True).splits == ("train",)


@pytest.mark.parametrize("source", ["mocap", "imported"])
def test_our_export_comes_back_with_its_labels_subjects_and_origin(tmp_path, source):
    if source == "mocap":
        release = make_release(tmp_path / "release")
    else:
        release = import_labels(roboflow(tmp_path / "set"), "set", "model")
    export_yolo(release, tmp_path / "yolo")
    back = import_labels(tmp_path / "yolo", "back", "people")
    same = {"origin", "labelled_by", "license"}
    assert back.manifest.model_dump(include=same) == release.manifest.model_dump(include=same)
    assert (back.skeleton.keypoints, back.skeleton.sigmas) == (
        release.skeleton.keypoints,
        release.skeleton.sigmas,
    )
    assert back.splits == release.splits
    before, after, box = release.arrays(), back.arrays(), f"box_{release.skeleton.whole}"
    rows = np.isin(before["id"], after["id"])
    assert rows.sum() == len(list(tmp_path.glob("yolo/images/*/*"))) > 3
    np.testing.assert_array_equal(after["visibility"], before["visibility"][rows])
    for column in ("keypoints_2d", box):
        np.testing.assert_allclose(after[column], before[column][rows], atol=1e-3)
