"""Our checkpoints: one safetensors file, whose header holds the configuration and the weights' origin."""

import json
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from pydantic import Field
from safetensors import SafetensorError, safe_open
from safetensors.torch import save_file
from torch import Tensor

from golfswing.files.atomic import replacing
from golfswing.files.textfiles import require_file
from golfswing_baselines.models.base import Model
from golfswing_baselines.models.config import build_model, parse_config
from golfswing_baselines.models.registry import MODELS, folded_name, shipped_weights
from golfswing_baselines.models.settings import Config
from golfswing_schemas.base import Frozen, validate
from golfswing_schemas.errors import GolfSwingError
from golfswing_schemas.manifest import Manifest

Tensors = dict[str, Tensor]

SUFFIX = ".safetensors"
MODEL_FILE = f"model{SUFFIX}"
#: Where `train` puts a model's run unless told otherwise, and so where a model's bare name is looked up.
RUNS = Path("runs")
_KEY = "golfswing"


class Origin(Frozen):
    """Where weights came from."""

    #: The identity of the release that they were trained on; None if they were converted.
    dataset: str | None = None
    subjects: tuple[str, ...] = ()
    seed: int | None = None
    #: Which epoch this is, and why it was kept.
    choice: str = ""
    #: The weights that were converted or fine-tuned.
    source: str | None = None
    #: The subjects that the source was trained on, by the identity of their release.
    inherited: dict[str, tuple[str, ...]] = Field(default_factory=dict)

    @property
    def all_subjects(self) -> dict[str, tuple[str, ...]]:
        """Everyone that these weights or their sources were trained on, by the identity of the release."""
        if self.dataset is None:
            return self.inherited
        subjects = {*self.subjects, *self.inherited.get(self.dataset, ())}
        return self.inherited | {self.dataset: tuple(sorted(subjects))}

    def saw(self, manifest: Manifest, subjects: Collection[str]) -> list[str]:
        """Those of a release's subjects that were trained on, in any version of it or under another name."""
        seen = {
            subject
            for identity, trained in self.all_subjects.items()
            if identity.startswith(f"{manifest.name}@") or manifest.fingerprint[:12] in identity
            for subject in trained
        }
        return sorted(seen & set(subjects))

    def __str__(self) -> str:
        if self.dataset is None:
            return f"converted from {self.source}"
        start = f", starting from {self.source}" if self.source else ""
        return f"trained on {self.dataset}{start}; {self.choice}"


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
            save_file(plain, staged, {_KEY: json.dumps(header)})
    except SafetensorError as error:
        raise GolfSwingError(f"{path}: cannot be written ({error}). Is the disk full?") from None


def read_tensors(path: Path) -> tuple[Tensors, Any]:
    """With the header that `write_tensors` gave it; None for another program's file."""
    require_file(path)
    try:
        with safe_open(path, "pt") as file:
            header = json.loads((file.metadata() or {}).get(_KEY, "null"))
            # Copies, so that the file is not kept mapped: Windows could not replace it.
            return {name: file.get_tensor(name).clone() for name in file.offset_keys()}, header
    except (SafetensorError, ValueError) as error:
        raise GolfSwingError(f"{path}: not a whole safetensors file ({error}). Copy it again.") from None


def save_checkpoint(path: Path, tensors: Mapping[str, Tensor], config: Config, origin: Origin) -> None:
    """Write a network's tensors as one of our checkpoints, in the place of any file at `path`."""
    write_tensors(path, tensors, {"config": config.model_dump(), "origin": origin.model_dump()})


def find_checkpoint(name: str | Path) -> Path:
    """`name` is a file, a run's folder, or a model's name: its default run, or else its own weights."""
    path = Path(name)
    if path.is_file():
        return path
    if (path / MODEL_FILE).is_file():
        return path / MODEL_FILE
    if (model := folded_name(str(name))) in MODELS:
        if (RUNS / model / MODEL_FILE).is_file():
            return RUNS / model / MODEL_FILE
        if weights := shipped_weights(model):
            return weights
        raise GolfSwingError(
            f"There is no trained {model} in {RUNS / model}, and it comes with no weights. "
            f"Run `golfswing-baseline train {model}`, or give the path of a checkpoint."
        )
    lack = f"it holds no {MODEL_FILE}" if path.is_dir() else "no such file or folder"
    raise GolfSwingError(f"{path}: {lack}. Give a checkpoint, a run's folder, or one of {', '.join(MODELS)}.")


def load_checkpoint(name: str | Path, device: torch.device | str = "cpu") -> Trained:
    """Load a checkpoint, a run's folder or a model's name (see `find_checkpoint`), ready to predict."""
    path = find_checkpoint(name)
    tensors, header = read_tensors(path) if path.suffix.lower() == SUFFIX else ({}, None)
    if not isinstance(header, dict) or not isinstance(header.get("config"), dict):
        raise GolfSwingError(
            f"{path}: not a golfswing checkpoint. Put it through `golfswing-baseline convert` first."
        )
    config = parse_config(header["config"], path)
    with torch.device("meta"):
        outline = build_model(config)
    tensors = outline.upgraded(tensors)
    if shapes_of(tensors) != shapes_of(outline.network.state_dict()):
        raise GolfSwingError(f"{path}: its tensors do not fit its own configuration. Copy it again.")
    origin = validate(Origin, header.get("origin"), path)
    return Trained(with_weights(config, tensors, device), origin, path)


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
