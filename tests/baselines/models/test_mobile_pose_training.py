"""What mobile-pose trains on, and fine-tuning it."""

import json
from functools import partial
from pathlib import Path

import cv2
import numpy as np
import pytest
import torch
from torch.nn import functional

import golfswing_baselines
from golfswing_baselines.data.frames import Frames
from golfswing_baselines.models.base import Model
from golfswing_baselines.models.config import load_preset
from golfswing_baselines.models.mobile_pose.depthwise import QuickGradients
from golfswing_baselines.models.mobile_pose.inference import Detection
from golfswing_baselines.models.mobile_pose.training import fine_tuning, pretraining, teacher
from golfswing_baselines.models.mobile_pose.training.data_echoing import echo
from golfswing_baselines.models.mobile_pose.training.photos import Photo
from golfswing_baselines.models.mobile_pose.training.pseudo_labels import relabelled
from golfswing_baselines.models.mobile_pose.training.samples import Golfer, MobileAugmentation, picture_sample
from golfswing_baselines.training.epochs import with_echoes
from golfswing_schemas.errors import GolfSwingError
from golfswing_schemas.skeleton import GOLFPOSE
from tests.baselines.figures import STANDING
from tests.baselines.tiny import baseline, tiny_preset, untrained
from tests.releases import make_footage

WRISTS = [GOLFPOSE.index("left_wrist"), GOLFPOSE.index("right_wrist")]


def spotted_samples(**changes):
    """Of a black picture with a white spot on the golfer's left wrist."""
    points, picture = STANDING * (110, -110) + (224, 320), np.zeros((448, 448, 3), np.uint8)
    cv2.circle(picture, np.rint(points[WRISTS[0]]).astype(int).tolist(), 9, (255,) * 3, -1)
    golfer, rng = Golfer(points, np.ones(22), points[0], 190), np.random.default_rng(0)
    changes = MobileAugmentation(wide=0, shift=0.06, scale=0.2, rotation_deg=30, stretch=0.3, **changes)
    return Model.collate([picture_sample(picture, golfer, changes, rng) for _ in range(20)])


def spotted_wrists(batch):
    """Which wrist lies on the spot in each picture: 0 for the left."""
    spots = [
        np.argwhere(picture.numpy().mean(axis=-1) > 165).mean(axis=0)[::-1] for picture in batch["picture"]
    ]
    misses = np.linalg.norm(batch["points"][:, WRISTS].numpy() - np.array(spots)[:, None], axis=-1)
    assert misses.min(axis=1).max() < 1
    return misses.argmin(axis=1)


@pytest.mark.parametrize("window_px", [192, 256])
def test_labels_follow_the_golfer_through_every_framing_and_a_mirror_swaps_sides(window_px):
    batch = spotted_samples(flip=0.5, bend=0.5, window_px=window_px)
    assert batch["picture"].shape == (20, window_px, window_px, 3)
    assert set(spotted_wrists(batch)) == {0, 1}


@pytest.mark.parametrize("flip", [0, 1])
def test_labels_follow_the_golfer_into_an_echo(flip):
    torch.manual_seed(0)
    batch = spotted_samples(flip=0)
    again = echo(batch, flip)
    assert set(spotted_wrists(again)) == {flip}
    assert (again["points"] - batch["points"]).norm(dim=-1).mean() > 3
    torch.testing.assert_close(again["roots"][:, 0], again["points"][:, 0])


def test_each_batch_is_joined_by_two_earlier_ones():
    batches = ({"number": torch.tensor([number])} for number in range(40))
    joined = with_echoes(batches, lambda batch: {"number": -batch["number"]}, 2)
    assert [batch["number"].tolist() for batch in joined][9::15] == [[9], [24, -8], [39, -23, -7]]


def test_a_picture_with_no_visibility_labels_does_not_teach_that_points_are_hidden():
    assert (spotted_samples(flip=0.5, degrade=1)["visible"] == -1).all()


def test_a_photograph_takes_the_points_that_most_predictions_share_but_no_head_outside_its_box():
    points, regions = STANDING * (110, -110) + (224, 320), np.full((22, 2), 5.0)
    photo = Photo(np.zeros((448, 448, 3), np.uint8), Golfer(points, np.ones(22), points[0], 190, regions), 1)
    views = np.tile(np.column_stack([points + 2, np.full(22, 0.9), np.full(22, 0.7)]), (8, 1, 1))
    views[0, :, :2] += 40
    views[:4, WRISTS[0], 0] -= 40
    views[:, -1, 0] += 20
    golfer, kept = relabelled(photo, views).golfer, np.isin(range(22), [WRISTS[0], 21])
    np.testing.assert_allclose(golfer.points, points + 2 * ~kept[:, None], atol=1e-4)
    np.testing.assert_allclose(golfer.visible, np.where(kept, -1, 0.7))
    assert (golfer.regions.any(axis=1) == kept).all()


@pytest.mark.slow
def test_pretraining_goes_from_photographs_through_a_teacher_to_weights_that_load(samples, monkeypatch):
    monkeypatch.setattr(teacher, "_DEPTH", 1)
    monkeypatch.setattr(teacher, "_WIDTH", 24)
    monkeypatch.setattr(pretraining, "load_preset", partial(load_preset, from_scratch=True))
    photos, bodies = samples / "footage" / "photos", {}
    Path("photos").mkdir()
    for split in ("train", "validation"):
        coco = json.loads((photos / f"{split}.json").read_bytes())
        image = max(coco["images"], key=lambda image: image["rotated"])
        image["file_name"] = str(photos / image["file_name"])
        Path(f"photos/{split}.json").write_text(json.dumps(coco | {"images": [image]}))
        bodies[image["file_name"]] = np.linspace((300, 150), (340, 500), 33).tolist()
    Path("bodies.json").write_text(json.dumps(bodies))
    brief = ["training.epochs=1", "training.epoch_samples=2", "training.batch_size=2"]
    pretraining.main(Path("photos"), Path("bodies.json"), Path("made"), changes=brief)
    assert "stage 2, after 4 samples" in str(golfswing_baselines.load_checkpoint("made/weights.safetensors"))
    assert np.load("made/pseudo_labels.npy").shape == (2, 8, 22, 4)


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


def test_the_shipped_model_labels_the_club_that_a_release_lacks(monkeypatch):
    sure = Detection(
        np.full((22, 3, 2), 30.0), np.where(np.arange(22) == 18, 0.9, 0.5)[:, None], np.ones((22, 3))
    )
    monkeypatch.setattr(fine_tuning, "detect", lambda *_: sure)
    model = untrained("mobile-pose", None, "augmentation.flip=0", "augmentation.simulated=0.001")
    weights = model.examples(Frames.of(make_footage(Path("footage")), "train"), 0)[0]["weights"]
    assert weights[17:].tolist() == [0, 1, 0, 0, 0]


@pytest.mark.slow
def test_train_starts_from_the_shipped_weights_and_predict_needs_no_boxes(studio):
    preset = tiny_preset("mobile-pose", "training.epochs=1", "training.validation_images=1")
    done = baseline("train", "mobile-pose", "--preset", preset, "--dataset", studio.folder, "--out", "run")
    assert "Tidbury" in str(golfswing_baselines.load_checkpoint("run")), done.err
    baseline("predict", "run", "--dataset", studio.folder, "--out", "found.npz")
    assert np.load("found.npz")["keypoints_2d"].shape[1:] == (22, 2)
