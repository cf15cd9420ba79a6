"""What mobile-pose trains on, and fine-tuning it."""

from pathlib import Path

import cv2
import numpy as np
import pytest
import torch
from torch.nn import functional

import golfswing_baselines
from golfswing_baselines.data.frames import Frames
from golfswing_baselines.models.mobile_pose.depthwise import QuickGradients
from golfswing_baselines.models.mobile_pose.training.scenes import Golfer, MobileAugmentation, picture_sample
from golfswing_schemas.errors import GolfSwingError
from golfswing_schemas.skeleton import GOLFPOSE
from tests.baselines.figures import STANDING
from tests.baselines.tiny import baseline, tiny_preset, untrained
from tests.releases import make_footage

WRISTS = [GOLFPOSE.index("left_wrist"), GOLFPOSE.index("right_wrist")]


@pytest.mark.parametrize("window_px", [192, 256])
def test_labels_follow_the_golfer_through_every_framing_and_a_mirror_swaps_sides(window_px):
    points, picture = STANDING * (110, -110) + (224, 320), np.zeros((448, 448, 3), np.uint8)
    cv2.circle(picture, np.rint(points[WRISTS[0]]).astype(int).tolist(), 9, (255,) * 3, -1)
    golfer, rng, sides = Golfer(points, np.ones(22), points[0], 190), np.random.default_rng(0), []
    changes = MobileAugmentation(
        flip=0.5, wide=0, shift=0.06, scale=0.2, rotation_deg=30, stretch=0.3, window_px=window_px
    )
    for _ in range(20):
        sample = picture_sample(picture, golfer, changes, rng)
        assert sample["picture"].shape == (window_px, window_px, 3)
        spot = np.argwhere(sample["picture"][..., 0].numpy() > 180).mean(axis=0)[::-1]
        misses = np.linalg.norm(sample["points"][WRISTS].numpy() - spot, axis=1)
        assert misses.min() < 1
        sides.append(misses.argmin())
    assert set(sides) == {0, 1}


@pytest.mark.parametrize(("kernel", "stride"), [(3, 1), (3, 2), (5, 1), (5, 2)])
def test_the_quick_depthwise_gradients_are_torchs(kernel, stride):
    torch.manual_seed(0)
    inputs = [torch.randn(shape, requires_grad=True) for shape in ((2, 4, 8, 6), (4, 1, kernel, kernel))]
    theirs = functional.conv2d(*inputs, None, stride, kernel // 2, groups=4)
    ours, incoming = QuickGradients.apply(*inputs, stride), torch.randn_like(theirs)
    torch.testing.assert_close(*(torch.autograd.grad(out, inputs, incoming) for out in (ours, theirs)))


def test_another_skeletons_points_are_learnt_and_simulated_golfers_keep_the_rest():
    release = make_footage(Path("footage"))
    model = untrained("mobile-pose", None, "augmentation.flip=0", "augmentation.simulated=0.5")
    examples = model.examples(Frames.of(release, "train"), 0)
    taught = {tuple(np.array(GOLFPOSE.keypoints)[examples[0]["weights"] > 0]) for _ in range(12)}
    limbs = {name for name in GOLFPOSE.keypoints if name.startswith(("left_", "right_"))}
    assert {*map(frozenset, taught)} == {frozenset(limbs), frozenset(GOLFPOSE.keypoints) - limbs}
    with pytest.raises(GolfSwingError, match="Its points are: none"):
        model.examples(Frames.of(make_footage(Path("boxes"), "boxes"), "train"), 0)


@pytest.mark.slow
def test_train_starts_from_the_shipped_weights_and_predict_needs_no_boxes(studio):
    preset = tiny_preset("mobile-pose", "training.epochs=1", "training.validation_images=1")
    done = baseline("train", "mobile-pose", "--preset", preset, "--dataset", studio.folder, "--out", "run")
    assert "Tidbury" in str(golfswing_baselines.load_checkpoint("run")), done.err
    baseline("predict", "run", "--dataset", studio.folder, "--out", "found.npz")
    assert np.load("found.npz")["keypoints_2d"].shape[1:] == (22, 2)
