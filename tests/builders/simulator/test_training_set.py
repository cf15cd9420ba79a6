import cv2
import numpy as np
import pytest

from golfswing import open_release
from golfswing.maintenance.verification import verify
from golfswing.view.drawing import decode_image
from golfswing_builders.simulator import true_keypoints
from golfswing_builders.simulator.training import training_pictures, training_swing
from tests.builders.simulator.reference import opencv_pixels
from tests.commands import command

OPTIONS = ("--golfers", 2, "--pictures", 3, "--size", 96, "--first", 14)


@pytest.fixture(scope="module")
def release(tmp_path_factory):
    folder = tmp_path_factory.mktemp("training") / "set"
    assert command("golfswing-build", "training-set", folder, *OPTIONS).status == 0
    return open_release(folder)


def test_it_is_a_whole_release_that_says_what_it_is(release):
    assert verify(release).whole
    assert release.manifest.identity.startswith("golfswing-sim-training-2x3-96px-from14@2.0.0 (simulated")
    assert release.manifest.splits == {"train": ("training000014",), "validation": ("training000015",)}
    assert "built already" in command("golfswing-build", "training-set", release.folder, *OPTIONS).err
    assert command("golfswing-build", "training-set", release.folder, *OPTIONS[:-2]).status == 1


def test_its_pictures_and_labels_are_those_that_were_drawn(release):
    coco = release.coco("validation")
    pictures = training_pictures(15, 3, size_px=(96, 96), height_share=(0.3, 0.7))
    for drawn, annotation in zip(pictures, coco.anns.values(), strict=True):
        assert cv2.PSNR(decode_image(release.image(annotation["image_id"])), drawn.image) > 25
        points = np.reshape(annotation["keypoints"], (22, 3))
        assert (points[:, 2] == 2).tolist() == drawn.visible.tolist()
        assert points[points[:, 2] > 0, :2] == pytest.approx(drawn.keypoints_2d[points[:, 2] > 0])


def test_each_golfers_swing_is_a_sequence_through_a_calibrated_camera(release):
    (sequence,) = release.table("sequences", "train").to_pylist()
    swing, times_s = training_swing(14), np.array(sequence["time_s"])
    camera = release.camera(sequence["session"], sequence["camera"])
    pixels = opencv_pixels(camera, true_keypoints(swing, times_s))
    assert np.array(sequence["keypoints_2d"]) == pytest.approx(pixels, abs=1e-4)
    phases = np.array(sequence["phase"])
    assert list(dict.fromkeys(phases)) == ["idle", "backswing", "downswing", "follow_through"]
    assert times_s[phases == "downswing"][[0, -1]] == pytest.approx([swing.top_s, swing.impact_s], abs=1 / 60)
