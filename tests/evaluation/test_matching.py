"""AP and AR against COCO files, with pycocotools as the reference."""

import json

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pycocotools.cocoeval import Params

from golfswing_eval import evaluate
from golfswing_schemas.skeleton import COCO_17
from tests.evaluation.cases import coco_figures, pycocotools, refusal, write_json

COCO_SIGMAS = Params("keypoints").kpt_oks_sigmas


def scene(seed, points):
    """Overlapping people on a coarse grid, so that scores and similarities tie; crowds; unlabelled points."""
    rng = np.random.default_rng(seed)
    images = rng.permutation(50)[: rng.integers(1, 6)].tolist()
    categories = [0, 7, 3][: rng.integers(1, 4)]
    annotations, results = [], []
    for image in images:
        pose = rng.integers(20, 200, (points, 2))
        for _ in range(rng.integers(0, 6)):
            where = {"image_id": image, "category_id": int(rng.choice(categories))}
            box = rng.integers((0, 0, 8, 8), (3, 3, 11, 11)) * 10
            true = pose + rng.integers(0, 3) * 4
            flags = rng.integers(0, 3, (points, 1)) * (rng.random() > 0.2)
            annotations.append(
                where
                | {
                    "id": len(annotations) + 1,
                    "bbox": box.tolist(),
                    "area": float(rng.choice([0, 9e3, 4e4, 4e4])),
                }
                | {"iscrowd": int(rng.random() < 0.2), "num_keypoints": int((flags > 0).sum())}
                | {"keypoints": np.hstack([true * (flags > 0), flags]).ravel().tolist()}
            )
            for _ in range(rng.choice([0, 1, 1, 2, 4, 25, 110], p=[0.2, 0.3, 0.2, 0.15, 0.1, 0.04, 0.01])):
                moved = true + rng.integers(-2, 3, true.shape) * rng.integers(0, 5)
                results.append(
                    where
                    | {"score": int(rng.integers(4)) / 4, "bbox": (box + rng.integers(0, 4, 4) * 5).tolist()}
                    | {"keypoints": np.hstack([moved, np.ones((points, 1))]).ravel().tolist()}
                )
    stray = {"score": 0.5, "bbox": [300, 300, 0, 20], "keypoints": [400, 300, 1] * points}
    results.append({"image_id": images[0], "category_id": categories[-1]} | stray)
    truth = {"images": [{"id": i} for i in images], "annotations": annotations}
    truth["categories"] = [{"id": i, "name": f"class {i}"} for i in categories]
    return truth, [results[i] for i in rng.permutation(len(results))]


@pytest.mark.slow
@settings(max_examples=150)
@given(seed=st.integers(0, 2**32), points=st.sampled_from([1, 5, 17, 22]))
def test_random_scenes_score_as_in_pycocotools(tmp_path_factory, seed, points):
    truth, results = scene(seed, points)
    folder = tmp_path_factory.getbasetemp()
    files = {"annotations": write_json(folder / "gt.json", truth)}
    files["predictions"] = write_json(folder / "dt.json", results)
    sigmas, each = ("coco", COCO_SIGMAS) if points == 17 else (0.02, [0.02] * points)
    assert evaluate("keypoints", **files, sigmas=sigmas).metrics == pycocotools(truth, results, each)
    boxes = evaluate("boxes", **files)
    assert boxes.metrics == pycocotools(truth, results)
    assert boxes.per_class["class 0"] == pycocotools(truth, results, category=0)


def test_the_coco_sample_scores_as_in_pycocotools_and_as_published(samples):
    files = {"annotations": samples / "coco/gt_dataset.json", "predictions": samples / "coco/dt_dataset.json"}
    truth, results = (json.loads(path.read_text()) for path in files.values())
    scores = evaluate("keypoints", **files, sigmas="coco")
    assert scores.metrics == pycocotools(truth, results, COCO_SIGMAS)
    published = {"AP": 0.504884, "AP50": 0.722772, "AP75": 0.633663, "AR": 0.518182}
    assert {name: round(scores.metrics[name], 6) for name in published} == published
    assert evaluate("keypoints", **files).metrics == scores.metrics
    assert evaluate("keypoints", **files, sigmas=0.02).metrics == pycocotools(truth, results, [0.02] * 17)
    assert evaluate("boxes", **files).metrics == pycocotools(truth, results)


def one_person(folder, points=22, **changes):
    annotation = {"id": 0, "image_id": 0, "category_id": 1, "bbox": [0, 0, 200, 200], "area": 40000}
    annotation |= {"keypoints": [100, 100, 2] * points} | changes
    truth = {"images": [{"id": 0}], "categories": [{"id": 1}], "annotations": [annotation]}
    return write_json(folder / "gt.json", truth)


def guess(x=104, points=22, **changes):
    return [{"image_id": 0, "category_id": 1, "score": 1, "keypoints": [x, 100, 1] * points} | changes]


def test_four_pixels_off_on_an_area_of_40000_even_with_annotation_id_0(tmp_path):
    scores = evaluate("keypoints", guess(), annotations=one_person(tmp_path))
    assert scores.detail.per_frame == pytest.approx([0.8825], abs=5e-5)
    assert coco_figures(scores.metrics) == pytest.approx(
        {"AP": 0.8, "AP50": 1, "AP75": 1, "AR": 0.8, "AR50": 1, "AR75": 1}
    )
    assert set(scores.per_joint.values()) == {4.0}


def test_an_empty_list_scores_0_and_no_truth_scores_nothing(tmp_path):
    for task in ("boxes", "keypoints"):
        assert set(coco_figures(evaluate(task, [], annotations=one_person(tmp_path)).metrics).values()) == {
            0.0
        }
    crowd = one_person(tmp_path, iscrowd=1)
    assert set(evaluate("keypoints", guess(), annotations=crowd).metrics.values()) == {None}


def test_a_score_of_0_comes_with_a_note(tmp_path):
    scores = evaluate("keypoints", guess(900), annotations=one_person(tmp_path))
    assert scores.metrics["AP"] == 0 and "No prediction matches" in scores.notes[0]


def test_17_unnamed_points_need_sigmas(tmp_path):
    annotations = one_person(tmp_path, 17)
    assert "--sigmas coco" in refusal("keypoints", guess(points=17), annotations=annotations)
    scores = evaluate("keypoints", guess(points=17), annotations=annotations, sigmas="0.02")
    assert scores.metrics["AP"] == pytest.approx(0.8)


@pytest.mark.parametrize(
    ("changes", "expected"),
    [
        ({"area": None}, "entry 1: Expected `float`, got `null` - at `area`"),
        ({"area": float("nan")}, "not finite"),
        ({"keypoints": [float("nan"), 1, 2] * 22}, "not finite"),
        ({"keypoints": [1, 2]}, "has 2 numbers"),
        ({"category_id": 5}, "category 5 is not in `categories`"),
    ],
)
def test_broken_annotations_are_refused(tmp_path, changes, expected):
    message = refusal("keypoints", guess(), annotations=one_person(tmp_path, **changes))
    assert "gt.json" in message and expected in message


def test_predictions_for_another_file_are_refused(tmp_path):
    message = refusal(
        "keypoints", guess(points=7, image_id=9, category_id=0), annotations=one_person(tmp_path)
    )
    assert "3 problems" in message
    assert all(words in message for words in ("id 9 is not among", "category 0 is unknown", "7 points"))
    swapped = write_json(tmp_path / "dt.json", guess())
    assert "not COCO annotations" in refusal("keypoints", guess(), annotations=swapped)
    assert "not COCO results" in refusal("keypoints", one_person(tmp_path), annotations=swapped)


def test_classes_may_have_no_keypoints_or_different_ones(tmp_path):
    """Each class scores as pycocotools scores a file of that class alone."""
    truth, results, alone = (
        {"images": [], "annotations": [], "categories": [{"id": 9, "name": "ball"}]},
        [],
        {},
    )
    for number, (count, sigmas) in enumerate(((17, COCO_SIGMAS), (2, [0.02] * 2)), 1):
        own, found = scene(2, count)
        names = list(COCO_17.keypoints) if count == 17 else ["grip", "head"]
        own["categories"] = [{"id": number, "name": f"class {number}", "keypoints": names}]
        for entry in (*own["annotations"], *found):
            entry["category_id"] = number
        alone[f"class {number}"] = pycocotools(own, found, sigmas)
        truth, results = {key: truth[key] + own[key] for key in truth}, results + found
    ball = {"image_id": truth["images"][0]["id"], "category_id": 9, "bbox": [5, 5, 9, 9]}
    truth["annotations"].append(ball)
    files = (
        write_json(tmp_path / "dt.json", [*results, ball | {"score": 1}]),
        write_json(tmp_path / "gt.json", truth),
    )
    scores = evaluate("keypoints", files[0], annotations=files[1])
    assert scores.per_class.pop("ball")["AP"] is None and scores.per_class == alone
    assert scores.metrics["AP"] == pytest.approx(np.mean([row["AP"] for row in scores.per_class.values()]))
    assert 0 < scores.metrics["AP"] < 1 and "class 2: head" in scores.per_joint
    swapped = [result | {"category_id": 3 - result["category_id"]} for result in results]
    assert "and the annotations have" in refusal("keypoints", swapped, annotations=files[1])


def test_a_class_without_keypoints_beside_one_with(tmp_path):
    truth = json.loads(one_person(tmp_path, 2).read_text())
    truth["categories"].append({"id": 2, "name": "ball"})
    truth["annotations"].append({"image_id": 0, "category_id": 2, "bbox": [5, 5, 9, 9], "area": 81})
    path = write_json(tmp_path / "gt.json", truth)
    assert evaluate("keypoints", guess(points=2), annotations=path, sigmas=0.02).metrics[
        "AP"
    ] == pytest.approx(0.8)
    unstated = evaluate("keypoints", guess(points=2), annotations=path)
    assert (
        unstated.metrics["AP"] is None
        and unstated.main_metric == "PCK10"
        and "no sigmas" in unstated.notes[-1]
    )
