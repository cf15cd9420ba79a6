"""Scores on releases with no mocap, and on mocap with no camera."""

import numpy as np
import pytest

from golfswing import GolfSwingError
from golfswing.geometry.track import Track
from golfswing.posefiles import point_mapping
from golfswing.store.virtual import with_virtual_cameras
from golfswing_builders.pipeline.label import label_frames
from golfswing_builders.video.pictures import encode_jpeg
from golfswing_builders.writing.content import LabelledClip
from golfswing_builders.writing.rows import picture_labels
from golfswing_eval import evaluate, score, table, write_submission
from golfswing_eval.report.html import to_html
from golfswing_schemas.manifest import LabelModel, Measure
from golfswing_schemas.skeleton import COCO_17, GOLFPOSE, Provenance, Skeleton
from golfswing_schemas.tables import EVENTS
from tests.evaluation.cases import as_results, coco_of, pycocotools, refusal, scored_release
from tests.releases import BALL, make_footage, wandering_points

POINTS = Skeleton(name="own", keypoints=("belly", "LAnkle", "hosel"), sigmas=0.02, root=("belly",))
#: Their box is 100 px high. The stored one is 200.
TRUE, BOX = np.array([(50.0, 20), (60, 120), (90, 110)]), (0, 0, 150, 200)
FOOT, HOSEL = GOLFPOSE.index("left_foot"), GOLFPOSE.index("hosel")
JPEG = encode_jpeg(np.zeros((240, 320, 3), np.uint8), 50)


def four_pictures(folder, skeleton=POINTS, labelled_by="people", corrected=False, **changes):
    """Each is a trial. The ankle is hidden in the first."""
    clips = []
    for n in range(4):
        points = {"keypoints_2d": TRUE[None], "hidden": [[0, n == 0, 0]]} if skeleton.keypoints else {}
        boxes = {skeleton.classes[0]: np.array([BOX])}
        labels = picture_labels(
            ("S", f"t{n}", "c"), [0], (320, 240), skeleton, labelled_by, boxes=boxes, **points
        )
        if corrected:
            labels["provenance"][:, 2] = Provenance.PERSON
        clips.append(LabelledClip(labels, [JPEG].__iter__, facts={"club": ["iron", "wood"][n % 2]}))
    changes |= {"clips": clips, "skeleton": skeleton, "splits": {"test": ["S"]}}
    return make_footage(folder / "r", labelled_by=labelled_by, **changes)


def golfpose(release, foot_px, hosel_px):
    """22 points, whose foot and club head are so far to the right of the labels in each picture."""
    poses = np.zeros((4, 22, 2))
    poses[:, FOOT] = TRUE[1] + np.outer(foot_px, (1, 0))
    poses[:, HOSEL:] = (TRUE[2] + np.outer(hosel_px, (1, 0)))[:, None]
    return {"id": release.arrays("test")["id"], "score": np.ones(4), "keypoints_2d": poses}


@pytest.mark.parametrize(
    ("measure", "expected"),
    [
        ({"threshold": 0.1, "unit": "keypoints"}, 3 / 8),
        ({"threshold": 0.1, "unit": "box"}, 6 / 8),
        ({"threshold": 0.1, "unit": "box", "visible_only": True}, 5 / 7),
        ({"threshold": 12, "unit": "pixels", "keypoints": ["hosel"]}, 2 / 4),
    ],
)
def test_shared_points_are_scored_by_the_sets_own_pck(tmp_path, measure, expected):
    release = four_pictures(tmp_path, measure=Measure(name="pck", **measure), assumed_sigmas=True)
    scores = evaluate("keypoints", golfpose(release, [0, 9, 19, 21], [0, 11, 15, 50]), release)
    assert scores.main_metric == "PCK" and scores.metrics["PCK"] == pytest.approx(expected)
    assert scores.settings["points"] == ("hosel" if "keypoints" in measure else "LAnkle, hosel")
    assert scores.metrics["AP"] is None and set(scores.groups["club"]) == {"iron", "wood"}


def test_a_point_that_is_not_found_is_a_miss_and_a_wrong_one_that_is_found_is_counted(tmp_path):
    release = four_pictures(tmp_path, assumed_sigmas=True)
    columns = golfpose(release, [0, 0, 0, 0], [np.nan, 5, 15, 25])
    assert "is NaN" in refusal("keypoints", columns, release)
    found = np.isfinite(columns["keypoints_2d"][..., 0]) & (np.arange(22) != FOOT)
    scores = evaluate("keypoints", columns | {"found": found}, release)
    expected = {"PCK10": 5 / 8, "found_share": 3 / 8, "PCK_found": 1 / 3, "found_far_share": 1 / 8}
    assert {name: scores.metrics[name] for name in expected} == pytest.approx(expected)
    assert scores.main_metric == "PCK10" and scores.intervals["PCK10"][0] < 5 / 8
    assert "is NaN" in refusal("keypoints", columns | {"found": np.ones((4, 22))}, release)
    assert to_html(scores).count("<figure")


def test_club_heads_are_scored_against_boxes_alone(tmp_path):
    usual = Measure(name="in_box", threshold=16, unit="pixels", keypoints=GOLFPOSE.keypoints[HOSEL:])
    release = four_pictures(tmp_path, BALL, measure=usual)
    columns = golfpose(release, [0] * 4, [0, 75, 77, 0]) | {"found": np.ones((4, 22), bool)}
    columns["id"][3], columns["score"][3] = columns["id"][2], 0.5  # A second guess does not count.
    scores = evaluate("keypoints", columns, release)
    assert scores.metrics == {"in_box_share": 0.5, "found_share": 0.75, "found_far_share": 0.25}
    assert "In the box 0.00" in to_html(scores)
    body = {"id": columns["id"], "score": columns["score"], "keypoints_2d": np.ones((4, 17, 2))}
    assert "which the poses lack" in refusal("keypoints", body, release, layout="coco")


@pytest.fixture(scope="module")
def footage(tmp_path_factory):
    return {
        kind: make_footage(tmp_path_factory.mktemp(kind) / "r", kind)
        for kind in ("points", "boxes", "events")
    }


def test_several_people_a_crowd_and_nobody_score_as_in_pycocotools(footage):
    rng, release = np.random.default_rng(0), footage["points"]
    true = release.objects("test")
    poses = np.nan_to_num(true["keypoints_2d"], nan=50) + rng.normal(0, 4, true["keypoints_2d"].shape)
    columns = {"id": true["id"], "score": rng.random(len(poses)), "keypoints_2d": poses}
    scores = evaluate("keypoints", columns, release)
    assert scores.metrics == pycocotools(coco_of(release, "person"), as_results(columns), COCO_17.sigmas)
    assert scores.counts["objects"] == 4 and 0.1 < scores.metrics["AP"] < 0.99
    ours = np.nan_to_num(point_mapping(COCO_17.keypoints, GOLFPOSE.keypoints).points(poses))
    assert evaluate("keypoints", columns | {"keypoints_2d": ours}, release).settings["part"] == "limbs"

    release = footage["boxes"]
    boxes = np.nan_to_num(release.objects("test")["box_ball"], nan=20) + rng.normal(0, 5, (len(poses), 4))
    columns = {"id": true["id"], "score": columns["score"], "box": boxes, "category": np.full(len(boxes), 1)}
    expected = pycocotools(coco_of(release, "detection"), as_results(columns))
    assert evaluate("boxes", columns, release, categories={1: "ball"}).metrics == expected


def test_events_alone_are_scored_and_what_is_lacking_is_named(command, footage):
    row = {"subject": ["S2"], "trial": ["t1"], "camera": ["phone"], "events": [[0, 1, 2, 3, 4, 0, 3, 3]]}
    assert evaluate("events", row, footage["events"]).metrics["PCE"] == 5 / len(EVENTS)
    assert "needs swing events" in refusal("events", row, footage["points"])
    empty = {"id": [], "score": [], "box": [], "keypoints_2d": [], "keypoints_3d": []}
    for task, kind in (("pose3d", "points"), ("keypoints", "boxes"), ("boxes", "events")):
        assert "has none. It has pictures" in refusal(task, empty, footage[kind])
        assert "has none" in command("template", task, "--out", "t.csv", "--dataset", footage[kind].folder)[2]


@pytest.mark.parametrize("corrected", [False, True])
def test_a_model_is_not_scored_against_its_own_labels(tmp_path, corrected):
    maker = [LabelModel(name="mobile-pose", sha256="a" * 64)]
    release = four_pictures(tmp_path, POINTS, "model", corrected, label_models=maker, assumed_sigmas=True)
    columns = golfpose(release, [1] * 4, [1, 50, 50, 50])
    other = evaluate("keypoints", columns | {"weights_sha256": "b" * 64}, release)
    assert other.metrics["PCK10"] == 5 / 8 and "A model made these labels" in other.notes[0]
    assert "measure agreement" in table({"a": other})
    own = columns | {"weights_sha256": "a" * 64}
    if corrected:
        scores = score("keypoints", own, release)
        assert scores.metrics["PCK10"] == 1 / 4 and any("people corrected" in note for note in scores.notes)
    else:
        assert "scored against themselves" in refusal("keypoints", own, release)
        assert "the labels themselves" in refusal("keypoints", golfpose(release, [0] * 4, [0] * 4), release)


@pytest.fixture(scope="module")
def corrected(tmp_path_factory):
    """People corrected the hosel. The model is right on the ankle, which it labelled, and on one hosel."""
    maker = [LabelModel(name="mobile-pose", sha256="a" * 64)]
    folder = tmp_path_factory.mktemp("corrected")
    release = four_pictures(folder, POINTS, "model", True, label_models=maker, assumed_sigmas=True)
    return release, golfpose(release, [1] * 4, [1, 50, 50, 50])


@pytest.mark.parametrize(("start", "expected"), [("A" * 64, 1 / 4), ("a" * 12, 1 / 4), ("a", 5 / 8)])
def test_a_model_that_started_from_the_maker_counts_as_the_maker(corrected, start, expected):
    release, columns = corrected
    scores = evaluate("keypoints", columns | {"weights_sha256": ["c" * 64, "b" * 64, start]}, release)
    assert scores.metrics["PCK10"] == expected


def test_a_table_refuses_rows_that_were_scored_on_different_labels(corrected, command):
    release, columns = corrected
    write_submission("maker.npz", columns | {"weights_sha256": "a" * 64})
    write_submission("other.npz", columns)
    words = "table", "other.npz", "maker.npz", "--dataset", release.folder
    assert "maker was scored only on the labels that are measured or corrected" in command(*words)[2]
    alike = command(*words, "--measured-only")[1]
    assert "Only people's points" in alike and "agreement" not in alike and "0.625" not in alike
    whole, half = (evaluate("keypoints", columns, release, only=columns["id"][:n]) for n in (4, 2))
    with pytest.raises(GolfSwingError, match="different frames"):
        table({"whole": whole, "half": half})


def test_a_model_that_was_trained_on_a_models_labels_is_marked(corrected):
    release, columns = corrected
    student = columns | {"trained_on": f"coco; {release.manifest.name}@0.1.0"}
    models = {"student": student, "other": columns | {"trained_on": "coco"}}
    scores = {name: evaluate("keypoints", one, release) for name, one in models.items()}
    assert ["learnt their errors" in " ".join(one.notes) for one in scores.values()] == [True, False]
    assert "learnt their errors" in table(scores)
    assert all(table(scores, form).count("trained on model labels") == 1 for form in ("markdown", "csv"))
    assert not evaluate("keypoints", student, release, measured_only=True).learnt_labels


def test_the_maker_of_events_is_not_told_to_have_them_corrected(tmp_path):
    maker = [LabelModel(name="mobile-pose", sha256="a" * 64)]
    release = make_footage(tmp_path / "r", "events", "model", label_models=maker)
    row = {"subject": ["S2"], "trial": ["t1"], "camera": ["phone"], "events": [[0] * 8]}
    said = refusal("events", row | {"weights_sha256": "a" * 64}, release)
    assert "can correct only keypoints" in said and "golfswing review" not in said


def test_motion_alone_is_scored_through_virtual_cameras(tmp_path):
    world = wandering_points(5)
    world[:, [4, 1]] = (0, 0.1, 1), (0, -0.1, 1)  # Facing +x, with the left at +y.
    track = Track(world, np.ones((5, 22), np.uint8), 100.0, 0.0)
    labels = label_frames(
        ("S", "t", "none"), "default", track, None, np.arange(5), track.times_s, has_image=False
    )
    release = scored_release(tmp_path / "r", [LabelledClip(labels)])
    views = with_virtual_cameras(release)
    seen = views.arrays("test")
    front, left = (seen["keypoints_3d"][seen["camera"] == f"virtual-{side}"] for side in ("front", "left"))
    assert front[0, 4] - front[0, 1] == pytest.approx([0.2, 0, 0]) and (left[0, 4] - left[0, 1])[2] < -0.19
    assert seen["visibility"].all() and with_virtual_cameras(views) is views
    seen["keypoints_3d"][:, 17:, 2] += 0.03
    scores = evaluate("pose3d", {key: seen[key] for key in ("id", "keypoints_3d")}, release.folder)
    assert scores.metrics["mpjpe_club_mm"] == pytest.approx(30) and scores.counts["frames"] == 20
    assert len(scores.groups["camera"]) == 4 and any("virtual cameras" in note for note in scores.notes)
    assert scores.not_confirmed is None and "not confirmed" not in table({"a": scores})
