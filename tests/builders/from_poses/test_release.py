"""Releases from a folder of videos and pose files."""

import shutil
from dataclasses import dataclass, replace

import numpy as np
import pytest
from distributed import LocalCluster
from hypothesis import given
from hypothesis import strategies as st

from golfswing import GolfSwingError
from golfswing.swing import Swing
from golfswing.view.drawing import decode_image
from golfswing_builders import resplit
from golfswing_builders.from_poses.poses import PoseFiles
from golfswing_builders.from_poses.versions import choose_splits
from golfswing_schemas.skeleton import COCO_17, GOLFPOSE, Provenance, Skeleton
from golfswing_schemas.tables import EVENTS
from tests.builders.from_poses.footage import FRAMES, SIZE, add_video, build, clips_of, picture, poses_of
from tests.contract import Contract

WRIST, HOSEL, HEAD = (GOLFPOSE.index(name) for name in ("left_wrist", "hosel", "head"))
READ = []


@dataclass(frozen=True)
class Counted(PoseFiles):
    def __call__(self, recording, capture_fps, for_3d):
        READ.append(recording.video.path.name + (" for 3D" if for_3d else ""))
        return super().__call__(recording, capture_fps, for_3d)


@pytest.mark.slow
class TestFromPoses(Contract):
    @pytest.fixture(scope="class")
    @classmethod
    def release(cls, tmp_path_factory):
        folder = tmp_path_factory.mktemp("private-folder")
        poses = poses_of(0)
        poses[3, WRIST, 2] = 0.4
        poses[[5, 6, 8, 9], HOSEL, 2] = 0.2  # So it is sure in frame 7 alone.
        poses[1, HOSEL, 0] = SIZE[0] + 5
        poses[11] = np.nan
        add_video(folder / "videos", "anna/swing 1.mp4", 0, poses)
        add_video(folder / "videos", "ben/may/IMG_7.MOV", 1)
        return build(folder / "videos", PoseFiles(made_by="our own network"), folder / "release")

    def test_a_point_has_a_label_only_where_it_is_sure_and_in_the_picture(self, release):
        labels = {
            name: column[release.arrays()["subject"] == "anna"] for name, column in release.arrays().items()
        }
        absent = np.zeros((FRAMES, 22), bool)
        absent[3, WRIST] = absent[[1, 5, 6, 7, 8, 9, 10], HOSEL] = absent[11] = True
        np.testing.assert_array_equal(labels["visibility"], np.where(absent, 0, 2))
        np.testing.assert_array_equal(labels["provenance"], np.where(absent, 0, Provenance.MODEL))
        expected = np.where(absent[..., None], np.nan, poses_of(0)[..., :2])
        np.testing.assert_allclose(labels["keypoints_2d"], expected, atol=1e-4)
        assert labels["confidence"][3, WRIST] == pytest.approx(0.4)
        assert labels["has_image"].tolist() == [True] * 11 + [False]
        # A frame with an unsure wrist keeps its box, or COCO's tools would ignore its other points.
        assert np.isfinite(labels["area_golfer_with_club"]).tolist() == labels["has_image"].tolist()

    def test_each_row_has_its_own_frames_picture(self, release):
        labels = release.arrays()
        for row in np.flatnonzero(labels["has_image"]):
            expected = picture(int(labels["subject"][row] == "ben"), labels["frame"][row])
            assert np.abs(decode_image(release.image(labels["id"][row])) - expected.astype(int)).mean() < 5
        assert labels["time_s"] == pytest.approx(labels["frame"] / 10)

    def test_it_says_who_labelled_it_and_names_no_folder(self, release):
        assert clips_of(release) == [("anna", "swing 1", "main"), ("ben", "may_IMG_7", "main")]
        assert sorted(release.splits) == ["test", "train"]
        card = (release.folder / "README.md").read_text("utf-8")
        assert "model-labelled (by our own network)" in card and "not compared with the pictures" in card
        files = [path for path in release.folder.rglob("*") if path.is_file()]
        assert not [path for path in files if b"private-folder" in path.read_bytes()]


def test_bad_videos_and_copies_are_listed_and_skipped(tmp_path, capsys):
    first = add_video(tmp_path, "anna/a.mp4", 0)
    add_video(tmp_path, "anna/b.mp4", 1)
    shutil.copy(first, add_video(tmp_path, "anna/c-same-file.mp4", 0))
    add_video(tmp_path, "anna/d-saved-again.mp4", 0, poses_of(0) + 0.1, options={"crf": "30"})
    add_video(tmp_path, "ben/e-saved-again.avi", 0, poses_of(2), codec="mjpeg")
    add_video(tmp_path, "anna/a-pose.mp4", 3).with_suffix(".npy").unlink()
    add_video(tmp_path, "anna/b.mov", 4, poses_of(1))
    add_video(tmp_path, "anna/cut.mp4", 5).write_bytes(first.read_bytes()[:900])
    add_video(tmp_path, "anna/short.mp4", 6, poses_of(6)[:7])
    add_video(tmp_path, "anna/unsure.mp4", 7, poses_of(7) * (1, 1, 0.4))
    add_video(tmp_path, "anna/alone.mp4", 8).with_suffix(".npy").unlink()
    add_video(tmp_path, "boards/front.mp4", 9)

    assert clips_of(build(tmp_path)) == [("anna", "a", "main"), ("anna", "b", "main")]
    lines = [line for line in capsys.readouterr().err.splitlines() if line.startswith("Skipped")]
    causes = {
        "c-same-file.mp4": "a copy of anna/a.",
        "d-saved-again.mp4": "a copy of anna/a.",
        "e-saved-again.avi": "a copy of anna/a. If the two subjects are one person",
        "a-pose.mp4": "an overlay",
        "b.mp4": "the same name as b.mov",
        "cut.mp4": "damaged",
        "short.mp4": "lists 7 frames",
        "unsure.mp4": "sure enough",
        "alone.mp4": "no pose file",
    }
    assert sum(line.split(": ")[0].count(str(tmp_path)) for line in lines) == len(causes)
    assert [name for name, cause in causes.items() if not any(name in x and cause in x for x in lines)] == []


@dataclass(frozen=True)
class HandedByName(PoseFiles):
    def __call__(self, recording, capture_fps, for_3d):
        swing = Swing("left" if "left" in recording.name else "right", dict.fromkeys(EVENTS))
        decoded = super().__call__(recording, capture_fps, for_3d)
        return replace(decoded, poses=replace(decoded.poses, swings=[swing]))


def test_trials_from_the_other_side_than_a_subjects_others_are_taken_for_mirrored(tmp_path, capsys):
    names = ["anna/right", "anna/left.front", "anna/left.side", "ben/left1", "ben/left2", "ben/right"]
    for seed, name in enumerate(names):
        add_video(tmp_path, f"{name}.mp4", seed)
    release = build(tmp_path, HandedByName())
    assert [clip[:2] for clip in clips_of(release)] == [("anna", "right"), ("ben", "left1"), ("ben", "left2")]
    assert capsys.readouterr().err.count("seems to be mirrored") == 2
    assert [note for note in release.manifest.notes if "swing left-handed: ben." in note]


def test_with_nothing_to_label_nothing_is_left_behind(tmp_path, data_home):
    with pytest.raises(GolfSwingError, match="holds no videos"):
        build(tmp_path)
    add_video(tmp_path, "a.mp4", 0, poses_of(0) * (1, 1, 0.4))
    (tmp_path / "b.mp4").write_text("no video")
    with pytest.raises(GolfSwingError, match=r"no video can be labelled.\n.*a.mp4: none.*\n.*b.mp4"):
        build(tmp_path)
    for wrong, cause in [({"height_m": 1.8}, "TRIAL.CAMERA.mp4"), ({"splits": {"test": ["S9"]}}, "'S9'")]:
        with pytest.raises(GolfSwingError, match=cause):
            build(tmp_path, **wrong)
    assert list(data_home.glob("**/*")) == []


def test_names_with_dots(tmp_path):
    add_video(tmp_path, "at 10.32.11.mp4", 0)
    add_video(tmp_path, "at 10.32.45.mp4", 1)
    add_video(tmp_path, "drive.front.mp4", 2)
    names = [clip[1:] for clip in clips_of(build(tmp_path))]
    assert names == [("at 10.32.11", "main"), ("at 10.32.45", "main"), ("drive", "front")]
    assert clips_of(build(tmp_path, triangulate=False))[2] == ("unknown-golfer", "drive.front", "main")


def test_a_rerun_does_only_what_is_new_and_keeps_the_splits(tmp_path):
    READ.clear()
    add_video(tmp_path, "anna/a.mp4", 0)
    add_video(tmp_path, "ben/b.mp4", 1)
    first = build(tmp_path, Counted())
    moved = resplit(first, {"validation": list(first.manifest.splits["test"])}, "1.4.0")
    assert build(tmp_path, Counted()).folder == moved.folder
    add_video(tmp_path, "cleo/c.mp4", 2)
    second = build(tmp_path, Counted())
    assert sorted(READ) == ["a.mp4", "b.mp4", "c.mp4"]
    assert second.manifest.version == "1.5.0"
    assert second.manifest.splits == {**moved.manifest.splits, "test": ("cleo",)}
    shard = "frames/train/00000.parquet"
    assert (second.folder / shard).samefile(first.folder / shard)
    with pytest.raises(GolfSwingError, match="A version never changes"):
        build(tmp_path, Counted(), version="1.0.0")

    np.save(tmp_path / "anna/a.npy", poses_of(3))
    third = build(tmp_path, Counted(), image_every=4)
    assert READ[3:] == ["a.mp4"] and [clip.images for clip in third.clips()] == [3, 3, 3]


def test_a_single_view_gets_no_closer_look_until_its_trial_gains_another(tmp_path):
    READ.clear()
    add_video(tmp_path, "a.front.mp4", 0)
    add_video(tmp_path, "b.front.mp4", 1)
    build(tmp_path, Counted())
    assert sorted(READ) == ["a.front.mp4", "b.front.mp4"]
    add_video(tmp_path, "a.side.mp4", 2)
    build(tmp_path, Counted())
    assert sorted(READ[2:]) == ["a.front.mp4 for 3D", "a.side.mp4 for 3D"]


def test_a_cluster_gives_the_same_labels(tmp_path):
    add_video(tmp_path / "videos", "a.mp4", 0)
    here = build(tmp_path / "videos", out=tmp_path / "here/1")
    settings = {"host": "127.0.0.1", "protocol": "tcp", "dashboard_address": None, "processes": False}
    with LocalCluster(n_workers=1, threads_per_worker=1, **settings) as cluster:
        there = build(tmp_path / "videos", out=tmp_path / "there/1", scheduler=cluster.scheduler_address)
    assert there.manifest.files == here.manifest.files


def test_faces_are_masked_and_a_frame_with_no_place_for_the_mask_has_no_picture(tmp_path):
    poses = poses_of(0)
    poses[5:, 7:] = np.nan  # The legs alone are left.
    add_video(tmp_path, "a.mp4", 0, poses)
    masked, plain = build(tmp_path, faces="blur"), build(tmp_path, out=tmp_path / "plain/1", faces="keep")
    assert build(tmp_path, image_every=2).manifest.faces == "blur"  # A forgotten option bares no face.
    labels = masked.arrays()
    assert labels["has_image"][:5].all() and not labels["has_image"][7:].any()
    assert (labels["visibility"][:5, HEAD] == 1).all() and (labels["visibility"][:5, 3] == 2).all()
    assert any("could not be placed" in note for note in masked.manifest.notes)
    changed = np.abs(
        np.subtract(*(decode_image(r.image(labels["id"][0])).astype(int) for r in (masked, plain)))
    )
    rows, columns = np.nonzero(changed.max(axis=2) > 8)
    assert len(rows) and np.hypot(columns - poses[0, HEAD, 0], rows - poses[0, HEAD, 1]).max() < 20


@pytest.mark.parametrize(
    ("layout", "skeleton", "unlabelled"),
    [
        ("coco-17", "coco-17", []),
        ("h36m-17", "golfpose", GOLFPOSE.names("club")),
        ("mediapipe-33", "halpe-26", ["head", "neck", "left_small_toe", "right_small_toe"]),
    ],
)
def test_the_skeleton_fits_the_files_and_no_point_is_made_up(tmp_path, layout, skeleton, unlabelled):
    add_video(tmp_path, "a.mp4", 0, poses_of(0, layout))
    release = build(tmp_path, PoseFiles(layout))
    labels = release.arrays()
    assert release.skeleton.name == skeleton
    assert np.array(release.skeleton.keypoints)[~labels["visibility"].any(axis=0)].tolist() == unlabelled
    wrists = labels["keypoints_2d"][:, release.skeleton.index("left_wrist")]
    np.testing.assert_allclose(wrists, poses_of(0)[:, WRIST, :2], atol=1e-4)


def test_points_with_names_of_their_own_need_their_skeleton(tmp_path):
    add_video(tmp_path, "a.mp4", 0).with_suffix(".npy").unlink()
    rows = [f"{frame},{50 + frame},40,{60 + frame},90" for frame in range(FRAMES)]
    (tmp_path / "a.csv").write_text("\n".join(["frame,knob_x,knob_y,tip_x,tip_y", *rows]))
    with pytest.raises(GolfSwingError, match="Give a --skeleton"):
        build(tmp_path, skeleton=COCO_17)
    bat = Skeleton(name="bat", keypoints=("tip", "knob"), sigmas=0.05, root=("knob",))
    assert build(tmp_path, skeleton=bat).arrays()["keypoints_2d"][2].tolist() == [[62, 90], [52, 40]]


@given(st.sets(st.text("abcd", min_size=1, max_size=2), min_size=2), st.sets(st.text("efg", min_size=1)))
def test_no_subject_changes_its_split_when_others_come(first, more):
    before = choose_splits(first, {}, {})
    after = choose_splits(first | more, {}, before)
    assert sorted(subject for members in after.values() for subject in members) == sorted(first | more)
    assert all(set(members) <= set(after[split]) for split, members in before.items())
    assert len(after["test"]) == max(1, len(first | more) // 5)
    assert list(choose_splits(first | {"unknown-golfer"}, {}, {})) == ["train"]
