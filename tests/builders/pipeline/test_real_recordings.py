"""The two sample recipes, built as they stand."""

import json
import shutil
import tomllib

import cv2
import ezc3d
import numpy as np
import pytest
from playwright.sync_api import sync_playwright
from scipy.interpolate import CubicSpline

from golfswing import GolfSwingError
from golfswing_builders.build import build_release
from golfswing_schemas.skeleton import GOLFPOSE
from tests.builders.jobs.labs import count_decoding
from tests.builders.lab import save_recipe
from tests.contract import Contract

pytestmark = pytest.mark.slow


def copy_of(sample, tmp_path):
    folder = shutil.copytree(sample, tmp_path / "copy", copy_function=shutil.copyfile)
    folder.chmod(0o755)
    return folder, tomllib.loads((folder / "recipe.toml").read_text())


class TestPose2Sim(Contract):
    @pytest.fixture(scope="class")
    @classmethod
    def release(cls, samples, tmp_path_factory):
        return build_release(samples / "pose2sim/recipe.toml", tmp_path_factory.mktemp("balance") / "out")

    def test_the_listed_pixels(self, release):
        labels = release.arrays("test")
        hips = labels["keypoints_2d"][labels["frame"] == 51, GOLFPOSE.index("right_hip")]
        assert hips == pytest.approx(np.array([[418.745, 746.005], [546.352, 757.822]]), abs=0.05)
        assert labels["frame"].min() == 1
        assert [clip.check for clip in release.clips()] == ["passed", "passed"]
        assert np.isnan(labels["box_club"]).all()

    def test_a_narrower_video_needs_its_window(self, samples, tmp_path):
        folder, recipe = copy_of(samples / "pose2sim", tmp_path)
        del recipe["cameras"]["cam01"]["window_px"]
        with pytest.raises(GolfSwingError, match=r"cam01.*1080 × 1920.*1088 × 1920"):
            build_release(save_recipe(folder, recipe), tmp_path / "out")

    def test_swapped_videos_are_stopped_and_both_are_named(self, samples, tmp_path):
        folder, recipe = copy_of(samples / "pose2sim", tmp_path)
        recipe["cameras"]["cam03"]["window_px"] = [0, 0]
        recipe["trials"][0]["videos"] = {"cam01": "cam03.mp4", "cam03": "cam01.mp4"}
        with pytest.raises(
            GolfSwingError, match=r"(?s)2 problems.*balance, camera cam01.*balance, camera cam03"
        ):
            build_release(save_recipe(folder, recipe), tmp_path / "out")
        assert not (tmp_path / "out").exists()


class TestStudio(Contract):
    @pytest.fixture(scope="class")
    @classmethod
    def built(cls, samples, tmp_path_factory):
        with pytest.MonkeyPatch.context() as patch:
            decoded = count_decoding(patch)
            return build_release(
                samples / "studio/recipe.toml", tmp_path_factory.mktemp("studio") / "out"
            ), decoded

    @pytest.fixture(scope="class")
    @classmethod
    def release(cls, built):
        return built[0]

    def test_a_frame_is_decoded_once_for_its_checks_and_once_for_its_picture(self, built):
        assert built[1]["driver.front.mp4"] < 2.3 * 182 and built[1]["driver.side.mp4"] < 2.3 * 305

    @pytest.mark.parametrize("camera", ["front", "side"])
    def test_measured_keypoints_are_where_the_true_camera_sees_the_markers(self, samples, release, camera):
        truth = json.loads((samples / "studio/truth.json").read_text())[camera]
        rules = tomllib.loads((samples / "studio/recipe.toml").read_text())["keypoints"]
        c3d = ezc3d.c3d(str(samples / "studio/driver.c3d"))
        markers = dict(
            zip(
                c3d["parameters"]["POINT"]["LABELS"]["value"],
                c3d["data"]["points"][:3].transpose(1, 2, 0),
                strict=True,
            )
        )
        labels = release.arrays("test")
        errors = []
        for name, members in rules.items():
            path = np.mean([markers[member] for member in members], axis=0)
            seen = np.flatnonzero(np.isfinite(path[:, 0]))
            rows = (labels["camera"] == camera) & (labels["provenance"][:, GOLFPOSE.index(name)] == 1)
            rows &= labels["visibility"][:, GOLFPOSE.index(name)] > 0
            world = CubicSpline(seen / 360, path[seen])(
                truth["offset_s"] + labels["frame"][rows] / truth["fps"]
            )
            pose = cv2.Rodrigues(np.array(truth["rotation"]))[0], np.array(truth["translation_m"])
            pixels = cv2.projectPoints(
                world, *pose, np.array(truth["matrix"]), np.array(truth["distortion"])
            )[0]
            errors += np.linalg.norm(
                pixels.reshape(-1, 2) - labels["keypoints_2d"][rows, GOLFPOSE.index(name)], axis=1
            ).tolist()
        print(f"{camera}: {len(errors)} points, mean {np.mean(errors):.3f} px, worst {max(errors):.3f} px")
        assert len(errors) > 3500
        assert np.mean(errors) < 0.2
        assert max(errors) < 1
        (clip,) = (clip for clip in release.clips() if clip.camera == camera)
        assert (clip.check, clip.offset_s) == ("passed", pytest.approx(truth["offset_s"], abs=0.25e-3))

    def test_the_swing_and_its_phases(self, release):
        (swing,) = release.table("swings").to_pylist()
        assert (swing["handedness"], swing["impact_s"]) == ("right", pytest.approx(476 / 360, abs=2 / 360))
        labels = release.arrays()
        down = labels["time_s"][labels["phase"] == "downswing"]
        assert (down.min(), down.max()) == pytest.approx((swing["top_s"], swing["impact_s"]), abs=0.01)

    def test_the_report_in_a_browser(self, release):
        if not (chromium := shutil.which("chromium")):
            pytest.skip("Chromium is not on the PATH")
        requests = []
        with sync_playwright() as playwright:
            page = playwright.chromium.launch(executable_path=chromium).new_page()
            page.on("request", lambda request: requests.append(request.url))
            page.goto((release.folder / "report.html").as_uri())
            assert page.locator("#cameras tr").count() == 3
            page.get_by_role("link", name="S1/driver").first.click()
            captions = page.locator(".overlay figcaption").all_inner_texts()
            assert page.locator("#clips tr").count() == 3
            assert page.locator("svg[aria-label='Misfit over time'] .dots").count() == 2
            events = page.locator("details.swing figure:has(img) figcaption").all_inner_texts()
            widths = page.eval_on_selector_all(
                ".overlay img", "images => images.map(image => image.naturalWidth)"
            )
        assert [caption.split()[0] for caption in captions[:2]] == ["worst", "second"]
        assert widths == [640] * 8
        side = release.arrays()["camera"] == "side"
        impact = release.arrays()["frame"][side][
            np.abs(release.arrays()["time_s"][side] - 476 / 360).argmin()
        ]
        assert {f"Impact, frame {impact + step}" for step in (-1, 0, 1)} & set(events)
        assert [url for url in requests if not url.startswith("data:")] == [
            (release.folder / "report.html").as_uri()
        ]
