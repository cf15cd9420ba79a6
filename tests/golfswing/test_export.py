import ast
import pickletools
import runpy
import zipfile
from io import BytesIO

import cv2
import numpy as np
import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st
from pycocotools.coco import COCO

from golfswing.exporting import export_coco, export_golfpose, export_yolo
from golfswing.exporting.coco import metainfo_source
from golfswing.exporting.golfpose_layout import image_names
from golfswing_builders.writing.content import Content
from golfswing_builders.writing.release import write_release
from golfswing_schemas.errors import GolfSwingError
from golfswing_schemas.manifest import About, Source
from golfswing_schemas.skeleton import GOLFPOSE
from tests.commands import command
from tests.releases import CAMERAS, make_clip, make_release, two_subjects, wandering_points


@pytest.fixture(scope="module")
def release(tmp_path_factory):
    """S2's t1 has two cameras that took their frames at different moments."""
    clips = [*two_subjects(), make_clip("S2", "t1", "side", wandering_points(7, seed=5))]
    return make_release(tmp_path_factory.mktemp("release"), clips, license="CC0-1.0")


@pytest.fixture(scope="module")
def golfpose(release, tmp_path_factory):
    folder = tmp_path_factory.mktemp("golfpose")
    export_golfpose(release, folder)
    return folder


def dataset_info(source):
    (statement,) = ast.parse(source).body
    return ast.literal_eval(statement.value)


def clip(release, subject, trial, camera):
    labels = release.arrays()
    rows = (labels["subject"] == subject) & (labels["trial"] == trial) & (labels["camera"] == camera)
    return {name: column[rows] for name, column in labels.items()}


def test_pycocotools_finds_each_image_with_its_labels(release, tmp_path):
    export_coco(release, tmp_path / "out")
    coco = COCO(tmp_path / "out/annotations/golfer_with_club_test.json")
    labels = release.arrays("test")
    assert sorted(coco.imgs) == sorted(labels["id"].tolist())
    for frame_id, pixels in zip(labels["id"].tolist(), labels["keypoints_2d"], strict=True):
        assert (tmp_path / "out/images" / coco.imgs[frame_id]["file_name"]).read_bytes() == release.image(
            frame_id
        )
        (annotation,) = coco.imgToAnns[frame_id]
        assert annotation["iscrowd"] == np.isnan(pixels[17:]).all()
        if annotation["iscrowd"]:
            continue
        np.testing.assert_array_equal(
            np.reshape(annotation["keypoints"], (22, 3))[:, :2], np.nan_to_num(pixels)
        )
    assert len(list((tmp_path / "out/annotations").iterdir())) == 8
    assert len(dataset_info((tmp_path / "out/metainfo/golfer.py").read_text())["keypoint_info"]) == 17


def test_the_metainfo_has_the_papers_skeleton():
    club, whole = (
        dataset_info(metainfo_source("a", GOLFPOSE, part)) for part in ("club", "golfer_with_club")
    )
    assert (club["joint_weights"], club["sigmas"]) == ([1.6, 1.9, 2.0, 2.0, 2.0], [0.02] * 5)
    assert [point["type"] for point in club["keypoint_info"].values()] == ["upper"] + ["lower"] * 4
    assert club["skeleton_info"][0]["link"] == ("shaft", "hosel")
    assert {"name": "left_wrist", "id": 13, "swap": "right_wrist"}.items() <= whole["keypoint_info"][
        13
    ].items()
    assert sum(bool(point["swap"]) for point in whole["keypoint_info"].values()) == 12


@settings(max_examples=15)
@given(st.text() | st.sampled_from(["'; import os #", "{{ $HOME:x }}", "a\\", '"""\n']))
def test_a_name_stays_text_in_the_metainfo(name):
    source = metainfo_source(name, GOLFPOSE, "club")
    assert dataset_info(source)["dataset_name"] == f"{name}_club"
    assert "{{" not in source


def test_the_npz_files_load_as_in_the_authors_code(release, golfpose):
    world = np.load(golfpose / "data_3d_golf_gt.npz", allow_pickle=True)["positions_3d"].item()
    flat = np.load(golfpose / "data_2d_golf_gt.npz", allow_pickle=True)
    pixels = flat["positions_2d"].item()
    assert flat["metadata"].item()["keypoints_symmetry"] == [[4, 5, 6, 11, 12, 13], [1, 2, 3, 14, 15, 16]]
    assert {name: list(swings) for name, swings in world.items()} == {
        "S1": ["t1", "t2"],
        "S2": ["t1.front", "t1.side"],
    }
    np.testing.assert_array_equal(world["S1"]["t1"], clip(release, "S1", "t1", "side")["keypoints_world"])
    np.testing.assert_array_equal(pixels["S1"]["t1"][1], clip(release, "S1", "t1", "side")["keypoints_2d"])
    # The other camera of such a swing is projected.
    unfilmed = make_clip(camera="front", world=wandering_points(7, seed=5)).labels["keypoints_2d"]
    np.testing.assert_allclose(pixels["S2"]["t1.side"][0], unfilmed)
    assert pixels["S1"]["t1"][0].flags.writeable  # Their code normalises in place.


@pytest.mark.parametrize("name", ["data_2d_golf_gt.npz", "data_3d_golf_gt.npz"])
def test_the_pickles_name_only_what_numpy_1_24_has(golfpose, name):
    with zipfile.ZipFile(golfpose / name) as archive:
        for member in archive.namelist():
            file = BytesIO(archive.read(member))
            assert np.lib.format.read_magic(file) == (1, 0)
            np.lib.format.read_array_header_1_0(file)
            steps = [(opcode.name, argument) for opcode, argument, _ in pickletools.genops(file)]
            words = {argument for _, argument in steps if isinstance(argument, str)}
            assert {word for word in words if "numpy" in word} == {"numpy"}
            assert {"ndarray", "dtype"} <= words
            assert sum("GLOBAL" in step for step, _ in steps) == 2


def test_the_coco_files_have_the_authors_names(release, golfpose):
    classes = {"2cls": ["person", "club"], "person": ["person"], "club": ["club"], "kps22": ["golfer"]}
    for word, names in classes.items():
        coco = COCO(golfpose / f"coco/hscc_golf_{word}_2d_train.json")
        assert [category["name"] for category in coco.cats.values()] == names
        assert len(coco.imgs) == 20
    for frame_id, image in coco.imgs.items():
        assert (golfpose / "images" / image["file_name"]).read_bytes() == release.image(frame_id)


NAMES = st.text(min_size=1) | st.sampled_from(["..", "../x", "/", "C:\\x", "a", "A", "CON", "a.", "é", "è"])


@given(st.lists(st.tuples(NAMES, NAMES, NAMES), min_size=1, max_size=8))
def test_any_names_give_distinct_plain_paths(keys):
    subject, trial, camera = map(np.array, zip(*keys, strict=True))
    numbers = np.arange(len(keys))
    labels = {"subject": subject, "trial": trial, "camera": camera, "id": numbers, "has_image": numbers >= 0}
    paths = image_names(labels | {"frame": numbers * 0}).values()
    assert len({path.casefold() for path in paths}) == len({*zip(subject, trial, camera, strict=True)})
    for path in paths:
        assert [part[0].isdigit() and part[-1] != "." for part in path.split("/")] == [True] * 3
        assert set(path.lower()) <= set("abcdefghijklmnopqrstuvwxyz0123456789_-./")


@pytest.mark.parametrize("layout", ["coco", "GolfPose", "yolo"])
def test_the_command_says_what_the_data_is(release, tmp_path, layout):
    outcome = command("golfswing", "export", release.folder, "--format", layout, "--out", tmp_path / "out")
    assert outcome.status == 0
    for text in (outcome.out + outcome.err, (tmp_path / "out/README.txt").read_text("utf-8")):
        assert release.manifest.identity in text
        assert "This data is simulated" in text
        assert "may not be passed on" in text
        assert "44 of 44 rows are not confirmed" in text


@pytest.mark.parametrize("export", [export_coco, export_golfpose])
def test_nothing_is_overwritten_or_left_half_written(export, tmp_path):
    release = make_release(tmp_path / "release")
    with pytest.raises(GolfSwingError, match="holds something else"):
        export(release, tmp_path)
    (release.folder / release.clips()[-1].shard).write_bytes(b"damaged")
    with pytest.raises(GolfSwingError, match="damaged"):
        export(release, tmp_path / "out")
    assert [path.name for path in tmp_path.iterdir()] == ["release"]


def test_a_release_without_images_has_no_coco_export(tmp_path):
    release = make_release(
        tmp_path / "release", [make_clip(images=False)], origin="recorded", redistributable=True
    )
    with pytest.raises(GolfSwingError, match="no images"):
        export_coco(release, tmp_path / "coco")
    outcome = command(
        "golfswing", "export", release.folder, "--format", "golfpose", "--out", tmp_path / "out"
    )
    assert (outcome.status, outcome.err) == (
        0,
        "10 of 10 rows are not confirmed against the pictures (10 unchecked).\n",
    )


def test_yolo_labels_are_shares_of_the_image_and_unknown_boxes_are_left_out(release, tmp_path, capsys):
    export_yolo(release, tmp_path / "pose")
    assert "6 images are left out" in capsys.readouterr().err
    settings = yaml.safe_load((tmp_path / "pose/data.yaml").read_text())
    assert [settings[key] for key in ("train", "val", "test")] == ["train.txt", "val.txt", "images/test"]
    assert (settings["kpt_shape"], settings["flip_idx"][:7]) == ([22, 3], [0, 4, 5, 6, 1, 2, 3])
    labels = clip(release, "S2", "t1", "front")
    assert not list(tmp_path.rglob(f"{labels['id'][0]}.*"))
    name, (x, y, width, height) = labels["id"][5], labels["box_golfer_with_club"][5]
    line = np.loadtxt(tmp_path / f"pose/labels/test/{name}.txt")
    assert line[:5] * (1, 320, 240, 320, 240) == pytest.approx(
        [0, x + width / 2, y + height / 2, width, height], abs=1e-4
    )
    points = line[5:].reshape(22, 3) * (320, 240, 1)
    assert points == pytest.approx(np.column_stack([labels["keypoints_2d"][5], [2] * 22]), abs=1e-4)
    assert (tmp_path / f"pose/images/test/{name}.jpg").read_bytes() == release.image(name)

    export_yolo(release, tmp_path / "boxes", "detection")
    assert np.loadtxt(tmp_path / f"boxes/labels/test/{name}.txt")[:, 0].tolist() == [0, 1]
    assert "kpt_shape" not in (tmp_path / "boxes/data.yaml").read_text()


@pytest.mark.parametrize("subjects, counts", [("A", [9, 1]), ("ABC", [20, 10])])
def test_yolo_never_validates_on_what_it_trains_on(tmp_path, subjects, counts):
    clips = [make_clip(name) for name in subjects]
    export_yolo(make_release(tmp_path / "in", clips, splits={"train": list(subjects)}), tmp_path / "out")
    train, val = ((tmp_path / f"out/{name}.txt").read_text().split() for name in ("train", "val"))
    assert [len(train), len(val)] == counts
    assert {tmp_path / "out" / line for line in train + val} == set(tmp_path.glob("out/images/train/*"))


def test_the_cameras_for_the_authors_loader_give_our_3d_and_2d(release, golfpose):
    theirs = runpy.run_path(golfpose / "golfswing-cameras.py")
    assert list(theirs["all_cameras_extrinsic_params"]) == ["S1", "S2"]
    for number, name in enumerate(["front", "side"]):
        labels, camera = clip(release, "S2", "t1", name), theirs["all_cameras_extrinsic_params"]["S2"][number]
        camera |= theirs["cameras_intrinsic_params"][number]
        origin, x, y = np.array(theirs["vicon_to_world_basis_dots"]["S2"][number], float)
        axes = np.array([x - origin, y - origin, np.cross(x - origin, y - origin)])
        on_board = (1000 * labels["keypoints_world"][5] - origin) @ axes.T - (theirs["square_size"], 0, 0)
        in_camera = on_board @ cv2.Rodrigues(np.array(camera["orientation"]))[0].T + camera["translation"]
        assert in_camera / 1000 == pytest.approx(labels["keypoints_3d"][5])
        assert (camera["res_w"], camera["res_h"], camera["radial_distortion"]) == (320, 240, [-0.1, 0.02, 0])


def test_a_held_out_camera_stays_out_and_a_second_session_is_another_subject(tmp_path):
    clips = [
        make_clip("S1", images=False),
        make_clip("S2", images=False),
        make_clip("S2", camera="side", images=False),
    ]
    clips.append(make_clip("S2", "t2", "side", images=False, session=np.full(10, "june")))
    content = Content(
        About(name="tiny", version="1.0.0"),
        Source(recipe={}, inputs={}),
        splits={"train": ["S1"], "test": ["S2"]},
        cameras={"default": CAMERAS, "june": CAMERAS},
        up={"default": "z", "june": "z"},
        clips=clips,
    )
    export_golfpose(write_release(content, tmp_path / "r"), tmp_path / "out")
    pixels = np.load(tmp_path / "out/data_2d_golf_gt.npz", allow_pickle=True)["positions_2d"].item()
    cameras = runpy.run_path(tmp_path / "out/golfswing-cameras.py")["all_cameras_extrinsic_params"]
    counts = {name: len(views) for name, swings in pixels.items() for views in swings.values()}
    assert counts == {name: len(own) for name, own in cameras.items()} == {"S1": 1, "S2": 2, "S2.june": 1}
    assert "--subjects-train=S1 --subjects-test=S2,S2.june" in (tmp_path / "out/README.txt").read_text()
