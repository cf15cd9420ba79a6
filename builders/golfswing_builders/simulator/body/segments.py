"""The articulated body: its dimensions, its segments, and the geometry that poses them.

A body's own frame has x forward, y to its left and z up. Standing upright, every segment has those axes.
"""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from golfswing.arrays import Floats
from golfswing.geometry.vectors import unit

#: Each side, with the sign of its y.
SIDES = (("left", 1.0), ("right", -1.0))
#: A limb segment's origin is its upper joint. The head's is its centre, and the club's the end of the grip.
SEGMENTS = (
    "pelvis", "abdomen", "chest", "head", "club",
    *(f"{side}_{limb}" for side, _ in SIDES for limb in ("arm", "forearm", "hand", "thigh", "shank", "foot")),
)  # fmt: skip
SEGMENT = {name: index for index, name in enumerate(SEGMENTS)}
_NEXT, _LAST = np.array([[1, 2, 0], [2, 0, 1]])


@dataclass(frozen=True)
class Body:
    """Lengths run from joint centre to joint centre. `girth` scales the flesh: 1 is an average build."""

    height_m: float
    girth: float
    ankle_m: float
    shank_m: float
    thigh_m: float
    half_hips_m: float
    pelvis_m: float
    abdomen_m: float
    chest_m: float
    neck_m: float
    collar_m: float
    arm_m: float
    forearm_m: float
    toe_m: float
    #: How far a rounded upper back carries the head forward. The shoulders go half as far.
    hunch_m: float = 0.0

    @property
    def scale(self) -> float:
        """Size beside a body of 1.75 m, for which shapes and marker places are written."""
        return self.height_m / 1.75


def draw_body(rng: np.random.Generator, *, varied: bool = False) -> Body:
    """A body of middling size and build, or with `varied` one of any that is common among adults."""
    height = rng.uniform(1.48, 1.98) if varied else rng.uniform(1.56, 1.92)
    spread = (0.045, 0.04, 0.14, 0.11) if varied else (0.025, 0.025, 0.08, 0.07)
    legs, arms, hips, shoulders = height * (1 + rng.uniform(-1, 1, 4) * spread)
    trunk = (height - 0.49 * legs) / 0.51
    return Body(
        height_m=height,
        girth=rng.triangular(0.8, 1, 1.36) if varied else rng.uniform(0.88, 1.16),
        ankle_m=0.048 * height,
        shank_m=0.243 * legs,
        thigh_m=0.243 * legs,
        half_hips_m=0.051 * hips,
        pelvis_m=0.06 * trunk,
        abdomen_m=0.1 * trunk,
        chest_m=0.12 * trunk,
        neck_m=(rng.uniform(0.1, 0.124) if varied else 0.125) * trunk,
        collar_m=0.102 * shoulders,
        arm_m=0.17 * arms,
        forearm_m=0.147 * arms,
        toe_m=0.118 * height,
    )


@dataclass(frozen=True, eq=False)
class Pose:
    """Where the `SEGMENTS` are at T times: `rotations` (T, S, 3, 3) and `origins_m` (T, S, 3)."""

    rotations: Floats
    origins_m: Floats

    def place(self, segment: str, local_m: ArrayLike) -> Floats:
        """The path (T, 3) of a point, (3,) or (T, 3), that is given in a segment's frame."""
        index, local = SEGMENT[segment], np.asarray(local_m, dtype=np.float64)
        return self.origins_m[:, index] + (self.rotations[:, index] @ local[..., None])[..., 0]

    def moved(self, heading_deg: ArrayLike, position_m: ArrayLike) -> "Pose":
        """Turned about z by a heading, one or (T,), and then shifted by (3,) or (T, 3)."""
        rotation = turn("z", heading_deg).reshape(-1, 1, 3, 3)
        origins = (rotation @ self.origins_m[..., None])[..., 0]
        return Pose(rotation @ self.rotations, origins + np.reshape(position_m, (-1, 1, 3)))

    def mirrored(self) -> "Pose":
        """The mirror image in y = 0, with left and right limbs changing roles."""
        other = {"left": "right", "right": "left"}
        order = [SEGMENT["_".join(other.get(word, word) for word in name.split("_"))] for name in SEGMENTS]
        flip = np.array([1.0, -1.0, 1.0])
        return Pose(self.rotations[:, order] * np.outer(flip, flip), self.origins_m[:, order] * flip)


#: A segment's rotations (T, 3, 3) and origins (T, 3).
Frame = tuple[Floats, Floats]


def gather(frames: dict[str, Frame]) -> Pose:
    rotations, origins = zip(*(frames[name] for name in SEGMENTS), strict=True)
    return Pose(np.stack(rotations, axis=1), np.stack(origins, axis=1))


def turn(axis: Literal["x", "y", "z"], angle_deg: ArrayLike) -> Floats:
    """Right-handed rotations (..., 3, 3) about an axis."""
    angle = np.radians(np.asarray(angle_deg, dtype=np.float64))
    i = "xyz".index(axis)
    j, k = (i + 1) % 3, (i + 2) % 3
    matrix = np.zeros((*angle.shape, 3, 3))
    matrix[..., i, i] = 1
    matrix[..., j, j] = matrix[..., k, k] = np.cos(angle)
    matrix[..., k, j] = np.sin(angle)
    matrix[..., j, k] = -matrix[..., k, j]
    return matrix


def cross(a: Floats, b: Floats) -> Floats:
    """As `np.cross`, whose checks cost several times as much as the arithmetic for one pose."""
    return np.asarray(a.take(_NEXT, -1) * b.take(_LAST, -1) - a.take(_LAST, -1) * b.take(_NEXT, -1))


def axes_from(z: Floats, toward_x: Floats) -> Floats:
    """Rotations (T, 3, 3) with z along `z` (T, 3) and x as near to `toward_x` as that allows."""
    z = unit(z)
    y = unit(cross(z, toward_x))
    return np.stack([cross(y, z), y, z], axis=-1)


def span(upper_m: float, lower_m: float, flex_deg: Floats) -> Floats:
    """The distance between the ends of a limb whose middle joint is bent by `flex_deg`."""
    return np.asarray(np.sqrt(upper_m**2 + lower_m**2 + 2 * upper_m * lower_m * np.cos(np.radians(flex_deg))))


def middle_joint(start_m: Floats, end_m: Floats, upper_m: float, lower_m: float, toward: Floats) -> Floats:
    """The knee or elbow (T, 3) of a limb between two points within its reach, bent out `toward` (T, 3)."""
    distance = np.linalg.norm(end_m - start_m, axis=-1, keepdims=True)
    along = (end_m - start_m) / distance
    out = unit(toward - along * (toward * along).sum(axis=-1, keepdims=True))
    foot = (upper_m**2 - lower_m**2 + distance**2) / (2 * distance)
    return np.asarray(start_m + foot * along + np.sqrt(upper_m**2 - foot**2) * out)
