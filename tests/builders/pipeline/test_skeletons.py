"""Other skeletons than the paper's, and recipes with no camera, on real recordings."""

import shutil
import tomllib
from pathlib import Path

import ezc3d
import numpy as np
import pytest

from golfswing import load_dataset
from golfswing.maintenance.verification import verify
from golfswing_builders import build_release
from tests.builders.lab import save_recipe, write_calibration
from tests.contract import Contract

pytestmark = pytest.mark.slow


class TestPose2SimAsCoco17(Contract):
    @pytest.fixture(scope="class")
    @classmethod
    def release(cls, samples, tmp_path_factory):
        folder, source = tmp_path_factory.mktemp("coco"), samples / "pose2sim"
        recipe = tomllib.loads((source / "recipe.toml").read_text("utf-8"))
        del recipe["keypoints"], recipe["cameras"]["cam03"]
        recipe |= {"skeleton": "COCO-17", "faces": "blur", "image_every": 10}
        recipe["mocap"]["marker_set"] = "pose2sim"
        recipe["cameras"]["cam01"]["calibration"] = str(source / "Pose2Sim_cameras.toml")
        recipe["trials"][0] |= {
            "mocap": str(source / "Pose2Sim_markers.trc"),
            "videos": {"cam01": str(source / "cam01.mp4")},
        }
        return build_release(save_recipe(folder, recipe), folder / "out")

    def test_the_listed_pixel_is_cocos_right_hip(self, release):
        labels = release.arrays("test")
        assert labels["keypoints_2d"][labels["frame"] == 51, 12][0] == pytest.approx(
            [418.745, 746.005], abs=0.05
        )
        assert (release.skeleton.name, release.clips()[0].check) == ("coco-17", "passed")
        assert release.coco("test", "person").cats[1]["keypoints"][:2] == ["nose", "left_eye"]
        assert not len(release.table("swings"))


class TestBatter(Contract):
    @pytest.fixture(scope="class")
    @classmethod
    def release(cls, samples, tmp_path_factory):
        folder = tmp_path_factory.mktemp("batter")
        shutil.copy(Path(__file__).with_name("batter.toml"), folder)
        write_calibration(folder / "rig.toml")
        recipe = {
            "name": "batting",
            "version": "1.0.0",
            "skeleton": "batter.toml",
            "mocap": {"marker_set": "plug-in-gait"},
            "keypoints": {"root": ["LASI", "RASI"], "knob": ["Marker1"], "barrel": ["Marker2", "Marker3"]},
            "cameras": {"front": {"calibration": "rig.toml"}},
            "trials": [{"subject": "B1", "name": "hit", "mocap": str(samples / "swings/baseball.c3d")}],
        }
        return build_release(save_recipe(folder, recipe), folder / "out")

    def test_the_bat_is_where_its_markers_are(self, samples, release):
        c3d = ezc3d.c3d(str(samples / "swings/baseball.c3d"))
        knob = c3d["data"]["points"][:3, c3d["parameters"]["POINT"]["LABELS"]["value"].index("Marker1")].T
        labels = release.arrays()
        np.testing.assert_allclose(labels["keypoints_world"][:, 8], knob, atol=1e-6)
        speeds = 360 * np.linalg.norm(np.diff(labels["keypoints_world"][:, 9], axis=0), axis=-1)
        assert (speeds.argmax(), speeds.max()) == pytest.approx((628, 40), abs=2)
        assert np.isfinite(labels["box_batter_with_bat"]).all()
        assert "batter.toml" not in (release.folder / "manifest.json").read_text("utf-8")


def test_mocap_alone_gives_world_points_and_a_swing(samples, tmp_path):
    (tmp_path / "recipe.toml").write_text(
        'name = "cmu"\n'
        'version = "1.0.0"\n'
        'mocap.marker_set = "cmu"\n'
        f"trials = [{{ subject = '64', name = 'swing', mocap = '{samples}/swings/cmu.c3d' }}]\n",
        "utf-8",
    )
    release = build_release(tmp_path / "recipe.toml", tmp_path / "out")
    (swing,) = release.table("swings").to_pylist()
    assert (swing["handedness"], swing["impact_s"]) == ("right", pytest.approx(260 / 120, abs=0.04))
    labels = release.arrays()
    assert np.isfinite(labels["keypoints_world"][:, :17]).all()
    assert np.isnan([labels["keypoints_2d"][..., 0], labels["keypoints_3d"][..., 0]]).all()
    assert verify(release).whole
    assert len(load_dataset(release.folder, "poses", split="train")) == len(labels["id"])
