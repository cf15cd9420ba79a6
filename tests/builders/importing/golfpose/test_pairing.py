import shutil

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from golfswing_builders import import_release
from golfswing_builders.importing.golfpose.annotations import Picture
from golfswing_builders.importing.golfpose.pairing import pair
from golfswing_builders.importing.golfpose.paper import paper_cameras
from golfswing_builders.importing.golfpose.sequences import FilmedSwing
from golfswing_builders.writing.resplit import resplit
from golfswing_schemas.errors import GolfSwingError
from tests.builders.importing.golfpose.reading import pairs
from tests.builders.importing.golfpose.stand_in import CLASSES, STILL_FRAMES, write_stand_in

pytestmark = pytest.mark.usefixtures("no_report")

CAMERA = paper_cameras()["cam0"]


def drop_swing(stand_in, golfer, swing):
    del stand_in.world[golfer][swing], stand_in.pixels[golfer][swing]
    stand_in.save_npz()


@pytest.mark.parametrize("decimals", [0, 2])
def test_rounded_labels_are_paired_even_at_address(tmp_path, decimals):
    stand_in = write_stand_in(tmp_path / "g", decimals=decimals)
    assert pairs(stand_in) == stand_in.truth


def test_with_shuffled_names_only_the_distinct_frames_are_paired(stand_in):
    names = list(stand_in.truth)[:48]
    renamed = dict(zip(names, np.random.default_rng(0).permutation(names).tolist(), strict=True))
    stand_in.edit_coco(
        lambda coco: [image.update(file_name=renamed[image["file_name"]]) for image in coco["images"]]
    )
    expected = {
        renamed.get(n, n): key
        for n, key in stand_in.truth.items()
        if n not in renamed or key[2] >= STILL_FRAMES
    }
    assert pairs(stand_in) == expected


def test_a_swing_that_is_in_the_npz_twice_is_not_chosen_between(stand_in):
    for arrays in (stand_in.world, stand_in.pixels):
        arrays["G2"]["Swing03"] = arrays["G2"]["Swing02"]
    stand_in.save_npz()
    assert pairs(stand_in) == {name: key for name, key in stand_in.truth.items() if key[0] != "G2"}


def test_points_that_are_not_labelled_do_not_count(stand_in):
    def hide_the_last_point(coco):
        for annotation in coco["annotations"][::2]:
            annotation["keypoints"][-3:] = 0, 0, 0

    stand_in.edit_coco(hide_the_last_point, ["kps22", "club"])
    assert pairs(stand_in) == stand_in.truth


@given(
    still=st.integers(0, 12),
    first=st.integers(0, 15),
    length=st.integers(1, 30),
    shown=st.sets(st.integers(0, 29), min_size=1),
    offset=st.integers(0, 900),
)
def test_a_frame_is_given_to_no_other_image_than_its_own(still, first, length, shown, offset):
    """The video and the swing are cut from one motion, which starts with frames that are all alike."""
    motion = np.random.default_rng(0).uniform(0, 700, (30, 22, 2))
    motion[:still] = motion[0]
    kept = motion[first : first + length]
    view = FilmedSwing("G1", "a", "default", "cam0", CAMERA, np.zeros((len(kept), 22, 3)), kept)
    moments = sorted(shown)
    pictures = [
        Picture(f"S1/a_{n + offset}.jpg", "train", n, (1280, 720), "", motion[n], np.full(22, 2), {})
        for n in moments
    ]
    found = {moments[index]: frame + first for index, (_, frame) in pair(pictures, [view]).frames.items()}
    inside = {n for n in shown if first <= n < first + len(kept)}
    distinct = {n for n in inside if n >= still}
    assert distinct <= found.keys()
    if len(distinct) >= 2:
        assert found == {n: n for n in inside}
    elif min(still, first + len(kept)) - first != 1:  # A lone still frame fits any still image, and only it.
        assert found == {n: n for n in distinct}


def test_unpaired_images_keep_their_2d_and_their_golfer_where_that_is_known(stand_in):
    drop_swing(stand_in, "G6", "Swing04")
    for arrays in (stand_in.world["G4"], stand_in.pixels["G4"]):
        arrays["Swing08"] = np.array(arrays["Swing08"])[..., :9, :, :]
    stand_in.save_npz()
    release = import_release(stand_in.folder)
    clips = [
        (c.split, c.subject, c.camera, c.images) for c in release.clips() if c.trial.startswith("unpaired")
    ]
    assert clips == [("train", "G4", "cam0", 3), ("test", "unknown-1", "cam0", 12)]
    labels = release.arrays("test")
    rows = labels["subject"] == "unknown-1"
    assert np.isnan(labels["keypoints_3d"][rows]).all()
    assert labels["frame"][rows].tolist() == list(range(590, 602))
    theirs = [a["keypoints"] for a in stand_in.coco("kps22", "test")["annotations"][:12]]
    np.testing.assert_array_equal(labels["keypoints_2d"][rows], np.reshape(theirs, (12, 22, 3))[..., :2])
    notes = " ".join(release.manifest.notes)
    assert "57 of 72 images are paired" in notes
    assert "Nothing shows who is in the images of unknown-1" in notes

    with pytest.raises(GolfSwingError, match="unknown-1 may be G5"):
        resplit(release, {"train": ["G5"]}, "1.1.0", name="mine")
    assert (
        "G5"
        in resplit(release, {"train": ["G5"], "unused": ["unknown-1"]}, "1.1.0", name="mine").manifest.splits[
            "train"
        ]
    )


def test_a_test_golfer_among_the_training_images_is_refused(stand_in):
    for arrays in (stand_in.world, stand_in.pixels):
        arrays["G5"]["Swing09"] = arrays["G2"].pop("Swing02")
    stand_in.save_npz()
    with pytest.raises(GolfSwingError, match="'S2' are in train, but their keypoints are those of G5"):
        import_release(stand_in.folder)


def test_a_golfers_folder_in_both_splits_is_refused(stand_in):
    drop_swing(stand_in, "G6", "Swing04")
    shutil.move(stand_in.folder / "images/S5/S5_Swing_03.2120309", stand_in.folder / "images/S1")
    stand_in.edit_coco(
        lambda coco: [i.update(file_name=i["file_name"].replace("S5/", "S1/")) for i in coco["images"]],
        split="test",
    )
    with pytest.raises(GolfSwingError, match="'S1' are in test and in train"):
        import_release(stand_in.folder)


def test_an_image_in_both_splits_is_refused(stand_in):
    for word in CLASSES:
        shutil.copy(stand_in.coco_path(word, "train"), stand_in.coco_path(word, "test"))
    with pytest.raises(GolfSwingError, match="in two splits"):
        import_release(stand_in.folder)
