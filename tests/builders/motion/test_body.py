from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from benchmarks.cases import faults
from benchmarks.cases.faults import sides, swapped
from golfswing.geometry.transform import look_at, place_camera
from golfswing.swing import find_swings
from golfswing_builders.calibration.rig import calibrate_camera
from golfswing_builders.mocap.markers import Markers
from golfswing_builders.mocap.read import read_mocap
from golfswing_builders.motion.body.upright import check_in_view
from golfswing_builders.motion.keypoints import load_marker_set
from golfswing_builders.motion.trial import build_motion, read_motion
from golfswing_schemas.base import axis_vector
from golfswing_schemas.camera import OpenCVLens
from golfswing_schemas.errors import GolfSwingError
from golfswing_schemas.recipe import CameraSettings, MocapSettings
from golfswing_schemas.skeleton import COCO_17, GOLFPOSE, HALPE_26, Provenance
from tests.builders.motion.trials import RULES, simulated

DATA = Path(__file__).parent / "data"
SMALL_RULES = {"head": ("Head",)} | {
    f"{side}_{joint}": (f"{side[0].upper()}{marker}",)
    for side in ("left", "right")
    for joint, marker in {"hip": "Hip", "knee": "Knee", "foot": "Ankle", "shoulder": "Shoulder"}.items()
}


@cache
def simulated_keypoints():
    return faults.as_keypoints(simulated(), RULES)


def moved(markers, matrix):
    return replace(markers, positions_m=markers.positions_m @ np.transpose(matrix))


@pytest.mark.parametrize("name", faults.REAL)
@pytest.mark.slow
def test_real_recordings_pass_and_show_which_way_is_up(name, samples):
    marker_set, up = faults.REAL[name]
    motion = read_motion(samples / name, MocapSettings(), load_marker_set(marker_set, samples), GOLFPOSE)
    assert (motion.up, motion.up_source, motion.absent_markers) == (up, "body", ())
    assert bool(motion.dropped) == (marker_set == "opencap")


def test_unnamed_channels_on_a_tilted_rig_pass(samples):
    channels = {
        "left_foot": 125, "left_knee": 130, "left_hip": 132, "left_shoulder": 103, "left_elbow": 104,
        "right_foot": 148, "right_knee": 143, "right_hip": 142, "right_shoulder": 153, "right_elbow": 154,
        "left_wrist": 114, "right_wrist": 163, "shaft": 804, "hosel": 807,
    }  # fmt: skip
    rules = {name: (f"Channel{number}",) for name, number in channels.items()}
    motion = read_motion(samples / "swings/phoenix.c3d", MocapSettings(), rules, GOLFPOSE)
    assert motion.up == "x"


def test_a_straight_knee_behind_a_foot_marker_on_the_toe_is_not_backward(samples):
    rules = load_marker_set("plug-in-gait", samples) | {"left_foot": ("LTOE",), "right_foot": ("RTOE",)}
    assert read_motion(samples / "nexus_csv/Sample_Static.c3d", MocapSettings(), rules, GOLFPOSE).up == "z"


def test_a_left_hander_a_child_and_a_squat_pass():
    markers, rules = simulated_keypoints()
    left_handed = build_motion(
        moved(markers, np.diag([1, -1, 1])), swapped(rules, *sides(*faults.PAIRS)), fill=False
    )
    right_handed = build_motion(moved(markers, np.eye(3) * 0.65), rules, fill=False)
    hands = [find_swings(m.track, axis_vector(m.up))[0].handedness for m in (left_handed, right_handed)]
    assert (sorted(hands), left_handed.notes, right_handed.notes) == (["left", "right"], (), ())

    # Facing +x, from standing to thighs below level and the trunk bent by 55°.
    depth = np.linspace(1 / 3, 1, 200)
    shank, thigh, trunk = (np.radians(most) * depth for most in (40, -105, 55))
    steps = [
        size * np.column_stack([np.sin(a), 0 * a, np.cos(a)])
        for size, a in ((0.42, shank), (0.44, thigh), (0.5, trunk))
    ]
    chain = np.cumsum([np.tile([0, 0, 0.08], (len(depth), 1)), *steps], axis=0).swapaxes(0, 1)
    names = [f"{side}_{joint}" for side in ("left", "right") for joint in ("foot", "knee", "hip", "shoulder")]
    squat = np.concatenate([chain + np.array([0, y, 0]) for y in (0.15, -0.15)], axis=1)
    motion = build_motion(Markers(tuple(names), squat, 100.0, 0.0), {name: (name,) for name in names})
    assert (motion.up, motion.notes) == ("z", ())

    # Markerless thighs shrink as the knees go out, and each hip is steadier beside the other knee.
    out_m = np.linspace(0, 0.17, len(depth))
    for hip, knee, sign in ((2, 1, 1), (6, 5, -1)):
        squat[:, hip] += np.linspace(0, 0.25, len(depth))[:, None] * (squat[:, knee] - squat[:, hip])
        squat[:, knee, 1] += sign * out_m * 0.6
    motion = build_motion(Markers(tuple(names), squat, 100.0, 0.0), {name: (name,) for name in names})
    assert motion.track.provenance[:, GOLFPOSE.index("left_knee")].all()


@settings(max_examples=10)
@given(st.integers(0, 23), st.sampled_from([GOLFPOSE, COCO_17, HALPE_26]))
def test_up_follows_the_body_in_any_axes_and_skeleton(turn, skeleton):
    matrix = Rotation.create_group("O")[turn].as_matrix()
    markers, rules = moved(simulated(), matrix), load_marker_set("golfpose", Path(), skeleton)
    motion = build_motion(markers, rules, fill=False, skeleton=skeleton)
    assert axis_vector(motion.up) == pytest.approx(matrix[:, 2], abs=1e-9)
    wrong = "x" if motion.up != "x" else "y"
    with pytest.raises(GolfSwingError, match=f'the body stands along {motion.up}. Set up = "{motion.up}"'):
        build_motion(markers, rules, fill=False, skeleton=skeleton, up=wrong)


@pytest.mark.parametrize(
    ("pairs", "message"),
    [
        (sides(*faults.PAIRS), "swapped for the whole body"),
        (sides("knee"), r"swapped for the knees\."),
        (sides("hip"), r"swapped for the hips\."),
        (sides("wrist"), r"swapped for the wrists\."),
        (sides("shoulder", "elbow", "wrist"), r"swapped for the shoulders, elbows, wrists\."),
        ([("shaft", "hosel")], "shaft and hosel seem to be swapped"),
        ([("toe_up", "head")], "toe_up is .* from hosel"),
        ([("left_knee", "left_foot")], "left_knee and left_foot may be swapped"),
    ],
)
def test_labels_that_are_swapped_throughout_are_refused_by_name(pairs, message):
    markers, rules = simulated_keypoints()
    with pytest.raises(GolfSwingError, match=message):
        build_motion(markers, swapped(rules, *pairs), fill=False)


GEARS_SIDES = [("WaistLeft", "WaistRight"), ("WaistLBack", "WaistRBack")] + [
    (f"L{name}", f"R{name}") for name in ("KneeOut", "AnkleOut", "ShoulderBack", "ElbowOut", "WristTop")
]


@pytest.mark.parametrize(
    ("pairs", "message"),
    [
        (GEARS_SIDES, "whole body"),
        ([("LKneeOut", "RKneeOut")], "for the knees"),
        ([(f"Marker_2:2:{n}", f"Marker_3:3:{n}") for n in (1, 2, 3)], "shaft and hosel"),
    ],
)
def test_a_real_swing_with_swapped_markers_is_refused(pairs, message, samples):
    markers, rules = faults.recording(samples, "gears/driver.c3d")
    other = dict(pairs) | {b: a for a, b in pairs}
    with pytest.raises(GolfSwingError, match=message):
        build_motion(replace(markers, labels=tuple(other.get(x, x) for x in markers.labels)), rules)


@pytest.mark.parametrize(
    ("factor", "message"),
    [
        (0.1, "centimetres under a header that says mm"),
        (1000, "millimetres under"),
        ((1, -1, 1), "mirrors an axis"),
    ],
)
def test_a_wrong_size_or_a_mirror_image_is_refused(factor, message):
    with pytest.raises(GolfSwingError, match=message):
        build_motion(moved(simulated(), np.eye(3) * factor), RULES, fill=False)


def test_metres_under_a_header_in_millimetres_are_refused():
    with pytest.raises(
        GolfSwingError, match=r"wrong-units\.trc: .* 1\.\d+ mm tall. The values may be metres"
    ):
        read_motion(DATA / "wrong-units.trc", MocapSettings(), SMALL_RULES, GOLFPOSE)
    with pytest.raises(GolfSwingError, match="the keypoints span"):
        read_motion(
            DATA / "wrong-units.trc", MocapSettings(), {"head": ("Head",), "root": ("RHip",)}, GOLFPOSE
        )


def test_a_wrong_frame_rate_is_refused():
    with pytest.raises(GolfSwingError, match="frame rate, which is 1000 Hz"):
        build_motion(replace(simulated(), rate_hz=1000.0), RULES, fill=False)


def test_a_camera_in_another_world_is_refused():
    (camera,) = calibrate_camera(
        CameraSettings(calibration="z-up-camera.toml"), MocapSettings(), DATA
    ).candidates
    lying = read_motion(DATA / "y-up.trc", MocapSettings(), SMALL_RULES, GOLFPOSE)
    with pytest.raises(
        GolfSwingError, match=r"below the subject's feet. Up is y .* z for the camera. Set `axes`"
    ):
        check_in_view(lying.track, camera, lying.up)
    standing = read_motion(DATA / "y-up.trc", MocapSettings(axes=("z", "x", "y")), SMALL_RULES, GOLFPOSE)
    check_in_view(standing.track, camera, standing.up)
    assert standing.track.positions_m[0, GOLFPOSE.index("head"), 2] == pytest.approx(1.68)

    def seen_from(position_m, target_m, picture_up):
        lens = OpenCVLens(focal_px=(300, 300), centre_px=(160, 120))
        check_in_view(
            standing.track, place_camera((320, 240), lens, look_at(position_m, target_m, picture_up)), "z"
        )

    seen_from((0, 0, 4), (0, 0, 0), (1, 0, 0))  # Overhead.
    seen_from((4, 0, 1), (0, 0, 1), (0, 1, 0))  # On its side.
    with pytest.raises(GolfSwingError, match="never in the camera's view"):
        seen_from((4, 0, 1), (4, 4, 1), (0, 0, 1))
    with pytest.raises(GolfSwingError, match="turned on its side, and lower than the ankles"):
        seen_from((4, 1, 0), (0, 0, 1), (0, 1, 0))


def test_a_shank_that_grows_is_dropped_and_counted(samples):
    motion = build_motion(*faults.recording(samples, "opencap/walk.trc"))
    for side in ("left", "right"):
        knee, foot = (motion.track.positions_m[:, GOLFPOSE.index(f"{side}_{x}")] for x in ("knee", "foot"))
        shank_m = np.linalg.norm(knee - foot, axis=1)
        assert np.nanmax(np.abs(shank_m - 0.39)) < 0.1
        assert np.isfinite(shank_m).mean() > 0.85
    assert motion.track.provenance[260, GOLFPOSE.index("right_foot")] != Provenance.MEASURED
    assert f"{motion.dropped['right_foot']} of right_foot" in motion.notes[0]
    (shank,) = (bone for bone in motion.bones if bone.end == "right_foot")
    assert shank.length_m == pytest.approx(0.39, abs=0.005)


@pytest.mark.parametrize("label", ["LElbowOut", "RWristTop", "HeadTop", "Marker_2:2:3"])
@pytest.mark.parametrize("frames", [slice(0, 60), slice(430, 490), slice(594, None)])
@pytest.mark.slow
def test_a_marker_out_of_place_for_60_frames_is_never_called_measured(label, frames, samples):
    markers, rules = faults.recording(samples, "gears/iron.c3d")
    track = build_motion(faults.displaced(markers, label, frames, (0.1, 0.05, -0.1)), rules).track
    measured_mm, filled_mm = faults.worst_errors_mm(track, real_iron(samples))
    assert measured_mm < 1
    assert filled_mm < 25
    assert (track.provenance > 0).mean() > 0.98


@cache
def real_iron(samples):
    return build_motion(*faults.recording(samples, "gears/iron.c3d")).track


def test_an_absent_marker_costs_only_its_keypoints():
    markers = simulated()
    renamed = replace(markers, labels=tuple(label.replace("left_arm9", "other") for label in markers.labels))
    motion = build_motion(renamed, RULES, fill=False)
    assert (motion.absent_markers, motion.undefined) == (("left_arm9",), ("left_elbow",))
    assert np.flatnonzero(~motion.track.provenance.any(axis=0)).tolist() == [GOLFPOSE.index("left_elbow")]
    assert "no marker left_arm9" in motion.notes[0]


def test_a_slip_of_the_pen_or_another_marker_set_is_refused():
    with pytest.raises(GolfSwingError, match=r"no marker 'hossel'\. Did you mean 'hosel'"):
        build_motion(simulated(), RULES | {"hosel": ("hossel",)})
    with pytest.raises(GolfSwingError, match="no marker 'RASI'"):
        build_motion(simulated(), load_marker_set("plug-in-gait", Path()))


def test_qtms_prefix_needs_no_telling():
    markers = simulated()
    plain = [label.rpartition(":")[2] for label in markers.labels]
    one = replace(markers, labels=tuple(f"Q_{label}" for label in plain))
    assert build_motion(one, RULES, fill=False).undefined == ()
    two = Markers(
        (*one.labels, *(f"P_{x}" for x in plain)), np.tile(markers.positions_m, (1, 2, 1)), 100.0, 0.0
    )
    with pytest.raises(GolfSwingError, match="'P', 'Q' each have"):
        build_motion(two, RULES)


def test_joint_centres_are_near_those_of_vicons_own_model(samples):
    markers = read_mocap(samples / "c3d/PiG_Motion-FlatFoot-Hole.c3d")
    poses = build_motion(
        markers, load_marker_set("plug-in-gait-centres", samples), fill=False
    ).track.positions_m
    for joint, vicons, within_mm in (
        ("hip", "FEP", 40),
        ("knee", "FEO", 15),
        ("foot", "TIO", 5),
        ("shoulder", "HUP", 5),
    ):
        for side in ("left", "right"):
            theirs = markers.positions_m[:, markers.labels.index(side[0].upper() + vicons)]
            errors = np.linalg.norm(poses[:, GOLFPOSE.index(f"{side}_{joint}")] - theirs, axis=1)
            print(f"{side} {joint}: {np.nanmean(errors) * 1000:.1f} mm")
            assert np.nanmean(errors) * 1000 < within_mm
