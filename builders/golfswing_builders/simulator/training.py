"""An endless training set: swings and labelled pictures of golfers who are in no simulated release.

This needs only numpy, SciPy, OpenCV and pydantic, so that it can run beside a training on any machine.
"""

from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from golfswing.arrays import Bytes, Floats, Mask
from golfswing.geometry.projection import in_image
from golfswing.geometry.transform import look_at, place_camera
from golfswing_builders.simulator.body.club import CLUBS
from golfswing_builders.simulator.body.golfer import Golfer, draw_golfer
from golfswing_builders.simulator.body.segments import Pose, turn
from golfswing_builders.simulator.motion.casual import draw_idle_pose, draw_relaxed_finish
from golfswing_builders.simulator.motion.markers import pose_keypoints
from golfswing_builders.simulator.motion.swing import Swing, ball_path_m, draw_swing
from golfswing_builders.simulator.render.figure import club_mesh, person_mesh
from golfswing_builders.simulator.render.lighting import Light
from golfswing_builders.simulator.render.mesh import Mesh, join
from golfswing_builders.simulator.render.painting import Sprite, paint, paint_ball
from golfswing_builders.simulator.render.scenery import draw_light, draw_scenery
from golfswing_builders.simulator.render.viewpoint import Shutter, Viewpoint
from golfswing_schemas.camera import Camera, OpenCVLens
from golfswing_schemas.skeleton import GOLFPOSE

# Every seed here starts with this word, and every seed of a studio with another. So the two share no golfer.
_TRAINING = 0x7EA1
_GOLFER, _SWING, _PICTURES, _BYSTANDER, _TURN = range(1, 6)
# Chests then turn by 60° to 120° at the top. With one turn for all, a model would learn it by heart.
_MORE_TURN_DEG = (-15, 5, 42)
# Many real golfers take the hands up above the head, and hold the head well in front of the spine.
_MORE_ARM_SWING_DEG, _HUNCH_M = (-8, 12, 42), (0, 0.045, 0.075)
_OUTDOOR_SHARE, _IDLE_SHARE, _RELAXED_SHARE = 0.78, 0.07, 0.06
# Phases, and the share of pictures that come before each. Address and the finish are held, so they get many.
_PHASES = (0, 0, 0.75, 1.3, 2, 2.5, 3, 3), (0, 0.09, 0.28, 0.43, 0.61, 0.79, 0.93, 1)
_IDLE_WITH_NO_CLUB, _SWINGS_WITH_NO_CLUB = 0.6, 0.015
_CROWD = 64
_BODY = GOLFPOSE.part_indices("golfer")
# How far under the surface a keypoint may be, and still not count as hidden by something else.
_BURIED_M = np.array(
    [0.24 if name in ("root", "spine", "thorax") or "hip" in name else 0.15 for name in GOLFPOSE.keypoints]
)


@dataclass(frozen=True, eq=False)
class TrainingPicture:
    """A picture with its labels, which are those of the middle of the exposure.

    Attributes:
        image: BGR (height, width, 3), with no sensor noise or compression.
        background: The same without the golfer and the club.
        alpha: (height, width), from 0 to 255: how much of a pixel is golfer or club.
        keypoints_2d: (22, 2) pixels. They may lie outside the picture.
        visible: (22,), true for a point in the picture that no other part of the golfer hides.
        keypoints_3d: (22, 3) metres in the camera's frame.
        bystanders_2d: (people, 17, 2) pixels, for the people behind the golfer.
        phase: 0 at the takeaway, 1 at the top, 2 at impact and 3 at the finish. NaN outside a swing.
        blur_px: How far the club head moves while the shutter is open.
    """

    image: Bytes
    background: Bytes
    alpha: Bytes
    keypoints_2d: Floats
    visible: Mask
    keypoints_3d: Floats
    bystanders_2d: Floats
    phase: float
    blur_px: float
    left_handed: bool


def training_swing(number: int) -> Swing:
    """Return a swing by training golfer `number`, from 0 up. Bodies, techniques and speeds vary widely."""
    golfer = draw_golfer((_TRAINING, _GOLFER, number), varied=True)
    rng = np.random.default_rng((_TRAINING, _TURN, number))
    longer_deg = rng.triangular(*_MORE_TURN_DEG), rng.triangular(*_MORE_ARM_SWING_DEG)
    golfer = replace(golfer, body=replace(golfer.body, hunch_m=rng.triangular(*_HUNCH_M)))
    # People film their drives most.
    return draw_swing(golfer, (_TRAINING, _SWING, number), None if number % 3 else CLUBS[0], longer_deg)


def training_pictures(
    number: int,
    count: int = 8,
    *,
    size_px: tuple[int, int] = (256, 256),
    height_share: tuple[float, float] = (0.45, 0.9),
    no_club: bool = False,
) -> list[TrainingPicture]:
    """Return `count` pictures of training golfer `number`, each at its own moment, viewpoint and place.

    `size_px` is (width, height). The golfer's standing height, as a share of the picture's, is drawn from
    `height_share`. A golfer who is smaller than 0.4 may be anywhere, and any other is near the middle. With
    `no_club`, some golfers hold none, and its points are NaN.
    """
    swing = training_swing(number)
    person = person_mesh(swing.golfer)
    mesh, bare = join([person, club_mesh(swing.club, swing.golfer)]), person if no_club else None
    rngs = np.random.default_rng((_TRAINING, _PICTURES, number)).spawn(count)
    return [_picture(rng, swing, mesh, bare, size_px, rng.uniform(*height_share)) for rng in rngs]


def _picture(
    rng: np.random.Generator,
    swing: Swing,
    mesh: Mesh,
    bare: Mesh | None,
    size_px: tuple[int, int],
    height_share: float,
) -> TrainingPicture:
    # Half are as sharp as in sunlight, and the rest go up to the whole of a frame at 30 fps.
    exposure_s = np.exp(
        rng.uniform(*np.log((1 / 2000, 1 / 500) if rng.random() < 0.5 else (1 / 500, 1 / 30)))
    )
    shutter, golfer, spot = Shutter(float(exposure_s)), swing.golfer, swing.position_m
    pose, phase, time_s = _draw_moment(rng, swing, shutter)
    keypoints = pose_keypoints(pose, golfer.body, swing.club)
    if bare and rng.random() < (_IDLE_WITH_NO_CLUB if time_s == 0 else _SWINGS_WITH_NO_CLUB):
        mesh, keypoints[:, len(_BODY) :] = bare, np.nan
    points = mesh.posed(pose)

    view = _draw_viewpoint(rng, swing, keypoints[1, GOLFPOSE.index("root")], size_px, height_share)

    outdoors = rng.random() < _OUTDOOR_SHARE
    light, background = draw_light(rng, outdoors=outdoors), draw_scenery(rng, view, spot, outdoors=outdoors)
    bystanders = _add_bystanders(rng, background, view, light, swing, 7 if outdoors else 1.3)
    light.cast_shadow(background, mesh, points[1], view)
    paint_ball(background, ball_path_m(swing, time_s + shutter.moments_s), view, shutter)
    sprite = paint(mesh, points, view, shutter, light)
    image, alpha = background.copy(), np.zeros(size_px[::-1], np.uint8)
    sprite.lay_over(image)
    sprite.window(alpha)[:] = sprite.bgra[..., 3]

    (before, pixels, after), (_, depths, _) = view.project(keypoints)
    return TrainingPicture(
        image=image,
        background=background,
        alpha=alpha,
        keypoints_2d=pixels,
        visible=in_image(size_px, pixels) & (depths - _BURIED_M < _depths_at(sprite, pixels)),
        keypoints_3d=view.camera_from_world.apply(keypoints[1]),
        bystanders_2d=bystanders,
        phase=phase,
        blur_px=float(np.linalg.norm(after - before, axis=-1)[GOLFPOSE.index("hosel")]),
        left_handed=golfer.handedness == "left",
    )


def _draw_moment(rng: np.random.Generator, swing: Swing, shutter: Shutter) -> tuple[Pose, float, float]:
    """The pose at the shutter's three moments, the phase, and the time."""
    chance = rng.random()
    if chance > _IDLE_SHARE + _RELAXED_SHARE:
        phase = float(np.interp(rng.random(), _PHASES[1], _PHASES[0]))
        time_s = float(np.interp(phase, range(4), swing.phase_times_s))
        return swing.pose(time_s + shutter.moments_s), phase, time_s
    if chance > _IDLE_SHARE:
        pose, time_s = draw_relaxed_finish(rng, swing), swing.finish_s
    else:
        idle = draw_idle_pose(rng, swing.golfer.body, swing.club)
        pose, time_s = idle.moved(rng.uniform(0, 360), swing.position_m), 0.0
    return Pose(pose.rotations[[0, 0, 0]], pose.origins_m[[0, 0, 0]]), np.nan, time_s


def training_camera(
    rng: np.random.Generator, swing: Swing, size_px: tuple[int, int], height_share: float
) -> Camera:
    """Return a camera that is placed as those of `training_pictures` are, to film a whole swing."""
    root_m = pose_keypoints(swing.pose([0.0]), swing.golfer.body, swing.club)[0, GOLFPOSE.index("root")]
    view = _draw_viewpoint(rng, swing, root_m, size_px, height_share)
    lens = OpenCVLens(focal_px=(view.focal_px, view.focal_px), centre_px=view.centre_px)
    return place_camera(size_px, lens, view.camera_from_world)


def _draw_viewpoint(
    rng: np.random.Generator, swing: Swing, root_m: Floats, size_px: tuple[int, int], height_share: float
) -> Viewpoint:
    """A camera in whose picture the golfer would stand `height_share` of the height tall."""
    # Bearings are from where the golfer faces at address. Down the line is on the trail side.
    trail = -1 if swing.golfer.handedness == "right" else 1
    bearings = (rng.normal(88 * trail, 12), rng.normal(0, 14), rng.uniform(-180, 180))
    bearing_deg = swing.heading_deg + bearings[rng.choice(3, p=(0.38, 0.3, 0.32))]
    target_m, share_per_m = np.add(root_m, (0, 0, 0.15)), height_share / swing.golfer.body.height_m
    distance = float(np.exp(rng.uniform(np.log(2.5), np.log(15))))
    position = target_m + distance * turn("z", bearing_deg)[:, 0]
    position[2] = rng.triangular(0.2, 1.3, 2) + distance * (
        rng.uniform(0, 0.45) if rng.random() < 0.15 else 0
    )
    focal = share_per_m * size_px[1] * float(np.linalg.norm(position - target_m))
    wander = 0.03 + np.clip(0.23 - share_per_m, 0, 0.15) * 2.2
    x, y = np.array(size_px) * (0.5 + rng.uniform(-wander, wander, 2))
    return Viewpoint(look_at(position, target_m, (0, 0, 1)), size_px, focal, (x, y))


@cache
def _bystander(number: int) -> tuple[Golfer, Mesh]:
    person = draw_golfer((_TRAINING, _BYSTANDER, number), varied=True)
    return person, person_mesh(person)


def _add_bystanders(
    rng: np.random.Generator, picture: Bytes, view: Viewpoint, light: Light, swing: Swing, farthest_m: float
) -> Floats:
    """Paint people behind the golfer, in some pictures, and return their keypoints (people, 17, 2)."""
    count = int(rng.choice(4, p=(0.75, 0.15, 0.06, 0.04)))
    right, _, ahead = view.camera_from_world.rotation * (1, 1, 0)
    found = np.empty((count, len(_BODY), 2))
    for index, away_m in enumerate(np.sort(rng.uniform(1, farthest_m, count))[::-1]):
        person, mesh = _bystander(int(rng.integers(_CROWD)))
        behind = swing.position_m + away_m * ahead
        half_view_m = view.project(behind)[1] * view.size_px[0] / view.focal_px / 2
        place = behind + rng.choice((-1, 1)) * rng.uniform(0.15, 1) * half_view_m * right
        pose = draw_idle_pose(rng, person.body, swing.club).moved(rng.uniform(0, 360), place)
        points = mesh.posed(pose)
        light.cast_shadow(picture, mesh, points[0], view)
        paint(mesh, points[[0, 0, 0]], view, Shutter(0), light).lay_over(picture)
        found[index] = view.project(pose_keypoints(pose, person.body, swing.club)[0, _BODY])[0]
    return found


def _depths_at(sprite: Sprite, pixels: Floats) -> Floats:
    """The depth of the figure's nearest surface at pixels (N, 2). It is huge beside the figure."""
    padded = np.pad(sprite.depths_m, 1, constant_values=np.inf)
    places = np.clip(np.nan_to_num(pixels) - sprite.corner_px + 1.5, 0, np.array(padded.shape[::-1]) - 1)
    return np.asarray(padded[places[:, 1].astype(int), places[:, 0].astype(int)])
