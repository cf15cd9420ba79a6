"""How one golfer's technique departs from the key positions of `positions.csv`.

Each trait is one that a coach would name. It moves a few channels together, at some phases of the swing.
"""

from dataclasses import dataclass

import numpy as np

from golfswing.arrays import Floats
from golfswing_builders.simulator.motion.stance import Channels

# The least and the most that a golfer has of the trait, then {channel: {phase: change at an amount of 1}}.
# Before its first phase and after its last, a change holds its value. A negative amount is the opposite.
_TRAITS: dict[str, tuple[float, float, dict[str, dict[float, float]]]] = {
    "hands far from the body": (-0.3, 1, {"arm_lift": {2: 8, 2.5: 2}}),
    "upright plane": (-0.7, 1.3, {
        "arm_lift": {0: 0, 1: 11, 2: 2, 2.46: 7}, "steepen": {0: 0, 0.5: 5, 2: 2, 3: 4}}),
    "inside takeaway": (-0.8, 1, {
        "shaft_lift": {0: 0, 0.5: -16, 0.75: -10, 1: 8, 1.46: 0}, "arm_lift": {0: 0, 0.5: -4, 1: 0}}),
    "early wrist hinge": (-1, 1, {"shaft": {0: 0, 0.25: -8, 0.5: -24, 0.75: -14, 1: 0}}),
    "sway": (-0.5, 1, {"hip_sway": {0: 0, 0.75: -6, 1: -6, 2: -2, 3: 0}}),
    "reverse pivot": (-0.7, 1, {"lean": {0: 0, 1: -9, 2: 0}}),
    "straightened trail leg": (-0.5, 1, {
        "trail_knee": {0: 0, 1: -13, 1.73: 0}, "hip_turn": {0: 0, 1: -12, 1.73: 0}}),
    "bent lead arm": (-0.4, 1, {
        "lead_elbow": {0.25: 0, 0.9: 32, 1.19: 32, 1.73: 6, 2: 0}, "shaft": {0.5: 0, 1: -16, 1.73: 0}}),
    "flying elbow": (-0.3, 1, {"trail_flare": {0.25: 0, 1: 38, 1.46: 16, 2: 0}}),
    "over the top": (-0.6, 1, {
        "arm_lift": {1: 0, 1.46: 8, 1.73: 7, 2: 0, 2.13: -5, 3: 0},
        "shaft_lift": {1: 0, 1.46: 12, 1.73: 10, 2: 0, 2.13: -8, 2.46: 0},
        "chest_turn": {1: 0, 1.46: 8, 2: 6, 2.3: 0}}),
    "casting": (-0.4, 1, {"shaft": {1: 0, 1.19: 5, 1.46: 24, 1.73: 32, 1.865: 20, 2: 0}}),
    "hands that brake before impact": (0, 1, {"arm": {1: 0, 1.46: -8, 1.73: 0, 1.865: 4, 2: -3, 2.13: 0}}),
    "crouch": (-0.6, 1, {"lead_knee": {0: 10, 1.46: 18, 2.3: 0}, "trail_knee": {0: 10, 1.46: 18, 2.3: 0}}),
    "slide": (-1, 0.4, {"hip_sway": {1: 0, 1.73: 5, 2: 6, 2.46: 3}}),
    "early extension": (-0.3, 1, {"hip_thrust": {1: 0, 2: 6, 2.3: 5, 3: 0}}),
    "jump": (-0.3, 1, {
        "lead_knee": {1.46: 0, 2: -13, 2.5: 0}, "heel": {1.46: 0, 2: 18, 2.26: 16, 3: 0},
        "hip_turn": {1.4: 0, 2: 12, 3: 5}}),
    "head up early": (-0.5, 1, {"head_turn": {1.5: 0, 2: 22, 2.13: 25, 2.72: 0}}),
    "chin up": (-1, 1, {"head_bend": {0: -11}}),
    "chicken wing": (0, 1, {
        "lead_elbow": {1.7: 0, 2: 14, 2.13: 34, 2.46: 34, 3: 15},
        "lead_flare": {1.7: 0, 2.13: 45, 2.46: 40, 3: 10}}),
    "bent trail arm at impact": (0, 1, {"trail_elbow": {1.46: 0, 2: 22, 2.13: 22, 2.46: 0}}),
    "hanging back": (-0.3, 1, {
        "lean": {1: 0, 2: 6, 3: 8}, "hip_sway": {1.5: 0, 3: -6}, "heel": {2: 0, 3: -28},
        "hip_turn": {1.5: 0, 2: -12, 3: -22}, "chest_turn": {2: 0, 3: -18}}),
    "folded arms at the finish": (0.2, 1.2, {
        "lead_elbow": {2.26: 0, 3: 50}, "trail_elbow": {2.13: 0, 3: 9}, "lead_flare": {2.4: 0, 3: 25},
        "shaft": {2.3: 0, 3: 14}, "arm": {2.3: 0, 3: 5}, "arm_lift": {2.4: 0, 3: 7}}),
    "club across the shoulders": (-0.6, 1, {"shaft_lift": {2.26: 0, 3: 26}}),
    "tall finish": (-0.5, 1, {"bend": {2.2: 0, 3: -9}, "lean": {2.2: 0, 3: -7}, "heel": {2.2: 0, 3: 10}}),
    "full turn at the finish": (-1, 1, {"chest_turn": {2.2: 0, 3: 16}, "hip_turn": {2: 0, 2.46: 12}}),
}  # fmt: skip
_TRAIT_SHARE = 0.65
_PART_SWING_SHARE = 0.12


@dataclass(frozen=True)
class Technique:
    """How a swing is made. The defaults are the textbook swing of `positions.csv`.

    `traits` holds an amount for each trait. `backswing` and `follow_through` are shares of a full swing's
    travel. `transition` scales the time that the downswing takes until the hands are at the hips, and
    `follow_through_s` is the time from impact to the finish, before the swing is paced to its speed.
    `stance`, `bend_deg` and `path_deg` change the stance's width, the forward bend and the swing's direction.
    """

    traits: tuple[float, ...] = (0.0,) * len(_TRAITS)
    backswing: float = 1.0
    follow_through: float = 1.0
    transition: float = 1.0
    follow_through_s: float = 0.68
    stance: float = 1.0
    bend_deg: float = 0.0
    path_deg: float = 0.0
    lead_heel_deg: float = 0.0

    def apply(self, keys: Channels, phases: Floats) -> None:
        """Change the key positions (K,) at `phases` (K,), in place."""
        for amount, (_, _, changes) in zip(self.traits, _TRAITS.values(), strict=True):
            for name, change in changes.items():
                keys[name] += amount * np.interp(phases, list(change), list(change.values()))
        if (self.backswing, self.follow_through) != (1, 1):
            travel = np.interp(phases, (2, 2.46), (self.backswing, self.follow_through))
            for values in keys.values():
                at_ball = np.interp(phases, (1, 2), np.interp((0, 2), phases, values))
                values[:] = at_ball + travel * (values - at_ball)
        for name in ("lead_knee", "trail_knee", "lead_elbow", "trail_elbow"):
            np.maximum(keys[name], 4, out=keys[name])
        np.maximum(keys["heel"], 0, out=keys["heel"])


def draw_technique(habit: np.random.Generator, day: np.random.Generator) -> Technique:
    """A technique that comes mostly from the golfer's `habit`, and a little from the `day`."""
    least, most = np.array([trait[:2] for trait in _TRAITS.values()]).T
    usual = habit.uniform(least, most) * (habit.random(len(least)) < _TRAIT_SHARE)
    backswing, follow_through = habit.triangular(0.78, 1, 1.1), habit.triangular(0.8, 0.98, 1)
    if day.random() < _PART_SWING_SHARE:
        backswing = day.uniform(0.5, 0.8)
        follow_through = backswing + day.uniform(-0.05, 0.15)
    return Technique(
        traits=tuple(0.9 * usual + 0.1 * day.uniform(least, most)),
        backswing=backswing,
        follow_through=follow_through,
        transition=habit.uniform(0.68, 0.98),
        follow_through_s=habit.uniform(0.42, 0.68),
        stance=habit.uniform(0.75, 1.15),
        bend_deg=habit.uniform(-4, 6),
        path_deg=habit.uniform(-5, 5),
        lead_heel_deg=max(habit.uniform(-40, 28), 0),
    )
