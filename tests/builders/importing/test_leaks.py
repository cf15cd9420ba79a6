from collections import Counter

import cv2
import numpy as np
import pytest

from golfswing import GolfSwingError
from golfswing_builders import import_labels, resplit
from tests.builders.importing.sets import save_picture, scene, split_folders

pytestmark = pytest.mark.usefixtures("no_report")
OTHERS = {"x.jpg": 20, "y.jpg": 21}


def sizes(folder, name="set", **options):
    release = import_labels(folder, name, "people", **options)
    return [len(release.arrays(split)["id"]) for split in release.splits], " ".join(release.manifest.notes)


@pytest.mark.parametrize(
    ("train", "test", "seed"),
    [
        ("IMG_1_jpg.rf.aa.jpg", "IMG_1_jpg.rf.bb.jpg", 2),
        ("swing_MOV-3_jpg.rf.aa.jpg", "swing_MOV-40_jpg.rf.bb.jpg", 2),
        ("one.jpg", "another.png", 1),
    ],
    ids=["altered copy", "frame of a video", "saved again"],
)
def test_what_belongs_together_goes_to_train(tmp_path, train, test, seed):
    split_folders(tmp_path, {"train": {train: 1, "z.jpg": 3}, "test": {test: seed, **OTHERS}})
    counts, notes = sizes(tmp_path)
    assert counts == [3, 2]
    assert "2 pictures in 1 groups" in notes
    counts, notes = sizes(tmp_path, "kept", keep_splits=True)
    assert (counts, "will be too high" in notes) == ([2, 3], True)


def test_frames_that_were_split_at_random_are_found_by_their_look(tmp_path):
    frames = {f"{7 * n % 24}.jpg": (n // 4, n % 4) for n in range(24)}
    splits = {
        split: {name: 0 for name, (_, frame) in frames.items() if (frame == 0) == (split == "test")}
        for split in ("train", "test")
    }
    split_folders(tmp_path, splits)
    for path in tmp_path.glob("*/*.jpg"):
        video, frame = frames[path.name]
        picture = scene(video)
        picture[20:30, 8 * frame : 8 * frame + 8] = 255  # Something moves.
        save_picture(path, bgr=picture)
    release = import_labels(tmp_path, "set", "people")
    videos = {path.read_bytes(): frames[path.name][0] for path in tmp_path.glob("*/*.jpg")}
    seen = Counter(
        (videos[file], clip.subject) for clip in release.clips() for _, file in release.images(clip)
    )
    assert list(seen.values()) == [4] * 6
    assert [len(subjects) for subjects in release.manifest.splits.values()] == [5, 1]
    moved = resplit(release, {"validation": release.manifest.splits["train"][:1]}, "2.0.0")
    assert len(moved.arrays("validation")["id"]) == 4


def padded(picture, level):
    return cv2.copyMakeBorder(picture, 0, 0, 120, 120, cv2.BORDER_CONSTANT, value=(level,) * 3)


@pytest.mark.parametrize("alter", [np.fliplr, lambda picture: padded(picture, 0)], ids=["mirrored", "padded"])
def test_an_altered_copy_is_found_by_its_look(tmp_path, alter):
    copy = alter(scene(1))
    widths = {"train": [80], "test": [copy.shape[1], 80, 80]}
    split_folders(tmp_path, {"train": {"a.jpg": 1}, "test": {"b.jpg": 1, **OTHERS}}, width=widths)
    save_picture(tmp_path / "test/b.jpg", bgr=copy)
    assert sizes(tmp_path)[0] == [2, 2]


@pytest.mark.parametrize("level", [0, 255])
def test_the_same_bars_do_not_make_pictures_alike(tmp_path, level):
    split_folders(
        tmp_path, {"train": {"a.jpg": 1}, "test": OTHERS}, width={"train": [320], "test": [320] * 2}
    )
    for seed, path in enumerate(sorted(tmp_path.glob("*/*.jpg"))):
        save_picture(path, bgr=padded(scene(seed) // 2 + 64, level))
    assert sizes(tmp_path)[0] == [1, 2]


def test_one_leak_is_found_among_thousands_of_pictures(tmp_path):
    train, test = {f"a{n}.jpg": n for n in range(1100)}, {f"b{n}.jpg": 2000 + n for n in range(1000)}
    test["b500_.png"] = 700  # Neither its name nor its bytes are like those of a700.jpg.
    assert sizes(split_folders(tmp_path, {"train": train, "test": test}))[0] == [1101, 1000]


def test_a_videos_number_counts_across_files_unless_each_file_counts_anew(tmp_path):
    splits = {"train": {"a.jpg": 1}, "test": {"b.jpg": 2, **OTHERS}}
    for name, frame, expected in (("one", 1, [2, 2]), ("two", 0, [1, 3])):
        fields = {
            "video_id": {"train": [1], "test": [1, 2, 3]},
            "frame_id": {"train": [0], "test": [frame, 0, 0]},
        }
        assert sizes(split_folders(tmp_path / name, splits, **fields), name)[0] == expected


def test_blank_pictures_are_no_copies_and_a_split_is_never_emptied(tmp_path):
    split_folders(tmp_path, {"train": {"a.jpg": 1}, "test": {"b.jpg": 1}})
    with pytest.raises(GolfSwingError, match=r"train/a\.jpg and test/b\.jpg|test/b\.jpg and train/a\.jpg"):
        sizes(tmp_path)
    for path in tmp_path.glob("*/*.jpg"):
        save_picture(path, bgr=np.full((60, 80, 3), 90, np.uint8))
    assert sizes(tmp_path)[0] == [1, 1]


@pytest.mark.slow
def test_the_real_photographs_keep_their_splits_and_tell_of_a_shared_scene(samples):
    counts, notes = sizes(samples / "footage/photos")
    assert counts == [1577, 92]
    assert "show the same scene as another video" in notes
