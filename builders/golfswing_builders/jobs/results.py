"""A unit's result as JSON, from which it comes back exactly. A path cannot be stored: it may hold a name."""

import base64
import zlib
from typing import Any, TypeVar

import msgspec
import numpy as np
from pydantic import BaseModel

Result = TypeVar("Result")


def to_json(result: object) -> str:
    return msgspec.json.encode(result, enc_hook=_plain).decode()


def from_json(text: str, kind: type[Result]) -> Result:
    return msgspec.json.decode(text, type=kind, dec_hook=_rich)


def _plain(value: object) -> Any:
    if isinstance(value, BaseModel):
        return value.model_dump()
    if isinstance(value, np.generic):
        return value.item()
    if isinstance(value, np.ndarray) and not value.dtype.hasobject:
        return [value.dtype.str, value.shape, base64.b64encode(zlib.compress(value.tobytes())).decode()]
    raise TypeError(f"a {type(value).__name__} cannot be part of a result")


def _rich(kind: Any, data: Any) -> Any:
    if isinstance(data, dict):
        return kind.model_validate(data)
    dtype, shape, packed = data
    return np.frombuffer(zlib.decompress(base64.b64decode(packed)), dtype).reshape(shape).copy()
