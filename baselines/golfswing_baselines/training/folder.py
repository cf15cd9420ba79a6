"""A run's folder. Each file is replaced whole, so a kill at any moment loses no more than one epoch."""

import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import tomli_w
from filelock import FileLock, Timeout

from golfswing.files.textfiles import read_json, write_text
from golfswing_baselines.models.settings import Config
from golfswing_baselines.training.history import Epoch, draw_curves, write_table
from golfswing_baselines.weights.checkpoint import (
    MODEL_FILE,
    Origin,
    Tensors,
    read_tensors,
    save_checkpoint,
    write_tensors,
)
from golfswing_schemas.errors import GolfSwingError

_SETTINGS, _STATE, _LOCK, _PARTIAL = "run.json", "resume.safetensors", ".lock", ".partial"


@dataclass(frozen=True)
class RunFolder:
    path: Path

    def progress(self) -> tuple[Tensors, list[Epoch]]:
        """The learner's state and the epochs so far. A new run and a finished one have no state."""
        if not (self.path / _STATE).exists():
            return {}, []
        state, header = read_tensors(self.path / _STATE)
        return state, [Epoch(**epoch) for epoch in header]

    def save_model(self, tensors: Tensors, config: Config, origin: Origin) -> None:
        with self.replacing(MODEL_FILE) as staged:
            save_checkpoint(staged, tensors, config, origin)

    def save_progress(self, state: Tensors, history: Sequence[Epoch], metric: str, title: str) -> None:
        with self.replacing("history.csv") as staged:
            write_table(staged, history, metric)
        with self.replacing("curves.png") as staged:
            draw_curves(staged, history, metric, title)
        with self.replacing(_STATE) as staged:
            write_tensors(staged, state, [epoch.model_dump() for epoch in history])

    @contextmanager
    def replacing(self, name: str) -> Iterator[Path]:
        yield self.path / _PARTIAL
        (self.path / _PARTIAL).replace(self.path / name)


def check_folder(path: Path, settings: dict[str, Any]) -> None:
    """Refuse a folder that holds anything but this very run."""
    if (path / _SETTINGS).is_file():
        before, now = _flat(read_json(path / _SETTINGS)), _flat(json.loads(json.dumps(settings)))
        changed = [
            f"{key} was {before.get(key)}, not {now[key]}" for key in now if before.get(key) != now[key]
        ]
        if changed:
            raise GolfSwingError(
                f"{path} holds another run: {'; '.join(changed[:4])}. Give another --out, or remove it."
            )
    elif path.exists() and (not path.is_dir() or {file.name for file in path.iterdir()} - {_LOCK, _PARTIAL}):
        raise GolfSwingError(f"{path} holds something else. Give a new or empty folder as --out.")


@contextmanager
def claim_folder(path: Path, settings: dict[str, Any], config: Config) -> Iterator[RunFolder]:
    """`settings` are all that decides a run's result."""
    check_folder(path, settings)
    path.mkdir(parents=True, exist_ok=True)
    try:
        lock = FileLock(path / _LOCK).acquire(blocking=False)
    except Timeout:
        raise GolfSwingError(f"{path}: another process is training there. Give another --out.") from None
    with lock:
        folder = RunFolder(path)
        texts = {
            _SETTINGS: json.dumps(settings, indent=2),
            "config.toml": tomli_w.dumps(config.model_dump(exclude_none=True)),
        }
        for name, text in texts.items():
            with folder.replacing(name) as staged:
                write_text(staged, text)
        yield folder


def _flat(settings: Any, prefix: str = "") -> dict[str, Any]:
    if not isinstance(settings, dict):
        return {prefix.removesuffix("."): settings}
    return {
        name: value for key in settings for name, value in _flat(settings[key], f"{prefix}{key}.").items()
    }
