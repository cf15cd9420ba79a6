"""Our checkpoints: one safetensors file, whose header holds the configuration and the weights' origin."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError
from safetensors.torch import save_file
from torch import Tensor

from golfswing.files.atomic import replacing
from golfswing_baselines.checkpoints.header import (
    KEY,
    Origin,
    find_checkpoint,
    opened_tensors,
    read_header,
)
from golfswing_baselines.models.base import Model
from golfswing_baselines.models.config import build_model, parse_config
from golfswing_baselines.models.settings import Config
from golfswing_schemas.errors import GolfSwingError

Tensors = dict[str, Tensor]


@dataclass(frozen=True, eq=False)
class Trained:
    """A model that is ready to predict."""

    model: Model[Any]
    origin: Origin
    path: Path

    @property
    def config(self) -> Config:
        config: Config = self.model.config
        return config

    def __str__(self) -> str:
        return f"{self.config.model} ({self.config.part}), {self.origin}"


def write_tensors(path: Path, tensors: Mapping[str, Tensor], header: object) -> None:
    """Write a safetensors file, whole or not at all, with `header` as JSON in it."""
    plain = {name: tensor.detach().cpu().contiguous() for name, tensor in tensors.items()}
    try:
        with replacing(path) as staged:
            save_file(plain, staged, {KEY: json.dumps(header)})
    except SafetensorError as error:
        raise GolfSwingError(f"{path}: cannot be written ({error}). Is the disk full?") from None


def read_tensors(path: Path) -> tuple[Tensors, Any]:
    """With the header that `write_tensors` gave it; None for another program's file."""
    with opened_tensors(path, "pt") as file:
        header = json.loads((file.metadata() or {}).get(KEY, "null"))
        # Copies, so that the file is not kept mapped: Windows could not replace it.
        return {name: file.get_tensor(name).clone() for name in file.offset_keys()}, header


def save_checkpoint(path: Path, tensors: Mapping[str, Tensor], config: Config, origin: Origin) -> None:
    """Write a network's tensors as one of our checkpoints, in the place of any file at `path`."""
    write_tensors(path, tensors, {"config": config.model_dump(), "origin": origin.model_dump()})


def save_compact(checkpoint: Path, out: Path, origin: Origin) -> None:
    """A copy to ship, with its matrices in half precision. A norm's variance could not be stored so."""
    tensors, header = read_tensors(checkpoint)
    tensors |= {name: tensor.half() for name, tensor in tensors.items() if tensor.ndim > 1}
    write_tensors(out, tensors, header | {"origin": origin.model_dump()})


def load_checkpoint(name: str | Path, device: torch.device | str = "cpu") -> Trained:
    """Load a checkpoint, a run's folder or a model's name (see `find_checkpoint`), ready to predict."""
    path = find_checkpoint(name)
    header = read_header(path)
    tensors, config = read_tensors(path)[0], parse_config(header.config, path)
    with torch.device("meta"):
        outline = build_model(config)
    tensors = outline.upgraded(tensors)
    if shapes_of(tensors) != shapes_of(outline.network.state_dict()):
        raise GolfSwingError(f"{path}: its tensors do not fit its own configuration. Copy it again.")
    return Trained(with_weights(config, tensors, device), header.origin, path)


def with_weights(config: Config, tensors: Tensors, device: torch.device | str) -> Model[Any]:
    """The model of `config` with these weights, ready to predict."""
    model = build_model(config)
    model.network.load_state_dict(tensors)
    return model.placed_on(device).eval()


def shapes_of(tensors: Mapping[str, Tensor]) -> dict[str, tuple[int, ...]]:
    return {name: tuple(tensor.shape) for name, tensor in tensors.items()}


def expected_shapes(config: Config) -> dict[str, tuple[int, ...]]:
    """Costs no memory, however large the model."""
    with torch.device("meta"):
        return shapes_of(build_model(config).network.state_dict())
