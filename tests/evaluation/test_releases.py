"""Scores on other skeletons, under named protocols, and on rows that are not confirmed."""

import numpy as np
import pytest

from golfswing import GolfSwingError
from golfswing.posefiles import LAYOUTS, point_mapping
from golfswing_eval import compare, evaluate, table, write_submission
from golfswing_eval.report.html import to_html
from golfswing_schemas.skeleton import COCO_17, Skeleton
from tests.evaluation.cases import (
    as_results,
    coco_file,
    coco_of,
    noisy_boxes,
    noisy_keypoints,
    pycocotools,
    refusal,
    scored_release,
    true_poses,
)
from tests.releases import make_clip, make_release, wandering_points

BATTER = Skeleton(
    name="batter",
    keypoints=(*COCO_17.keypoints, "knob", "Bat tip"),
    sigmas=(*COCO_17.sigmas, 0.03, 0.05),
    root=COCO_17.root,
    implement=("knob", "Bat tip"),
    parts={
        "batter": {"keypoints": COCO_17.keypoints, "margin_px": 20},
        "bat": {"keypoints": ("knob", "Bat tip"), "margin_px": 10},
        "both": {"union": ("batter", "bat")},
    },
)


@pytest.mark.slow
@pytest.mark.parametrize("skeleton", [COCO_17, BATTER], ids=lambda skeleton: skeleton.name)
def test_any_skeleton_scores_as_in_pycocotools_and_on_paper(tmp_path, skeleton):
    count = len(skeleton.keypoints)
    clip = make_clip(world=wandering_points(12, points=count), skeleton=skeleton)
    release = scored_release(tmp_path / "r", [clip], skeleton=skeleton)
    columns = noisy_keypoints(release, 10)
    expected = pycocotools(coco_of(release, skeleton.whole), as_results(columns), skeleton.sigmas)
    scores = evaluate("keypoints", columns, release)
    assert scores.metrics == expected and 0.1 < scores.metrics["AP"] < 0.95
    assert evaluate("keypoints", columns, annotations=coco_file(release, skeleton.whole)).metrics == expected
    boxes = noisy_boxes(release, {part: n for n, part in enumerate(skeleton.classes, 1)})
    assert evaluate("boxes", boxes, release).metrics == pycocotools(
        coco_of(release, "detection"), as_results(boxes)
    )

    poses = true_poses(release)
    poses["keypoints_3d"][:, 11, 0] += 0.02  # The root, between the hips, moves by half as much.
    lifted = evaluate("pose3d", poses, release)
    assert lifted.metrics["mpjpe_mm"] == pytest.approx(10) and "face_error_deg" not in lifted.metrics
    held = {"AP_bat", "mpjpe_bat_mm", "shaft_error_deg", "head_speed_error_mps"}
    assert held & {*scores.metrics, *lifted.metrics} == (held if skeleton is BATTER else set())
    assert all(to_html(one).count("<figure") for one in (scores, lifted))
    wide = np.nan_to_num(
        point_mapping(skeleton.keypoints, LAYOUTS["wholebody-133"]).points(columns["keypoints_2d"])
    )
    assert (
        evaluate("keypoints", columns | {"keypoints_2d": wide}, release).settings["part"]
        == skeleton.classes[0]
    )


def test_rows_that_are_not_confirmed_are_counted_and_can_be_left_out(tmp_path):
    check = np.repeat(["confirmed", "unchecked", "accepted"], [6, 3, 1])
    release = scored_release(tmp_path / "r", [make_clip(check=check)])
    poses, pixels = true_poses(release), noisy_keypoints(release, 0)
    boxes = {"id": poses["id"], "score": np.ones(10), "box": release.arrays("test")["box_club"]}
    poses["keypoints_3d"][6:, 17:] += 0.1
    pixels["keypoints_2d"][6:] += 900
    boxes["box"][6:, :2] += 900
    for task, columns, metric, best in (
        ("pose3d", poses, "mpjpe_mm", 0),
        ("keypoints", pixels, "AR", 1),
        ("boxes", boxes, "AR", 1),
    ):
        part = "club" if task == "boxes" else None
        every, sure = (
            evaluate(task, columns, release, part=part, confirmed_only=flag) for flag in (False, True)
        )
        assert (
            "4 of 10 rows are not confirmed against the pictures (3 unchecked, 1 accepted)" in every.notes[1]
        )
        assert [one.to_dict()["counts"]["not_confirmed"] for one in (every, sure)] == [4, 0]
        assert every.metrics[metric] != pytest.approx(best) == sure.metrics[metric]
    assert (
        evaluate("keypoints", pixels, annotations=coco_file(release, "golfer_with_club")).not_confirmed == 4
    )
    none = scored_release(tmp_path / "none", [make_clip(check=np.full(10, "unchecked"))])
    assert "no confirmed row" in refusal("pose3d", poses, none, confirmed_only=True)


def test_a_named_protocol_chooses_the_frames_and_is_named(tmp_path):
    clips = [
        make_clip(subject, camera=camera, images=False)
        for subject in ("S1", "S2")
        for camera in ("front", "side")
    ]
    release = make_release(tmp_path / "r", clips)
    found = {}
    for protocol in ("cross-view=side", "leave-one-out=S1"):
        name = f"{release.folder}#{protocol}"
        found[protocol] = scores = evaluate("pose3d", true_poses(release.with_protocol(protocol)), name)
        assert scores.dataset["protocol"] == protocol and protocol in scores.dataset["identity"]
    assert "is not in the split" in refusal("pose3d", true_poses(release), name)
    part = evaluate("pose3d", true_poses(release), release, protocol="cross-view=side")
    assert part.to_dict() == found["cross-view=side"].to_dict() and part.counts["frames"] == 10
    keyed = release.arrays("test", ["subject", "trial", "camera", "frame", "keypoints_3d"])
    assert evaluate("pose3d", keyed, release.folder, protocol="cross-view=side").metrics == part.metrics
    assert "Give --counting paper" in refusal("pose3d", keyed, release, protocol="paper")
    groups = [[list(scores.groups[key]) for key in ("subject", "camera")] for scores in found.values()]
    assert groups == [[["S2"], ["side"]], [["S1"], ["front", "side"]]]
    with pytest.raises(GolfSwingError, match="different frames"):
        compare(*found.values())


def test_seen_and_unseen_views_are_shown_apart(command, release, tmp_path):
    poses = true_poses(release)
    poses["keypoints_3d"][release.arrays("test")["camera"] == "side", 17:, 0] += 0.05
    scores = evaluate("pose3d", poses, release)
    found = {name: row["mpjpe_club_mm"] for name, row in scores.groups["view"].items()}
    assert found == pytest.approx({"seen": 0, "unseen": 50})
    assert "| MPJPE (mm) | seen | unseen |" in table({"a": scores})
    write_submission(tmp_path / "a.npz", poses)
    assert "By view" in command("pose3d", "a.npz", "--dataset", release.folder)[1]
