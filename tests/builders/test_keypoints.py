import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from golfswing.swing import find_swings
from golfswing_builders.mocap.markers import Markers
from golfswing_builders.mocap.read import read_mocap
from golfswing_builders.motion.keypoints import load_marker_set, make_keypoints, needed_markers
from golfswing_builders.motion.trial import build_motion
from golfswing_schemas.errors import GolfSwingError
from golfswing_schemas.keypoint_rules import MarkerSet
from golfswing_schemas.skeleton import COCO_17, GOLFPOSE

PLACES = np.array([[1.0, 1, 0], [1, 3, 0], [0, 2, 0]])


def rules_of(**keypoints):
    return MarkerSet.model_validate({"keypoints": keypoints}).keypoints


def pose(rules, places=PLACES):
    paths = {
        name: (place[None], np.ones(1, np.uint8))
        for name, place in zip(("A", "B", "heel"), places, strict=True)
    }
    return make_keypoints(rules, paths | {"a": paths["A"]}, 1)[0][0]


RULES = rules_of(
    root=["left_hip", "heel"],
    left_hip=["a", "B"],
    heel=["heel"],
    shaft={"weights": {"A": 1.5, "B": -0.5}},
    spine={"weights": {"A": 0.33, "B": 0.33, "heel": 0.33}},
    hosel={"frame": ["A", "B", "heel"], "offset_mm": [100, 200, 300]},
)


def test_each_kind_of_rule():
    expected = {
        "root": (0.5, 2, 0),
        "left_hip": (1, 2, 0),
        "heel": (0, 2, 0),
        "shaft": (1, 0, 0),
        "spine": (2 / 3, 2, 0),
        "hosel": (0.8, 1.1, 0.3),
    }
    np.testing.assert_allclose(
        pose(RULES), [expected.get(name, [np.nan] * 3) for name in GOLFPOSE.keypoints], atol=1e-12
    )


@given(st.integers(0, 1000))
def test_keypoints_move_with_the_markers(seed):
    rng = np.random.default_rng(seed)
    turn, shift = Rotation.random(rng=rng).as_matrix(), rng.normal(0, 10, 3)
    np.testing.assert_allclose(pose(RULES, PLACES @ turn.T + shift), pose(RULES) @ turn.T + shift, atol=1e-9)


def test_an_offset_in_shares_grows_with_the_subject():
    rules = rules_of(root={"frame": ["A", "B", "heel"], "offset_share": [0.5, 0.1, -0.2]})
    assert pose(rules)[0] == pytest.approx([0.8, 2, -0.4])
    assert pose(rules, PLACES * 2)[0] == pytest.approx([1.6, 4, -0.8])


def test_a_keypoint_has_the_worst_provenance_of_its_markers():
    a = (np.ones((3, 3)), np.array([1, 3, 2], np.uint8))
    b = (np.array([[1.0] * 3, [1] * 3, [np.nan] * 3]), np.array([1, 2, 0], np.uint8))
    rules = rules_of(head=["A", "B"], root=["head"], thorax=[], spine=["root", "thorax"])
    _, provenance = make_keypoints(rules, {"A": a, "B": b}, 3)
    assert provenance[:, GOLFPOSE.index("root")].tolist() == [1, 3, 0]
    assert not provenance[:, GOLFPOSE.index("spine")].any()


def test_capitals_mean_the_marker_and_not_the_keypoint():
    assert needed_markers(rules_of(head=["Head", "Nose"], neck_base=["Head"], spine=["head"])) == [
        "Head",
        "Nose",
    ]


def test_bad_rules_are_refused(tmp_path):
    with pytest.raises(GolfSwingError, match="Did you mean 'hosel'"):
        load_marker_set(None, tmp_path, overrides=rules_of(hossel=["A"]))
    with pytest.raises(GolfSwingError, match="made from each other"):
        needed_markers(rules_of(root=["spine"], spine=["root"]))


def test_a_skeleton_takes_its_own_points_and_those_they_are_made_from(tmp_path):
    own = rules_of(nose=["middle"], middle=["A", "B"])
    rules = load_marker_set("gears", tmp_path, COCO_17, own)
    assert "hosel" not in rules
    assert "Marker_2:2:3" not in needed_markers(rules)
    markers = Markers(("A", "B", "heel"), PLACES[None], 100.0, 0.0)
    track = build_motion(markers, own, skeleton=COCO_17).track
    assert (track.skeleton, track.positions_m.shape) == (COCO_17, (1, 17, 3))
    assert track.positions_m[0, 0].tolist() == [1, 2, 0]
    with pytest.raises(GolfSwingError, match=r"22 keypoints of the skeleton golfpose.*17 of coco-17"):
        find_swings(track, np.array([0, 0, 1]))


def test_a_frame_on_one_line_is_refused():
    with pytest.raises(GolfSwingError, match="frame of 'hosel' is three points on one line"):
        pose(RULES, np.array([[1.0, 1, 0], [1, 3, 0], [1, 2, 0]]))


def test_the_papers_set_has_its_33_markers(tmp_path):
    rules = load_marker_set("GolfPose", tmp_path)
    assert (tuple(rules), len(needed_markers(rules))) == (GOLFPOSE.keypoints, 28 + 5)


@pytest.mark.parametrize(
    ("name", "file", "up", "count"),
    [("plug-in-gait", "c3d/PiG_Motion-FlatFoot-Hole.c3d", 2, 17), ("gears", "gears/iron.c3d", 1, 22)],
)
def test_built_in_sets_make_a_body_of_real_markers(samples, name, file, up, count):
    points = build_motion(
        read_mocap(samples / file), load_marker_set(name, samples), fill=False
    ).track.positions_m[0]
    assert np.isfinite(points).all(axis=-1).sum() == count
    for side in ("left", "right"):
        chain = [f"{side}_foot", f"{side}_knee", f"{side}_hip", "spine", "thorax", "neck_base", "head"]
        assert (np.diff([points[GOLFPOSE.index(keypoint), up] for keypoint in chain]) > 0).all()
        arm = points[[GOLFPOSE.index(f"{side}_{joint}") for joint in ("shoulder", "elbow", "wrist")]]
        assert np.linalg.norm(np.diff(arm, axis=0), axis=-1) == pytest.approx([0.33, 0.27], abs=0.1)


def test_own_marker_set_file(tmp_path):
    (tmp_path / "lab.toml").write_text('\ufeff[keypoints]\nHead = "TOP"\n', encoding="utf-8")
    assert load_marker_set("lab.toml", tmp_path) == {"head": ("TOP",)}
    (tmp_path / "lab.toml").write_text("[keypoints]\nhaed = ['TOP']\n")
    with pytest.raises(GolfSwingError, match=r"lab\.toml: 'haed' is not a keypoint"):
        load_marker_set("lab.toml", tmp_path)
    with pytest.raises(GolfSwingError, match="Did you mean 'plug-in-gait'"):
        load_marker_set("PlugInGait", tmp_path)
