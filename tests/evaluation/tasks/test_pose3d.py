import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from golfswing_eval import evaluate, paper_windows, score
from golfswing_eval.metrics.distances import aligned_errors
from tests.evaluation.cases import refusal, scored_release, true_poses
from tests.releases import make_clip, wandering_points

TEN_MM = np.array([0.006, 0.0, 0.008])


def clip(frames=10, subject="S1", trial="t1", camera="front", **columns):
    return make_clip(subject, trial, camera, wandering_points(frames), images=False, **columns)


def metrics(release, change, **options):
    columns = true_poses(release)
    columns["keypoints_3d"] = change(columns["keypoints_3d"])
    return score("pose3d", columns, release, **options).metrics


def off(frames=slice(None), joints=slice(1, None)):
    def change(poses):
        poses[frames, joints] += TEN_MM
        return poses

    return change


@pytest.fixture(scope="module")
def plain(tmp_path_factory):
    return scored_release(tmp_path_factory.mktemp("plain") / "r", [clip()])


def test_all_joints_but_the_root_10_mm_off(plain):
    found = metrics(plain, off())
    assert round(found["mpjpe_mm"], 3) == 9.545
    assert (found["mpjpe_golfer_mm"], found["mpjpe_club_mm"]) == pytest.approx((160 / 17, 10))
    assert found["mpjve_mm"] == pytest.approx(0, abs=1e-9)
    assert metrics(plain, off(), part="club")["mpjpe_mm"] == pytest.approx(10)
    assert metrics(plain, off(), part="golfer")["mpjpe_mm"] == pytest.approx(160 / 17)


@pytest.mark.parametrize("club_points", range(6))
def test_any_number_of_club_points(plain, club_points):
    found = metrics(plain, lambda poses: off()(poses)[:, : 17 + club_points])
    assert found["mpjpe_mm"] == pytest.approx(10 * (16 + club_points) / (17 + club_points))
    defined = [found[name] is not None for name in ("mpjpe_club_mm", "shaft_error_deg", "face_error_deg")]
    assert defined == [club_points >= 1, club_points >= 2, club_points == 5]


def test_the_papers_windows_count_the_overlap_twice(tmp_path):
    release = scored_release(tmp_path / "r", [clip(300)])
    assert round(metrics(release, off(slice(57, 243)))["mpjpe_mm"], 3) == 5.918
    assert round(metrics(release, off(slice(57, 243)), counting="paper")["mpjpe_mm"], 3) == 7.306


def test_the_papers_protocol_pads_short_clips_and_averages_names(tmp_path):
    release = scored_release(tmp_path / "r", [clip(10), clip(486, trial="t2"), clip(243, "S2")])
    # The last frame of S1's t1 fills 234 of that name's 486 slots, and t2 has no error.
    expected = 210 / 22 * 234 / 486 / 2
    assert metrics(release, off(9), counting="paper")["mpjpe_mm"] == pytest.approx(expected)


def test_the_papers_windows_skip_images_beyond_the_3d(tmp_path):
    world = wandering_points(320)
    world[:8] = world[308:] = np.nan
    release = scored_release(tmp_path / "r", [make_clip(world=world, images=False)])
    columns = {name: column[8:308] for name, column in true_poses(release).items()}
    off(slice(57, 243))(columns["keypoints_3d"])
    scores = evaluate("pose3d", columns, release, counting="paper")
    assert round(scores.metrics["mpjpe_mm"], 3) == 7.306 and scores.counts["frames"] == 300


def test_alignment_undoes_scale_turn_and_shift_but_no_mirror(plain):
    turn = Rotation.from_rotvec([0.4, -1.1, 2.0]).as_matrix()
    moved = metrics(plain, lambda poses: 1.7 * poses @ turn + 5)
    assert moved["p_mpjpe_mm"] == pytest.approx(0, abs=1e-9) and moved["n_mpjpe_mm"] > 100
    assert metrics(plain, lambda poses: poses * (-1, 1, 1))["p_mpjpe_mm"] > 100
    scaled = metrics(plain, lambda poses: 1.7 * poses)
    assert scaled["n_mpjpe_mm"] == pytest.approx(0, abs=1e-9) and scaled["mpjpe_mm"] > 100
    assert all(np.isfinite(value) for value in metrics(plain, np.zeros_like).values() if value is not None)


@given(st.integers(0, 2**32), st.integers(3, 22))
def test_alignment_agrees_with_scipy_on_the_known_points(seed, known):
    predicted, true = np.random.default_rng(seed).normal(size=(2, 22, 3))
    true[known:] = np.nan
    source, target = (points[:known] - points[:known].mean(axis=0) for points in (predicted, true))
    turned = Rotation.align_vectors(target, source)[0].apply(source)
    expected = np.linalg.norm(turned * (turned * target).sum() / (turned**2).sum() - target, axis=1)
    found = aligned_errors(predicted[None], true[None])[0]
    assert found[:known] == pytest.approx(expected, abs=1e-7) and np.isnan(found[known:]).all()


def test_missing_truth_is_left_out(tmp_path):
    world = wandering_points()
    world[:, 20] = world[:4, 5] = world[9, 0] = np.nan
    release = scored_release(tmp_path / "r", [make_clip(world=world, images=False)])
    columns = true_poses(release)
    scores = evaluate("pose3d", columns, release)
    defined = [value for value in scores.metrics.values() if value is not None]
    assert defined == pytest.approx([0] * 11, abs=1e-6)
    off()(columns["keypoints_3d"])
    scores = evaluate("pose3d", columns, release)
    assert scores.metrics["mpjpe_mm"] == pytest.approx(10 * (9 * 20 - 4) / (9 * 21 - 4))
    assert scores.per_joint["toe_down"] is None and scores.per_joint["left_knee"] == pytest.approx(10)


def test_velocity_crosses_no_clips_end_and_no_skipped_frame(tmp_path):
    clips = [clip(frame=np.r_[0:5, 7:12]), clip(camera="side", frame=np.arange(12, 22))]
    release = scored_release(tmp_path / "r", clips)
    assert metrics(release, off(slice(5, 10)))["mpjve_mm"] == pytest.approx(0, abs=1e-9)
    assert metrics(release, off(12))["mpjve_mm"] == pytest.approx(2 * 210 / 22 / 17)


def test_measured_only_needs_the_point_and_its_root(tmp_path):
    provenance = np.ones((10, 22), np.uint8)
    provenance[:, 18], provenance[4, 0] = 2, 3
    release = scored_release(tmp_path / "r", [clip(provenance=provenance)])
    found = metrics(release, lambda poses: off(4, 0)(off(joints=18)(poses)), measured_only=True)
    assert found["mpjpe_mm"] == pytest.approx(0, abs=1e-9)


def test_club_errors_worked_out_on_paper(tmp_path):
    poses = np.zeros((10, 22, 3))
    poses[:, 1:17, 1] = 0.5
    poses[:, 17:] = [(0, 0, 0), (0, 1, 0), (0, 1.02, 0), (0, 1.02, 0.1), (0, 0.98, 0.1)]
    # 40 m/s along x up to frame 5, and 30 m/s after the impact that follows it.
    poses[:, 17:, 0] += np.cumsum([0] + [0.4] * 5 + [0.3] * 4)[:, None]
    swings = [{"subject": "S1", "trial": "t1", "swing": 0, "impact_s": 0.053}]
    release = scored_release(tmp_path / "r", [clip(keypoints_3d=poses)], swings=swings)
    assert metrics(release, lambda p: p * (0.9, 1, 1))["impact_speed_error_mps"] == pytest.approx(4)

    def turned(axis):
        def change(p):
            turn = Rotation.from_euler(axis, 7, degrees=True).as_matrix()
            p[:, 17:] = (p[:, 17:] - p[:, 17:18]) @ turn + p[:, 17:18]
            return p

        found = metrics(release, change)
        return found["shaft_error_deg"], found["face_error_deg"]

    assert turned("x") == pytest.approx((7, 0), abs=1e-9)
    assert turned("y") == pytest.approx((0, 7), abs=1e-9)
    assert metrics(release, np.zeros_like)["shaft_error_deg"] == 90

    cut_short = scored_release(tmp_path / "cut", [clip(4)], swings=swings)
    assert metrics(cut_short, off())["impact_speed_error_mps"] is None


def test_phases_show_what_the_mean_hides(tmp_path):
    release = scored_release(tmp_path / "r", [clip(phase=np.repeat(["idle", "downswing"], [9, 1]))])
    columns = true_poses(release)
    off(9)(columns["keypoints_3d"])
    phases = evaluate("pose3d", columns, release).groups["phase"]
    assert [row["mpjpe_club_mm"] for row in phases.values()] == pytest.approx([0, 10])


def test_all_faults_are_told_at_once(plain):
    columns = true_poses(plain)
    ids = columns["id"].copy()
    columns["id"][1:3] = ids[0], 12345
    columns["keypoints_3d"][4, 3, 0] = np.inf
    message = refusal("pose3d", columns, plain)
    assert "4 problems" in message and "id 12345 is not in" in message
    assert f"id {ids[0]} is repeated" in message and f"id {ids[1]}, {ids[2]} is missing" in message
    assert f"overflowing at id {ids[4]}" in message


def test_other_shapes_of_pose_are_refused(plain):
    columns = true_poses(plain)
    poses = columns["keypoints_3d"]
    assert "16 points" in refusal("pose3d", columns | {"keypoints_3d": poses[:, :16]}, plain)
    assert "do not cover club" in refusal(
        "pose3d", columns | {"keypoints_3d": poses[:, :17]}, plain, part="club"
    )
    assert "is missing" in refusal("pose3d", {"id": [], "keypoints_3d": []}, plain)
    assert "millimetres" in refusal("pose3d", columns | {"keypoints_3d": poses * 1000}, plain)


def test_the_papers_protocol_takes_a_relative_root_as_the_network_gives_it(plain):
    def shifted(poses):
        return poses - poses[:, :1] + TEN_MM

    assert metrics(plain, shifted)["mpjpe_mm"] == pytest.approx(0, abs=1e-9)
    assert metrics(plain, shifted, counting="paper")["mpjpe_mm"] == pytest.approx(10)
    assert "root was subtracted" in evaluate("pose3d", true_poses(plain), plain, counting="paper").notes[-1]


def test_the_papers_protocol_takes_a_pose_for_each_slot_of_each_window(tmp_path):
    release = scored_release(tmp_path / "r", [clip(300), clip(10, "S2")])
    long, short = paper_windows(300), paper_windows(10)
    assert long[:, [0, -1]].tolist() == [[0, 242], [57, 299]] and short[0, 8:].tolist() == [8] + [9] * 234
    slots = np.concatenate([long.ravel(), 300 + short.ravel()])
    columns = {name: column[slots] for name, column in true_poses(release).items()}
    columns["keypoints_3d"] -= columns["keypoints_3d"][:, :1].copy()
    columns["keypoints_3d"][243:486] += TEN_MM
    found = evaluate("pose3d", columns, release, counting="paper").metrics
    # One window of three is 10 mm off, and one step of 2 × 243 − 1 + 242 leads into it.
    assert (found["mpjpe_mm"], found["mpjve_mm"]) == pytest.approx((10 / 3, 10 / 727))
    assert "is repeated" in refusal("pose3d", columns, release)
    cut = {name: column[:-1] for name, column in columns.items()}
    assert "paper_windows" in refusal("pose3d", cut, release, counting="paper")


def test_only_some_frames_need_no_pose_for_the_others(plain):
    columns = {name: column[2:5] for name, column in true_poses(plain).items()}
    off(0)(columns["keypoints_3d"])
    scores = score("pose3d", columns, plain, only=columns["id"][:2])
    assert scores.counts["frames"] == 2 and scores.metrics["mpjpe_club_mm"] == pytest.approx(5)


def test_errors_of_turn_are_about_the_worlds_vertical_whatever_the_camera(swings):
    labels = swings.arrays("test")
    rotation = np.array([swings.camera("default", name).rotation for name in labels["camera"]])
    world = labels["keypoints_world"] - labels["keypoints_world"][:, :1]
    for joints, degrees in (([1, 4], 6), ([11, 14], -9)):
        world[:, joints] = world[:, joints] @ Rotation.from_euler("z", degrees, degrees=True).as_matrix()
    world[:, 11, 2] += 0.05  # A tilt is no turn.
    found = metrics(swings, lambda _: world @ rotation.transpose(0, 2, 1))
    turns = [found[f"{name}_error_deg"] for name in ("pelvis_turn", "chest_turn", "x_factor")]
    assert turns == pytest.approx([6, 9, 15]) and found["head_speed_error_mps"] == pytest.approx(0, abs=1e-9)
