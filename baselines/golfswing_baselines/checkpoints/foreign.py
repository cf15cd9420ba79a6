"""Other programs' checkpoints, read without running any code that is pickled in them."""

import pickle
import re
import zipfile
from collections import OrderedDict
from dataclasses import dataclass
from pathlib import Path
from types import SimpleNamespace
from typing import IO, Any

import torch
from torch import Tensor

from golfswing.files.textfiles import require_file
from golfswing.store.files import file_sha256
from golfswing_baselines.checkpoints.checkpoint import Tensors, read_tensors
from golfswing_baselines.checkpoints.header import SUFFIX
from golfswing_schemas.errors import GolfSwingError


@dataclass(frozen=True, eq=False)
class Foreign:
    tensors: Tensors
    #: The name of the first keypoint, if the file tells it. That shows whose 17 points a model has.
    first_point: str | None
    #: Says which file this was without its name, which may hold a person's.
    source: str


class _Inert(dict[Any, Any]):
    """Stands for every class and function that a pickle names, but those that make tensors."""

    def __init__(self, *arguments: object, **keywords: object) -> None:
        pass

    def _ignore(self, *arguments: object) -> None:
        pass

    def __call__(self, *arguments: object) -> "_Inert":
        return _Inert()

    def __hash__(self) -> int:  # type: ignore[override]
        return id(self)

    __setstate__ = append = extend = add = _ignore


class _Unpickler(pickle.Unpickler):
    """torch's own safe loader refuses the logs and random states that lie beside the authors' weights."""

    def find_class(self, module: str, name: str) -> Any:
        # A pickle can set attributes on what it is given, so it gets nothing that outlives it.
        makers = {
            "collections.OrderedDict": lambda *items: OrderedDict(*items),
            "torch._utils._rebuild_tensor_v2": lambda *layout: _tensor(*layout[:4]),
            "torch._utils._rebuild_parameter": lambda tensor, *_: tensor,
        }
        return makers.get(f"{module}.{name}") or type("Inert", (_Inert,), {})


def _tensor(storage: Any, offset: int, shape: tuple[int, ...], strides: tuple[int, ...]) -> Tensor:
    return torch.empty(0, dtype=storage.dtype).set_(storage).as_strided(shape, strides, offset)


def _load(file: IO[bytes], **options: Any) -> Any:
    return _Unpickler(file, **options).load()


def _unpickled(path: Path) -> Any:
    pickler = SimpleNamespace(__name__=__name__, Unpickler=_Unpickler, load=_load)
    try:
        with path.open("rb") as file:
            start = file.read(4)
        if start == b"PK\x03\x04":
            with zipfile.ZipFile(path) as archive:
                # torch would hand such an archive to TorchScript, past our unpickler.
                if any(name.lower().endswith("constants.pkl") for name in archive.namelist()):
                    raise ValueError("it is a TorchScript program")
        elif not start.startswith(b"\x80"):
            raise ValueError("it does not start like one")
        return torch.load(path, "cpu", pickler, weights_only=False)
    except Exception as error:  # A damaged pickle can raise anything.
        reason = str(error).partition("\n")[0][:120]
        raise GolfSwingError(
            f"{path}: not a whole PyTorch checkpoint ({reason}). Download it again."
        ) from None


def read_foreign(path: Path) -> Foreign:
    """An MMEngine checkpoint, a lifter's .bin, or bare tensors as .pth or .safetensors."""
    require_file(path)
    content = read_tensors(path)[0] if path.suffix.lower() == SUFFIX else _unpickled(path)
    tables = [_inside(content, key) for key in ("state_dict", "model_pos", "model")] + [content]
    for table in tables:
        entries = table.items() if isinstance(table, dict) else ()
        if tensors := {_renamed(str(name)): value for name, value in entries if isinstance(value, Tensor)}:
            first = _inside(content, "meta", "dataset_meta", "keypoint_id2name", 0)
            source = f"the file with SHA-256 {file_sha256(path)[:12]}"
            return Foreign(tensors, first if isinstance(first, str) else None, source)
    raise GolfSwingError(f"{path}: it holds no weights, by themselves or as `state_dict` or `model_pos`.")


def _inside(content: Any, *keys: object) -> Any:
    for key in keys:
        content = content.get(key) if isinstance(content, dict) else None
    return content


def _renamed(name: str) -> str:
    """Without DataParallel's prefix, and with today's name for MMPose's head."""
    return re.sub(r"^keypoint_head\.", "head.", name.removeprefix("module."))
