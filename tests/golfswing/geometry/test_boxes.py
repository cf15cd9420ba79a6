import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pycocotools.cocoeval import COCOeval

from golfswing.boxes import box_columns, ignored
from golfswing_schemas.skeleton import GOLFPOSE, SKELETONS
from tests.releases import make_clip, make_release, wandering_points

# Point k is at (100 + 10 k, 300 − 5 k).
POSE = np.array([[(100 + 10 * k, 300 - 5 * k) for k in range(22)]], float)


def test_boxes_worked_out_on_paper():
    boxes = box_columns(POSE, (320, 480), GOLFPOSE)
    assert boxes["box_golfer"].tolist() == [[50, 170, 270, 190]]
    assert boxes["box_club"].tolist() == [[255, 180, 65, 53]]
    assert boxes["area_club"].tolist() == [73 * 53]
    assert boxes["area_golfer_with_club"].tolist() == [278 * 190]


@pytest.mark.parametrize(
    ("missing", "boxed"),
    [
        ("spine left_knee left_wrist toe_up", "golfer club golfer_with_club"),
        ("hosel heel toe_down toe_up", "golfer"),
        ("shaft", "golfer"),
        ("head", "club"),
        ("left_wrist right_wrist", "club"),
    ],
)
def test_a_part_that_lacks_an_outer_point_has_no_box(missing, boxed):
    pixels = POSE.copy()
    pixels[:, [GOLFPOSE.index(name) for name in missing.split()]] = np.nan
    labels = box_columns(pixels, (640, 480), GOLFPOSE) | {"keypoints_2d": pixels, "source_id": np.array([-1])}
    for part in GOLFPOSE.parts:
        known = [*np.isfinite(labels[f"box_{part}"][0]), *np.isfinite(labels[f"area_{part}"])]
        assert known == [part in boxed.split()] * 5
        assert ignored(labels, GOLFPOSE, part).tolist() == [part not in boxed.split()]


def test_a_part_out_of_the_picture_is_background_and_an_imported_box_stands():
    labels = box_columns(POSE, (265, 480), GOLFPOSE) | {"keypoints_2d": POSE, "source_id": np.array([-1])}
    assert np.isnan(labels["box_club"]).all() and not ignored(labels, GOLFPOSE, "club").any()
    labels["keypoints_2d"] = np.full_like(POSE, np.nan)
    assert ignored(labels, GOLFPOSE, "golfer").all()
    assert not ignored(labels | {"source_id": np.array([7])}, GOLFPOSE, "golfer").any()


@given(st.sampled_from(list(SKELETONS.values())), st.integers(0, 2**16))
def test_a_box_holds_every_known_point_of_its_part(skeleton, seed):
    rng = np.random.default_rng(seed)
    pixels = rng.uniform(0, 400, (20, len(skeleton.keypoints), 2))
    pixels[rng.random(pixels.shape[:2]) < 0.03] = np.nan
    for part in skeleton.parts:
        box = box_columns(pixels, (400, 400), skeleton)[f"box_{part}"][:, None]
        points = pixels[:, skeleton.part_indices(part)]
        assert (
            np.isfinite(box).any()
            and not ((points < box[..., :2]) | (points > box[..., :2] + box[..., 2:])).any()
        )


@pytest.mark.parametrize(("kind", "task"), [("club", "keypoints"), ("club", "bbox"), ("detection", "bbox")])
def test_pycocotools_gives_a_perfect_model_full_marks_where_the_club_head_is_hidden(tmp_path, kind, task):
    world = wandering_points(6)
    truth = make_clip(world=world).labels
    world[:2, 18:] = np.nan
    coco = make_release(tmp_path / "r", [make_clip(world=world)]).coco("train", kind)
    results = [
        {
            "image_id": int(truth["id"][row]),
            "category_id": number,
            "score": 1 - row / 10,
            "bbox": truth[f"box_{category['name']}"][row].tolist(),
            "keypoints": np.column_stack([truth["keypoints_2d"][row, 17:], [1] * 5]).ravel().tolist(),
        }
        for row in range(6)
        for number, category in coco.cats.items()
    ]
    scoring = COCOeval(coco, coco.loadRes(results), task)
    scoring.params.kpt_oks_sigmas = np.array(coco.cats[1].get("sigmas"))
    scoring.evaluate(), scoring.accumulate(), scoring.summarize()
    assert scoring.stats[0] == pytest.approx(1)
