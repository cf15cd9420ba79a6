import numpy as np
import pytest
from scipy import stats

from golfswing import GolfSwingError
from golfswing_eval import compare, evaluate
from golfswing_eval.metrics.weights import Weights
from golfswing_eval.scores import one_row
from tests.evaluation.cases import (
    as_results,
    coco_of,
    noisy_keypoints,
    pycocotools,
    scored_release,
    true_poses,
)
from tests.releases import make_clip, wandering_points

ERRORS_MM = np.array([10.0, 14, 11, 19, 16])


@pytest.fixture(scope="module")
def five_swings(tmp_path_factory):
    clips = [make_clip("S1", f"t{n}", camera, images=False) for n in range(5) for camera in ("front", "side")]
    return scored_release(tmp_path_factory.mktemp("swings") / "r", clips)


def scored(release, errors_mm, **options):
    columns = true_poses(release)
    columns["keypoints_3d"][:, 17:, 0] += np.repeat(errors_mm, 20)[:, None] / 1000
    return evaluate("pose3d", columns, release, **options)


@pytest.mark.parametrize("protocol", ["default", "paper"])
def test_the_interval_is_students_over_swings_not_frames_or_cameras(five_swings, protocol):
    scores = scored(five_swings, ERRORS_MM, counting=protocol)
    expected = stats.ttest_1samp(ERRORS_MM, 0).confidence_interval()
    assert scores.swings == 5
    assert scores.intervals["mpjpe_club_mm"] == pytest.approx(tuple(expected), abs=0.35)
    assert scores.intervals["impact_speed_error_mps"] is None


def test_pairing_finds_a_difference_that_the_two_intervals_hide(five_swings):
    better = ERRORS_MM - (1.0, 1.2, 0.9, 1.1, 0.8)
    first, second = scored(five_swings, ERRORS_MM), scored(five_swings, better)
    found = compare(first, second)["mpjpe_club_mm"]
    assert first.intervals["mpjpe_club_mm"][0] < second.metrics["mpjpe_club_mm"]
    assert (found.first, found.second, found.difference) == pytest.approx((14, 13, 1))
    expected = stats.ttest_rel(ERRORS_MM, better).confidence_interval()
    assert found.interval == pytest.approx(tuple(expected), abs=0.02)


def test_unlike_scores_are_not_compared(five_swings, release):
    first = scored(five_swings, ERRORS_MM)
    with pytest.raises(GolfSwingError, match="counting is default for one and paper"):
        compare(first, scored(five_swings, ERRORS_MM, counting="paper"))
    with pytest.raises(GolfSwingError, match="labels is"):
        compare(first, evaluate("pose3d", true_poses(release), release))


def test_a_long_trial_is_divided_between_its_impacts(tmp_path):
    swings = [{"subject": "S1", "trial": "t1", "swing": n, "impact_s": t} for n, t in enumerate((0.02, 0.07))]
    one, two = (scored_release(tmp_path / str(n), [make_clip()], swings=swings[:n]) for n in (1, 2))
    assert set(evaluate("pose3d", true_poses(one), one).intervals.values()) == {None}
    assert evaluate("pose3d", true_poses(two), two).frames.swings.tolist() == [0] * 5 + [1] * 5


def test_a_weighted_frame_counts_as_copies_of_it_do(release):
    columns = noisy_keypoints(release) | {"score": np.random.default_rng(0).random(36)}
    weights = np.arange(36) % 4
    truth, results = coco_of(release, "golfer_with_club"), as_results(columns)
    copies = list(enumerate(np.repeat(np.arange(36), weights).tolist(), 1))
    truth["images"] = [{"id": new} for new, _ in copies]
    truth["annotations"] = [truth["annotations"][old] | {"id": new, "image_id": new} for new, old in copies]
    expected = pycocotools(truth, [results[old] | {"image_id": new} for new, old in copies], [0.02] * 22)
    compute = evaluate("keypoints", columns, release).compute
    for exact in (True, False):  # With so few predictions, the curve of a resampling has every point.
        assert one_row(compute(Weights(weights, np.arange(4.0)[None], exact))) == expected


def test_the_spread_of_ap_from_short_curves_is_that_from_whole_ones(tmp_path):
    clips = [make_clip("S1", f"t{n}", world=wandering_points(25, n)) for n in range(8)]
    release, rng = scored_release(tmp_path / "r", clips), np.random.default_rng(0)
    columns = noisy_keypoints(release, np.repeat(rng.uniform(2, 7, 8), 25)[:, None, None])
    scores, draws = evaluate("keypoints", columns, release), rng.multinomial(8, [1 / 8] * 8, 60).astype(float)
    whole, short = (scores.compute(Weights(scores.frames.swings, draws, exact)) for exact in (True, False))
    for name in ("AP", "AP50", "AP75", "AR", "AP_club"):
        assert short[name].std() == pytest.approx(whole[name].std(), rel=0.05) and whole[name].std() > 0.01


def test_there_is_no_interval_where_it_would_mean_nothing(five_swings):
    labels = five_swings.arrays("test")
    two = labels["id"][np.isin(labels["trial"], ["t0", "t1"])]
    assert set(scored(five_swings, ERRORS_MM, only=two).intervals.values()) == {None}
    wild = scored(five_swings, np.array([1.0, 1, 1, 1, 900]))
    assert wild.intervals["mpjpe_club_mm"] is None and wild.metrics["mpjpe_club_mm"] == pytest.approx(180.8)


def test_a_share_with_no_miss_is_not_certain(release):
    scores = evaluate("keypoints", noisy_keypoints(release, 0), release)
    clips = [make_clip("S1", f"t{n}", world=wandering_points(2)) for n in range(6)]
    assert scores.metrics["PCK10"] == 1 and scores.intervals["PCK10"] is None
    six = scored_release(release.folder.with_name("six"), clips)
    expected = stats.binomtest(6, 6).proportion_ci()
    assert evaluate("keypoints", noisy_keypoints(six, 0), six).intervals["PCK10"] == pytest.approx(expected)
