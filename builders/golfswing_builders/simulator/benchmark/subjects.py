"""Who is in `golfswing-sim`, and how they are filmed."""

from dataclasses import dataclass
from functools import cache

import numpy as np

from golfswing.geometry.transform import look_at, place_camera
from golfswing_builders.simulator.body.golfer import Handedness, draw_golfer
from golfswing_builders.simulator.body.segments import turn
from golfswing_builders.simulator.motion.swing import FACING_DEG, SPOT_M, Swing, draw_swing
from golfswing_builders.simulator.plan import SPLITS
from golfswing_builders.simulator.render.filming import Place
from golfswing_builders.simulator.render.viewpoint import Viewpoint
from golfswing_builders.simulator.rig import studio_cameras
from golfswing_schemas.camera import Camera, OpenCVLens

SUBJECTS = tuple(f"golfer{number:03d}" for number in range(1, 129))
TRIAL = "swing1"
#: Only the test golfers are filmed by this camera.
HELD_OUT_CAMERA = "rear"
#: Rows a second.
FPS = 60

# Every seed here starts with this word. Studios and the training set have others, and so other golfers.
_BENCHMARK = 0xBE2C
_GOLFER, _SWING, _FILMING, _PLACE, _MOCAP = range(1, 6)
_SIDE_PX, _VIEW_M, _AIM_M = 480, 3.5, (0, 0, 1.3)


@dataclass(frozen=True, eq=False)
class Take:
    """A golfer's swing, and how it is recorded. The session is named after the golfer's handedness."""

    split: str
    swing: Swing
    place: Place
    exposure_ms: float
    bystander: bool
    place_seed: tuple[int, ...]
    mocap_seed: tuple[int, ...]


def draw_take(subject: str) -> Take:
    """Return the take of one of the `SUBJECTS`."""
    number = SUBJECTS.index(subject)
    golfer = draw_golfer((_BENCHMARK, _GOLFER, number), varied=True)
    rng = np.random.default_rng((_BENCHMARK, _FILMING, number))
    return Take(
        split=SPLITS[number % len(SPLITS)],
        swing=draw_swing(golfer, (_BENCHMARK, _SWING, number)),
        place="outdoors" if rng.random() < 0.7 else "indoors",
        exposure_ms=float(np.exp(rng.uniform(np.log(0.5), np.log(8)))),
        bystander=rng.random() < 0.25,
        place_seed=(_BENCHMARK, _PLACE, number),
        mocap_seed=(_BENCHMARK, _MOCAP, number),
    )


@cache
def benchmark_cameras(handedness: Handedness) -> dict[str, Camera]:
    """Return the cameras for golfers of one hand. `front` and `side` stand where the paper's did, for all."""
    lead = 1 if handedness == "right" else -1
    positions = {name: Viewpoint.of(camera).position_m for name, camera in studio_cameras().items()}
    # From the golfer's feet: toward the ball, toward the target, and up.
    for name, (ball, target, up) in {
        "down_the_line": (0.4, -3.8, 1.2),
        HELD_OUT_CAMERA: (-3.6, 2.6, 2.3),
    }.items():
        positions[name] = SPOT_M + turn("z", FACING_DEG) @ (ball, lead * target, up)
    aim, cameras = np.add(SPOT_M, _AIM_M), {}
    for name, position in positions.items():
        focal = round(_SIDE_PX * float(np.linalg.norm(position - aim)) / _VIEW_M)
        centre = (_SIDE_PX - 1) / 2
        lens = OpenCVLens(focal_px=(focal, focal), centre_px=(centre, centre), distortion=(-0.08, 0.02, 0, 0))
        cameras[name] = place_camera((_SIDE_PX, _SIDE_PX), lens, look_at(position, aim, (0, 0, 1)))
    return cameras
