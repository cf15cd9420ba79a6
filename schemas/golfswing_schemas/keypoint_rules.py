"""How keypoints are made from markers, in a recipe's `[keypoints]` or a marker-set file."""

from typing import Annotated, Any, Self

from pydantic import BeforeValidator, Discriminator, Field, Tag, model_validator

from golfswing_schemas.base import AnyCase, DistinctKeys, Frozen, Vector3


class Weighted(Frozen):
    """A weighted sum of markers or keypoints. Negative weights extrapolate."""

    weights: dict[str, float] = Field(min_length=1)

    @model_validator(mode="after")
    def _sums_to_one(self) -> Self:
        # Any other sum would make the point depend on where the lab's origin is.
        if abs((total := sum(self.weights.values())) - 1) > 0.011:
            raise ValueError(f"the weights must add up to 1, not {total:g}")
        return self


class Offset(Frozen):
    """A point fixed in the frame of three markers or keypoints A, B, C.

    The origin is A, x points to B, y lies in their plane on C's side, and z = x × y.
    """

    frame: tuple[str, str, str]
    offset_mm: Vector3 | None = None
    offset_share: Vector3 | None = Field(
        None, description="In shares of the usual distance from A to B, so that it grows with the subject"
    )

    @model_validator(mode="after")
    def _has_one_offset(self) -> Self:
        if (self.offset_mm is None) == (self.offset_share is None):
            raise ValueError("give either offset_mm or offset_share")
        return self


def _kind(value: Any) -> str:
    if isinstance(value, dict):
        return "weighted" if "weights" in value else "offset"
    return type(value).__name__.lower() if isinstance(value, Weighted | Offset) else "mean"


def _one_or_many(value: Any) -> Any:
    return [value] if isinstance(value, str) else value


Names = Annotated[tuple[str, ...], BeforeValidator(_one_or_many)]

#: A list is the mean of its members; an empty list leaves the keypoint missing.
Rule = Annotated[
    Annotated[Names, Tag("mean")] | Annotated[Weighted, Tag("weighted")] | Annotated[Offset, Tag("offset")],
    Discriminator(_kind),
]
Rules = Annotated[dict[Annotated[str, AnyCase], Rule], DistinctKeys]


class MarkerSet(Frozen):
    description: str = ""
    base: Annotated[str, AnyCase] | None = Field(None, description="A built-in set that these rules amend")
    keypoints: Rules
