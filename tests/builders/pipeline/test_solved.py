"""Builds whose camera is solved from the motion. The solver itself is tested in calibration/from_motion/."""

import re

import numpy as np
import pytest

from benchmarks.cases.rigs import Truth, draw_camera
from benchmarks.cases.scenes import track_of
from golfswing import GolfSwingError
from golfswing.geometry.transform import camera_from_world
from golfswing_builders import build_release
from golfswing_builders.mocap.write import write_c3d
from golfswing_builders.pipeline import solve
from golfswing_builders.simulator import draw_golfer, draw_swing, record_markers, write_video
from golfswing_builders.video.reader import open_video
from tests.builders.lab import save_recipe

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("quick_report")]


def test_twelve_clicks_and_no_calibration(tmp_path, monkeypatch):
    swing, rng = draw_swing(draw_golfer(3), 4), np.random.default_rng(5)
    track = track_of(swing)
    camera = draw_camera(rng, track, 10, (800, 600))
    write_video(tmp_path / "swing.mp4", swing, camera, fps=60, offset_s=-0.137, readout_ms=6)
    write_c3d(tmp_path / "swing.c3d", record_markers(swing, 1, gaps=False))
    truth = Truth(open_video(tmp_path / "swing.mp4"), track, camera, -0.137, 0.006)
    truth.write_clicks(tmp_path / "Jane's clicks.csv", rng)
    recipe = {
        "name": "phone",
        "version": "1.0.0",
        "image_every": 30,
        "mocap": {"marker_set": "golfpose"},
        "cameras": {"phone": {"solve": True, "hints": "Jane's clicks.csv"}},
        "trials": [
            {"subject": "S1", "name": "swing", "mocap": "swing.c3d", "videos": {"phone": "swing.mp4"}}
        ],
    }
    release = build_release(save_recipe(tmp_path, recipe))
    labels = release.arrays()
    errors_px = np.linalg.norm(labels["keypoints_2d"] - truth.pixels[labels["frame"]], axis=-1)
    assert np.nanmean(errors_px) < 2
    errors_mm = 1000 * (labels["keypoints_3d"] - camera_from_world(camera).apply(labels["keypoints_world"]))
    place_mm, pose_mm = map(
        int, re.search(r"within (\d+) mm, or (\d+) mm", release.manifest.notes[0]).groups()
    )
    assert np.linalg.norm(errors_mm, axis=-1).mean() < place_mm < 1000
    assert np.linalg.norm(errors_mm - errors_mm[:, :1], axis=-1).mean() < pose_mm < 60
    assert (release.clips()[0].check, release.manifest.solved_cameras) == ("passed", {"default": ("phone",)})
    assert "Solved from the motion, not calibrated: phone" in (release.folder / "README.md").read_text(
        "utf-8"
    )
    assert "Jane" not in (release.folder / "manifest.json").read_text("utf-8")

    monkeypatch.setattr(solve, "solve_camera", lambda *_: pytest.fail("it was solved again"))
    again = build_release(save_recipe(tmp_path, recipe | {"version": "1.0.1"}))
    assert again.manifest.fingerprint == release.manifest.fingerprint


@pytest.mark.parametrize("posed", [True, False])
def test_the_solver_starts_from_what_the_calibration_holds(lab, recipe, build, monkeypatch, posed):
    def refuse(clips, hints, lens=None):
        cameras = [len(clip.cameras) for clip in clips.values()]
        raise GolfSwingError(f"{list(clips)} {cameras} {lens and lens.focal_px}")

    if not posed:
        (lab / "lens.yaml").write_text(
            "image_width: 320\nimage_height: 240\ndistortion_model: plumb_bob\n"
            "camera_matrix: {rows: 3, cols: 3, data: [400, 0, 160, 0, 400, 120, 0, 0, 1]}\n"
            "distortion_coefficients: {rows: 1, cols: 5, data: [0, 0, 0, 0, 0]}\n"
        )
        recipe["cameras"]["front"] = {"calibration": "lens.yaml"}
    recipe["cameras"]["front"]["solve"] = True
    monkeypatch.setattr(solve, "solve_camera", refuse)
    with pytest.raises(GolfSwingError) as refusal:
        build()
    start = "[1, 1] None" if posed else "[0, 0] (400.0, 400.0)"
    assert str(refusal.value).endswith(f"camera front: [('S1', 't1'), ('S2', 't1')] {start}")
