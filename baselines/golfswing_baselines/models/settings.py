"""The settings that every model has. Each model adds those of its network and its augmentation."""

from typing import Annotated, Literal, Self

from pydantic import (
    Field,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    field_serializer,
    field_validator,
    model_validator,
)

from golfswing_baselines.data.parts import Target
from golfswing_baselines.models.registry import MODELS
from golfswing_eval import Task
from golfswing_schemas.base import AnyCase, Frozen
from golfswing_schemas.skeleton import GOLFPOSE, SKELETONS, Skeleton

Chance = Annotated[float, Field(ge=0, le=1)]
#: A side of a network's input, in pixels.
Side = Annotated[int, Field(gt=0, le=4096, multiple_of=32)]


class YoloxSchedule(Frozen):
    """MMDetection's: a quadratic warm-up, and between two epochs the start of a cosine."""

    warmup_epochs: PositiveInt
    cosine_epochs: tuple[NonNegativeInt, PositiveInt]
    #: The epochs that the whole cosine would take to reach `cosine_to`, a share of the rate.
    cosine_period: PositiveInt
    cosine_to: Chance

    @model_validator(mode="after")
    def _check_period(self) -> Self:
        if self.cosine_epochs[1] - self.cosine_epochs[0] > self.cosine_period:
            raise ValueError("cosine_epochs must not span more than cosine_period")
        return self


class Training(Frozen):
    epochs: PositiveInt
    #: Over all processes together.
    batch_size: PositiveInt
    #: Samples in an epoch, drawn in shuffled passes over the data. Default: one pass.
    epoch_samples: PositiveInt | None = None
    #: Data echoing, for a GPU that waits for data: so many earlier batches join each, augmented again.
    echoes: NonNegativeInt = 0
    #: Validate on this many evenly spread images. Default: all.
    validation_images: PositiveInt | None = None
    optimizer: Annotated[Literal["sgd", "nesterov", "adam", "adamw", "muon"], AnyCase]
    learning_rate: PositiveFloat
    weight_decay: NonNegativeFloat = 0
    #: Whether weight decay also acts on biases, norms and position embeddings.
    decay_all: bool = False
    #: A transformer block learns this much slower than the one after it.
    layer_decay: Annotated[float, Field(gt=0, le=1)] = 1
    clip_norm: PositiveFloat | None = None
    warmup_steps: NonNegativeInt = 0
    #: The rate falls along a cosine to this share of itself.
    cosine_to: Chance = 1
    #: The rate is multiplied by this after each epoch, and by 0.1 after each epoch in `drops_after`.
    epoch_decay: Annotated[float, Field(gt=0, le=1)] = 1
    drops_after: tuple[PositiveInt, ...] = ()
    yolox_schedule: YoloxSchedule | None = None
    #: If given, a moving average of the weights (EMA), with this momentum, is what is validated and saved.
    average_momentum: Annotated[float, Field(gt=0, lt=1)] | None = None
    #: The steps over which the average comes to that momentum.
    average_warmup: PositiveInt = 2000


class Config(Frozen):
    """Each model's subclass says what `network` and `augmentation` hold."""

    model: str
    part: Annotated[str, AnyCase]
    #: A built-in one is written as its name.
    skeleton: Skeleton = GOLFPOSE
    #: The backbone that training starts from, as `--init` would name it, unless that names other weights.
    pretrained: str | None = None
    network: Frozen
    augmentation: Frozen
    training: Training

    @property
    def task(self) -> Task:
        return MODELS[self.model].task

    @property
    def target(self) -> Target:
        """The boxes and points that the model predicts."""
        return Target(self.skeleton, self.part)

    @field_validator("skeleton", mode="before")
    @classmethod
    def _skeleton_by_name(cls, given: object) -> object:
        return SKELETONS.get(given, given) if isinstance(given, str) else given

    @field_serializer("skeleton")
    def _skeleton_as_name(self, skeleton: Skeleton) -> str | Skeleton:
        return skeleton.name if skeleton in SKELETONS.values() else skeleton

    @model_validator(mode="after")
    def _check_part(self) -> Self:
        if MODELS[self.model].shipped and self.skeleton != GOLFPOSE:
            raise ValueError(
                f"{self.model} knows only the skeleton golfpose, not {self.skeleton.name}. "
                "The paper's models take any skeleton."
            )
        if self.part not in (parts := MODELS[self.model].parts(self.skeleton)):
            raise ValueError(f"{self.model} has no part '{self.part}'. Choose from {', '.join(parts)}.")
        return self
