import shutil
from dataclasses import replace
from functools import cache

import ezc3d
import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from golfswing.geometry.projection import project
from golfswing.geometry.transform import Transform, look_at, place_camera
from golfswing_builders.build import build_release
from golfswing_builders.calibration.rig import calibrate_camera
from golfswing_builders.cli.init import init
from golfswing_builders.mocap.write import write_c3d
from golfswing_builders.motion.keypoints import load_marker_set
from golfswing_builders.motion.trial import read_motion
from golfswing_builders.recipe.read import read_recipe
from golfswing_builders.simulator import draw_golfer, draw_swing, record_markers, true_keypoints, write_video
from golfswing_schemas.camera import OpenCVLens
from golfswing_schemas.errors import GolfSwingError
from golfswing_schemas.skeleton import GOLFPOSE
from tests.builders.calibration.scene import true_pixels
from tests.builders.calibration.test_vendors import opencap_pickle
from tests.builders.calibration.xcp_files import write_xcp, xcp_camera
from tests.builders.lab import write_calibration

pytestmark = pytest.mark.slow

MONDAY = look_at([4, 0.3, 1.2], [0, 0, 1.1], up=[0, 0, 1])
TUESDAY = look_at([4, 0.31, 1.2], [0, 0, 1.1], up=[0, 0, 1])
CAMERA = place_camera((320, 240), OpenCVLens(focal_px=(280, 280), centre_px=(160, 120)), MONDAY)


@cache
def swing():
    return draw_swing(draw_golfer(1, "right"), 1)


@cache
def swung():
    return record_markers(swing(), 0, gaps=False)


def capture(stem, markers=None, pose=MONDAY, videos=(".2111270.20240101120000.avi",)):
    """A trial as Nexus saves it, but with empty videos."""
    stem.parent.mkdir(parents=True, exist_ok=True)
    write_c3d(stem.with_name(f"{stem.name}.c3d"), markers or swung())
    if pose:
        cameras = xcp_camera(2111270, pose, (320, 240), 280), xcp_camera(77, pose, system="MX")
        write_xcp(stem.with_name(f"{stem.name}.xcp"), *cameras)
    for video in videos:
        stem.with_name(stem.name + video).touch()


def draft(folder, out=None):
    init(folder, out)
    path = out or folder / "recipe.toml"
    return read_recipe(path), path.read_text("utf-8")


def prefixed(subject):
    labels = swung().labels
    return replace(
        swung(), labels=tuple(f"{subject if n < 28 else 'Iron'}:{x}" for n, x in enumerate(labels))
    )


def test_a_drafted_recipe_builds_true_labels_and_no_name_reaches_the_release(tmp_path):
    stem = tmp_path / "Privatename" / "Day [1]" / "Privatename 01"
    capture(stem, prefixed("Privatename"), videos=())
    times = write_video(stem.with_suffix(".2111270.20240101120000.mp4"), swing(), CAMERA, fps=50)
    draft(tmp_path / "Privatename", tmp_path / "recipes" / "lab.toml")
    release = build_release(tmp_path / "recipes" / "lab.toml", tmp_path / "release")

    found = np.load(next(release.folder.rglob("train.npz")))["keypoints_2d"]
    expected, _ = project(CAMERA, true_keypoints(swing(), times))
    assert np.abs(found - expected[: len(found)]).max() < 0.2
    assert len(found) >= len(times) - 1
    for path in release.folder.rglob("*.*"):
        assert b"privatename" not in (path.name.encode() + path.read_bytes()).lower()


def test_sessions_follow_calibrations_and_subjects_follow_patient_folders(tmp_path):
    for stem, pose in [("A/1/s 2", MONDAY), ("A/1/s 10", TUESDAY), ("A/2/s", TUESDAY), ("B/1/s", MONDAY)]:
        capture(tmp_path / stem, pose=pose)
        (tmp_path / stem[0] / f"{stem[0]}.Patient.enf").touch()
    recipe, _ = draft(tmp_path)
    assert [(t.mocap, t.subject, t.name, t.session) for t in recipe.trials] == [
        ("A/1/s 2.c3d", "S01", "swing01", "session1"),
        ("A/1/s 10.c3d", "S01", "swing02", "session2"),
        ("A/2/s.c3d", "S01", "swing03", "session2"),
        ("B/1/s.c3d", "S02", "swing01", "session1"),
    ]
    ((name, camera),) = recipe.session("session2").cameras.items()
    assert (name, camera.calibration, camera.id, camera.sync) == (
        "cam2111270",
        "A/1/s 10.xcp",
        "2111270",
        "hardware",
    )
    assert (recipe.mocap.marker_set, recipe.keypoints) == ("golfpose", {})


def test_people_who_share_a_folder_are_told_apart_by_their_nexus_subject(tmp_path):
    for stem, subject in [("1/a", "One"), ("1/b", "Two"), ("2/a", "one")]:
        capture(tmp_path / stem, prefixed(subject))
    capture(tmp_path / "2/b")
    unprefixed = ezc3d.c3d(str(tmp_path / "2/b.c3d"))
    unprefixed.add_parameter("SUBJECTS", "NAMES", ["Two"])
    unprefixed.write(str(tmp_path / "2/b.c3d"))
    assert [trial.subject for trial in draft(tmp_path)[0].trials] == ["S01", "S02", "S01", "S02"]


def test_what_cannot_be_placed_is_told_in_the_output_and_in_the_file(tmp_path, capsys):
    whole = swung()
    videos = (".2111270.1.avi", ".2111270.2.AVI", ".999.1.avi", ".2111270.1.overlay.avi", ".2111270.1.vvid")
    capture(tmp_path / "Cal swings", videos=videos)
    capture(tmp_path / "stand", replace(whole, positions_m=whole.positions_m[[0] * 30]))
    capture(tmp_path / "Cal 01", replace(whole, rate_hz=5.0))
    capture(tmp_path / "no calibration", pose=None)
    capture(tmp_path / "no toe", replace(whole, labels=(*whole.labels[:-1], "other")))
    capture(tmp_path / "unfilmed", videos=())
    (tmp_path / "cut.c3d").write_bytes((tmp_path / "stand.c3d").read_bytes()[:700])
    recipe, text = draft(tmp_path)
    assert {trial.mocap: trial.videos for trial in recipe.trials} == {
        "Cal swings.c3d": {"cam2111270": "Cal swings.2111270.2.AVI"},
        "no toe.c3d": {"cam2111270": "no toe.2111270.20240101120000.avi"},
        "unfilmed.c3d": {},
    }
    output = capsys.readouterr().out
    for note in (
        "stand.c3d: nothing moves",
        "Cal 01.c3d: by its name",
        "cut.c3d: the file is cut",
        "it has no .xcp",
        "no marker toe_up",
        "Camera 999",
        "2111270.1.avi: not used",
        "overlay.avi: not used",
        ".vvid",
        "unfilmed.c3d: it has no video",
    ):
        assert note in output
        assert note in text
    assert '# mocap = "no calibration.c3d"' in text


def test_keypoints_whose_markers_the_lab_lacks_are_left_missing(tmp_path):
    capture(
        tmp_path / "a", replace(swung(), labels=swung().labels[:-1], positions_m=swung().positions_m[:, :-1])
    )
    recipe, text = draft(tmp_path)
    assert recipe.keypoints == {"toe_up": ()}
    assert "No markers were found for toe_up" in text


def test_unknown_markers_are_listed_for_the_user_to_assign(tmp_path):
    capture(tmp_path / "a", replace(swung(), labels=tuple(f"M{n}" for n in range(33))))
    recipe, text = draft(tmp_path)
    assert recipe.mocap.marker_set is None
    assert "M0, M1, M2" in text


@pytest.mark.parametrize(
    ("file", "marker_set"),
    [
        ("gears/iron.c3d", "gears"),
        ("c3d/PiG_Motion-FlatFoot-Hole.c3d", "plug-in-gait-centres"),
        ("swings/cmu.c3d", "cmu"),
    ],
)
def test_real_files_are_recognised(file, marker_set, samples, tmp_path):
    shutil.copy(samples / file, tmp_path / "a.c3d")
    shutil.copy(samples / "xcp/vue.xcp", tmp_path / "a.xcp")
    shutil.copy(samples / "nexus_csv/Sample_Static.c3d", tmp_path / "b.c3d")
    recipe, text = draft(tmp_path)
    assert (recipe.mocap.marker_set, len(recipe.trials)) == (marker_set, 1)
    assert "cam2111270" in recipe.session("session1").cameras
    assert "b.c3d: nothing moves" in text


def lay_out(folder, files):
    """Copy each file to its place under `folder`, or make an empty one for None."""
    for place, source in files.items():
        (folder / place).parent.mkdir(parents=True, exist_ok=True)
        (folder / place).write_bytes(source.read_bytes() if source else b"")


def pixel_of(recipe, folder, camera, keypoint, time_s):
    trial, session = recipe.trials[0], recipe.session(recipe.trials[0].session)
    rules = load_marker_set(session.mocap.marker_set, folder, overrides=session.keypoints)
    track = read_motion(folder / trial.mocap, session.mocap, rules, GOLFPOSE, shift_m=trial.shift_m).track
    (found,) = calibrate_camera(session.cameras[camera], session.mocap, folder).candidates
    return project(found, track.at([time_s])[0][0, GOLFPOSE.index(keypoint)])[0]


@pytest.mark.parametrize(
    "turns", [{"x": 90, "y": 90}, {"y": 90, "z": 180}, {"y": -90}], ids=["floor", "wall", "upside down"]
)
def test_an_opencap_session_is_put_back_where_its_cameras_saw_it(turns, tmp_path):
    """OpenCap turns the board's frame by `turns` to get y up, and then lowers the trial by its offset."""
    trc_from_board = Rotation.from_euler("".join(turns), list(turns.values()), degrees=True).as_matrix()
    camera_from_trc = look_at([4, 0.2, 0.3], [0, 0, 0], up=[0, 1, 0])
    (tmp_path / "Videos/Cam0/InputMedia/swing").mkdir(parents=True)
    pose = camera_from_trc @ Transform(trc_from_board, np.zeros(3))
    (tmp_path / "Videos/Cam0/cameraIntrinsicsExtrinsics.pickle").write_bytes(opencap_pickle(pose))
    videos = [f"Videos/Cam0/InputMedia/swing/{name}" for name in ("swing.mov", "swing_sync.mp4")]
    lay_out(tmp_path, dict.fromkeys([*videos, "MarkerData/Settings/settings_swing.yaml"]))
    (tmp_path / "MarkerData/Settings/settings_swing.yaml").write_text("verticalOffset: -0.93\n")
    seen = true_keypoints(swing(), np.arange(0, 2, 0.02))[..., [1, 2, 0]] - (0, 0.93, 0)
    rules = load_marker_set("opencap", tmp_path)
    points = {rule[0]: GOLFPOSE.index(name) for name, rule in rules.items() if len(rule) == 1}
    rows = (seen[:, list(points.values())] + (0, 0.93, 0)).reshape(len(seen), -1)
    lines = ["DataRate\tUnits", "50\tm", "Frame#\tTime\t" + "\t\t\t".join(points), "\t\tX1\tY1\tZ1"]
    lines += ["\t".join(map(str, [n + 1, n / 50, *row])) for n, row in enumerate(rows)]
    (tmp_path / "MarkerData/swing.trc").write_text("\n".join(lines) + "\n")

    recipe, _ = draft(tmp_path)
    assert (recipe.mocap.marker_set, recipe.trials[0].videos) == ("opencap", {"cam0": videos[0]})
    expected = true_pixels(camera_from_trc, seen[50, [GOLFPOSE.index("left_wrist")]])[0]
    assert pixel_of(recipe, tmp_path, "cam0", "left_wrist", 1.0) == pytest.approx(expected, abs=1e-3)

    (tmp_path / videos[0]).unlink()
    recipe, _ = draft(tmp_path, tmp_path / "copies.toml")
    assert (
        recipe.trials[0].videos == {"cam0": videos[1]} and recipe.session("session1").cameras["cam0"].scaled
    )


def test_the_real_opencap_and_pose2sim_folders_give_their_known_pixels(samples, tmp_path):
    recipe, text = draft(samples / "opencap", tmp_path / "opencap.toml")
    assert pixel_of(recipe, tmp_path, "cam1", "right_hip", 3.0) == pytest.approx(
        (180.355, 545.839), abs=0.002
    )
    assert sorted(recipe.trials[0].videos) == ["cam0", "cam1"]
    assert "opencap-processing" in text and 'faces = "keep"\n' in text
    recipe, _ = draft(samples / "pose2sim", tmp_path / "pose2sim.toml")
    assert pixel_of(recipe, tmp_path, "cam03", "right_hip", 51 / 60) == pytest.approx(
        (546.352, 757.822), abs=0.002
    )


def test_a_pose2sim_batch(samples, tmp_path):
    files = {"calibration/Calib.toml": samples / "pose2sim/Pose2Sim_cameras.toml"}
    for trial in ("Trial_1", "Trial_2"):
        files |= {f"{trial}/videos/Jane {letter}.mp4": None for letter in "abcd"}
        for end in (".trc", "_filt_butterworth.trc", "_filt_butterworth_LSTM.trc", ".c3d"):
            files[f"{trial}/pose-3d/{trial}_0-100{end}"] = samples / "pose2sim/Pose2Sim_markers.trc"
    lay_out(tmp_path, files)
    recipe, _ = draft(tmp_path)
    assert [(trial.mocap, trial.session, trial.videos["cam03"]) for trial in recipe.trials] == [
        (f"{name}/pose-3d/{name}_0-100.trc", "session1", f"{name}/videos/Jane c.mp4")
        for name in ("Trial_1", "Trial_2")
    ]
    assert pixel_of(recipe, tmp_path, "cam03", "right_hip", 51 / 60) == pytest.approx(
        (546.352, 757.822), abs=0.002
    )


def test_a_plain_folder_pairs_videos_by_name_and_solves_what_is_not_calibrated(tmp_path):
    for stem in ("swing 1", "swing 10"):
        write_c3d(tmp_path / f"{stem}.c3d", replace(swung(), labels=tuple(f"Q_{x}" for x in swung().labels)))
    lay_out(
        tmp_path,
        dict.fromkeys(["swing 1_Front.MP4", "swing 1 Janes phone.mov", "swing 10-front.mp4", "lunch.mp4"]),
    )
    write_calibration(tmp_path / "rig.toml")
    (tmp_path / "rig.toml").write_text((tmp_path / "rig.toml").read_text().replace('"cam"', '"front"'))
    recipe, text = draft(tmp_path)
    assert [trial.videos for trial in recipe.trials] == [
        {"view1": "swing 1 Janes phone.mov", "front": "swing 1_Front.MP4"},
        {"front": "swing 10-front.mp4"},
    ]
    front, phone = (recipe.session("session1").cameras[name] for name in ("front", "view1"))
    assert (front.calibration, front.solve, phone.solve, phone.hints) == (
        "rig.toml",
        False,
        True,
        "view1.clicks.csv",
    )
    assert recipe.mocap.marker_set == "golfpose"
    assert "lunch.mp4: not used" in text


def test_each_real_file_gets_its_own_marker_set_and_a_trial_with_no_swing_is_told(samples, tmp_path):
    lay_out(tmp_path, {path.name: path for path in (samples / "swings").iterdir()})
    recipe, text = draft(tmp_path)
    sets = {trial.mocap: recipe.session(trial.session).mocap.marker_set for trial in recipe.trials}
    assert sets == {"baseball.c3d": "plug-in-gait-centres", "cmu.c3d": "cmu"}
    assert "phoenix.c3d: commented out, as its markers are of no built-in set" in text
    release = build_release(tmp_path / "recipe.toml", tmp_path / "release")
    batter, golfer = (f"{trial.subject}/{trial.name}" for trial in recipe.trials)
    assert [f"{row['subject']}/{row['trial']}" for row in release.table("swings").to_pylist()] == [golfer]
    assert any(note.startswith(f"No swing was found in {batter}.") for note in release.manifest.notes)


def test_boards_and_anchors_are_found_and_what_run_wrote_is_passed_over(samples, tmp_path):
    studio = samples / "studio"
    files = {path.relative_to(studio): path for path in studio.rglob("*.*") if path.suffix != ".toml"}
    lay_out(tmp_path, files | dict.fromkeys(["driver.front-pose.mp4", "driver.front-pose.c3d"]))
    init(tmp_path)
    text = (tmp_path / "recipe.toml").read_text("utf-8")
    assert (
        "Board1 to Board2 1170 mm" in text
        and "`golfswing-baseline run` wrote" in text
        and "Left out" not in text
    )
    with pytest.raises(GolfSwingError, match="square_mm"):
        read_recipe(tmp_path / "recipe.toml")
    for key, value in {
        "square_mm": 90,
        "Board1": [-90, 0, 0],
        "Board2": [1080, 0, 0],
        "Board3": [-90, 630, 0],
    }.items():
        text = text.replace(f'{key} = "?"', f"{key} = {value}")
    (tmp_path / "recipe.toml").write_text(text, "utf-8")
    cameras, by_hand = (read_recipe(path / "recipe.toml") for path in (tmp_path, studio))
    for name, camera in cameras.session("session1").cameras.items():
        assert (camera.anchor, camera.board.corners) == (by_hand.cameras[name].anchor, (12, 8))
        assert (camera.board.images, camera.solve) == (f"boards/{name}", False)
    assert list(cameras.trials[0].videos) == ["front", "side"]


def test_the_markers_of_our_own_c3d_are_known(tmp_path):
    points = true_keypoints(swing(), np.arange(0, 2, 0.02))
    write_c3d(tmp_path / "swing-pose.c3d", replace(swung(), labels=GOLFPOSE.keypoints, positions_m=points))
    recipe, _ = draft(tmp_path)
    assert (recipe.mocap.marker_set, recipe.keypoints) == ("keypoints", {})
    assert "a model's estimates" in recipe.description


def test_nothing_is_overwritten_or_left_behind(tmp_path):
    with pytest.raises(GolfSwingError, match="no C3D"):
        init(tmp_path)
    assert not list(tmp_path.iterdir())
    capture(tmp_path / "a")
    (tmp_path / "recipe.toml").write_text("mine")
    with pytest.raises(GolfSwingError, match="exists already"):
        init(tmp_path)
    assert (tmp_path / "recipe.toml").read_text() == "mine"
