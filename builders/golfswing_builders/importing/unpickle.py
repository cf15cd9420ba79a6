"""Reading an npz of pickled dicts without running anything in it.

The pickle never reaches numpy's own constructors, which trust their arguments and can be made to read
memory as objects. It fills two inert classes instead, and numbers are then taken from their bytes.
"""

import io
import pickle
import pickletools
import re
import zipfile
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from golfswing_builders.importing.files import ZIP_ERRORS, Files
from golfswing_schemas import limits
from golfswing_schemas.errors import GolfSwingError

_MAX_STEPS = 2_000_000


class _Dtype:
    def __init__(self, code: str, *_flags: object) -> None:
        if not re.fullmatch(r"[biufUSO]\d{1,4}", code):
            raise pickle.UnpicklingError(f"it holds an array of the type {code!r}")
        self.code, self.byte_order = code, "="

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        self.byte_order = {"<": "<", ">": ">"}.get(state[1], "=")


class PickledArray:
    """`value` is an array of numbers or text; for an array of objects, its one item or the list of them."""

    value: Any = None

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        shape, dtype, fortran, data = state[-4:]
        if dtype.code.startswith("O"):
            self.value = data if shape else data[0]
        else:
            self.value = _from_bytes(data, dtype, shape, "F" if fortran else "C")


def plain(value: object) -> Any:
    """One level of a loaded pickle, with an array in place of its stand-in."""
    return value.value if isinstance(value, PickledArray) else value


def _from_bytes(data: bytes, dtype: _Dtype, shape: tuple[int, ...], order: Any) -> NDArray[Any]:
    # frombuffer itself refuses to make objects.
    return np.frombuffer(data, dtype.byte_order + dtype.code).reshape(shape, order=order)


def _buffered_array(*arguments: Any) -> PickledArray:
    array = PickledArray()
    array.value = _from_bytes(*arguments)
    return array


_ADMITTED: dict[str, Callable[..., object]] = {
    "numpy.dtype": _Dtype,
    "numpy.ndarray": lambda _shape: PickledArray(),
    "numpy.core.multiarray._reconstruct": lambda *_: PickledArray(),
    "numpy.core.multiarray.scalar": lambda dtype, data: _from_bytes(data, dtype, (), "C").item(),
    "numpy.core.numeric._frombuffer": _buffered_array,
    "_codecs.encode": lambda text, _encoding: text.encode("latin-1"),  # Protocol 2 writes bytes so.
    "collections.OrderedDict": lambda: {},
    "collections.defaultdict": lambda *_: {},
    "builtins.dict": lambda: {},
    "builtins.list": lambda: [],
}


class _Unpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        make = _ADMITTED.get(f"{module.replace('numpy._core.', 'numpy.core.')}.{name}")
        if make is None:
            raise pickle.UnpicklingError(f"it asks to run {f'{module}.{name}'[:80]!r}")
        # A fresh function, as a pickle can set attributes on whatever it is given.
        return lambda *arguments: make(*arguments)


def read_pickled_npz(files: Files, name: str) -> dict[str, Any]:
    """The pickled members by name. Arrays within them are `PickledArray`s: see `plain`."""
    where, data = files.where / name, files.read(name)
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            limits.IMPORT_FILE_BYTES.check(sum(info.file_size for info in archive.infolist()), where)
            members = {
                info.filename: archive.open(info).read(info.file_size + 1) for info in archive.infolist()
            }
    except ZIP_ERRORS as error:
        raise GolfSwingError(
            f"{where}: not an npz file, or a damaged one ({error}). Copy it again."
        ) from None

    loaded = {}
    for member, content in members.items():
        try:
            loaded[member.removesuffix(".npy")] = _load(content)
        except Exception as error:  # A malformed pickle can raise nearly anything.
            raise GolfSwingError(
                f"{where}: {member} is refused, and nothing in it was run: {error}. Only dicts, lists, text, "
                "numbers and numpy arrays are read. Get the file again from its source."
            ) from None
    return loaded


def _load(npy: bytes) -> Any:
    """None for a member that is no pickle."""
    file = io.BytesIO(npy)
    short = np.lib.format.read_magic(file) == (1, 0)
    read_header = np.lib.format.read_array_header_1_0 if short else np.lib.format.read_array_header_2_0
    _, _, dtype = read_header(file)
    return load_pickle(file.read()) if dtype.hasobject else None


def load_pickle(content: bytes) -> Any:
    """Dicts, lists, text, numbers and numpy arrays, with no code run. Anything else raises."""
    # The unpickler would allocate whatever a length or a memo index claims; genops only reads.
    for step, (opcode, argument, _) in enumerate(pickletools.genops(content)):
        if step > _MAX_STEPS or (opcode.name.endswith("PUT") and int(argument or 0) > _MAX_STEPS):
            raise pickle.UnpicklingError(f"it is past the limit of {_MAX_STEPS:,} items")
    return plain(_Unpickler(io.BytesIO(content)).load())
