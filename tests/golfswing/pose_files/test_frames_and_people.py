"""Whether each pose ends up in its own frame, with the right person, layout and confidence."""

import json

import numpy as np
import pandas as pd
import pytest

from golfswing import GolfSwingError
from golfswing.posefiles import LAYOUTS, read_poses
from golfswing_schemas.skeleton import GOLFPOSE
from tests.golfswing.pose_files.swing import FOLDER, FRAMES, SIZE, TRUTH, assert_limbs_are_true, in_layout

NOBODY = [0, 1, 2, 30, 31, 71]
COLUMNS = [f"{name}_{field}" for name in LAYOUTS["coco-17"] for field in ("x", "y", "score")]


def golfer(path, frames=FRAMES):
    return read_poses(path, SIZE, frames=frames).main_person(GOLFPOSE, FRAMES)


def table():
    values = in_layout().reshape(FRAMES, -1)
    values[NOBODY] = np.nan
    return pd.DataFrame(values, columns=COLUMNS)


@pytest.mark.parametrize("frames", [FRAMES, None])
@pytest.mark.parametrize(
    "name",
    [
        "alphapose-keyed-by-picture.json",
        "json-frames-under-one-key.json",
        "ultralytics-video-poses.json",
        "csv-with-stacked-headers.csv",
    ],
)
def test_files_as_other_tools_users_have_them(name, frames):
    points, confidence = golfer(FOLDER / name, frames)
    assert_limbs_are_true(points)
    assert confidence[:, 1] == pytest.approx(0.9, abs=0.06)


WRITERS = {
    "empty rows": lambda t, path: t.to_csv(path, index=False),
    "empty rows and no header": lambda t, path: t.to_csv(path, index=False, header=False),
    "an index": lambda t, path: t.to_csv(path),
    "an index with gaps": lambda t, path: t.dropna().to_csv(path),
    "an index and numbered columns": lambda t, path: t.set_axis(range(51), axis=1).dropna().to_csv(path),
    "an index and no header": lambda t, path: t.dropna().to_csv(path, header=False),
    "frame_no": lambda t, path: t.dropna().to_csv(path, index_label="frame_no"),
    "frames from 1": lambda t, path: t.set_axis(t.index + 1).to_csv(path, index_label="Frame"),
    "rounded times": lambda t, path: (
        t.set_axis(t.index * 33).dropna().to_csv(path, index_label="timestamp_ms")
    ),
    "times and no header": lambda t, path: t.set_axis(t.index / 30).dropna().to_csv(path, header=False),
    "dates": lambda t, path: t.set_axis(1.7e9 + t.index**1.1).to_csv(path, index_label="time"),
    "stacked": lambda t, path: t.set_axis(
        pd.MultiIndex.from_product([LAYOUTS["coco-17"], ["x", "y", "score"]]), axis=1
    ).to_csv(path),
}


@pytest.mark.parametrize("form", WRITERS)
def test_frames_with_nobody_move_no_other_frame(tmp_path, form):
    WRITERS[form](table(), tmp_path / "p.csv")
    assert_limbs_are_true(golfer(tmp_path / "p.csv")[0], NOBODY)


def test_a_spreadsheets_empty_rows_are_no_frames(tmp_path):
    lines = pd.DataFrame(in_layout().reshape(FRAMES, -1), columns=COLUMNS).to_csv(index=False).splitlines()
    (tmp_path / "p.csv").write_text("\n".join([*lines[:9], "," * 50, *lines[9:], "," * 50]))
    assert_limbs_are_true(golfer(tmp_path / "p.csv")[0])


def test_rows_with_no_numbers_must_be_as_many_as_the_frames(tmp_path):
    table().dropna().reset_index(drop=True).to_csv(tmp_path / "p.csv")
    for path, count in ((FOLDER / "pose-rows-skip-frames.npy", 63), (tmp_path / "p.csv", 66)):
        with pytest.raises(GolfSwingError, match=f"lists {count} frames .* the video has 72"):
            golfer(path)


def test_confidences_survive_a_negative_one_and_a_missing_column(tmp_path):
    confidence = golfer(FOLDER / "one-negative-score.npy")[1]
    assert np.unique(confidence[:, [3, 6]].round(2)).tolist()[-2:] == [0.02, 0.9]
    table().drop(columns="left_hip_score").to_csv(tmp_path / "p.csv")
    assert golfer(tmp_path / "p.csv")[1][5, [1, 4]].tolist() == [0.9, 1]


@pytest.mark.parametrize("first", [0, 1])
@pytest.mark.parametrize("layout", ["openpose-25", "openpose-25b"])
def test_openposes_empty_files_count(tmp_path, layout, first):
    for frame, pose in enumerate(in_layout(layout)):
        people = [] if frame in NOBODY else [{"pose_keypoints_2d": pose.ravel().tolist()}]
        (tmp_path / f"swing_{frame + first:012}_keypoints.json").write_text(json.dumps({"people": people}))
    assert read_poses(tmp_path).layout == layout
    assert_limbs_are_true(golfer(tmp_path)[0], NOBODY)


@pytest.mark.parametrize("ending", [[], [0.91], [0.91, 1]])
def test_ultralytics_label_files_count_from_1(tmp_path, ending):
    for frame, pose in enumerate(in_layout() / (*SIZE, 1)):
        if frame not in NOBODY:
            line = " ".join(f"{value:g}" for value in [0, 0.5, 0.5, 0.1, 0.6, *pose.ravel(), *ending])
            (tmp_path / f"swing_{frame + 1}.txt").write_text(line + "\n")
    points, confidence = golfer(tmp_path)
    assert_limbs_are_true(points, NOBODY)
    assert confidence[5, 1] == 0.9


def test_frames_are_told_from_people_by_the_videos_length(tmp_path):
    np.save(path := tmp_path / "p.npy", in_layout("mediapipe-33")[None, :3, :, :2])
    assert read_poses(path, frames=1).frame.tolist() == [0, 0, 0]
    assert read_poses(path, frames=3).frame.tolist() == [0, 1, 2]
    with pytest.raises(GolfSwingError, match="does not tell frames from people"):
        read_poses(path)


def test_mmposes_bottom_up_people_and_mediapipes_null_names(tmp_path):
    people = [{"keypoints": pose[:, :2].tolist(), "keypoint_scores": [0.7] * 17} for pose in in_layout()[:3]]
    (path := tmp_path / "p.json").write_text(json.dumps(people))
    assert read_poses(path).frame.tolist() == [0, 0, 0]
    shares = (in_layout("mediapipe-33")[..., :2] / SIZE).tolist()
    path.write_text(
        json.dumps([[{"x": x, "y": y, "visibility": 0, "name": None} for x, y in p] for p in shares])
    )
    points, confidence = golfer(path)
    assert_limbs_are_true(points)
    assert confidence[:, 1].min() == 1


@pytest.mark.parametrize("frames", [range(0, 4), range(30, 36), range(60, 72)])
@pytest.mark.parametrize("away_px", [60, 150])
def test_a_bystander_in_a_file_of_one_person_is_left_out(tmp_path, frames, away_px):
    poses = in_layout()
    poses[frames] = poses[0] + (away_px, 0, 0)
    np.save(tmp_path / "p.npy", poses)
    assert_limbs_are_true(golfer(tmp_path / "p.npy")[0], frames)


def test_the_golfer_is_kept_across_a_cut_and_without_legs(tmp_path):
    poses = in_layout()
    poses[40:, :, 0] += 150
    poses[10:20:2, 11:] = 0
    np.save(tmp_path / "p.npy", poses)
    wrists = golfer(tmp_path / "p.npy")[0][:, 13]
    np.testing.assert_allclose(wrists - TRUTH[:, 13], [(0, 0)] * 40 + [(150, 0)] * 32, atol=1e-9)


@pytest.mark.parametrize("flat", [False, True])
def test_null_in_json_is_a_missing_point(tmp_path, flat):
    poses = in_layout().astype(object)
    poses[:, 0] = None
    (tmp_path / "p.json").write_text(json.dumps((poses.reshape(FRAMES, -1) if flat else poses).tolist()))
    assert np.isnan(read_poses(tmp_path / "p.json").points[:, 0]).all()
    assert_limbs_are_true(golfer(tmp_path / "p.json")[0])
