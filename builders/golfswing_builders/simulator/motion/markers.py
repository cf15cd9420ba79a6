"""The paper's 28 body markers and 5 club markers: where they truly are, and what a mocap system records."""

import numpy as np
from numpy.typing import ArrayLike

from golfswing.arrays import Floats
from golfswing_builders.mocap.markers import Markers
from golfswing_builders.simulator.body.club import Club
from golfswing_builders.simulator.body.golfer import Seed
from golfswing_builders.simulator.body.segments import Body, Pose
from golfswing_builders.simulator.motion.swing import Swing
from golfswing_schemas.skeleton import GOLFPOSE

MOCAP_RATE_HZ = 100.0
MOCAP_NOISE_M = 0.0003
_MISPLACED_M = 0.008
_SKIN_M = 0.003

_CLUB_MARKERS = GOLFPOSE.names("club")
# Kept apart from the builder's marker set, so that the truth does not share a mistake with the labels.
_MARKERS_OF = {
    "root": ("center1", "center1'", "center3", "center3'"),
    "right_hip": ("center1", "center1'"),
    "right_knee": ("right_leg2", "right_leg2'"),
    "right_foot": ("right_leg19",),
    "left_hip": ("center3", "center3'"),
    "left_knee": ("left_leg4", "left_leg4'"),
    "left_foot": ("left_leg18",),
    "spine": ("center5", "center5'"),
    "thorax": ("center6", "center6'"),
    "neck_base": ("head7", "center6"),
    "head": ("head7", "head7'"),
    "left_shoulder": ("left_arm8", "left_arm8'"),
    "left_elbow": ("left_arm9", "left_arm10"),
    "left_wrist": ("left_arm11", "left_arm12"),
    "right_shoulder": ("right_arm13", "right_arm13'"),
    "right_elbow": ("right_arm14", "right_arm15"),
    "right_wrist": ("right_arm16", "right_arm17"),
} | {name: (name,) for name in _CLUB_MARKERS}
MARKERS = tuple(dict.fromkeys(marker for markers in _MARKERS_OF.values() for marker in markers))
_KEYPOINT_WEIGHTS = np.array(
    [
        [(marker in _MARKERS_OF[name]) / len(_MARKERS_OF[name]) for marker in MARKERS]
        for name in GOLFPOSE.keypoints
    ]
)


def true_markers(swing: Swing, times_s: ArrayLike) -> Floats:
    """The `MARKERS` (T, 33, 3) in the world at any times (T,), with skin motion but no noise."""
    rng = np.random.default_rng(swing.golfer.marker_seed)
    pose, channels = swing.pose(times_s), swing.channels(times_s)
    # Skin slides as the trunk twists and as the arms rise.
    twist = (channels["chest_turn"] - channels["hip_turn"]) / 45
    strain = np.column_stack([twist, 1 - np.cos(np.radians(channels["arm"]))])
    paths = {name: pose.place("club", place) for name, place in _club_places(swing.club).items()}
    for names, segment, centre, across in _body_places(swing.golfer.body):
        # A pair is put on by feeling for one joint, so both markers miss it the same way.
        missed = rng.normal(0, _MISPLACED_M, 3) * (across == 0)
        for name, sign in zip(names, (1, -1), strict=False):
            place = centre + sign * across + missed + rng.normal(0, _MISPLACED_M / 3, 3)
            slide = strain @ rng.normal(0, _SKIN_M * swing.golfer.body.girth / 2, (2, 3))
            paths[name] = pose.place(segment, place + slide)
    return np.stack([paths[name] for name in MARKERS], axis=1)


def true_keypoints(swing: Swing, times_s: ArrayLike) -> Floats:
    """The 22 keypoints (T, 22, 3) in the world at any times (T,): the means of the true markers."""
    return np.asarray(_KEYPOINT_WEIGHTS @ true_markers(swing, times_s))


def pose_keypoints(pose: Pose, body: Body, club: Club) -> Floats:
    """The 22 keypoints (T, 22, 3) of any pose, with every marker exactly where it belongs."""
    paths = {name: pose.place("club", place) for name, place in _club_places(club).items()}
    for names, segment, centre, across in _body_places(body):
        for name, sign in zip(names, (1, -1), strict=False):
            paths[name] = pose.place(segment, centre + sign * across)
    return np.asarray(_KEYPOINT_WEIGHTS @ np.stack([paths[name] for name in MARKERS], axis=1))


def record_markers(swing: Swing, seed: Seed, *, gaps: bool = True, rate_hz: float = MOCAP_RATE_HZ) -> Markers:
    """The swing as mocap records it, from time 0: with 0.3 mm of noise, and a few gaps of under 10 frames."""
    rng = np.random.default_rng(seed)
    frames = round(swing.duration_s * rate_hz) + 1
    positions = true_markers(swing, np.arange(frames) / rate_hz)
    positions += rng.normal(0, MOCAP_NOISE_M, positions.shape)
    if gaps:
        # The arms hide the front of the trunk, and cameras lose the club head where it is fastest.
        for name in rng.choice(MARKERS[: -len(_CLUB_MARKERS)], rng.integers(2, 6), replace=False):
            start = rng.integers(10, frames - 20)
            positions[start : start + rng.integers(2, 10), MARKERS.index(name)] = np.nan
        start = round(swing.impact_s * rate_hz) + rng.integers(-5, 15)
        positions[start : start + rng.integers(2, 6), -rng.integers(1, 4)] = np.nan
    return Markers(MARKERS, positions, rate_hz, 0.0)


def _club_places(club: Club) -> dict[str, Floats]:
    length, _, height = club.head_m
    return {
        "shaft": np.array([0.012, 0, -0.27]),
        "hosel": np.array([0.012, 0, 0.075 - club.length_m]),
        "heel": club.on_head((0.004, -0.012, 0.012)),
        "toe_down": club.on_head((length, -0.012, 0.012)),
        "toe_up": club.on_head((0.92 * length, -0.02, height + 0.004)),
    }


def _body_places(body: Body) -> list[tuple[tuple[str, ...], str, Floats, Floats]]:
    """Markers, their segment, the point between them, and the step from there to the first (metres)."""
    size, hip, flesh = body.scale, body.half_hips_m, body.scale * body.girth
    places = [
        (("center1", "center1'"), "pelvis", (0, -hip, 0.05 * size), (0.103 * flesh, 0, 0)),
        (("center3", "center3'"), "pelvis", (0, hip, 0.05 * size), (0.103 * flesh, 0, 0)),
        (("center5", "center5'"), "abdomen", (0, 0, 0.8 * body.abdomen_m), (0.117 * flesh, 0, 0)),
        (("center6", "center6'"), "chest", (0, 0, body.chest_m), (0.09 * flesh, 0, 0)),
        (("head7", "head7'"), "head", (0, 0, 0.05 * size), (0.1 * size, 0, 0)),
        (("right_leg2", "right_leg2'"), "right_shank", (0, 0, 0), (0.066 * flesh, 0, 0)),
        (("left_leg4", "left_leg4'"), "left_shank", (0, 0, 0), (0.066 * flesh, 0, 0)),
        (("right_leg19",), "right_foot", (0.05 * size, 0, 0), (0, 0, 0.006)),
        (("left_leg18",), "left_foot", (0.05 * size, 0, 0), (0, 0, 0.006)),
        (("left_arm8", "left_arm8'"), "left_arm", (0, 0, 0), (0.063 * flesh, 0, 0)),
        (("right_arm13", "right_arm13'"), "right_arm", (0, 0, 0), (0.063 * flesh, 0, 0)),
        (("left_arm9", "left_arm10"), "left_forearm", (0, 0, 0), (0, 0.047 * flesh, 0)),
        (("right_arm14", "right_arm15"), "right_forearm", (0, 0, 0), (0, -0.047 * flesh, 0)),
        (("left_arm11", "left_arm12"), "left_hand", (0, 0, 0), (0.035 * flesh, 0, 0)),
        (("right_arm16", "right_arm17"), "right_hand", (0, 0, 0), (0.035 * flesh, 0, 0)),
    ]
    return [(names, segment, np.array(centre), np.array(across)) for names, segment, centre, across in places]
