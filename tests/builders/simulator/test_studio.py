import tomllib
from pathlib import Path

import cv2
import numpy as np
import pytest
import typer
from typer.testing import CliRunner

from golfswing.geometry.transform import Transform, camera_from_world
from golfswing_builders.build import build_release
from golfswing_builders.cli.simulate import simulate
from golfswing_builders.simulator import studio_cameras
from golfswing_builders.simulator.boards import render_board
from golfswing_builders.simulator.body.segments import turn
from golfswing_builders.simulator.plan import Plan, draw_take
from golfswing_builders.simulator.studio import write_studio
from golfswing_schemas.errors import GolfSwingError
from tests.builders.simulator.reference import opencv_pixels


@pytest.mark.parametrize(
    ("name", "published_mm"), [("front", (8.829, -90.077, 4214.923)), ("side", (207.145, -155.391, 3516.728))]
)
def test_the_cameras_stand_where_the_papers_did(name, published_mm):
    seen = camera_from_world(studio_cameras()[name]).apply((0.3, 0, 1))
    assert 1000 * seen == pytest.approx(published_mm, abs=2)


def test_opencv_finds_a_boards_corners_where_they_belong():
    camera = studio_cameras()["front"]
    camera_from_board = Transform(turn("y", 25) @ turn("z", 8), np.array([-0.9, -0.5, 2.6]))
    picture = render_board(np.full((360, 640, 3), 120, np.uint8), camera, camera_from_board)
    found, corners = cv2.findChessboardCornersSB(
        picture.astype(np.uint8), (12, 8), flags=cv2.CALIB_CB_ACCURACY
    )
    grid = np.array([(0.09 * x, 0.09 * y, 0) for y in range(8) for x in range(12)])
    true = opencv_pixels(camera, (camera_from_world(camera).inverse() @ camera_from_board).apply(grid))
    assert found
    assert np.linalg.norm(corners.reshape(-1, 1, 2) - true, axis=-1).min(axis=0).mean() < 0.1


@pytest.mark.slow
def test_simulate_without_video_builds_labels_that_match_its_truth(tmp_path):
    app = typer.Typer()
    app.command()(simulate)
    result = CliRunner().invoke(app, [str(tmp_path / "a b"), "--golfers", "4", "--swings", "1", "--no-video"])
    assert result.exit_code == 0
    recipe = Path(result.stdout.strip())
    assert "truth" not in recipe.read_text(encoding="utf-8")
    assert tomllib.loads(recipe.read_text(encoding="utf-8"))["subjects"]["sim04"]["handedness"] == "left"

    release = build_release(recipe)
    assert (release.manifest.origin, release.manifest.redistributable) == ("simulated", True)
    assert set(release.splits) == {"train", "validation", "test"}
    labels = release.arrays()
    assert len(release.clips()) == 8 and not labels["has_image"].any()
    for clip in release.clips():
        own = (labels["subject"] == clip.subject) & (labels["camera"] == clip.camera)
        with np.load(recipe.parent / "truth" / f"{clip.subject}_{clip.trial}.{clip.camera}.npz") as truth:
            assert labels["time_s"][own] == pytest.approx(truth["time_s"])
            error = np.linalg.norm(labels["keypoints_2d"][own] - truth["keypoints_2d"], axis=-1)
        assert np.nanmean(error) < 0.5 and np.isnan(error).mean() < 0.02


def test_a_folder_that_holds_something_is_left_alone(tmp_path):
    (tmp_path / "mine.txt").write_text("mine")
    with pytest.raises(GolfSwingError, match="holds something else"):
        write_studio(tmp_path, Plan("a", 1, 1))
    assert [path.name for path in tmp_path.iterdir()] == ["mine.txt"]


def test_a_larger_studio_keeps_each_golfer_and_their_split():
    for golfer in range(8):
        small, large, other = (
            draw_take(plan, golfer, 1)
            for plan in (Plan("a", 8, 2), Plan("b", 500, 9), Plan("a", 8, 2, seed=1))
        )
        assert (small.split, small.swing.golfer) == (large.split, large.swing.golfer)
        assert small.swing.impact_s == large.swing.impact_s
        assert small.swing.golfer.body != other.swing.golfer.body
