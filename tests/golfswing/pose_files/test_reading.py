import json
from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from golfswing import GolfSwingError
from golfswing.posefiles import LAYOUTS, point_mapping, read_poses
from golfswing_schemas.skeleton import COCO_17, GOLFPOSE, HALPE_26

SIZE = (640, 480)
# Where each tool's documentation puts: left shoulder, right wrist, left hip, right ankle, right ear.
PLACES = {
    "coco-17": (5, 10, 11, 16, 4),
    "halpe-26": (5, 10, 11, 16, 4),
    "wholebody-133": (5, 10, 11, 16, 4),
    "mediapipe-33": (11, 16, 23, 28, 8),
    "openpose-18": (5, 4, 11, 10, 16),
    "openpose-25": (5, 4, 12, 11, 17),
}
HEIGHTS = {
    "nose": 60,
    "eye": 55,
    "ear": 58,
    "shoulder": 110,
    "elbow": 170,
    "wrist": 220,
    "hip": 240,
    "knee": 330,
}


def person(layout, frames=6):
    """(frames, points, 2): someone who stands facing the camera, and moves 2 px to the right each frame."""
    pose = [
        (300 + (40 if "left" in name else -40 if "right" in name else 0) * (0.2 if y < 100 else 1), y)
        for name in LAYOUTS[layout]
        for y in [next((y for word, y in HEIGHTS.items() if word in name), 420)]
    ]
    return np.array(pose, float) + np.arange(frames)[:, None, None] * (2.0, 0)


def golfer(path, **options):
    return read_poses(path, SIZE, **options).main_person(GOLFPOSE, 6)


EXPECTED = point_mapping(LAYOUTS["coco-17"], GOLFPOSE.keypoints).points(person("coco-17"))


def assert_is_the_person(path, **options):
    np.testing.assert_allclose(golfer(path, **options)[0], EXPECTED, atol=1e-6)


def save_json(path, content):
    path.write_text(json.dumps(content))
    return path


@pytest.mark.parametrize("layout", PLACES)
def test_layouts_have_their_points_where_their_makers_put_them(layout):
    names = LAYOUTS[layout]
    assert len(set(names)) == int(layout.split("-")[1])
    found = tuple(names[place] for place in PLACES[layout])
    assert found == ("left_shoulder", "right_wrist", "left_hip", "right_ankle", "right_ear")


def test_cocos_points_give_ours_as_worked_out_on_paper():
    mapping = point_mapping(COCO_17.keypoints, GOLFPOSE.keypoints)
    kinds = dict(zip(GOLFPOSE.keypoints, mapping.kinds, strict=True))
    assert [name for name in kinds if kinds[name] == "derived"] == [
        "root",
        "spine",
        "thorax",
        "neck_base",
        "head",
    ]
    assert [name for name in kinds if kinds[name] == "absent"] == GOLFPOSE.names("club")
    pose = dict(zip(GOLFPOSE.keypoints, EXPECTED[0].tolist(), strict=True))
    assert (pose["root"], pose["spine"], pose["neck_base"]) == ([300, 240], [300, 175], [300, 85])
    assert (pose["head"], pose["right_foot"]) == ([300, 58], [260, 420])
    one_ear = person("coco-17")
    one_ear[:, [3, 11]] = np.nan
    assert mapping.points(one_ear)[0, 10].tolist() == [292, 58] and np.isnan(mapping.points(one_ear)[0, 0, 0])


def test_the_top_of_the_head_is_not_taken_for_its_middle():
    assert point_mapping(HALPE_26.keypoints, GOLFPOSE.keypoints).sources[10] == (3, 4)
    assert point_mapping(GOLFPOSE.keypoints, HALPE_26.keypoints).kinds[17] == "absent"
    assert point_mapping(COCO_17.keypoints, HALPE_26.keypoints).kinds[17:20] == (
        "absent",
        "derived",
        "derived",
    )
    assert set(point_mapping(HALPE_26.keypoints, HALPE_26.keypoints).kinds) == {"direct"}


@pytest.mark.parametrize("layout", PLACES)
def test_arrays_of_every_layout(tmp_path, layout):
    points = person(layout)
    np.save(tmp_path / "p.npy", points)
    assert read_poses(tmp_path / "p.npy").layout == layout
    assert_is_the_person(tmp_path / "p.npy")
    np.savez(tmp_path / "p.npz", keypoint=points[None], keypoint_score=np.full((1, *points.shape[:2]), 0.7))
    assert_is_the_person(tmp_path / "p.npz")
    assert golfer(tmp_path / "p.npz")[1][0].tolist() == pytest.approx([0.7] * 17 + [0] * 5)


def test_17_points_in_human36ms_order_are_told_from_cocos(tmp_path):
    np.save(tmp_path / "p.npy", EXPECTED[:, :17])
    assert read_poses(tmp_path / "p.npy").layout == "h36m-17"
    assert_is_the_person(tmp_path / "p.npy")


def test_mediapipe_as_people_save_it(tmp_path):
    shares = person("mediapipe-33") / SIZE
    four = np.concatenate([shares, np.broadcast_to((-0.1, 0.9), shares.shape)], axis=-1)
    records = [
        [dict(zip(("x", "y", "z", "visibility"), p, strict=True)) for p in pose] for pose in four.tolist()
    ]
    by_name = [dict(zip(map(str.upper, LAYOUTS["mediapipe-33"]), pose, strict=True)) for pose in records]
    np.save(tmp_path / "flat.npy", four.reshape(6, 132))
    np.savetxt(tmp_path / "bare.csv", four.reshape(6, 132), delimiter=",")
    for path in (
        save_json(tmp_path / "a.json", records),
        save_json(tmp_path / "b.json", {"fps": 30, "frames": [{"landmarks": pose} for pose in by_name]}),
        save_json(tmp_path / "c.json", [{"frame": n, "pose_landmarks": [p]} for n, p in enumerate(records)]),
        tmp_path / "flat.npy",
        tmp_path / "bare.csv",
    ):
        assert_is_the_person(path)
        assert golfer(path)[1][0, 0] == pytest.approx(0.9)
    np.save(tmp_path / "depth.npy", four[..., :3])
    assert golfer(tmp_path / "depth.npy")[1][0, 0] == 1
    lost = golfer(save_json(tmp_path / "d.json", [None, [], *records[2:]]))[0]
    assert np.isnan(lost[:2]).all() and lost[2, 0] == pytest.approx(EXPECTED[2, 0])


def test_mmposes_demo_counts_from_1_and_its_inferencer_from_0(tmp_path):
    def frames(first):
        return [
            {"frame_id": first + n, "instances": [{"keypoints": pose, "keypoint_scores": [0.8] * 17}]}
            for n, pose in enumerate(person("coco-17", 5).tolist())
        ]

    meta = {"keypoint_id2name": dict(enumerate(COCO_17.keypoints))}
    for content in ({"meta_info": meta, "instance_info": frames(1)}, frames(0)):
        points, _ = golfer(save_json(tmp_path / "p.json", content))
        np.testing.assert_allclose(points[:5], EXPECTED[:5])


def test_an_openpose_folder_follows_the_golfer_among_bystanders(tmp_path):
    for frame, pose in enumerate(person("openpose-25")):
        people = [pose, pose * 0.5 + (350, 0), pose * 0.4][:: 1 if frame % 2 else -1]
        people = [np.column_stack([points, np.full(25, 0.8)]) for points in people]
        people[0 if frame % 2 else -1][19:] = 0
        people = people[1:] if frame == 3 else people
        content = {"version": 1.3, "people": [{"pose_keypoints_2d": p.ravel().tolist()} for p in people]}
        save_json(tmp_path / f"swing2_{frame:012}_keypoints.json", content)
    points, _ = golfer(tmp_path)
    np.testing.assert_allclose(np.delete(points, 3, 0), np.delete(EXPECTED, 3, 0))
    assert np.isnan(points[3]).all()


def test_alphapose_with_pictures_numbered_from_1(tmp_path):
    triples = np.concatenate([person("halpe-26"), np.full((6, 26, 1), 0.5)], axis=-1).reshape(6, -1).tolist()
    results = [{"image_id": f"{n + 1}.jpg", "keypoints": t, "score": 2.9} for n, t in enumerate(triples)]
    assert_is_the_person(save_json(tmp_path / "alphapose-results.json", results))


@pytest.mark.parametrize("column", ["{name}_{axis}", "{axis}{n}", "Landmark {n} {AXIS}", "{Name}.{axis}"])
@pytest.mark.parametrize("separator", [",", ";", "\t"])
def test_wide_tables(tmp_path, column, separator):
    header = [
        column.format(name=name, Name=name.title().replace("_", ""), n=n, axis=axis, AXIS=axis.upper())
        for n, name in enumerate(COCO_17.keypoints)
        for axis in "xy"
    ]
    rows = [[str(n), *map(str, pose.ravel())] for n, pose in enumerate(person("coco-17"))]
    text = "\r\n".join(separator.join(row) for row in [["My swing"], [], ["Frame", *header], *rows[::-1], []])
    if separator == ";":
        text = text.replace(".0", ",0")
    (tmp_path / "p.csv").write_text(text, encoding="utf-8-sig")
    assert_is_the_person(tmp_path / "p.csv")


def test_a_long_table(tmp_path):
    rows = [
        f"{frame},{name},{x},{y}"
        for frame, pose in enumerate(person("coco-17"))
        for name, (x, y) in zip(COCO_17.keypoints, pose, strict=True)
    ]
    (tmp_path / "p.csv").write_text("\n".join(["frame,keypoint,x,y", *sorted(rows, key=lambda row: row[2:])]))
    assert_is_the_person(tmp_path / "p.csv")


@pytest.mark.parametrize(
    ("array", "expected"),
    [
        (person("mediapipe-33") / 400 - (0.75, 0.6), "world landmarks"),
        (person("coco-17") * 3, "outside the picture of 640 × 480"),
        (person("coco-17")[:, :15], "15 points"),
        (person("mediapipe-33").reshape(6, 66)[:, :62], "does not tell the points apart"),
        (np.zeros((6, 17, 2)), "holds no pose"),
        (np.array([{}]), "Pickles are not opened"),
        (person("coco-17", 9), "the video has 6 frames"),
    ],
)
def test_arrays_that_would_be_misread_are_refused(tmp_path, array, expected):
    np.save(tmp_path / "p.npy", array)
    with pytest.raises(GolfSwingError, match=expected):
        golfer(tmp_path / "p.npy")


@pytest.mark.parametrize(
    ("name", "text", "expected"),
    [
        ("p.json", '{"images": []}', "only the keys images"),
        ("p.json", '["a"]', "holds text"),
        ("p.json", "3", "not the poses of"),
        ("p.csv", "a,b\n1,2", "nose_x"),
        ("p.csv", "nose_x,nose_y\n1,two", "nose_y is 'two' in row 1"),
        ("p.csv", "nose_x,nose_y,neck_x\n1,2,3", r"no column for neck \(y\)"),
        ("p.csv", "x0,y0,x2,y2\n1,2,3,4", "lacks number 1"),
        ("p.csv", 'nose_x,nose_y\n"1,023",5', "decimals or thousands"),
        ("p.csv", "", "no table"),
        ("p.npz", "text", "not a plain array"),
        ("p.pkl", "", "must be a .json"),
    ],
)
def test_other_files_are_refused_by_name(tmp_path, name, text, expected):
    (tmp_path / name).write_text(text)
    with pytest.raises(GolfSwingError, match=f"{name}: .*{expected}"):
        read_poses(tmp_path / name)


@pytest.mark.parametrize("suffix", ["npy", "npz", "csv", "json"])
@given(place=st.integers(0, 400), patch=st.sampled_from([b"", b"(", b"\xff", b"e999", b",", b"null", b"\n"]))
def test_a_damaged_file_is_read_or_refused_with_a_message(tmp_path_factory, suffix, place, patch):
    path, points = tmp_path_factory.getbasetemp() / f"damaged.{suffix}", person("coco-17")
    {
        "npy": lambda: np.save(path, points),
        "npz": lambda: np.savez_compressed(path, points),
        "csv": lambda: np.savetxt(path, points.reshape(6, -1), "%g", ","),
        "json": lambda: save_json(
            path, [{"frame": n, "keypoints": p} for n, p in enumerate(points.tolist())]
        ),
    }[suffix]()
    assert_is_the_person(path)
    content = path.read_bytes()
    path.write_bytes(content[:place] + patch + content[place + 1 :])
    with suppress(GolfSwingError):
        assert not np.isinf(golfer(path)[0]).any()
