"""The ray lifter's geometry, with no network."""

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import pdist
from scipy.spatial.transform import Rotation

from golfswing.geometry.lengths import link_vectors
from golfswing.geometry.track import bridged
from golfswing.geometry.transform import camera_from_world
from golfswing_baselines.data.view import View, frame_rate
from golfswing_baselines.models.ray_lifter.body_fit import FEET, fit_body
from golfswing_baselines.models.ray_lifter.canonical_view import RADIUS_M, canonical_view
from golfswing_baselines.models.ray_lifter.inference import bridged_within, floor_gain, interleaved_windows
from golfswing_baselines.models.ray_lifter.left_right_swaps import unswapped
from golfswing_baselines.models.ray_lifter.slow_motion import motion_fps
from golfswing_baselines.models.ray_lifter.smoothing import jitter, low_pass
from golfswing_baselines.models.ray_lifter.training.augmentation import varied
from golfswing_baselines.models.ray_lifter.training.noise_2d import noisy_view
from golfswing_baselines.models.ray_lifter.training.windows import Clip, Swings, draw_windows
from golfswing_schemas.skeleton import GOLFPOSE
from tests.baselines.swings import mean_error_mm, swing_points
from tests.releases import CAMERAS

NAN = np.nan


def in_camera():
    return camera_from_world(CAMERAS["side"]).apply(swing_points())


def canonical_of(points, up=(0, -1, 0)):
    rays, up = torch.tensor(points)[None].float(), torch.tensor(np.array([up])).float()
    return canonical_view(rays, up, torch.ones(1), torch.zeros(1), torch.zeros(1))


def test_with_no_lens_the_longer_side_spans_53_degrees():
    rays = View((100, 200)).rays(np.array([[49.5, 99.5], [49.5, 199.5], [NAN, NAN]]))
    assert rays == pytest.approx(np.array([[0, 0, 1], [0, 0.5, 1], [NAN] * 3]), nan_ok=True)


def test_a_rate_needs_two_known_times():
    assert frame_rate(np.array([0, 0.01, 0.02, 0.04])) == pytest.approx(100)
    assert frame_rate(np.array([0.5])) is frame_rate(np.full(3, NAN)) is None


def test_true_depths_give_the_poses_back():
    truth = in_camera()[::8]
    canonical = canonical_of(truth)
    depths = (torch.tensor(truth).float() @ canonical.rotation[0].T)[None, ..., 2:]
    third = (depths * canonical.radius / RADIUS_M).log() / canonical.radius
    # Whatever the network says of the other four, clean points stay on their rays.
    steps = torch.randn_like(canonical.points)
    found = canonical.positions(torch.cat([steps, third, steps], dim=-1), torch.zeros(1))
    assert found[0].numpy() == pytest.approx(truth, abs=1e-4)


@given(st.tuples(*[st.floats(-3, 3)] * 3))
def test_the_network_sees_the_same_however_the_camera_is_turned(vector):
    turn, truth = Rotation.from_rotvec(vector), in_camera()[::20]
    turned = canonical_of(truth @ turn.as_matrix().T, turn.apply((0, -1, 0)))
    assert torch.allclose(turned.features(), canonical_of(truth).features(), atol=1e-3)


def test_a_windows_gaps_are_bridged_as_numpy_would():
    truth = in_camera()[::8]
    truth[:2, 3] = truth[5:12, 18] = truth[-3:, 20] = truth[:, 21] = NAN
    canonical = canonical_of(truth)
    points = canonical.points[0].numpy()
    assert points == pytest.approx(bridged(np.where(np.isnan(truth[..., :2]), NAN, points)), abs=1e-5)
    assert canonical.gaps[0, 4:13, 18, 0].tolist() == [0, 0.25, 0.5, 0.75, 1, 0.75, 0.5, 0.25, 0]
    assert (canonical.gaps[0, :, 21] == 1).all()


def test_only_short_gaps_are_closed():
    track = np.array([NAN, 0, NAN, 2, NAN, NAN, 5, NAN])[:, None, None]
    assert bridged_within(track, 2).ravel() == pytest.approx([NAN, 0, 1, 2, NAN, NAN, 5, NAN], nan_ok=True)


@given(st.integers(1, 900), st.integers(2, 40), st.integers(1, 25))
def test_every_frame_is_in_a_window(count, length, stride):
    rows, weights = interleaved_windows(count, length, stride)
    assert set(rows[weights > 0]) == set(range(count))
    assert all((np.diff(at[weight > 0]) == stride).all() for at, weight in zip(rows, weights, strict=True))


def rays_at(fps):
    points = camera_from_world(CAMERAS["side"]).apply(swing_points(0, fps))
    return points / points[..., 2:]


@pytest.mark.parametrize(("fps", "stated"), [(240, 30), (960, 25), (120, None)])
def test_slow_motion_is_recognised_from_the_hands(fps, stated):
    assert 0.6 * fps < motion_fps(rays_at(fps), stated) < 1.6 * fps


@given(st.integers(0, 55), st.integers(1, 8), st.sampled_from([(1, 2, 3), (11, 12, 13)]))
def test_limbs_that_are_swapped_for_a_while_are_put_back(start, length, limb):
    rays = rays_at(30)
    assert (unswapped(rays, 30) == rays).all()
    wrong, twins = rays.copy(), [point + 3 for point in limb]
    wrong[start : start + length, [*limb, *twins]] = rays[start : start + length, [*twins, *limb]]
    # Where the two sides lie within a hand's width of each other, a swap may go unnoticed.
    assert np.abs(unswapped(wrong, 30) - rays).max() * 4 < 0.15


def test_a_true_rate_stands_also_with_glitches_or_no_swing():
    rays = rays_at(30)
    assert motion_fps(rays, 30) == motion_fps(rays[:5], 30) == motion_fps(NAN * rays, 30) == 30
    slow = rays_at(240)
    slow[40, 13, 0] += 0.5
    assert motion_fps(slow, 30) == pytest.approx(motion_fps(rays_at(240), 30), rel=0.01)


@given(st.integers(0, 999))
def test_a_training_window_shows_its_own_clip_and_gives_finite_features(seed):
    """The second clip lies 10 m higher, and has a root only at its ends."""
    other = swing_points()[::4] + np.array([0, 0, 10])
    other[1:-1] = NAN
    swings = Swings.of([Clip(swing_points(), 100), Clip(other, 25, np.array([4, 0, 11]), 0 * other)])
    torch.manual_seed(seed)
    drawn = draw_windows(swings, torch.tensor([0, 1, 1, 0]), 16, 1 / 8, own_camera=0.5)
    assert (drawn["poses"][:, :, 0, 2].nanmean(dim=1) > 10).tolist() == [False, True, True, False]
    truth = drawn["poses"] - drawn["camera"][:, None, None]
    canonical, zoom = noisy_view(truth, drawn["times_s"], 0.04, drawn["errors"], drawn["has_errors"])
    assert canonical.features(zoom).isfinite().all()


def test_the_smoother_keeps_a_parabola_and_halves_its_period():
    frames = np.arange(400.0)
    assert low_pass((frames - 90) ** 2, 12) == pytest.approx((frames - 90) ** 2, abs=1e-3)
    wave = np.sin(2 * np.pi * frames / 12)
    assert low_pass(wave, 12)[100:300] == pytest.approx(wave[100:300] / 2, abs=1e-6)


def test_jitter_is_told_from_motion():
    rays = in_camera() / in_camera()[..., 2:]
    assert jitter(rays) < 2e-5
    assert jitter(rays + np.random.default_rng(0).normal(0, 0.003, rays.shape)) == pytest.approx(
        0.003, rel=0.05
    )


def test_steady_lengths_mend_a_wrong_depth_along_its_ray():
    truth = in_camera()
    wrong = truth.copy()
    wrong[60:90, 18:] *= 1.02
    mended = fit_body(wrong, np.ones(truth.shape[:2], bool), 100, 0, from_model=False)
    assert mean_error_mm(mended[60:90], truth[60:90]) < 0.5 * mean_error_mm(wrong[60:90], truth[60:90])
    assert mended / mended[..., 2:] == pytest.approx(truth / truth[..., 2:], abs=2e-4)


def test_a_models_points_get_a_rigid_club_steady_bones_and_planted_feet():
    """The hosel slips halfway down the shaft for a while, and the whole golfer's distance wanders."""
    truth, frames = in_camera(), np.arange(len(in_camera()))
    wrong = truth + np.random.default_rng(0).normal(0, 0.01, truth.shape)
    wrong[50:60, 18:] += (truth[50:60, 17:18] - truth[50:60, 18:19]) / 2
    wrong *= 1 + 0.02 * np.sin(frames / 8)[:, None, None]
    fitted = fit_body(wrong, np.ones(truth.shape[:2], bool), 100, 0.002, from_model=True)
    lengths = np.linalg.norm(link_vectors(fitted, GOLFPOSE.link_indices()[:17]), axis=-1)
    assert (np.ptp(lengths, axis=0) / lengths.mean(axis=0)).max() < 0.03
    assert lengths[:, 16].mean() == pytest.approx(np.linalg.norm(truth[0, 17] - truth[0, 18]), rel=0.02)
    slides = [np.linalg.norm(np.ptp(one[:80, FEET], axis=0), axis=-1).max() for one in (wrong, fitted)]
    assert slides[0] > 0.15 and slides[1] < 0.02


def test_a_2d_models_errors_are_mirrored_with_the_poses():
    world = swing_points(0, 16)
    swings = Swings.of([Clip(world, 16, np.array([4.0, 0, 1]), 0.1 * world)])
    drawn = draw_windows(swings, torch.zeros(16, dtype=torch.long), 8, 1 / 16, own_camera=0)
    assert torch.allclose(drawn["errors"], 0.1 * drawn["poses"]) and {*drawn["camera"][:, 0].tolist()} == {
        4,
        -4,
    }


@pytest.mark.parametrize(
    ("height_m", "gain"),
    [
        (1.68, 1.0),
        (1.76, 1.048),  # 1.68 m down to the feet, and 1.6 m found: 1.05, less a little trust in the network.
        (0.9, 1.0),  # The world's origin is on a table.
        (-0.5, 1.0),
    ],
)
def test_the_floor_gives_the_size_unless_it_is_absurd(height_m, gain):
    poses = np.zeros((3, 22, 3))
    poses[:, 3, 1], poses[:, 6, 1] = 1.5, 1.6
    view = View((10, 10), up=np.array([0.0, -1, 0]), height_m=height_m)
    assert floor_gain(poses, view, 0.08) == pytest.approx(gain, abs=0.002)


def other_body(points, strength, seed=0):
    torch.manual_seed(seed)
    poses = torch.tensor(points).float()[None]
    return varied(poses, torch.arange(len(points))[None] / 100, *torch.full((2, 1), strength))[0].numpy()


@given(st.integers(0, 999))
def test_another_body_has_a_rigid_club_and_a_root_between_its_hips(seed):
    truth = swing_points()[::10]
    made = other_body(truth, 1.0, seed)
    assert 0.03 < np.linalg.norm(made - truth, axis=-1).mean() < 0.35
    assert np.ptp([pdist(club) for club in made[:, 17:]], axis=0).max() < 1e-4
    assert made[:, 0] == pytest.approx((made[:, 1] + made[:, 4]) / 2, abs=1e-6)


def test_a_body_is_unchanged_at_strength_0_and_gains_no_gaps():
    truth = swing_points().copy()
    truth[5:9, 11] = truth[20:, 17:] = NAN
    assert other_body(truth, 0.0) == pytest.approx(truth, abs=1e-6, nan_ok=True)
    assert (np.isnan(other_body(truth, 1.0)) == np.isnan(truth)).all()
