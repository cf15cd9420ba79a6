"""Skeletons, and releases whose skeleton is not golfpose."""

import re
from pathlib import Path

import cv2
import numpy as np
import pytest
import yaml
from pycocotools.coco import COCO

from golfswing import GolfSwingError, export_coco, export_golfpose, export_yolo, load_dataset, read_skeleton
from golfswing_schemas.skeleton import GOLFPOSE, SKELETONS
from tests.commands import command
from tests.releases import make_clip, make_release

DOCS = Path(__file__).parents[2] / "docs/reference/skeletons.md"
BATTER = re.search(r"```toml\n(.*?)```", DOCS.read_text(encoding="utf-8"), re.DOTALL)[1]


@pytest.fixture(scope="module")
def batter(tmp_path_factory):
    """The skeleton in the docs: pelvis, head, left and right wrist, and the knob and tip of a bat."""
    folder = tmp_path_factory.mktemp("batter")
    (folder / "batting.toml").write_text(BATTER)
    skeleton = read_skeleton("batting.toml", folder)
    clips = [make_clip(subject, skeleton=skeleton) for subject in ("S1", "S2")]
    return make_release(folder / "r", clips, skeleton=skeleton)


def test_the_papers_skeleton():
    assert GOLFPOSE.flip_order() == [0, 4, 5, 6, 1, 2, 3, 7, 8, 9, 10, 14, 15, 16, 11, 12, 13, *range(17, 22)]
    assert GOLFPOSE.link_indices("club") == [(0, 1), (1, 2), (2, 3), (3, 4)]
    assert (GOLFPOSE.whole, GOLFPOSE.classes) == ("golfer_with_club", ("golfer", "club"))


@pytest.mark.parametrize("name", SKELETONS)
def test_a_mirror_maps_a_built_in_skeleton_onto_itself(name):
    skeleton = read_skeleton(name.upper().replace("-", "_"))
    order, links = skeleton.flip_order(), skeleton.link_indices()
    assert {frozenset((order[a], order[b])) for a, b in links} == set(map(frozenset, links))
    assert [skeleton.sigmas[index] for index in order] == list(skeleton.sigmas)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('root = ["pelvis"]', 'root = ["pelvs"]', "Did you mean 'pelvis'"),
        ("sigmas = 0.05", "sigmas = [0.05]", "1 values for 6"),
        ("[parts.batter_with_bat]", "[parts.detection]", "Choose another"),
        ('union = ["batter", "bat"]', 'union = ["batter"]', "must hold every keypoint"),
        ("margin_px = 15", 'outline = [["head"]]', "keypoints of this part"),
        ("sigmas =", 'name = "coco-17"\nsigmas =', "built-in"),
        ("margin_px = 15", "", "needs a margin_px"),
        ("flip_pairs", "flips", "unknown key"),
    ],
)
def test_a_mistake_in_a_skeleton_file_is_named(tmp_path, old, new, message):
    (tmp_path / "s.toml").write_text(BATTER.replace(old, new))
    with pytest.raises(GolfSwingError, match=rf"s\.toml.*{message}"):
        read_skeleton(tmp_path / "s.toml")


def test_a_misspelt_name():
    with pytest.raises(GolfSwingError, match="Did you mean 'coco-17'"):
        read_skeleton("coco17")


def test_loading(batter):
    assert batter.skeleton.name == "batting"
    row = load_dataset(batter.folder, split="test")[0]
    assert np.shape(row["keypoints_3d"]) == (6, 3) and "box_club" not in row
    assert row["box_bat"][:2] == pytest.approx(np.min(row["keypoints_2d"][4:], axis=0) - 15)
    assert batter.dataframe("test")["tip_2d_y"][0] == row["keypoints_2d"][5][1]
    assert batter.coco("test").cats[1]["name"] == "batter_with_bat"
    assert "batting, 6 keypoints" in command("golfswing", "info", batter.folder).out
    assert command("golfswing", "verify", batter.folder).status == 0


def test_torch(batter):
    datasets = pytest.importorskip("golfswing.torch")
    labels = batter.arrays("train")
    boxes = datasets.DetectionDataset(batter, flip=1)[0]
    assert boxes["labels"].tolist() == [1, 2]
    assert boxes["keypoints"][2].tolist() == pytest.approx(labels["keypoints_2d"][0, 3] * (-1, 1) + (319, 0))
    crop = datasets.CropDataset(batter, part="bat", flip=1)[0]
    back = crop["image_from_crop"].numpy() @ [*crop["keypoints"][1], 1]
    assert back == pytest.approx(labels["keypoints_2d"][0, 5], abs=1e-3)
    with pytest.raises(GolfSwingError, match="no part 'club'"):
        datasets.CropDataset(batter, part="club")


def test_a_root_between_two_keypoints(tmp_path):
    datasets, coco = pytest.importorskip("golfswing.torch"), SKELETONS["coco-17"]
    release = make_release(tmp_path / "r", [make_clip(skeleton=coco, images=False)], skeleton=coco)
    points = release.arrays()["keypoints_3d"][0]
    window = datasets.WindowDataset(release, length=2)[0]["keypoints_3d"]
    assert window[0].numpy() == pytest.approx(points - (points[11] + points[12]) / 2, abs=1e-6)


def test_viewing_and_exports(batter, tmp_path):
    for name in ("a.png", "a.rrd", "a.mp4"):
        assert command("golfswing", "show", batter.folder, "--out", tmp_path / name).status == 0
    assert (cv2.imread(str(tmp_path / "a.png")) == (255, 60, 255)).all(axis=-1).any()  # The bat's magenta.
    export_coco(batter, tmp_path / "coco")
    (bat,) = COCO(tmp_path / "coco/annotations/bat_test.json").cats.values()
    assert (bat["keypoints"], bat["skeleton"], bat["sigmas"]) == (["knob", "tip"], [[1, 2]], [0.05] * 2)
    export_yolo(batter, tmp_path / "yolo")
    assert yaml.safe_load((tmp_path / "yolo/data.yaml").read_text())["flip_idx"] == [0, 1, 3, 2, 4, 5]
    with pytest.raises(GolfSwingError, match="only golfpose"):
        export_golfpose(batter, tmp_path / "golfpose")
