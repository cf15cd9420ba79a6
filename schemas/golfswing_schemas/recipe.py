"""A recipe: the TOML file that says where a lab's recordings are. See docs/reference/recipes.md."""

from difflib import get_close_matches
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import (
    AfterValidator,
    ConfigDict,
    Field,
    PositiveFloat,
    RootModel,
    field_validator,
    model_validator,
)

from golfswing_schemas.base import (
    AnyCase,
    Axis,
    DistinctKeys,
    Frozen,
    Label,
    SplitName,
    Vector2,
    Vector3,
    axis_vector,
)
from golfswing_schemas.keypoint_rules import Names, Rules
from golfswing_schemas.manifest import About

DEFAULT_SESSION = "default"


def _forward_slashes(path: str) -> str:
    if not path or not path.isprintable():
        raise ValueError(f"{path!r} is not a path. In TOML, write / between folders, or use 'single quotes'")
    return path.replace("\\", "/")


#: Relative to the recipe's folder.
RecipePath = Annotated[str, AfterValidator(_forward_slashes)]
Units = Annotated[Literal["mm", "cm", "m"], AnyCase]


class MocapSettings(Frozen):
    up: Axis | None = Field(None, description="The up axis after `axes`; by default, taken from the body")
    axes: tuple[Axis, Axis, Axis] = Field(
        ("x", "y", "z"), description="The file's axes that are world x, y, z"
    )
    units: Units | None = Field(None, description="Only for a file that states none")
    marker_set: RecipePath | None = Field(None, description="A built-in name, or a TOML file")
    fill: bool = Field(True, description="Whether to mend spikes, swaps and gaps")

    @field_validator("axes")
    @classmethod
    def _is_a_turn(cls, axes: tuple[Axis, Axis, Axis]) -> tuple[Axis, Axis, Axis]:
        determinant = round(np.linalg.det([axis_vector(axis) for axis in axes]))
        if determinant == 0:
            raise ValueError("name each of x, y and z once")
        if determinant < 0:
            raise ValueError('this order mirrors the motion. Negate one axis, as in ["x", "-z", "y"]')
        return axes


class Charuco(Frozen):
    dictionary: str = Field(description="OpenCV's name, such as DICT_4X4_1000")
    marker_mm: PositiveFloat


class Board(Frozen):
    """A calibration board, and the pictures of it from which the lens is worked out."""

    images: RecipePath | None = Field(None, description="A glob pattern or a folder of photographs")
    video: RecipePath | None = None
    corners: tuple[Annotated[int, Field(ge=2, le=100)], Annotated[int, Field(ge=2, le=100)]] = Field(
        description="Inner corners along x and y: one fewer than the squares"
    )
    square_mm: PositiveFloat
    charuco: Charuco | None = None


class Anchor(Frozen):
    """One picture of the board while the mocap saw markers on it."""

    image: RecipePath
    mocap: RecipePath
    markers_mm: dict[str, Vector3] = Field(min_length=3, description="Their places in the board's frame")
    origin_px: Vector2 | None = Field(None, description="The origin corner's rough place in the picture")


class CameraSettings(Frozen):
    model_config = ConfigDict(coerce_numbers_to_str=True)  # Vicon's device ids get typed as numbers.

    calibration: RecipePath | None = None
    id: str | None = Field(None, description="Which camera of the calibration file")
    board: Board | None = None
    anchor: Anchor | None = None
    window_px: tuple[int, int] | None = Field(
        None, description="Where the video's first pixel lies on the calibrated sensor"
    )
    scaled: bool = Field(False, description="The videos are resized copies of the calibrated picture")
    sync: Annotated[Literal["hardware", "auto"], AnyCase] = "auto"
    readout_ms: float = Field(
        0.0, ge=-100, le=100, description="A rolling shutter's time from first row to last"
    )
    capture_fps: PositiveFloat | None = Field(None, description="For slow-motion files and image folders")
    solve: bool = Field(False, description="Work the camera out from the motion in its videos")
    hints: RecipePath | None = Field(
        None, description="For `solve`: rough clicks on keypoints, or a pose file"
    )


class Session(Frozen):
    cameras: dict[Label, CameraSettings] = {}
    mocap: MocapSettings = MocapSettings()
    keypoints: Rules = {}


class Subject(Frozen):
    """Facts about a golfer. Keys other than `handedness` are free, and are copied to the manifest."""

    model_config = ConfigDict(extra="allow")

    handedness: Annotated[Literal["right", "left"], AnyCase] | None = None

    @model_validator(mode="before")
    @classmethod
    def _no_misspelt_handedness(cls, data: Any) -> Any:
        for key in data if isinstance(data, dict) else ():
            if key != "handedness" and get_close_matches(key.lower(), ["handedness"], cutoff=0.7):
                raise ValueError(f"unknown key '{key}'. Did you mean 'handedness'?")
        return data


class Trial(Frozen):
    subject: Label
    name: Label
    session: Label = DEFAULT_SESSION
    mocap: RecipePath
    prefix: Names = Field((), description="Whose markers to take, where a file holds several subjects")
    shift_m: Vector3 = Field((0, 0, 0), description="Added to the trial's markers, in the file's own axes")
    videos: dict[Label, RecipePath] = {}
    offset_s: dict[Label, float] = Field({}, description="The mocap time of each video's first frame")
    near_s: dict[Label, float] = Field({}, description="A rough `offset_s`, for automatic sync to refine")
    capture_fps: dict[Label, PositiveFloat] = {}
    range_s: Vector2 | None = None
    exclude: Names = ()
    accept: dict[Label, Annotated[str, Field(min_length=1)]] = Field(
        {}, description="Cameras to keep although they do not pass the checks, each with the reason"
    )

    @model_validator(mode="after")
    def _range_runs_forward(self) -> Self:
        if self.range_s and self.range_s[0] >= self.range_s[1]:
            raise ValueError("range_s must be [start, end], with the start first")
        return self


class Splits(RootModel[dict[SplitName, Names]]):
    """Subjects by split."""


class Recipe(About):
    authors: Names = ()
    skeleton: RecipePath = Field("golfpose", description="A built-in name, or a TOML file")
    faces: Annotated[Literal["keep", "blur"], AnyCase] = "keep"
    image_every: int = Field(1, ge=1, description="A picture for every nth frame; all frames have labels")
    jpeg_quality: int = Field(95, ge=1, le=100)
    subjects: dict[Label, Subject] = {}
    mocap: MocapSettings = MocapSettings()
    keypoints: Rules = {}
    cameras: dict[Label, CameraSettings] = {}
    sessions: dict[Label, Session] = {}
    splits: Annotated[dict[SplitName, Names], DistinctKeys] = Field(
        {}, description="Subjects by split; with none, all are in train"
    )
    trials: tuple[Trial, ...] = Field(min_length=1)

    def session(self, name: str) -> Session:
        """The top-level settings with a session's laid over them, key by key."""
        own = self.sessions.get(name, Session())
        cameras = dict(self.cameras)
        for camera, settings in own.cameras.items():
            cameras[camera] = _recalibrated(cameras.get(camera, CameraSettings()), settings)
        return Session(
            cameras=cameras,
            mocap=self.mocap.model_copy(update=_given(own.mocap)),
            keypoints=self.keypoints | own.keypoints,
        )


def _given(settings: Frozen) -> dict[str, Any]:
    return {key: getattr(settings, key) for key in settings.model_fields_set}


def _recalibrated(base: CameraSettings, own: CameraSettings) -> CameraSettings:
    # A new calibration must not meet the old day's anchor, which would put the camera back where it stood.
    stale: dict[str, Any] = {}
    if own.calibration:
        stale = {"anchor": None} if own.anchor else {"anchor": None, "board": None}
    elif own.board and (own.board.images or own.board.video):
        stale = {"anchor": None, "calibration": None, "id": None}
    if own.calibration and own.anchor and base.board:
        stale["board"] = base.board.model_copy(update={"images": None, "video": None})
    return base.model_copy(update=stale | _given(own))
