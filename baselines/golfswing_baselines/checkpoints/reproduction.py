"""Checkpoints scored as the authors scored theirs, beside what they published."""

from dataclasses import dataclass
from pathlib import Path

import torch

from golfswing.files.textfiles import read_toml
from golfswing.labels import Labels, concatenate
from golfswing_baselines.checkpoints.checkpoint import Trained, load_checkpoint, with_weights
from golfswing_baselines.checkpoints.convert import convert_checkpoint
from golfswing_baselines.checkpoints.header import SUFFIX
from golfswing_baselines.data.frames import Frames
from golfswing_baselines.inference.prediction import lifted_spans, predict
from golfswing_baselines.inference.scoring import measure
from golfswing_baselines.models.config import load_preset
from golfswing_baselines.models.mixste.model import MixSTELifter, on_screen
from golfswing_eval import main_metric, paper_windows
from golfswing_schemas.errors import GolfSwingError

_PUBLISHED = Path(__file__).with_name("published.toml")
_SUFFIXES = (".pth", ".bin", SUFFIX)


@dataclass(frozen=True)
class Comparison:
    model: str
    part: str
    metric: str
    ours: float | None
    #: None if the authors have no such model, of that size.
    published: float | None


def list_checkpoints(folder: Path) -> list[Path]:
    """The files anywhere below `folder` that are named like checkpoints."""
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
    if isinstance(model := trained.model, MixSTELifter):
        columns = _lifted_in_windows(model, frames)
    else:
        columns = predict(model, frames)
    ours = measure(config, columns, frames, **({"counting": "paper"} if config.task == "pose3d" else {}))
    published = read_toml(_PUBLISHED).get(config.model, {}).get(config.part, {})
    if published and config.network != load_preset(config.model, "paper", config.part).network:
        published = {}
    metrics = published or [main_metric(config.task)]
    return [Comparison(config.model, config.part, name, ours[name], published.get(name)) for name in metrics]


def _lifted_in_windows(model: MixSTELifter, frames: Frames) -> Labels:
    """A row for each slot of each of the authors' windows: a frame that lies in two is predicted twice."""
    labels, indices, parts = frames.labels, frames.target_of(model.config).point_indices, []
    if model.config.network.frames != paper_windows(1).shape[1]:
        return predict(model, frames)
    for span in lifted_spans(frames):
        size_px = labels["width"][span.start], labels["height"][span.start]
        for rows in span.start + paper_windows(span.stop - span.start):
            points = on_screen(labels["keypoints_2d"][rows][:, indices], *size_px)
            parts.append({"id": labels["id"][rows], "keypoints_3d": model.lift_window(points)})
    return concatenate(parts)
