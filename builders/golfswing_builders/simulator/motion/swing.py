"""One swing: the key positions, varied by golfer and by swing, timed, and steered onto the ball."""

from dataclasses import dataclass, replace
from functools import cache, cached_property
from importlib.resources import files
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.interpolate import CubicHermiteSpline, CubicSpline, PchipInterpolator
from scipy.ndimage import gaussian_filter1d

from golfswing.arrays import Floats
from golfswing_builders.simulator.body.club import BALL_RADIUS_M, CLUBS, Club
from golfswing_builders.simulator.body.golfer import Golfer, Seed
from golfswing_builders.simulator.body.segments import Pose, turn
from golfswing_builders.simulator.motion.stance import Channels, Setup, pose_from
from golfswing_builders.simulator.motion.technique import Technique, draw_technique

# Where the paper's two cameras look, and the direction from there to the first of them.
SPOT_M = (0.9, 0.1, 0.0)
FACING_DEG = 195.0

# The swing is laid out at this pace, and then played faster or slower to reach the golfer's club speed.
_DOWNSWING_S = 0.24
_STEP_S, _SMOOTHING_S = 0.005, 0.014
_REST_S = 0.1
_SLOWEST_DOWNSWING_S = 0.38
# The phase at which the hands are down at the hips.
_RELEASE = 1.73
# How much of a longer turn of the chest, and of a longer swing of the arms, each channel takes. Mixing the
# two keeps a model from reading the chest's turn off any other channel.
_LONGER = {
    "chest_turn": (1, 0), "hip_turn": (0.4, 0), "head_turn": (0.3, 0),
    "arm": (0.45, 1), "arm_lift": (0, -0.15), "shaft": (0.4, 0.7),
}  # fmt: skip


@dataclass(frozen=True, eq=False)
class Swing:
    """A swing in the world (metres, z up, the floor at 0), with its events on the mocap clock.

    The recording runs from 0 to `duration_s`. Before the takeaway and after the finish, nothing moves.
    """

    golfer: Golfer
    setup: Setup
    curves: CubicSpline
    heading_deg: float
    position_m: Floats
    takeaway_s: float
    top_s: float
    impact_s: float
    finish_s: float
    duration_s: float

    @cached_property
    def ball_flight(self) -> tuple[Floats, Floats]:
        """Where the ball lies (3,) in metres, and its velocity (3,) after impact in metres a second."""
        pose = self.pose([self.impact_s - 0.001, self.impact_s])
        before, at = pose.place("club", self.club.ball_at_impact_m)
        climb = np.radians(0.6 * self.club.loft_deg + 5)
        target = turn("z", self.heading_deg) @ (0, self.club.face * np.cos(climb), np.sin(climb))
        return at, target * 1.35 * np.linalg.norm(at - before) / 0.001

    @property
    def phase_times_s(self) -> tuple[float, float, float, float]:
        """When the phase is 0, 1, 2 and 3: the takeaway, the top, impact and the finish."""
        return self.takeaway_s, self.top_s, self.impact_s, self.finish_s

    @property
    def club(self) -> Club:
        return replace(self.setup.club, face=1.0 if self.golfer.handedness == "right" else -1.0)

    def channels(self, times_s: ArrayLike) -> Channels:
        """The joint angles and shifts of `positions.csv` at times (T,), as for a right-hander."""
        return _named(self.curves(np.clip(times_s, self.curves.x[0], self.curves.x[-1])))

    def pose(self, times_s: ArrayLike) -> Pose:
        """The segments in the world at any times (T,)."""
        return self.pose_of(self.channels(times_s))

    def pose_of(self, channels: Channels) -> Pose:
        """The segments in the world for any channel values, with this swing's body, club and stance."""
        pose = pose_from(self.setup, channels)
        pose = pose if self.golfer.handedness == "right" else pose.mirrored()
        return pose.moved(self.heading_deg, self.position_m)


def draw_swing(
    golfer: Golfer, seed: Seed, club: Club | None = None, longer_deg: tuple[float, float] = (0, 0)
) -> Swing:
    """Return the golfer's swing of a seed, with one of `CLUBS` unless a `club` is given.

    At the top of a full backswing, the chest and the arms go `longer_deg` further than is the golfer's habit.
    """
    rng, habit = np.random.default_rng(seed), np.random.default_rng(golfer.habit_seed)
    technique = draw_technique(habit, rng) if golfer.varied else Technique()

    def vary(*shape: int) -> Floats:
        """Between −1 and 1: mostly the golfer's habit, and a little the day's."""
        return np.asarray(0.8 * habit.uniform(-1, 1, shape) + 0.2 * rng.uniform(-1, 1, shape))

    drawn = CLUBS[rng.choice(len(CLUBS), p=(0.3, 0.15, 0.4, 0.15))]
    club = club or drawn
    stance, lead_toe, trail_toe, plane, path, bend = vary(6)
    setup = Setup(
        body=golfer.body,
        club=replace(club, length_m=club.length_m * golfer.body.scale**0.45),
        half_stance_m=club.half_stance_m * golfer.body.scale * (1 + 0.1 * stance) * technique.stance,
        toes_out_deg=(20 + 8 * lead_toe, 7 + 6 * trail_toe),
        arm_plane_deg=club.bend_deg + 28 + 3 * plane,
        path_deg=4 * path + technique.path_deg,
        lead_heel_deg=technique.lead_heel_deg,
    )
    keys = _varied_keys(golfer, setup, vary(4, len(_table().channels)))
    turning_back = _named(_table().values)["chest_turn"].clip(max=0) / 90
    for name, (of_chest, of_arms) in _LONGER.items():
        extra_deg = of_chest * longer_deg[0] + of_arms * longer_deg[1] * turning_back**2
        _named(keys)[name] += extra_deg * turning_back
    technique.apply(_named(keys), _table().phases)
    bend_deg = club.bend_deg + 5 * bend + technique.bend_deg
    _named(keys)["bend"][:] += bend_deg * np.interp(_table().phases, (2, 3), (1, 0.9))
    setup = _address(setup, keys)

    downswing_s = _DOWNSWING_S * (1 + (_RELEASE - 1) * (technique.transition - 1))
    backswing_s = downswing_s * (golfer.tempo + rng.uniform(-0.1, 0.1))
    events_s = np.array([-backswing_s - downswing_s, -downswing_s, 0, technique.follow_through_s])
    knots_s = np.insert(events_s, 2, (_RELEASE - 2) * _DOWNSWING_S)
    times, values = _smooth_curves(np.interp(_table().phases, (0, 1, _RELEASE, 2, 3), knots_s), keys)
    values = _meet_ball(setup, times, values, downswing_s)

    slowest, fastest = club.speed_m_s
    speed = slowest + (fastest - slowest) * (0.85 * golfer.power + 0.15 * rng.random())
    speed *= min(technique.backswing, 1)
    near = np.abs(times) < 0.06
    head = pose_from(setup, _named(values[near])).place("club", setup.club.ball_at_impact_m)
    stretch = float(np.linalg.norm(np.diff(head, axis=0), axis=-1).max()) / _STEP_S / speed
    stretch = min(stretch, _SLOWEST_DOWNSWING_S / downswing_s)
    impact_s = rng.uniform(0.22, 0.32) - stretch * events_s[0]
    takeaway_s, top_s, _, finish_s = (impact_s + stretch * events_s).tolist()
    return Swing(
        golfer=golfer,
        setup=setup,
        curves=CubicSpline(impact_s + stretch * times, values, bc_type="clamped"),
        heading_deg=FACING_DEG + rng.uniform(-6, 6),
        position_m=SPOT_M + rng.uniform(-0.12, 0.12, 3) * (1, 1, 0),
        takeaway_s=takeaway_s,
        top_s=top_s,
        impact_s=float(impact_s),
        finish_s=finish_s,
        duration_s=round(finish_s + 0.05, 2),
    )


def ball_path_m(swing: Swing, times_s: Floats) -> Floats:
    """The ball's centre (T, 3) in the world: at rest, then in flight, and NaN once it is in the net."""
    at, velocity = swing.ball_flight
    flown = np.maximum(times_s - swing.impact_s, 0)[:, None] * velocity
    return np.where(np.linalg.norm(flown, axis=1, keepdims=True) < 3, at + flown, np.nan)


class _KeyPositions(NamedTuple):
    """`positions.csv`: C channels, their `values` (K, C) at K phases, and their `spread` (4, C) at events."""

    channels: list[str]
    phases: Floats
    values: Floats
    spread: Floats


@cache
def _table() -> _KeyPositions:
    lines = files(__package__).joinpath("positions.csv").read_text(encoding="utf-8").splitlines()
    rows = np.array([line.split(",") for line in lines if not line.startswith("#")])
    numbers = rows[:, 1:].astype(np.float64).T
    return _KeyPositions(rows[1:, 0].tolist(), numbers[:-4, 0], numbers[:-4, 1:], numbers[-4:, 1:])


def _named(values: Floats) -> Channels:
    """Views of the columns of (T, C)."""
    return dict(zip(_table().channels, values.T, strict=True))


def _varied_keys(golfer: Golfer, setup: Setup, amounts: Floats) -> Floats:
    _, phases, typical, spread = _table()
    # Level at each event, so that a habit does not move the moment at which the club turns round.
    keys = typical + CubicHermiteSpline(range(4), spread * amounts, 0 * spread)(phases)
    channels = _named(keys)
    length = 0.86 + 0.1 * golfer.suppleness + 0.3 * (setup.club.length_m - 0.9)
    for name in ("arm", "shaft", "chest_turn", "hip_turn"):
        channels[name] *= np.interp(phases, (1.3, 1.9), (length, 1))
    # From a narrow stance there is less far to go; from a wide one, the trail leg reaches no farther.
    channels["hip_sway"] *= min(setup.half_stance_m / (0.25 * setup.body.scale), 0.96)
    return np.asarray(keys)


def _address(setup: Setup, keys: Floats) -> Setup:
    """Rest the club's sole behind the ball: this gives its lie, and changes the first `keys` in place."""
    club, shaft = setup.club, _named(keys)["shaft"]
    fading = np.interp(_table().phases, (0, 0.75), (1, 0))
    for _ in range(5):
        _, ahead, height = pose_from(setup, _named(keys[:1])).place("club", setup.club.on_head((0, 0, 0)))[0]
        steeper = np.degrees((height - club.tee_m - 0.003) / club.length_m) / np.cos(np.radians(club.lie_deg))
        shaft += fading * np.degrees((club.ball_m - 0.04 - ahead) / club.length_m)
        club = replace(club, lie_deg=float(club.lie_deg + steeper))
        setup = replace(setup, club=club)
    return setup


def _smooth_curves(key_times_s: Floats, keys: Floats) -> tuple[Floats, Floats]:
    """Times (N,) with impact at 0, and channel values (N, C) that neither overshoot a key nor jerk at one."""
    first, last = np.round((key_times_s[[0, -1]] + (-_REST_S, _REST_S)) / _STEP_S)
    times = np.arange(first, last + 1) * _STEP_S
    # A repeated key at either end makes the curves start and stop at rest.
    padded = np.concatenate([[times[0]], key_times_s, [times[-1]]])
    values = PchipInterpolator(padded, np.pad(keys, ((1, 1), (0, 0)), mode="edge"))(times)
    return times, gaussian_filter1d(values, _SMOOTHING_S / _STEP_S, axis=0, mode="nearest")


def _meet_ball(setup: Setup, times_s: Floats, values: Floats, downswing_s: float) -> Floats:
    """Bend three channels around impact until the face meets the ball, which it was resting behind."""
    face = setup.club.ball_at_impact_m
    ball = pose_from(setup, _named(values[:1])).place("club", face)[0] + (0, 0.012, 0)
    ball[2] = BALL_RADIUS_M + setup.club.tee_m
    steered = np.array(
        [[name == one for name in _table().channels] for one in ("bend", "shaft", "shaft_lift")]
    )
    at_impact, amounts, nudge = values[np.abs(times_s).argmin()], np.zeros(3), 0.01
    for _ in range(4):  # Newton's method, with the three nudged poses made in the same call
        tried = at_impact + (amounts + nudge * np.eye(4, 3, k=-1)) @ steered
        miss = pose_from(setup, _named(tried)).place("club", face) - ball
        amounts -= np.linalg.solve((miss[1:] - miss[0]).T / nudge, miss[0])
    since_top = np.cos(np.pi / 2 * np.clip(times_s / downswing_s, -1, 1)) ** 2
    return np.asarray(values + since_top[:, None] * (amounts @ steered))
