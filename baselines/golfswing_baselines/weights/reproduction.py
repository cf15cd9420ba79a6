"""Checkpoints scored as the authors scored theirs, beside what they published."""

from dataclasses import dataclass
from pathlib import Path

import torch

from golfswing.files.textfiles import read_toml
from golfswing_baselines.config import load_preset
from golfswing_baselines.frames import Frames
from golfswing_baselines.prediction import predict
from golfswing_baselines.scoring import METRICS, measure
from golfswing_baselines.weights.checkpoint import SUFFIX, Trained, load_checkpoint, with_weights
from golfswing_baselines.weights.convert import convert_checkpoint
from golfswing_schemas.errors import GolfSwingError

_SUFFIXES = (".pth", ".bin", SUFFIX)


@dataclass(frozen=True)
class Comparison:
    model: str
    part: str
    metric: str
    ours: float
    #: None if the authors have no such model, of that size.
    published: float | None


def list_checkpoints(folder: Path) -> list[Path]:
    paths = sorted(path for path in folder.rglob("*") if path.suffix.lower() in _SUFFIXES)
    # macOS puts a "._" file beside each file that it copies to another system.
    paths = [path for path in paths if path.is_file() and not path.name.startswith(("._", "resume."))]
    if not paths:
        raise GolfSwingError(f"{folder}: not a folder with checkpoints ({', '.join(_SUFFIXES)}) in it.")
    return paths


def open_any(path: Path, device: torch.device) -> Trained:
    """One of the authors' files, or one of ours."""
    if path.suffix.lower() == SUFFIX:
        return load_checkpoint(path, device)
    tensors, config, origin = convert_checkpoint(path)
    return Trained(with_weights(config, tensors, device), origin, path)


def compare(trained: Trained, frames: Frames) -> list[Comparison]:
    """With true boxes and true 2D, and for 3D with the authors' way of counting."""
    config = trained.config
    protocol = {"protocol": "paper"} if config.task == "pose3d" else {}
    ours = measure(config, predict(trained.model, frames), frames, **protocol)
    published = (
        read_toml(Path(__file__).with_name("published.toml")).get(config.model, {}).get(config.part, {})
    )
    if published and config.network != load_preset(config.model, "paper", config.part).network:
        published = {}
    metrics = published or [METRICS[config.task]]
    return [Comparison(config.model, config.part, name, ours[name], published.get(name)) for name in metrics]
