import numpy as np
import pytest

from golfswing_eval import evaluate
from tests.evaluation.cases import (
    as_results,
    coco_file,
    coco_of,
    noisy_boxes,
    pycocotools,
    refusal,
    scored_release,
)
from tests.releases import make_clip, wandering_points

OURS = {"golfer": 1, "club": 2}


def test_two_classes_score_as_in_pycocotools(release):
    columns, truth = noisy_boxes(release, OURS), coco_of(release, "detection")
    scores = evaluate("boxes", columns, release)
    assert scores.metrics == pycocotools(truth, as_results(columns)) and 0.1 < scores.metrics["AP"] < 0.9
    assert scores.counts["objects"] == 32 + 34
    for part, number in OURS.items():
        expected = pycocotools(truth, as_results(columns), category=number)
        assert scores.per_class[part] == expected
        assert evaluate("boxes", columns, release, part=part).metrics == expected
    named = noisy_boxes(release, {"golfer": "Person", "club": "club"})
    assert evaluate("boxes", named, release).metrics == scores.metrics


@pytest.mark.parametrize("part", ["golfer", "club", "golfer_with_club"])
def test_one_class_scores_as_in_pycocotools(release, part):
    columns = noisy_boxes(release, {part: 1})
    expected = pycocotools(coco_of(release, part), as_results(columns))
    assert evaluate("boxes", columns, release, part=part).metrics == expected
    assert "Say which with --part" in refusal("boxes", columns, release)
    del columns["category"]
    assert evaluate("boxes", columns, release, part=part).metrics == expected


def test_a_detector_that_found_no_club_scores_half(release):
    scores = evaluate("boxes", noisy_boxes(release, {"golfer": 1}), release, categories={1: "golfer"})
    assert scores.metrics["AP50"] == pytest.approx(0.5) and scores.per_class["club"]["AP"] == 0


@pytest.mark.parametrize("against", ["dataset", "annotations"])
def test_other_numberings_are_refused_until_explained(release, against):
    truth = {against: release if against == "dataset" else coco_file(release, "detection")}
    expected = evaluate("boxes", noisy_boxes(release, OURS), **truth).metrics
    for numbers in ({"golfer": 0, "club": 1}, {"golfer": 2, "club": 1}):
        columns = noisy_boxes(release, numbers)
        assert "--categories" in refusal("boxes", columns, **truth)
        meanings = {number: part for part, number in numbers.items()}
        assert evaluate("boxes", columns, **truth, categories=meanings).metrics == expected


def test_the_wrong_part_is_refused(release):
    assert "they cover club" in refusal("boxes", noisy_boxes(release, {"club": 1}), release, part="golfer")
    two = noisy_boxes(release, OURS)
    assert "none of golfer_with_club" in refusal("boxes", two, release, part="golfer_with_club")


def test_corners_and_negative_sizes_are_refused(release):
    columns = noisy_boxes(release, OURS)
    columns["box"][:, 2:] += columns["box"][:, :2]
    assert "corners" in refusal("boxes", columns, release)
    columns["box"][0, 2] = -1
    assert "negative width" in refusal("boxes", columns, release)


def test_the_sources_categories_are_told_by_what_they_cover(tmp_path):
    release = scored_release(tmp_path / "r", [make_clip(source_id=np.arange(10))])
    expected = evaluate("boxes", noisy_boxes(release, OURS), release).metrics
    for numbers in (OURS, {"golfer": 2, "club": 1}, {"golfer": 0, "club": 35}):
        columns = noisy_boxes(release, numbers, "source_id")
        scores = evaluate("boxes", columns, release, ids="source")
        assert scores.metrics == expected
        assert f"Category {numbers['club']} is read as club" in " ".join(scores.notes)
    columns["box"][:] = (0, 0, 5, 5)
    assert "do not show which" in refusal("boxes", columns, release, ids="source")
    one = noisy_boxes(release, {"golfer_with_club": 0}, "source_id")
    assert "--part" in refusal("boxes", one, release, ids="source")
    assert evaluate("boxes", one, release, ids="source", part="golfer_with_club").metrics["AR50"] == 1


def test_one_class_may_be_numbered_0_and_advice_works_as_given(release):
    expected = evaluate(
        "boxes", noisy_boxes(release, {"golfer_with_club": 1}), release, part="golfer_with_club"
    )
    zero = noisy_boxes(release, {"golfer_with_club": 0})
    assert evaluate("boxes", zero, release, part="golfer_with_club").metrics == expected.metrics
    assert "--categories 0=golfer,1=club." in refusal(
        "boxes", noisy_boxes(release, {"golfer": 0, "club": 1}), release
    )
    other = noisy_boxes(release, {"golfer_with_club": 7})
    assert "--categories 7=golfer_with_club." in refusal("boxes", other, release, part="golfer_with_club")


def test_a_part_whose_box_is_not_known_is_ignored_also_where_format_1_stored_one(tmp_path):
    world = wandering_points()
    world[:4, 18:] = np.nan  # The head is hidden, and the grip is not.
    clip = make_clip(world=world)
    found = {"id": clip.labels["id"], "score": np.linspace(1, 0.5, 10), "box": make_clip().labels["box_club"]}
    grip_alone = np.hstack([clip.labels["keypoints_2d"][:, 17] - 15, np.full((10, 2), 33)])
    stored = {
        "box_club": np.where(np.arange(10)[:, None] < 4, grip_alone, found["box"]),
        "area_club": np.full(10, 1e3),
    }
    for name, columns in (("new", {}), ("old", stored)):
        release = scored_release(tmp_path / name, [make_clip(world=world, **columns)])
        scores = evaluate("boxes", found, release, part="club")
        assert scores.metrics["AP"] == pytest.approx(1) and "holds a crowd: 4." in scores.notes[-1]
        assert scores.metrics == pycocotools(
            coco_of(release, "club"), as_results(found | {"category": np.ones(10)})
        )
