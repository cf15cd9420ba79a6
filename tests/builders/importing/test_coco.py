import json
import shutil

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import ExifTags, Image, ImageOps
from pycocotools.coco import COCO

from golfswing import GolfSwingError, open_release
from golfswing_builders import import_labels
from golfswing_builders.importing.picture_sets.pictures import as_shown
from golfswing_schemas.skeleton import COCO_17, GOLFPOSE
from tests.builders.importing.sets import coco, roboflow, save_picture, write
from tests.commands import command

pytestmark = pytest.mark.usefixtures("no_report")
NAN = np.nan


def imported(folder, labels, **options):
    write(folder / "set/labels.json", labels)
    for number, image in enumerate(labels["images"]):
        if not (path := folder / "set" / image["file_name"]).exists():
            save_picture(path, number)
    return import_labels(folder / "set", "set", options.pop("by", "people"), **options)


def test_roboflows_zip_gives_its_skeleton_people_pictures_and_credit(tmp_path):
    archive = shutil.make_archive(tmp_path / "swings", "zip", roboflow(tmp_path / "set"))
    outcome = command("golfswing-build", "import", archive, "--name", "swings", "--labelled-by", "People")
    assert outcome.status == 0, outcome.err
    release = open_release("swings")
    manifest, skeleton = release.manifest, release.skeleton
    assert release.splits == ("train", "validation")
    assert (skeleton.keypoints, list(skeleton.parts)) == (
        ("head", "left_wrist", "right_wrist"),
        ["golfer", "golf_ball"],
    )
    assert (skeleton.link_indices(), skeleton.flip_order()) == ([(0, 1), (0, 2)], [0, 2, 1])
    assert manifest.assumed_sigmas
    assert (manifest.credit.title, manifest.credit.url) == ("Swings", "https://example.org/swings")
    assert (manifest.authors, manifest.license, manifest.redistributable) == (
        ("Example Lab",),
        "CC BY 4.0",
        True,
    )

    labels, others = release.arrays("train"), release.others("train")
    assert labels["source_id"].tolist() == [0, 1, 2]
    np.testing.assert_array_equal(labels["keypoints_2d"][0], [[50, 10], [60.5, 30], [NAN, NAN]])
    assert labels["visibility"].tolist() == [[2, 1, 0], [0, 0, 0], [2, 2, 2]]
    np.testing.assert_array_equal(labels["area_golfer"], [40.5 * 50, NAN, 2800])
    np.testing.assert_array_equal(labels["area_golf_ball"], [12, NAN, NAN])
    assert (others["box_golfer"][:, 2].tolist(), others["crowd"].tolist()) == ([10, 20], [False, True])
    assert (labels["width"][2], labels["height"][2]) == (60, 80)
    assert release.image(labels["id"][2]) == (tmp_path / "set/train/train2_jpg.rf.2f3a.jpg").read_bytes()
    assert not [path for path in release.folder.rglob("*.*") if b"f3a.jpg" in path.read_bytes()]
    # The folder is the same source as its zip, even with a release in it.
    shutil.copytree(release.folder, tmp_path / "set/release")
    assert import_labels(tmp_path / "set", "swings", "people").manifest == manifest


def test_cocos_own_layout_gives_the_keypoints_file_and_cocos_sigmas(tmp_path):
    person = {"id": 1, "name": "person", "keypoints": COCO_17.keypoints}
    for number, split in enumerate(("train2017", "val2017")):
        save_picture(tmp_path / split / "1.jpg", number)
        boxes = coco(["1.jpg"])
        one = boxes["annotations"][0] | {"keypoints": [10 + number, 20, 2] * 17}
        write(tmp_path / f"annotations/instances_{split}.json", boxes)
        write(tmp_path / f"annotations/image_info_{split}.json", boxes | {"annotations": []})
        write(tmp_path / f"annotations/person_keypoints_{split}.json", coco(["1.jpg"], [one], [person]))
        write(
            tmp_path / f"annotations/captions_{split}.json", {"images": [], "annotations": [{"caption": "a"}]}
        )
    release = import_labels(tmp_path, "all", "people")
    assert (release.skeleton, release.manifest.assumed_sigmas, release.manifest.redistributable) == (
        COCO_17,
        False,
        False,
    )
    assert release.image(release.arrays("validation")["id"][0]) == (tmp_path / "val2017/1.jpg").read_bytes()
    alone = import_labels(tmp_path / "annotations/instances_val2017.json", "boxes", "people")
    assert (alone.splits, alone.skeleton.classes) == (("validation",), ("ball",))


@pytest.mark.parametrize(("default", "name"), [("", "point"), ("new-point-", "new_point")])
def test_two_skeletons_with_default_names_share_a_row_only_where_there_is_one_of_each(
    tmp_path, default, name
):
    """The names are CVAT's, and Roboflow's."""
    points = [f"{default}1", f"{default}2"]
    categories = [
        {"id": 1, "name": "golfer", "keypoints": points, "skeleton": [[1, 2]]},
        {"id": 4, "name": "club", "keypoints": points, "skeleton": [[5, 6]]},
        {"id": 7, "name": "mat", "keypoints": []},
    ]
    annotations = [
        {
            "image_id": image,
            "category_id": kind,
            "bbox": [x, 10, 10, 20],
            "keypoints": [x, 10, 2, x + 10, 30, 2],
        }
        for image, kind, x in ((0, 1, 5), (0, 4, 40), (1, 1, 5), (1, 1, 20), (1, 4, 40))
    ]
    annotations.append(
        {"image_id": 0, "category_id": 7, "bbox": [30, 20, 20, 10], "attributes": {"rotation": 90.0}}
    )
    write(
        tmp_path / "annotations/person_keypoints_default.json",
        coco(["a.PNG", "b.PNG"], annotations, categories),
    )
    for number, stem in enumerate("ab"):
        save_picture(tmp_path / f"images/default/{stem}.PNG", number)
    release = import_labels(tmp_path, "cvat", "people")
    assert release.skeleton.keypoints == tuple(
        f"{part}_{name}_{n}" for part in ("golfer", "club") for n in "12"
    )
    labels = release.arrays("test")
    assert labels["box_golfer_with_club"].tolist() == [[5, 10, 45, 20], [5, 10, 10, 20]]
    np.testing.assert_allclose(labels["box_mat"][0], [35, 15, 10, 20])
    assert release.others()["visibility"].tolist() == [[2, 2, 0, 0], [0, 0, 2, 2]]
    assert release.clips()[0].suffix == ".png"


def test_classes_with_the_same_keypoints_are_scored_together(tmp_path):
    categories = [
        {"id": n, "name": name, "keypoints": ["nose", "hosel"]} for n, name in enumerate(("top", "impact"))
    ]
    annotations = [{"image_id": n, "category_id": n, "keypoints": [5, 5, 1, 20, 30, 1]} for n in (0, 1)]
    release = imported(tmp_path, coco(["a.jpg", "b.jpg"], annotations, categories))
    assert release.skeleton.keypoints == ("nose", "hosel")
    # There is no box, and 1 is the only flag.
    found = [(one["bbox"], one["keypoints"][2]) for one in release.coco().anns.values()]
    assert found == [([5, 5, 15, 25], 2)] * 2


def test_mmposes_videos_become_sequences(tmp_path):
    names = [f"{clip}/{frame:05d}.png" for clip in ("drive", "putt") for frame in (3, 1)]
    labels = coco(names, vid_id=["00228"] * 2 + ["00229"] * 2, frame_id=[2280003, 2280001, 2290003, 2290001])
    release = imported(tmp_path, labels | {"videos": [{"id": "00228", "fps": 25}]})
    assert [(clip.trial, clip.stills) for clip in release.clips()] == [
        ("video-00228", False),
        ("video-00229", False),
    ]
    rows = release.arrays()
    assert (rows["frame"].tolist(), rows["source_id"].tolist()) == ([0, 2, 0, 2], [1, 0, 3, 2])
    np.testing.assert_array_equal(rows["time_s"], [0, 0.08, NAN, NAN])

    # A picture that is missing is not replaced by another of its name.
    (tmp_path / "set/drive/00001.png").unlink()
    with pytest.raises(GolfSwingError, match=r"1 of 4 pictures are missing: drive/00001\.png"):
        import_labels(tmp_path / "set", "less", "people")
    partial = import_labels(tmp_path / "set", "less", "people", partial=True)
    assert partial.arrays()["source_id"].tolist() == [0, 3, 2]
    assert "partial copy: 1 of 4" in partial.manifest.notes[0]


def test_links_of_another_skeleton_and_objects_with_nothing_in_the_picture_are_dropped(tmp_path):
    """CrowdPose's files list COCO's links, and CVAT gives a skeleton that is all outside an empty box."""
    names = ["left_shoulder", "left_elbow", "head"]
    person = {"id": 1, "name": "person", "keypoints": names, "skeleton": [[16, 14], [2, 3]]}
    seen = {"image_id": 0, "category_id": 1, "bbox": [5, 5, 9, 9], "keypoints": [5, 5, 2] * 3}
    outside = seen | {"bbox": [0, 0, 0, 0], "keypoints": [90, 70, 0] * 3}
    release = imported(
        tmp_path, coco(["a.jpg", "b.jpg"], [outside, seen, outside | {"image_id": 1}], [person])
    )
    assert release.skeleton.links == (("left_shoulder", "left_elbow"),)
    np.testing.assert_array_equal(release.objects()["area_person"], [81, NAN])


def test_names_from_another_computer_are_found(tmp_path):
    write(
        tmp_path / "labels.json", coco([r"C:\Users\me\golf\images\A.jpg", r"C:\Users\me\golf\images\b.jpg"])
    )
    for number, name in enumerate(("a.JPG", "b.jpg")):
        save_picture(tmp_path / "images" / name, number)
    assert import_labels(tmp_path, "set", "people").arrays()["has_image"].tolist() == [True, True]


def test_a_models_confidences_are_no_visibility_flags(tmp_path):
    one = {"image_id": 0, "category_id": 1, "keypoints": [5, 5, 0.9, 9, 9, 0.25] + [20, 30, 0.75] * 20}
    labels = coco(["a.jpg"], [one], [{"id": 1, "name": "golfer_with_club"}])
    with pytest.raises(GolfSwingError, match=r"a\.jpg has the visibility 0\.9.*--labelled-by model"):
        imported(tmp_path, labels)
    release = imported(tmp_path, labels, by="model", skeleton="golfpose")
    assert (release.skeleton.keypoints, release.skeleton.sigmas) == (GOLFPOSE.keypoints, GOLFPOSE.sigmas)
    rows = release.arrays()
    assert (rows["provenance"][0, :3].tolist(), rows["confidence"][0, 1]) == ([6, 0, 6], 0.25)


@given(st.integers(1, 8), st.integers(0, 6), st.integers(0, 3))
def test_a_point_turns_as_pillow_turns_its_picture(orientation, x, y):
    image = Image.new("L", (7, 4))
    image.putpixel((x, y), 255)
    image.getexif()[ExifTags.Base.Orientation] = orientation
    row, column = np.argwhere(np.array(ImageOps.exif_transpose(image)))[0]
    turned = as_shown(np.array([[[x + 0.5, y + 0.5]]]), np.array([orientation]), np.array([[7, 4]]))
    assert turned.tolist() == [[[column + 0.5, row + 0.5]]]


@pytest.mark.parametrize(
    ("box", "exif", "expected"),
    [
        ([60, 10, 15, 20], None, [30, 60, 20, 15]),  # It fits only the stored picture.
        ([10, 60, 20, 15], None, [10, 60, 20, 15]),  # It fits only the one that is shown.
        ([10, 10, 15, 20], "stored", [30, 10, 20, 15]),
        ([10, 10, 15, 20], None, None),
    ],
)
def test_a_turned_picture_that_is_listed_as_stored_is_settled_by_its_labels(tmp_path, box, exif, expected):
    save_picture(tmp_path / "set/a.jpg", orientation=6)
    labels = coco(["a.jpg"], [{"image_id": 0, "category_id": 1, "bbox": box}])
    if expected:
        assert imported(tmp_path, labels, exif=exif).arrays()["box_ball"].tolist() == [expected]
    else:
        with pytest.raises(GolfSwingError, match=r"a\.jpg has an EXIF tag.*--exif shown"):
            imported(tmp_path, labels)


def test_a_turn_that_only_some_programs_make_is_refused(tmp_path):
    save_picture(path := tmp_path / "set/a.jpg")
    Image.new("RGB", (80, 60)).save(path, xmp=b'<rdf:Description tiff:Orientation="3"/>')
    with pytest.raises(GolfSwingError, match=r"a\.jpg: a tag outside its EXIF data"):
        imported(tmp_path, coco(["a.jpg"]))


def test_a_turn_counts_if_it_follows_the_pixels_of_a_png(tmp_path):
    save_picture(path := tmp_path / "set/a.png", orientation=6)
    data = path.read_bytes()
    tag, pixels, end = (data.index(chunk) - 4 for chunk in (b"eXIf", b"IDAT", b"IEND"))
    path.write_bytes(data[:tag] + data[pixels:end] + data[tag:pixels] + data[end:])
    labels = imported(tmp_path, coco(["a.png"], width=[60], height=[80])).arrays()
    assert (labels["width"].tolist(), labels["height"].tolist()) == ([60], [80])


def test_the_user_adds_terms_and_a_measure_but_cannot_call_simulated_data_recorded(tmp_path):
    write(
        tmp_path / "about.toml",
        'origin = "recorded"\nlicense = "CC BY-ND 4.0"\n[measure]\nname = "in_box"\nthreshold = 16',
    )
    labels = coco(["a.jpg"]) | {"info": {"origin": "simulated"}, "licenses": [{"name": "MIT"}]}
    manifest = imported(tmp_path, labels, about=tmp_path / "about.toml").manifest
    assert (manifest.origin, manifest.redistributable, manifest.measure.threshold) == ("simulated", False, 16)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"image_id": 2', '"image_id": 9', "with the id 4: no image has the id 9"),
        ('"category_id": 2', '"category_id": 8', "with the id 2: no category has the id 8"),
        ("[20, 50, 4, 4]", "[20, 50, 4]", "with the id 2: its bbox is not x, y, width and height"),
        (
            "[20, 50, 4, 4]",
            "[20, 50, NaN, 4]",
            "with the id 2: Expected `float`, got `null` - at `$.bbox[2]`",
        ),
        ("7, 9, 2]", "7, 9]", "with the id 0: it has 8 keypoint values"),
        ("7, 9, 2]", '7, "x", 2]', "with the id 0: its keypoints are not all numbers"),
        ('"id": 1, "file_name"', '"id": 0, "file_name"', "two images have the id 0"),
        ('"file_name"', '"name"', "missing required field `file_name` - at `$.images[0]`"),
        ('"width": 80', '"width": 160', "valid0_jpg.rf.0f3a.jpg is listed as 160 × 60, but is 80 × 60"),
        ("valid0_jpg", "../../secret", "pictures are missing"),
        ('"licenses"', "", "_annotations.coco.json: not valid JSON"),
        ("", "", "valid1_jpg.rf.1f3a.jpg: not a whole JPEG"),
    ],
)
def test_broken_input_gets_one_message_and_leaves_nothing(tmp_path, data_home, old, new, message):
    path = roboflow(tmp_path / "set") / "valid/_annotations.coco.json"
    write(path, path.read_text().replace(old, new, 1))
    if not old:
        (picture := path.with_name("valid1_jpg.rf.1f3a.jpg")).write_bytes(picture.read_bytes()[:-200])
    arguments = tmp_path / "set", "--name", "set", "--labelled-by", "people", "--out", tmp_path / "new/out"
    outcome = command("golfswing-build", "import", *arguments)
    assert (outcome.status, outcome.err.count("error:")) == (1, 1)
    assert message in outcome.err
    assert [*data_home.iterdir(), *tmp_path.iterdir()] == [tmp_path / "set"]


def test_cocos_real_labels_stay_as_pycocotools_reads_them(samples, tmp_path):
    path = next(
        path for path in (samples / "coco").glob("*.json") if "images" in json.loads(path.read_bytes())
    )
    release = import_labels(path, "coco", "people", partial=True)
    objects = release.objects(columns=["visibility"])
    rows = np.flatnonzero(np.isfinite(objects["area_person"]))
    found = [
        (
            objects["source_id"][row],
            objects["area_person"][row],
            objects["ignored_person"][row],
            objects["visibility"][row].tolist(),
        )
        for row in rows
    ]
    wanted = [
        (one["image_id"], one["area"], one["iscrowd"], one["keypoints"][2::3])
        for one in COCO(path).anns.values()
    ]
    assert (sorted(found), release.skeleton) == (sorted(wanted), COCO_17)
