"""Cameras solved from a filmed swing, against the camera that filmed it."""

import json
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.cases.rigs import Truth, bumped, draw_camera
from benchmarks.cases.scenes import track_of
from golfswing import GolfSwingError, project
from golfswing.geometry.transform import look_at, place_camera
from golfswing_builders.calibration.from_motion import solve_camera
from golfswing_builders.calibration.from_motion.hints import read_hints
from golfswing_builders.calibration.from_motion.model import CameraModel
from golfswing_builders.simulator import draw_golfer, draw_swing, write_video
from golfswing_builders.video.grays import gray_store
from golfswing_builders.video.reader import open_video
from golfswing_schemas.camera import FisheyeLens, OpenCVLens, ViconLens
from golfswing_schemas.skeleton import GOLFPOSE

pytestmark = pytest.mark.slow

KEY = ("S1", "swing")
BODY = GOLFPOSE.part_indices("golfer")


@pytest.fixture(scope="module")
def truth(tmp_path_factory):
    swing = draw_swing(draw_golfer(3), 4)
    track = track_of(swing)
    camera = draw_camera(np.random.default_rng(5), track, 10, (800, 600))
    path = tmp_path_factory.mktemp("solve") / "swing.mp4"
    write_video(path, swing, camera, fps=60, offset_s=-0.137, readout_ms=6)
    with gray_store() as store:
        yield Truth(open_video(path, None, store), track, camera, -0.137, 0.006)


@pytest.fixture
def clubless(truth):
    positions = truth.track.positions_m.copy()
    positions[:, GOLFPOSE.part_indices("club")] = np.nan
    return replace(truth, track=replace(truth.track, positions_m=positions))


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def test_a_bumped_and_zoomed_camera(truth, rng):
    start = bumped(truth.camera, rng, 3, 1.1)
    assert np.nanmean(np.abs(truth.labels(start, truth.offset_s, (0, 0)) - truth.pixels)) > 10
    solution = solve_camera({KEY: truth.clip((start,))})
    assert (solution.evidence, solution.start) == ("shaft", "calibration")
    assert np.nanmean(truth.errors_px(solution)) < 1
    assert solution.offsets_s[0] == pytest.approx(truth.offset_s, abs=0.001)
    assert solution.readout_s == pytest.approx((0, 0.006), abs=0.002)


def test_twelve_clicks_of_which_one_is_wrong(truth, rng, tmp_path):
    path = truth.write_clicks(tmp_path / "clicks.csv", rng)
    path.write_text(path.read_text().replace("left_foot", "left_knee"))
    solution = solve_camera({KEY: truth.clip()}, path)
    assert (solution.evidence, solution.start) == ("shaft", "hints")
    assert np.nanmean(truth.errors_px(solution)) < 2


def test_a_second_trial_needs_no_clicks_and_a_stated_offset_stays(truth, rng, tmp_path):
    later = replace(truth, track=replace(truth.track, start_s=5.0), offset_s=truth.offset_s + 5)
    clips = {("S1", "later"): later.clip(), KEY: replace(truth.clip(), offset_s=truth.offset_s)}
    solution = solve_camera(clips, truth.write_clicks(tmp_path / "clicks.csv", rng))
    assert solution.offsets_s[0] == pytest.approx(later.offset_s, abs=0.001)
    assert solution.offsets_s[1] == pytest.approx(truth.offset_s, abs=1e-6)


def test_with_no_implement_the_error_is_larger_and_is_stated(clubless, rng, tmp_path):
    solution = solve_camera({KEY: clubless.clip()}, clubless.write_clicks(tmp_path / "clicks.csv", rng))
    assert solution.evidence == "hints"
    assert np.nanmean(clubless.errors_px(solution)[:, BODY]) < solution.uncertainty_px
    assert 2 < solution.uncertainty_px < 8


def test_a_pose_file_of_run_gives_only_the_points_that_were_found(truth, rng, tmp_path):
    pixels = truth.pixels + rng.normal(0, 2, truth.pixels.shape) + rng.normal(0, 3, (22, 2))
    state = np.where(rng.random(pixels.shape[:2]) < 0.6, 2, 1)
    pixels[state == 2] += 60
    columns = {
        "frame": np.arange(len(state)),
        "keypoints_2d": pixels,
        "confidence": 1 / state,
        "state": state,
    }
    facts = {"keypoints": GOLFPOSE.keypoints, "size_px": truth.camera.size_px, "swings": []}
    about = {"golfswing": json.dumps(facts)}
    table = pa.table({name: values.tolist() for name, values in columns.items()}, metadata=about)
    pq.write_table(table, tmp_path / "poses.parquet")
    assert np.nanmean(truth.errors_px(solve_camera({KEY: truth.clip()}, tmp_path / "poses.parquet"))) < 2

    pq.write_table(table[:-1], tmp_path / "poses.parquet")
    with pytest.raises(GolfSwingError, match="Give the poses of a whole video"):
        solve_camera({KEY: truth.clip()}, tmp_path / "poses.parquet")


def test_clicks_on_one_corner_of_the_body_are_too_uncertain(clubless, rng, tmp_path):
    names = ("head", "neck_base", "thorax", "left_shoulder", "right_shoulder", "spine")
    rows = [(name, *clubless.pixels[20, GOLFPOSE.index(name)] + rng.normal(0, 4, 2)) for name in names]
    lines = "".join(f"20,{name},{x:.0f},{y:.0f}\n" for name, x, y in rows)
    (tmp_path / "clicks.csv").write_text("frame,keypoint,x,y\n" + lines)
    with pytest.raises(GolfSwingError, match=r"uncertain by .* Give more hints"):
        solve_camera({KEY: replace(clubless.clip(), offset_s=clubless.offset_s)}, tmp_path / "clicks.csv")


def test_clicks_at_random_are_refused(clubless, rng, tmp_path):
    with pytest.raises(GolfSwingError, match=r"no camera fits the hints|uncertain by"):
        solve_camera({KEY: clubless.clip()}, clubless.write_clicks(tmp_path / "clicks.csv", rng, noise_px=80))


def test_a_calibration_with_no_shaft_to_find_asks_for_hints(clubless):
    with pytest.raises(GolfSwingError, match="Give `hints`"):
        solve_camera({KEY: clubless.clip((clubless.camera,))})


@pytest.mark.parametrize(
    "text",
    [
        "subject,trial,frame,keypoint,x,y\nS1,swing,7,left_foot,10.5,20\n",
        "\ufeffClicks\r\n\r\nSubject;Trial;Frame;Keypoint;X;Y\r\ns1;Swing;7;Left Foot;10,5;20\r\n;;;;;\r\n",
        "keypoint\tframe\ty\tx\n left_foot \t7.0\t20\t10.5\n",
    ],
)
def test_clicks_as_people_save_them(truth, tmp_path, text):
    (tmp_path / "clicks.CSV").write_bytes(text.encode())
    (reading,) = read_hints(tmp_path / "clicks.CSV", {KEY: truth.clip()})
    assert reading[KEY].times_s == pytest.approx([7 / 60])
    assert (reading[KEY].keypoints.tolist(), reading[KEY].pixels.tolist()) == ([6], [[10.5, 20]])


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("S1,swing,7,left_fot,1,2", "Did you mean 'left_foot'"),
        ("S1,swing,9000,head,1,2", "no frame 9000"),
        ("S1,swing,0.5,head,1,2", "no frame 0.5"),
        ("S1,swing,7,head,900,2", "not in the 800 × 600 picture"),
        ("S1,swing,7,head,,2", "not in the 800 × 600 picture"),
        ("S2,swing,7,head,1,2", "filmed no trial S2/swing"),
        (",,7,head,1,2", "give its subject and trial"),
        ("S1,swing,7,head,1,2", "no trial has 6 hints"),
    ],
)
def test_wrong_clicks(truth, tmp_path, row, message):
    (tmp_path / "clicks.csv").write_text(f"subject,trial,frame,keypoint,x,y\n{row}\n")
    with pytest.raises(GolfSwingError, match=message):
        solve_camera({KEY: truth.clip(), ("S1", "other"): truth.clip()}, tmp_path / "clicks.csv")


OPTICS = {"focal_px": (900, 905), "centre_px": (650, 350)}
LENSES = [
    OpenCVLens(**OPTICS, distortion=(-0.1, 0.02, 0.001, 0)),
    FisheyeLens(**OPTICS, distortion=(0.05, 0.01, 0, 0)),
    ViconLens(**OPTICS, distortion_centre_px=(645, 355), distortion=(1e-7, 1e-14, 0)),
]


@given(st.sampled_from(LENSES), st.integers(0, 1000))
def test_the_camera_written_is_the_camera_fitted(lens, seed):
    rng = np.random.default_rng(seed)
    start = place_camera((1280, 720), lens, look_at((4, 1, 1.5), (0, 0, 1), (0, 0, 1)))
    model = CameraModel.around(start, np.array([0.1, 0, 1]), np.array([0, 1.0]), 0, 1, known_lens=True)
    points = rng.uniform(-1, 1, (20, 3)) + np.array([0, 0, 1])
    assert model.project(points) == pytest.approx(project(start, points)[0], abs=1e-6)
    moved = replace(model, unknowns=rng.normal(0, 0.02, len(model.unknowns)))
    assert moved.project(points) == pytest.approx(project(moved.camera, points)[0], abs=1e-6)
