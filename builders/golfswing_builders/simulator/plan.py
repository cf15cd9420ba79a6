"""What a simulated studio records: who comes, what each swings, and how the cameras catch it."""

from dataclasses import dataclass

import numpy as np

from golfswing.home import BUILT_IN, SIMULATED
from golfswing_builders.simulator.body.golfer import draw_golfer
from golfswing_builders.simulator.motion.swing import Swing, draw_swing

#: Of every simulated release.
VERSION = BUILT_IN[SIMULATED]

# A golfer's split is that of their number modulo 8. It does not depend on how many there are, so a
# large studio never trains on the test golfers of a small one.
SPLITS = ("train", "test", "validation", "train", "train", "train", "test", "train")
_LEFT_HANDED = (3, 6)
_BYSTANDER_SHARE = 0.2
#: Processes would need users' scripts to guard their main code. Much of a picture is made under the GIL, so
#: more threads than this only get in each other's way.
THREADS = 2
# Keeps a studio's golfers apart from those that `draw_golfer` gives for small seeds.
_STUDIO = 0x601F


@dataclass(frozen=True)
class Plan:
    """`swings` is the number by each golfer. With no `video`, the release has labels and no images."""

    name: str
    golfers: int
    swings: int
    seed: int = 0
    width_px: int = 640
    video: bool = True

    def seed_for(self, purpose: str, golfer: int = 0, swing: int = 0) -> tuple[int, ...]:
        return (_STUDIO, self.seed, golfer, swing, *purpose.encode())


@dataclass(frozen=True, eq=False)
class Take:
    """One trial. `offsets_s` holds the mocap time of each camera's first frame."""

    subject: str
    name: str
    split: str
    swing: Swing
    offsets_s: dict[str, float]
    exposure_ms: float
    bystander: bool
    mocap_seed: tuple[int, ...]
    room_seed: tuple[int, ...]

    @property
    def stem(self) -> str:
        return f"{self.subject}_{self.name}"


def draw_take(plan: Plan, golfer: int, swing: int) -> Take:
    """A golfer's swing, both counted from 0. It is the same whatever the size of the plan."""
    seat = golfer % len(SPLITS)
    person = draw_golfer(plan.seed_for("golfer", golfer), "left" if seat in _LEFT_HANDED else "right")
    rng = np.random.default_rng(plan.seed_for("cameras", golfer, swing))
    return Take(
        subject=f"sim{golfer + 1:02d}",
        name=f"swing{swing + 1}",
        split=SPLITS[seat],
        swing=draw_swing(person, plan.seed_for("swing", golfer, swing)),
        offsets_s={"front": 0.0, "side": rng.uniform(-0.2, 0.1)},
        exposure_ms=rng.uniform(0.5, 2),
        bystander=rng.random() < _BYSTANDER_SHARE,
        mocap_seed=plan.seed_for("mocap", golfer, swing),
        room_seed=plan.seed_for("room", golfer, swing),
    )
