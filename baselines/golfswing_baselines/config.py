"""A model's configuration: what every model has of it, and how a preset becomes one."""

import tomllib
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt, model_validator

from golfswing.files.textfiles import read_toml
from golfswing_baselines.parts import JOINT
from golfswing_baselines.registry import MODELS, folded_name, known_name, model_class
from golfswing_eval.choices import Task
from golfswing_schemas.base import AnyCase, Frozen, validate
from golfswing_schemas.errors import GolfSwingError, suggest

PRESETS = ("small", "paper")
_FOLDER = Path(__file__).parent / "presets"
_FROM_SCRATCH = "from_scratch"

Chance = Annotated[float, Field(ge=0, le=1)]
#: A side of a network's input, in pixels.
Side = Annotated[int, Field(gt=0, le=4096, multiple_of=32)]


class Training(Frozen):
    epochs: PositiveInt
    #: Over all processes together.
    batch_size: PositiveInt
    #: Samples in an epoch, drawn in shuffled passes over the data. Default: one pass.
    epoch_samples: PositiveInt | None = None
    #: Validate on this many evenly spread images. Default: all.
    validation_images: PositiveInt | None = None
    optimizer: Annotated[Literal["sgd", "nesterov", "adam", "adamw"], AnyCase]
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
    #: If given, a moving average of the weights, with this momentum, is what is validated and saved.
    average_momentum: Annotated[float, Field(gt=0, lt=1)] | None = None


class Config(Frozen):
    """Each model's subclass says what `network` and `augmentation` hold."""

    model: str
    part: Annotated[str, AnyCase]
    network: Frozen
    augmentation: Frozen
    training: Training

    @property
    def task(self) -> Task:
        return MODELS[self.model].task

    @model_validator(mode="after")
    def _check_part(self) -> Self:
        if self.part not in (parts := MODELS[self.model].parts):
            raise ValueError(f"{self.model} has no part '{self.part}'. Choose from {', '.join(parts)}.")
        return self


def parse_config(data: Mapping[str, Any], source: object) -> Config:
    name = known_name(str(data.get("model")))
    return validate(model_class(name).config_type, {**data, "model": name}, source)


def preset_path(model: str, preset: str) -> Path:
    """`preset` is one of `PRESETS`, or a file like them."""
    if preset.lower() == "paper" and not MODELS[known_name(model)].in_paper:
        raise GolfSwingError(f"{model} is not in the paper, and has only the preset small.")
    if preset.lower() in PRESETS:
        return _FOLDER / f"{known_name(model)}.{preset.lower()}.toml"
    if not Path(preset).is_file():
        raise GolfSwingError(f"'{preset}' is neither a preset nor a file. {suggest(preset, PRESETS)}")
    return Path(preset)


def preset_model(preset: str) -> str | None:
    """The model that a preset's file names."""
    named = None if preset.lower() in PRESETS else read_toml(Path(preset)).get("model")
    return None if named is None else str(named)


def load_preset(
    model: str,
    preset: str,
    part: str | None = None,
    changes: Sequence[str] = (),
    *,
    from_scratch: bool = False,
) -> Config:
    """The preset, then its tables `when.PART` and `when.from_scratch`, then `changes` ("table.key=value")."""
    path, model = preset_path(model, preset), known_name(model)
    data = read_toml(path)
    if folded_name(named := str(data.setdefault("model", model))) != model:
        raise GolfSwingError(f"{path} configures {named}, not {model}.")
    data["part"] = str(part or data.get("part", JOINT)).strip().lower()
    cases = data.pop("when", {})
    if not isinstance(cases, dict) or not all(isinstance(case, dict) for case in cases.values()):
        raise GolfSwingError(f"{path}: `when` must hold tables, such as [when.golfer.training].")
    known = (*MODELS[model].parts, _FROM_SCRATCH)
    for case in cases.keys() - known:
        raise GolfSwingError(f"{path}: when: unknown key '{case}'. {suggest(case, known)}")
    layers: list[dict[str, Any]] = [
        cases.get(data["part"], {}),
        cases.get(_FROM_SCRATCH, {}) if from_scratch else {},
    ]
    for layer in (*layers, *map(_parse_change, changes)):
        data = _merged(data, layer)
    return parse_config(data, f"{path} with {', '.join(changes)}" if changes else path)


def _parse_change(change: str) -> dict[str, Any]:
    key, equals, value = change.partition("=")
    # A shell takes the quotes off a word, so a value that is not TOML is tried as text.
    for text in (change, f"{key}='{value.strip()}'") if equals and "." in key else ():
        try:
            return tomllib.loads(text)
        except tomllib.TOMLDecodeError:
            continue
    raise GolfSwingError(f"--set {change}: write TABLE.KEY=VALUE, as in training.learning_rate=0.001.")


def _merged(base: dict[str, Any], changes: dict[str, Any]) -> dict[str, Any]:
    merged = dict(base)
    for key, value in changes.items():
        both_tables = isinstance(value, dict) and isinstance(base.get(key), dict)
        merged[key] = _merged(base[key], value) if both_tables else value
    return merged
