"""What the pydantic schemas share: frozen values, common field types, and errors in a user's words."""

import re
from typing import TYPE_CHECKING, Annotated, Any, Literal, TypeVar

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    ValidationError,
    model_validator,
)

from golfswing_schemas.errors import Problems, suggest

if TYPE_CHECKING:
    import numpy as np


class Frozen(BaseModel):
    # A command uses few of the models, so each validator is built when it is first needed.
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _refuse_unknown_keys(cls, data: Any) -> Any:
        if isinstance(data, dict) and cls.model_config["extra"] == "forbid":
            unknown = [str(key) for key in data if key not in cls.model_fields]
            if unknown:
                raise ValueError(
                    " ".join(f"unknown key '{key}'. {suggest(key, cls.model_fields)}" for key in unknown)
                )
        return data


def _lower(value: Any) -> Any:
    return value.strip().lower() if isinstance(value, str) else value


AnyCase = BeforeValidator(_lower)


def _distinct(table: Any) -> Any:
    first: dict[object, object] = {}
    for key in table if isinstance(table, dict) else ():
        if first.setdefault(_lower(key), key) != key:
            raise ValueError(f"'{first[_lower(key)]}' and '{key}' are the same name. Keep one")
    return table


#: For a dict with `AnyCase` keys, in which one entry would take another's place.
DistinctKeys = BeforeValidator(_distinct)


def _shaped(pattern: str, rule: str) -> AfterValidator:
    compiled = re.compile(pattern)

    def check(text: str) -> str:
        if not compiled.fullmatch(text):
            raise ValueError(f"{text!r} is not allowed here: {rule}")
        return text

    return AfterValidator(check)


def _no_device(name: str) -> str:
    if re.match(r"(con|prn|aux|nul|(com|lpt)[0-9¹²³])(\.|\Z)", name, re.IGNORECASE):
        raise ValueError(f"{name!r} is not allowed here: Windows reserves it, and no file can have that name")
    return name


Vector2 = tuple[float, float]
Vector3 = tuple[float, float, float]
Axis = Annotated[Literal["x", "y", "z", "-x", "-y", "-z"], AnyCase]
Origin = Annotated[Literal["recorded", "simulated"], AnyCase]
# A pickle or a file name can hold lone surrogates, which cannot be written as UTF-8.
_LABEL = r"(?! )[^\x00-\x1f\x7f\ud800-\udfff]{1,100}(?<! )"
Label = Annotated[str, _shaped(_LABEL, "use 1 to 100 characters on one line, with no space at either end")]
# These three become folder or file names.
ReleaseName = Annotated[
    str,
    _shaped(r"\w([\w.-]{0,78}\w)?", "use up to 80 letters and digits, with '_', '-' or '.' between them"),
    AfterValidator(_no_device),
]
Version = Annotated[
    str, _shaped(r"(0|[1-9][0-9]{0,8})(\.(0|[1-9][0-9]{0,8})){2}", 'write three numbers, such as "1.0.0"')
]
SplitName = Annotated[
    str,
    AnyCase,
    _shaped(
        r"(?!all\Z)[a-z][a-z0-9_]{0,39}", "use a-z, digits and '_', such as train or test (but not 'all')"
    ),
    AfterValidator(_no_device),
]


def axis_vector(axis: Axis) -> "np.ndarray":
    """The unit vector of "x", "-y" and the like."""
    import numpy as np  # Here, so that `--help` does without it.

    vector = np.zeros(3)
    vector["xyz".index(axis[-1])] = -1 if axis[0] == "-" else 1
    return vector


def is_label(value: object) -> bool:
    """Whether it can name a subject, a trial or a camera."""
    return isinstance(value, str) and bool(re.fullmatch(_LABEL, value))


Model = TypeVar("Model", bound=BaseModel)


def validate(model: type[Model], data: object, source: object) -> Model:
    """`data` as a `model`, or a `GolfSwingError` that names `source` and every wrong item."""
    problems = Problems()
    try:
        return model.model_validate(data)
    except ValidationError as error:
        for item in error.errors():
            if item["type"] == "too_short" and len(item["input"]) >= item["ctx"]["min_length"]:
                continue  # It is short only because of wrong entries, which have their own errors.
            # Entries of lists are counted from 1, as a person reading the file would.
            path = "".join(
                f"[{p + 1}]" if isinstance(p, int) else f".{p}" for p in item["loc"] if p != "[key]"
            )
            message = item["msg"].removeprefix("Value error, ")
            if item["type"] == "missing":
                message = "required, but not given"
            elif item["type"] != "value_error" and isinstance(item["input"], str | int | float):
                message += f", not {item['input']!r}"
            problems.add(f"{path.lstrip('.')}: {message}" if path else message)
        problems.raise_if_any(source)
        raise
