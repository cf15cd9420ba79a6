import numpy as np
import pytest
from pycocotools.cocoeval import Params

from golfswing.posefiles import LAYOUTS, point_mapping
from golfswing_eval import evaluate, score
from golfswing_schemas.skeleton import GOLFPOSE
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


def test_the_one_class_has_every_metric(release):
    scores = score("keypoints", noisy_keypoints(release, 4), release)
    assert [*scores.per_class.values()] == [scores.metrics] and "PCK10" in scores.metrics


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
    assert "do not cover club" in refusal("keypoints", ours, release, layout="golfer", part="club")


def test_frames_without_a_prediction_are_misses_and_those_without_an_image_do_not_count(release):
    labels = release.arrays("test")
    columns = {"id": labels["id"], "keypoints_2d": np.nan_to_num(labels["keypoints_2d"])}
    columns = {name: column[9:] for name, column in (columns | {"score": np.ones(41)}).items()}
    scores = evaluate("keypoints", columns, release)
    assert scores.metrics["AR"] == pytest.approx(23 / 30)
    assert "misses: 7 of 36" in scores.notes[-2] and "no image: 5" in scores.notes[-1]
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


def test_the_clubs_ap_stands_beside_the_papers(swings):
    columns = noisy_keypoints(swings, 1)
    found = evaluate("keypoints", columns, swings).metrics
    assert found["AP_club"] == evaluate("keypoints", columns, swings, part="club").metrics["AP"] > 0.9
    columns = noisy_keypoints(swings, 0)
    columns["keypoints_2d"][:, 17:] = 0
    found = evaluate("keypoints", columns, swings).metrics
    assert (found["AP50"], found["AP75"], found["AP_club"], found["PCK10_club"]) == pytest.approx(
        (1, 1, 0, 0)
    )


def test_pck_measures_by_the_golfers_size_and_takes_the_most_confident_pose(swings):
    labels = shown(swings)
    true, seen = labels["keypoints_2d"], labels["visibility"] > 0
    size = np.ptp(true[:, :17], axis=1).max(axis=1)
    moved = true.copy()
    moved[:, :4, 0] += 0.049 * size[:, None]
    moved[:, 4:9, 1] += 0.051 * size[:, None]
    moved[:, 20:, 0] += 0.101 * size[:, None]
    # A perfect pose of lower confidence in each frame, and no pose at all in the first 20.
    columns = {"id": np.tile(labels["id"][20:], 2), "score": np.repeat([0.1, 0.9], 100)}
    found = evaluate(
        "keypoints", columns | {"keypoints_2d": np.vstack([true[20:], moved[20:]])}, swings
    ).metrics
    assert found["PCK10"] == pytest.approx(seen[20:, :20].sum() / seen.sum())
    assert found["PCK05"] == pytest.approx((seen[20:, :20].sum() - 5 * 100) / seen.sum())
    assert found["PCK10_club"] == pytest.approx(seen[20:, 17:20].sum() / seen[:, 17:].sum())


@pytest.mark.parametrize("layout", ["halpe-26", "mediapipe-33", "wholebody-133"])
def test_other_tools_points_are_scored_as_limbs_and_mapped_when_asked(swings, layout):
    columns = noisy_keypoints(swings, 6)
    theirs = np.nan_to_num(point_mapping(GOLFPOSE.keypoints, LAYOUTS[layout]).points(columns["keypoints_2d"]))
    scores = evaluate("keypoints", columns | {"keypoints_2d": theirs}, swings)
    assert scores.metrics == evaluate("keypoints", columns, swings, part="limbs", area="golfer").metrics
    assert (scores.settings["part"], scores.settings["layout"]) == ("limbs", layout)
    mapped = score("keypoints", columns | {"keypoints_2d": theirs}, swings, part="golfer")
    assert "spine, thorax, neck_base, head." in mapped.notes[-1] and mapped.per_joint["thorax"] < 15
