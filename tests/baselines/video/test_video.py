"""Tracking, and the video pipeline. Scripted models stand in where the answer must be known."""

import json
from pathlib import Path

import av
import numpy as np
import pandas as pd
import pyarrow.parquet as pq
import pytest

from golfswing.labels import from_table
from golfswing.posefiles import read_poses
from golfswing_baselines.models.base import Boxes, Poses
from golfswing_baselines.video import models
from golfswing_baselines.video.output import render
from golfswing_baselines.video.pose2d.people import Person, find_people, with_club
from golfswing_baselines.video.pose2d.tracking import SIMILARITIES, choose_golfer
from golfswing_builders.mocap.read import read_mocap
from golfswing_builders.video.reader import open_video
from golfswing_schemas.skeleton import GOLFPOSE
from tests.baselines.figures import STANDING
from tests.baselines.tiny import baseline, checkpoint, refusal, untrained
from tests.builders.videos import number_of, numbered, write_video
from tests.commands import command


def person(x, scale=100, club=True):
    points, confidence = STANDING * (scale, -scale) + (x, 220), np.full(22, 0.8)
    if not club:
        points[17:], confidence[17:] = np.nan, 0
    return Person(points, confidence)


def followed(crowds, by="iou"):
    """The x of the golfer's root in each frame."""
    golfers = choose_golfer(iter(crowds), SIMILARITIES[by])
    return [golfer and golfer.points[0, 0] for golfer in golfers]


@pytest.mark.parametrize("by", SIMILARITIES)
def test_the_golfer_is_kept_when_someone_larger_comes_first_and_walks_across(by):
    crowds = [[person(10 * frame, 130, club=False)] for frame in range(40)]
    for frame in [*range(5, 18), *range(23, 40)]:  # Hidden while the other passes.
        crowds[frame].insert(frame % 2, person(200, club=frame < 30))
    assert followed(crowds, by) == [None] * 5 + [200] * 13 + [None] * 5 + [200] * 17


def test_of_two_golfers_the_larger_is_followed_even_while_lost():
    crowds = [[person(500, 80), *([person(200)] if not 20 <= frame < 35 else [])] for frame in range(100)]
    assert followed(crowds) == [200] * 20 + [None] * 15 + [200] * 65


def test_the_golfer_is_found_again_elsewhere_but_a_passer_by_is_not_taken_for_them():
    crowds = [[person(200)]] * 10 + [[person(400, club=False)]] * 15 + [[person(600)]] * 5 + [[]] * 2
    assert followed(crowds) == [200] * 10 + [None] * 15 + [600] * 5 + [None] * 2


def test_golfer_and_club_apart_are_merged_by_whose_hands_the_club_is_in(monkeypatch):
    detector, body, club = (
        untrained("yolox", "separate"),
        untrained("hrnet", "golfer"),
        untrained("hrnet", "club"),
    )
    corners = np.array([[x, 0, x + 1, 1] for x in (100, 400, 900, 400, 100)], float)
    boxes = Boxes(corners, np.array([0.9, 0.9, 0.9, 0.8, 0.1]), np.array([0, 0, 1, 1, 1]))
    monkeypatch.setattr(detector, "detect", lambda picture: boxes)
    for model, part in ((body, np.s_[:17]), (club, np.s_[17:])):

        def estimate(pictures, given, part=part):
            points = np.array([person(x).points[part] for x in given[:, 0]])
            return Poses(points, np.full(points.shape[:2], 0.8), np.ones(len(points)))

        monkeypatch.setattr(model, "estimate", estimate)
    without, holding = find_people(numbered(0), detector, [club, body])
    assert np.isnan(without.points[17:]).all()
    assert holding.points == pytest.approx(person(400).points)


def test_a_club_whose_head_is_unsure_keeps_only_its_grip_and_counts_as_lost():
    points = person(100).points
    found = with_club(points[:17], np.ones(17), [(points[17:], np.array([0.9, 0.2, 0.1, 0.1, 0.1]))])
    assert np.isnan(found.points[:, 0]).tolist() == [False] * 18 + [True] * 4


@pytest.fixture
def run():
    """Arguments for a video of 8 numbered frames, of which the camera dropped one."""
    write_video("swing.mp4", [numbered(n, (320, 240)) for n in range(8)], stamps=[0, 1, 2, 3, 4, 5, 7, 8])
    return ["run", "swing.mp4", "--pose", checkpoint("hrnet"), "--lifter", checkpoint("mixste")]


@pytest.fixture
def scripted(run, monkeypatch):
    """The golfer is lost in frame 2, and the club in frame 5."""

    def people(picture, *_):
        number = number_of(picture)
        return [person(100 + number, club=number != 5)] * (number != 2)

    monkeypatch.setattr(models, "find_people", people)
    return [*run, "--detector", checkpoint("yolox")]


def test_run_marks_what_was_lost_and_makes_up_no_points_there(scripted):
    done = baseline(*scripted)
    assert "Golfer lost in 1, club in 2" in done.out and "trained on simulated data" in done.err
    assert "toy@1.0.0" not in done.out + done.err
    table = pq.read_table("swing-pose.parquet")
    assert "simulated" in json.loads(table.schema.metadata[b"golfswing"])["models"][0]
    result = from_table(table)
    assert np.flatnonzero(result["golfer_lost"]).tolist() == [2]
    assert np.flatnonzero(result["club_lost"]).tolist() == [2, 5]
    assert result["keypoints_2d"][7] == pytest.approx(person(107).points)
    lost = np.zeros((8, 22), bool)
    lost[2], lost[5, 17:] = True, True
    assert (np.isnan(result["keypoints_3d"][..., 0]) == lost).all()
    window = (2 * np.array([person(100 + n).points for n in (0, 1, 1)]) - (320, 240)) / 320
    lifted = untrained("mixste").lift_window(window)[:2]
    assert result["keypoints_3d"][:2] == pytest.approx(lifted - lifted[:, :1], abs=1e-5)

    film = open_video(Path("swing-pose.mp4"))
    assert film.times_s == pytest.approx(result["time_s"], abs=1e-4)
    first, _, third = (picture[60:330, 480:].std() for picture in film.frames(range(3)))
    assert first > 1.2 * third
    assert "exists already" in refusal(*scripted)


def test_each_format_holds_the_poses_with_its_own_axes_and_a_gap_for_a_dropped_frame(scripted):
    for name in ("a.parquet", "a.c3d", "a.trc", "a.csv"):
        assert "toy@1.0.0" in baseline(*scripted, "--out", name, "--no-render", "--verbose").err
    result, table = from_table(pq.read_table("a.parquet")), pd.read_csv("a.csv")
    x, y, z = np.moveaxis(result["keypoints_3d"], -1, 0)
    assert table["hosel_3d_y_m"].to_numpy() == pytest.approx(y[:, 18], abs=1e-4, nan_ok=True)
    assert table["hosel_state"].tolist() == result["state"][:, 18].tolist()
    read_back, _ = read_poses(Path("a.csv"), (320, 240)).main_person(GOLFPOSE, 8)
    assert read_back == pytest.approx(result["keypoints_2d"], abs=0.01, nan_ok=True)
    for_opensim = read_mocap(Path("a.trc"))
    expected = np.insert(np.stack([x, 1 - y, -z], -1), 6, np.nan, axis=0)
    assert for_opensim.positions_m == pytest.approx(expected, abs=1e-5, nan_ok=True)
    assert for_opensim.rate_hz == pytest.approx(50) and for_opensim.labels == GOLFPOSE.keypoints
    markers = read_mocap(Path("a.c3d"))
    expected = np.insert(np.stack([x, z, 1 - y], -1), 6, np.nan, axis=0)
    assert markers.rate_hz == pytest.approx(50) and not Path("a.mp4").exists()
    assert markers.positions_m == pytest.approx(expected, abs=1e-5, nan_ok=True)


def test_a_c3d_named_after_the_video_is_written_as_typed_and_the_video_is_left_alone(scripted):
    before = Path("swing.mp4").read_bytes()
    baseline(*scripted, "--out", "swing.C3D")
    assert {path.name for path in Path().glob("swing*")} == {"swing.mp4", "swing.C3D", "swing-pose.mp4"}
    assert Path("swing.mp4").read_bytes() == before and len(read_mocap(Path("swing.C3D")).labels) == 22


def test_a_folder_is_run_past_a_bad_file_and_what_is_done_is_skipped(scripted):
    for name in ("all/a.mp4", "all/day 2/a.MOV", "all/._a.mp4"):
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_bytes(Path("swing.mp4").read_bytes())
    Path("all/bad.mp4").write_text("not a video")
    arguments = ["run", "all", *scripted[2:], "--out", "all", "--format", "CSV"]
    first = command("golfswing-baseline", *arguments)
    assert first.status == 1 and "2 done, 0 skipped, 1 failed" in first.out and "bad.mp4" in first.err
    written = {path.as_posix() for path in Path().rglob("*-pose*")}
    assert written == {f"all/{sub}a-pose.{kind}" for sub in ("", "day 2/") for kind in ("csv", "mp4")}
    Path("all/bad.mp4").write_bytes(Path("swing.mp4").read_bytes())
    assert "1 done, 2 skipped, 0 failed" in baseline(*arguments, "--no-render").out


def test_a_bad_out_is_refused_before_any_video_or_model_is_opened():
    Path("file").touch()
    for arguments, reason in [
        (["a.mp4", "--out", "a.json"], "end in one of"),
        (["a.mp4", "b.mp4", "--out", "a.json"], "end in one of"),
        (["a.mp4", "--out", "v1.0"], "absent: no such file"),
        (["."], "holds no videos"),
        (["a.mp4", "--out", "file/a.csv"], "Cannot write in file"),
        (["a.mp4", "--out", "a.csv", "--format", "trc"], "Leave out --format"),
        (["a.mp4", "b.mp4", "--out", "a.csv"], "need a folder"),
        (["a.mp4", "day 2/A.mov"], "would both be written"),
        (["a.mp4", "b.mp4", "--keypoints", "a.json"], "poses of one video"),
    ]:
        assert reason in refusal("run", *arguments, "--pose", "absent")
    assert [*Path().iterdir()] == [Path("file")]


def test_the_overlay_keeps_the_pictures_colours_and_writes_nothing_on_it(scripted):
    with av.open("swing.mp4", "w") as video:
        stream = video.add_stream("libx264", 50)
        stream.width, stream.height, stream.codec_context.colorspace = 640, 360, 1
        for _ in range(2):
            green = av.VideoFrame.from_ndarray(np.full((360, 640, 3), (30, 200, 30), np.uint8), "bgr24")
            video.mux(stream.encode(green.reformat(format="yuv420p", dst_colorspace="ITU709")))
        video.mux(stream.encode())
    baseline(*scripted)
    with av.open("swing-pose.mp4") as overlay:
        frame = next(overlay.decode(video=0))
    errors = np.abs(frame.to_ndarray(format="bgr24")[:, :620].astype(int) - (30, 200, 30)).max(axis=-1)
    errors[20:240, 50:350] = 0  # The figure.
    assert frame.colorspace == 1 and errors.max() <= 7


def test_the_3d_views_hold_a_club_that_reaches_further_than_usual(scripted, monkeypatch):
    poses = np.zeros((8, 22, 3))
    poses[:, 18:] = np.array([(1.9, 0, 0), (0, -2.3, 0), (0, 1.2, -1.9), (-1.6, 0, 1.5)]).repeat(2, 0)[
        :, None
    ]
    monkeypatch.setattr(models, "_lifting", lambda _: models.Lifting(lambda *_: poses, 22, infers=False))
    drawn = []
    monkeypatch.setattr(render, "draw_pose", lambda bgr, points, *_: drawn.append((bgr.shape, points)) or bgr)
    baseline(*scripted)
    points = np.array([points for shape, points in drawn if shape == (360, 270, 3)]).reshape(-1, 2)
    assert (np.nanmin(points, axis=0) > (0, 45)).all() and (np.nanmax(points, axis=0) < (270, 340)).all()


def test_untrained_models_get_through_and_find_nobody(run):
    assert "no golfer was found" in refusal(*run, "--detector", checkpoint("faster-rcnn"), "--no-render")
    dekr = ["--pose", checkpoint("dekr"), *run[4:], "--out", "b.c3d", "--track", "oks"]
    assert "no golfer was found" in refusal(*run[:2], *dekr)
    assert [path.name for path in Path().iterdir() if path.suffix != ".safetensors"] == ["swing.mp4"]


def test_models_that_do_not_fit_together_are_refused_and_nothing_is_written(run):
    assert "detector finds golfer and club" in refusal(*run, "--detector", checkpoint("yolox", "separate"))
    assert "--detector needs a model for boxes" in refusal(*run, "--detector", checkpoint("dekr"))
    others = [*run[:2], *run[4:], "--detector", checkpoint("yolox", "separate"), "--pose"]
    assert "once more, for the club" in refusal(*others, checkpoint("hrnet", "golfer"))
    assert "stock COCO" in refusal(*others, checkpoint("hrnet", "coco"))
    assert "Leave out --pose" in refusal(*run, "--keypoints", "poses.npy")
    assert not list(Path().glob("*.c3d")) + list(Path().glob(".partial*"))
