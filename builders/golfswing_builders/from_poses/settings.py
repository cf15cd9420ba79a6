"""The choices that decide what a release from poses holds."""

from typing import Annotated, Literal

from pydantic import Field, PositiveFloat

from golfswing_builders.multiview.reconstruct import SHORTEST_M, TALLEST_M
from golfswing_schemas.base import AnyCase, Frozen, Label, SplitName
from golfswing_schemas.skeleton import Skeleton

_Height = Annotated[float, Field(ge=SHORTEST_M, le=TALLEST_M)]


class LabelSettings(Frozen):
    """How `release_from_poses` labels. The fields are those of `golfswing-baseline label`.

    One that is not given is as in the last version.
    """

    #: For 3D: the height of the one subject who has several views, or the heights by subject.
    height_m: _Height | None = None
    heights_m: dict[Label, _Height] = Field({})
    #: Whether `TRIAL.CAMERA.mp4` names a view. If not, each video is a trial, and is labelled in 2D.
    triangulate: bool = True
    #: Subjects by split. The others stay where the last version has them, or are placed by `choose_splits`.
    splits: dict[SplitName, tuple[Label, ...]] = Field({})
    #: By default the built-in skeleton that fits the poses best.
    skeleton: Skeleton | None = None
    #: A less sure point gets no label. By default, `VideoPoses.min_confidence`.
    min_confidence: float | None = Field(None, ge=0, le=1)
    faces: Annotated[Literal["keep", "blur"], AnyCase] = "keep"
    image_every: int = Field(1, ge=1)
    jpeg_quality: int = Field(90, ge=1, le=100)
    capture_fps: PositiveFloat | None = None
