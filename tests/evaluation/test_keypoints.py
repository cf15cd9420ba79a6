import numpy as np
import pytest
from pycocotools.cocoeval import Params

from golfswing_eval import evaluate
from tests.evaluation.cases import (
    as_results,
    coco_file,
    coco_of,
    noisy_keypoints,
    pycocotools,
    refusal,
    scored_release,
    shown,
)
from tests.releases import make_clip, make_release, wandering_points

# The paper's pairs of COCO's index and ours.
LIMBS = {12: 1, 14: 2, 16: 3, 11: 4, 13: 5, 15: 6, 5: 11, 7: 12, 9: 13, 6: 14, 8: 15, 10: 16}


def only(annotations, points):
    """What MMPose's partition metric does: the other points go, and the area stays."""
    for annotation in annotations["annotations"]:
        kept = np.reshape(annotation["keypoints"], (-1, 3))[points]
        annotation |= {"keypoints": kept.ravel().tolist(), "num_keypoints": int((kept[:, 2] > 0).sum())}
    return annotations


def in_coco_order(columns):
    points = np.full((len(columns["id"]), 17, 2), 50.0)
    points[:, list(LIMBS)] = columns["keypoints_2d"][:, list(LIMBS.values())]
    return columns | {"keypoints_2d": points}


@pytest.mark.parametrize(
    ("part", "points", "noise_px"),
    [("golfer_with_club", slice(22), 4), ("golfer", slice(17), 4), ("club", slice(17, 22), 1)],
)
def test_each_part_scores_as_its_coco_file_does_in_pycocotools(release, part, points, noise_px):
    columns = noisy_keypoints(release, noise_px, points=points)
    count = columns["keypoints_2d"].shape[1]
    expected = pycocotools(coco_of(release, part), as_results(columns), [0.02] * count)
    scores = evaluate("keypoints", columns, release, layout="golfer" if count == 17 else None)
    assert scores.metrics == expected and 0.1 < scores.metrics["AP"] < 0.9
    assert evaluate("keypoints", columns, annotations=coco_file(release, part)).metrics == expected


@pytest.mark.parametrize(("part", "points"), [("golfer", slice(17)), ("club", slice(17, 22))])
def test_a_part_of_22_points_keeps_the_whole_area_unless_told(release, part, points):
    whole, cut = noisy_keypoints(release), as_results(noisy_keypoints(release, points=points))
    sigmas = [0.02] * 22
    expected = pycocotools(only(coco_of(release, "golfer_with_club"), points), cut, sigmas[points])
    assert evaluate("keypoints", whole, release, part=part).metrics == expected
    on_file = evaluate("keypoints", whole, annotations=coco_file(release, "golfer_with_club"), part=part)
    assert on_file.metrics == expected
    own = evaluate("keypoints", whole, release, part=part, area=part)
    assert own.metrics == pycocotools(coco_of(release, part), cut, sigmas[points])


def test_the_limbs_take_cocos_sigmas_in_either_order(release):
    columns, ours = noisy_keypoints(release, 15, points=slice(17)), list(LIMBS.values())
    cut = as_results(noisy_keypoints(release, 15, points=ours))
    sigmas = Params("keypoints").kpt_oks_sigmas[list(LIMBS)]
    expected = pycocotools(only(coco_of(release, "golfer"), ours), cut, sigmas)
    scores = evaluate("keypoints", in_coco_order(columns), release, layout="coco")
    assert scores.metrics == expected and 0.1 < scores.metrics["AP"] < 0.9
    assert evaluate("keypoints", columns, release, layout="golfer", part="limbs").metrics == expected
    file = coco_file(release, "golfer")
    assert evaluate("keypoints", in_coco_order(columns), annotations=file, layout="coco").metrics == expected


def test_17_points_need_the_right_layout(release):
    ours = noisy_keypoints(release, points=slice(17))
    coco = in_coco_order(ours)
    assert "--layout golfer (root first) or --layout coco" in refusal("keypoints", ours, release)
    assert "Give --layout golfer" in refusal("keypoints", ours, release, layout="coco")
    assert "Give --layout coco" in refusal("keypoints", coco, release, layout="golfer")
    assert "Give --layout coco" in refusal("keypoints", coco, annotations=coco_file(release, "golfer"))
    assert "--part limbs" in refusal("keypoints", coco, release, layout="coco", part="golfer")
    assert "do not cover club" in refusal("keypoints", ours, release, layout="golfer", part="club")


def test_frames_without_a_prediction_are_misses_and_those_without_an_image_do_not_count(release):
    labels = release.arrays("test")
    columns = {"id": labels["id"], "keypoints_2d": np.nan_to_num(labels["keypoints_2d"])}
    columns = {name: column[9:] for name, column in (columns | {"score": np.ones(41)}).items()}
    scores = evaluate("keypoints", columns, release)
    assert scores.metrics["AR"] == pytest.approx(25 / 34)
    assert "misses: 9 of 36" in scores.notes[1] and "no image: 5" in scores.notes[2]
    assert set(evaluate("keypoints", [], release, part="club").metrics.values()) == {0.0}


def test_groups_score_as_their_frames_would_alone(release):
    columns, labels = noisy_keypoints(release), shown(release)
    groups = evaluate("keypoints", columns, release).groups
    assert list(groups["phase"]) == ["idle", "downswing", "unknown"]
    for key, name in (("subject", "S3"), ("camera", "side"), ("phase", "downswing")):
        ids = set(labels["id"][labels[key] == name].tolist())
        truth = coco_of(release, "golfer_with_club")
        truth["images"] = [image for image in truth["images"] if image["id"] in ids]
        results = [result for result in as_results(columns) if result["image_id"] in ids]
        assert groups[key][name].pop("frames") == 12
        assert groups[key][name] == pycocotools(truth, results, [0.02] * 22)


def test_measured_only_leaves_out_filled_points(tmp_path):
    provenance = np.ones((10, 22), np.uint8)
    provenance[:, 11:] = 2
    release = scored_release(tmp_path / "r", [make_clip(provenance=provenance)])
    columns = noisy_keypoints(release, 0)
    columns["keypoints_2d"][:, 11:] += 500
    assert evaluate("keypoints", columns, release).metrics["AP"] == pytest.approx(0.1)
    assert evaluate("keypoints", columns, release, measured_only=True).metrics["AP"] == pytest.approx(1)
    assert "known to be measured" in refusal("keypoints", columns, release, part="club", measured_only=True)


def test_source_ids(tmp_path, release):
    clips = [
        make_clip("S1", world=wandering_points(14, 5), source_id=np.arange(14)),
        make_clip("S2", source_id=np.arange(10)[::-1], provenance=np.full((10, 22), 4, np.uint8)),
        make_clip("S2", "t2", images=False),
    ]
    imported = make_release(tmp_path / "r", clips)
    columns = noisy_keypoints(imported, id_column="source_id")
    results = [result | {"category_id": 3} for result in as_results(columns)]
    truth = coco_of(imported, "golfer_with_club")
    for number, (image, annotation) in enumerate(zip(truth["images"], truth["annotations"], strict=True)):
        image["id"] = annotation["image_id"] = 9 - number
    expected = pycocotools(truth, as_results(columns), [0.02] * 22)
    assert evaluate("keypoints", results, imported, ids="source").metrics == expected
    assert "with --ids source" in refusal("keypoints", columns, imported)
    assert "another file" in refusal("keypoints", columns, imported, "train", ids="source")
    assert "id -1 is not" in refusal("keypoints", columns | {"id": columns["id"] - 1}, imported, ids="source")
    assert "without a source id" in refusal("keypoints", columns, release, ids="source")
    mixed = scored_release(tmp_path / "mixed", clips)
    assert "ids repeat" in refusal("keypoints", columns, mixed, ids="source")


def test_what_would_score_0_by_mistake_is_refused(release, tmp_path):
    columns = noisy_keypoints(release)
    assert "with --split test" in refusal("keypoints", columns, release, "train")
    assert "normalised" in refusal(
        "keypoints", columns | {"keypoints_2d": columns["keypoints_2d"] / 320}, release
    )
    assert "categories 0, 1" in refusal("keypoints", columns | {"category": np.arange(36) % 2}, release)
    assert "own 17 points only" in refusal("keypoints", columns, release, sigmas="coco")
    blind = scored_release(tmp_path / "r", [make_clip(images=False)])
    assert "has no images" in refusal("keypoints", columns, blind)


def test_source_ids_of_another_split_are_refused_though_they_partly_match(tmp_path):
    # The two golfers stand 3 cm apart, and both splits number their images from 0.
    clips = [
        make_clip("S1", world=wandering_points(14) + 0.03, source_id=np.arange(14)),
        make_clip("S2", source_id=np.arange(10)),
    ]
    imported = make_release(tmp_path / "r", clips)
    columns = noisy_keypoints(imported, 1.0, id_column="source_id")
    assert "fit the split 'test' better" in refusal("keypoints", columns, imported, "train", ids="source")
    assert evaluate("keypoints", columns, imported, ids="source").metrics["AR50"] == 1
    # A part of the right split's frames is no sign of the wrong split.
    labels = imported.arrays("train")
    part = {"id": labels["source_id"][:5], "score": np.ones(5), "keypoints_2d": labels["keypoints_2d"][:5]}
    assert evaluate("keypoints", part, imported, "train", ids="source").metrics["AR"] == pytest.approx(5 / 14)
