"""mobile-pose: its parts against known answers, and the weights that ship on pictures that they never saw."""

from pathlib import Path

import cv2
import numpy as np
import pytest
import torch
from torchvision.models import mobilenet_v3_large

import golfswing_baselines
from golfswing.geometry.projection import project
from golfswing_baselines.checkpoints.checkpoint import read_tensors, write_tensors
from golfswing_baselines.models.mobile_pose.crops import cut_crop, to_picture
from golfswing_baselines.models.mobile_pose.decoding import peaks
from golfswing_baselines.models.mobile_pose.loss import Targets, losses
from golfswing_baselines.models.mobile_pose.network import Maps, MobileNet, fold_norms
from golfswing_baselines.models.registry import shipped_weights
from golfswing_builders.simulator import (
    draw_golfer,
    draw_swing,
    render_frames,
    studio_cameras,
    true_keypoints,
)
from golfswing_builders.simulator.training import training_pictures
from golfswing_builders.video.reader import open_video
from golfswing_schemas.skeleton import GOLFPOSE
from tests.baselines.tiny import refusal
from tests.builders.videos import numbered, write_video

HOSEL = GOLFPOSE.index("hosel")


def centre_of(weights):
    return np.array([np.average(axis, weights=weights) for axis in np.indices(weights.shape)[::-1]])


def test_the_backbone_computes_what_torchvisions_does_with_its_norms_folded_too():
    torch.manual_seed(0)
    theirs, ours, images = mobilenet_v3_large().features[:16], MobileNet(), torch.randn(2, 3, 64, 64)
    for norm in theirs.modules():
        if isinstance(norm, torch.nn.BatchNorm2d):
            norm.eps, norm.momentum = 1e-5, 1
    theirs(images)
    ours.load_state_dict(dict(zip(ours.state_dict(), theirs.state_dict().values(), strict=True)))
    fold_norms(ours.eval())
    assert torch.allclose(ours(images)[3], theirs.eval()(images), atol=2e-3)


@pytest.mark.parametrize("square", [(310, 190, 90), (250.5, 230, 333), (20, 400, 2100)])
def test_a_spot_in_a_square_maps_back_to_where_it_was(square):
    picture, square = np.full((401, 603, 3), 118, np.uint8), np.array(square, float)
    picture[190:213, 290:313] = 255
    spot = cut_crop(picture, square)[..., 0] - 118.0
    assert to_picture(centre_of(spot), square) == pytest.approx((301, 201), abs=0.1 * max(square[2] / 256, 1))


def test_maps_that_minimise_the_loss_decode_to_the_labels_and_a_point_outside_is_absent():
    points = 20 + 220 * torch.rand(1, 22, 2, generator=torch.Generator().manual_seed(0))
    points[0, 21] = -50
    visible, root = (torch.arange(22.0) % 2)[None], (torch.tensor([[[100.0, 60]]]), torch.tensor([[160.0]]))
    targets = Targets(points, torch.ones(1, 22), 0 * points, visible, *root)
    shapes = [(22, 64, 64), (22,), (22, 32, 32), (32, 32), (32, 32)]
    maps = Maps(*(torch.zeros(1, *shape, requires_grad=True) for shape in shapes))
    optimizer = torch.optim.Adam(maps, 0.3, (0.7, 0.9))
    for _ in range(80):
        optimizer.zero_grad()
        sum(losses(maps, targets).values()).backward()
        optimizer.step()
    with torch.no_grad():
        found = peaks(maps, 2)
    assert (found.points[0, :21, 0] - points[0, :21]).abs().max() < 0.7
    assert found.confidence[0, :21, 0].min() > 0.9 and found.confidence[0, 21].max() < 0.01
    assert ((found.visible[0, :21, 0] > 0.5) == visible[0, :21]).all()


def test_the_shipped_weights_are_under_10_mb_and_credit_the_photographs():
    assert shipped_weights("mobile-pose").stat().st_size < 10**7
    assert "Tidbury" in str(golfswing_baselines.load_checkpoint("mobile-pose"))


@pytest.mark.parametrize(("handedness", "beside_px"), [("right", 0), ("left", 1900)])
@pytest.mark.slow
def test_the_golfer_is_found_in_one_picture_among_bystanders_however_small(handedness, beside_px):
    swing, camera = draw_swing(draw_golfer(11, handedness), 12), studio_cameras(width_px=640)["front"]
    time_s = [swing.takeaway_s + 0.35]
    (picture,) = render_frames(swing, camera, time_s, bystander=True, place="outdoors")
    cv2.imwrite(
        "golfer.PNG", cv2.copyMakeBorder(picture, beside_px // 2, 0, beside_px, 0, cv2.BORDER_REPLICATE)
    )
    result = golfswing_baselines.estimate("golfer.PNG")
    truth = project(camera, true_keypoints(swing, time_s))[0] + np.array([beside_px, beside_px // 2])
    errors = np.linalg.norm(result.keypoints_2d - truth, axis=-1)[0] / np.ptp(truth[0, :17, 1])
    assert errors.mean() < 0.03 and errors[HOSEL] < 0.05 and result.found[0, HOSEL]
    assert np.isfinite(result.keypoints_3d).all() and result.swings == []


def test_a_video_with_no_golfer_says_so():
    write_video("empty.mp4", [numbered(n, (256, 192)) for n in range(3)])
    assert "no golfer was found" in refusal("run", "empty.mp4")
    with pytest.warns(UserWarning, match="no golfer"):
        assert np.isnan(golfswing_baselines.estimate("empty.mp4").keypoints_2d).all()


@pytest.mark.slow
def test_someone_who_walks_by_is_given_no_club(samples):
    walk = open_video(samples / "opencap" / "cam1" / "walk.mov")
    write_video("walk.mp4", [picture[::2, ::2].copy() for picture in walk.frames(range(0, 120, 10))])
    with pytest.warns(UserWarning, match="only a person with no club"):
        result = golfswing_baselines.estimate("walk.mp4")
    assert not result.golfer_lost.all() and np.isnan(result.keypoints_3d[:, HOSEL - 1 :]).all()


def test_a_checkpoint_of_0_2_gives_the_same_points_in_both_engines():
    """Its attention's layers had other names, as `context16.blocks.0.qkv`, and it had fewer settings."""
    tensors, header = read_tensors(shipped_weights("mobile-pose"))
    earlier = {name.replace(".attn.", ".").replace(".mlp.", "."): values for name, values in tensors.items()}
    assert {"context16.blocks.0.qkv.weight", "context16.blocks.0.fc1.bias"} <= earlier.keys() - tensors.keys()
    changes = {"flip": 0.5, "wide": 0.2, "shift": 0.06, "scale": 0.2, "rotation_deg": 10.0, "colour": "hsv"}
    header["config"] |= {"network": {}, "augmentation": changes}
    write_tensors(Path("earlier.safetensors"), earlier, header)
    picture = training_pictures(5, 1, height_share=(0.5, 0.5))[0].image
    now, before = (
        golfswing_baselines.estimate(picture[..., ::-1], pose=pose) for pose in (None, "earlier.safetensors")
    )
    assert now.found.any() and before.keypoints_2d == pytest.approx(now.keypoints_2d, nan_ok=True)
    loaded = golfswing_baselines.load_checkpoint("earlier.safetensors").model.network.state_dict()
    assert all(torch.equal(loaded[name], values.to(loaded[name])) for name, values in tensors.items())
