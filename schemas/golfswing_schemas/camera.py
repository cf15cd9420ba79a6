"""A calibrated camera. Pixels follow OpenCV: x right, y down, (0, 0) at the centre of the first pixel."""

from typing import Annotated, Literal, Self

import numpy as np
from pydantic import Field, PositiveFloat, PositiveInt, RootModel, field_validator, model_validator

from golfswing_schemas.base import Frozen, Vector2, Vector3

# The GolfPose rig's board axes are 0.08° off square, and its published 3D labels include that.
MAX_SHEAR = 3e-3


class _Lens(Frozen):
    focal_px: tuple[PositiveFloat, PositiveFloat]
    centre_px: Vector2


class OpenCVLens(_Lens):
    """OpenCV's pinhole model. `distortion` is k1 k2 p1 p2 [k3 [k4 k5 k6 [s1 s2 s3 s4]]]."""

    model: Literal["opencv"] = "opencv"
    distortion: tuple[float, ...] = (0.0, 0.0, 0.0, 0.0, 0.0)

    @field_validator("distortion")
    @classmethod
    def _known_length(cls, value: tuple[float, ...]) -> tuple[float, ...]:
        if len(value) not in (4, 5, 8, 12):
            raise ValueError(f"OpenCV's model takes 4, 5, 8 or 12 coefficients, not {len(value)}")
        return value


class FisheyeLens(_Lens):
    """OpenCV's fisheye model: the radius is θ (1 + k1 θ² + k2 θ⁴ + k3 θ⁶ + k4 θ⁸)."""

    model: Literal["fisheye"] = "fisheye"
    distortion: tuple[float, float, float, float]


class ViconLens(_Lens):
    """Vicon's model, in pixels, from raw to ideal: ideal − c = d (1 + k1 r² + k2 r⁴ + k3 r⁶).

    Here c is `distortion_centre_px`, d = raw − c and r = |d|.
    """

    model: Literal["vicon"] = "vicon"
    distortion_centre_px: Vector2
    distortion: Vector3


Lens = Annotated[OpenCVLens | FisheyeLens | ViconLens, Field(discriminator="model")]


class Camera(Frozen):
    """A calibrated camera: its picture's size, its lens and its pose.

    A point in its frame (x right, y down, z ahead) is `rotation @ world + translation_m`.
    """

    size_px: tuple[PositiveInt, PositiveInt]
    lens: Lens
    rotation: tuple[Vector3, Vector3, Vector3]
    translation_m: Vector3

    @model_validator(mode="after")
    def _is_a_rotation(self) -> Self:
        check_rotation(np.array(self.rotation))
        return self


class Cameras(RootModel[dict[str, dict[str, Camera]]]):
    """A release's `cameras.json`: session, then camera."""


def check_rotation(matrix: np.ndarray) -> None:
    """Refuse a matrix (3, 3) that is not close to a rotation."""
    if matrix.shape != (3, 3) or not np.allclose(matrix @ matrix.T, np.eye(3), rtol=0, atol=MAX_SHEAR):
        raise ValueError("the rotation is not an orthonormal 3 × 3 matrix")
    if np.linalg.det(matrix) < 0:
        raise ValueError("the rotation is a reflection")
