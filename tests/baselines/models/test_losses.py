"""Losses, matching and schedules, against values worked out on paper."""

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from golfswing_baselines.data.view import View
from golfswing_baselines.models.config import build_model, load_preset
from golfswing_baselines.models.faster_rcnn.anchors import BACKGROUND, IGNORED, match
from golfswing_baselines.models.mixste.model import lifting_losses
from golfswing_baselines.training.learner import learning_rate, make_optimizer
from golfswing_schemas.skeleton import GOLFPOSE
from tests.baselines.tiny import untrained


def test_the_lifters_losses_when_one_wrist_moves_5_mm():
    truth, known = torch.zeros(1, 2, 22, 3), torch.ones(1, 2, 22, dtype=torch.bool)
    found = truth.clone()
    found[0, 1, GOLFPOSE.index("left_wrist")] = torch.tensor([0.003, 0.004, 0])
    losses = {name: float(value) for name, value in lifting_losses(found, truth, known, GOLFPOSE).items()}
    assert losses == pytest.approx(
        {
            "position": 4 * 0.005 / 44,
            "velocity": 2 * 0.005 / 22,
            "consistency": 0.5 * 4 * 0.005**2 / 66,
            "bones": 0.01 * 0.005,
        }
    )
    known[0, 1, GOLFPOSE.index("left_wrist")] = False
    assert not any(lifting_losses(found, truth, known, GOLFPOSE).values())


def test_the_lifters_losses_when_the_truth_moves_too():
    """The whole golfer moves 1 cm to the right. The model follows, but lifts the heel by 2 cm as well."""
    truth, known = torch.zeros(1, 2, 22, 3), torch.ones(1, 2, 22, dtype=torch.bool)
    truth[0, 1, :, 0] = 0.01
    found = truth.clone()
    found[0, 1, GOLFPOSE.index("heel"), 1] = 0.02
    losses = {name: float(value) for name, value in lifting_losses(found, truth, known, GOLFPOSE).items()}
    assert losses == pytest.approx(
        {
            "position": 4 * 0.02 / 44,
            "velocity": 2 * 0.02 / 22,
            # Every move counts here, right or wrong. The 22 weights add up to 56.5.
            "consistency": 0.5 * (56.5 * 0.01**2 + 4 * 0.02**2) / 66,
            # The heel is on three of their bones: to the hosel and to both toes.
            "bones": 0.01 * 3 * 0.02,
        }
    )


@pytest.mark.parametrize(("weighted", "weight"), [("false", 1), ("true", 1.9)])
def test_the_heatmap_loss_of_an_empty_map_is_the_bumps_energy(weighted, weight):
    model = untrained("hrnet", "club", f"network.point_weights={weighted}", "network.sigma=2")
    torch.nn.init.zeros_(model.network.head.final_layer.weight)
    known = torch.tensor([[False, True, False, False, False]])
    batch = {"picture": torch.zeros(1, 64, 64, 3, dtype=torch.uint8), "points": torch.full((1, 5, 2), 8.0)}
    # The square of a bump with sigma 2 sums to 4π.
    assert model(batch | {"known": known})["heatmap"].item() == pytest.approx(
        weight * 4 * np.pi / 256 / 5, 1e-3
    )


def test_anchors_match_by_overlap_and_every_object_gets_its_best():
    truth = torch.tensor([[0.0, 0, 10, 10], [100, 0, 110, 10]])
    heights = [(0, 9), (0, 5), (0, 2), (100, 4), (100, 3.5)]
    anchors = torch.tensor([[x, 0, x + 10, height] for x, height in heights], dtype=torch.float32)
    assert match(anchors, truth, 0.3, 0.7).tolist() == [0, IGNORED, BACKGROUND, 1, IGNORED]
    assert match(anchors, truth, 0.5, 0.5).tolist() == [0, 0, BACKGROUND, BACKGROUND, BACKGROUND]


@pytest.mark.parametrize("name", ["yolox", "faster-rcnn"])
def test_a_detector_learns_from_a_picture_with_nothing_in_it(name):
    model = untrained(name).train()
    empty = {"picture": torch.zeros(64, 96, 3, dtype=torch.uint8), "boxes": torch.zeros(0, 4)}
    empty |= {"classes": torch.zeros(0, dtype=torch.long), "mixed": torch.tensor(False)}
    loss = sum(model(model.collate([empty, empty])).values())
    loss.backward()
    assert 0 < loss < 100
    # Several processes would wait for ever on a gradient that one of them lacks.
    assert all(parameter.grad is not None for parameter in model.parameters())


def test_the_papers_schedules():
    rcnn, lifter = (
        load_preset("faster-rcnn", "paper", "separate").training,
        load_preset("mixste", "paper").training,
    )
    rates = [learning_rate(rcnn, step, 100) for step in (249, 799, 800, 1100)]
    assert rates == pytest.approx([0.01, 0.02, 0.002, 0.0002])
    assert learning_rate(lifter, 25, 10) == pytest.approx(4e-5 * 0.99**2)
    assert (rcnn.epochs, load_preset("faster-rcnn", "paper").training.epochs) == (12, 20)
    assert (lifter.epochs, load_preset("mixste", "paper", from_scratch=True).training.epochs) == (60, 80)


def test_yolox_has_the_rates_that_mmengine_gave_for_the_authors_schedulers():
    theirs = {0: 3.125e-8, 39: 5e-5, 41: 5.512784e-5, 60: 1.114385e-4, 80: 1.609756e-4, 150: 6.684756e-4}
    theirs |= dict.fromkeys((199, 200, 1199), 1.205944e-3)
    training = load_preset("yolox", "paper").training
    assert {step: learning_rate(training, step, 40) for step in theirs} == pytest.approx(theirs, rel=1e-5)


def test_vitposes_lower_layers_learn_slower_and_its_embeddings_do_not_decay():
    with torch.device("meta"):
        model = build_model(load_preset("vitpose", "paper"))
    groups = {id(p): group for group in make_optimizer(model).param_groups for p in group["params"]}
    parameters = dict(model.network.named_parameters())
    for name, pace, decay in [
        ("head.final_layer.weight", 1, 0.1),
        ("backbone.layers.31.attn.qkv.weight", 0.85, 0.1),
        ("backbone.layers.0.ln1.weight", 0.85**32, 0),
        ("backbone.pos_embed", 0.85**33, 0),
    ]:
        group = groups[id(parameters[name])]
        assert (group["lr_scale"], group["weight_decay"]) == pytest.approx((pace, decay))


@given(st.integers(1, 11))
def test_lifting_a_clip_uses_the_authors_windows(count):
    model = untrained("mixste", "golfer")
    points = np.random.default_rng(count).normal(size=(count, 17, 2))
    expected = np.empty((count, 17, 3))
    for start in reversed(range(0, count, 3)):
        rows = np.minimum(max(min(start, count - 3), 0) + np.arange(3), count - 1)
        expected[rows[:count]] = model.lift_window(points[rows] - 1)[:count]
    assert model.lift(points, View((2, 2))) == pytest.approx(expected)


def test_a_point_that_is_lost_for_a_whole_window_stays_where_it_was_last_seen():
    model, held = untrained("mixste"), np.random.default_rng(0).normal(size=(9, 22, 2))
    held[2:, 20] = held[1, 20]
    lost = held.copy()
    lost[2:, 20] = np.nan
    assert model.lift(lost, View((2, 2))) == pytest.approx(model.lift(held, View((2, 2))))


def test_with_the_flip_test_a_mirrored_golfer_gives_a_mirrored_pose():
    model, points = untrained("mixste", "golfer"), np.random.default_rng(0).normal(size=(3, 17, 2))
    torch.nn.init.normal_(model.network.Spatial_pos_embed)
    order = [0, 4, 5, 6, 1, 2, 3, 7, 8, 9, 10, 14, 15, 16, 11, 12, 13]
    mirrored = model.lift_window(points[:, order] * (-1, 1))
    assert mirrored[:, order] * (-1, 1, 1) == pytest.approx(model.lift_window(points), abs=1e-5)
