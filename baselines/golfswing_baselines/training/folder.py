"""A run's folder. Each file is replaced whole, so a kill at any moment loses no more than one epoch."""

import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import tomli_w
from filelock import FileLock, Timeout

from golfswing.cli.console import tell
from golfswing.files.atomic import replacing
from golfswing.files.textfiles import read_json, write_text
from golfswing_baselines.checkpoints.checkpoint import Tensors, read_tensors, write_tensors
from golfswing_baselines.models.config import parse_config
from golfswing_baselines.models.settings import Config
from golfswing_baselines.training.history import Epoch, draw_curves, write_table
from golfswing_schemas.errors import GolfSwingError

_SETTINGS, _STATE, _LOCK = "run.json", "resume.safetensors", ".lock"


@dataclass(frozen=True)
class RunFolder:
    path: Path

    def progress(self) -> tuple[Tensors, list[Epoch]]:
        """The learner's state and the epochs so far. A new run and a finished one have no state."""
        if not (self.path / _STATE).exists():
            return {}, []
        state, header = read_tensors(self.path / _STATE)
        return state, [Epoch(**epoch) for epoch in header]

    def save_progress(self, state: Tensors, history: Sequence[Epoch], metric: str, title: str) -> None:
        self.save_history(history, metric, title)
        write_tensors(self.path / _STATE, state, [epoch.model_dump() for epoch in history])

    def save_history(self, history: Sequence[Epoch], metric: str, title: str) -> None:
        """Windows cannot replace a file that Excel has open. That is no reason to stop training."""
        for name, write in (("history.csv", write_table), ("curves.png", partial(draw_curves, title=title))):
            try:
                with replacing(self.path / name) as staged:
                    write(staged, history, metric)
            except PermissionError:
                tell(
                    f"{self.path / name} cannot be replaced, perhaps because it is open. Close it: the next "
                    "epoch, or the same command again, brings it up to date."
                )


@contextmanager
def claim_folder(path: Path, settings: dict[str, Any], config: Config) -> Iterator[RunFolder]:
    """Yield the run's folder, locked. `settings` and `config` are all that decides a run's result."""
    settings = settings | config.model_dump(mode="json")
    _check_folder(path, settings)
    path.mkdir(parents=True, exist_ok=True)
    try:
        lock = FileLock(path / _LOCK).acquire(blocking=False)
    except Timeout:
        raise GolfSwingError(f"{path}: another process is training there. Give another --out.") from None
    with lock:
        texts = {
            _SETTINGS: json.dumps(settings, indent=2),
            "config.toml": tomli_w.dumps(config.model_dump(exclude_none=True)),
        }
        for name, text in texts.items():
            with replacing(path / name) as staged:
                write_text(staged, text)
        yield RunFolder(path)


def _check_folder(path: Path, settings: dict[str, Any]) -> None:
    """Refuse a folder that holds anything but this very run."""
    if (path / _SETTINGS).is_file():
        stored = read_json(path / _SETTINGS)
        # Settings that an earlier golfswing did not have get their defaults.
        config = parse_config(
            {key: stored[key] for key in Config.model_fields if key in stored}, path / _SETTINGS
        )
        before, now = _flat(stored | config.model_dump(mode="json")), _flat(settings)
        changed = [
            f"{key} was {before.get(key)}, not {now[key]}" for key in now if before.get(key) != now[key]
        ]
        if changed:
            raise GolfSwingError(
                f"{path} holds another run: {'; '.join(changed[:4])}. Give another --out, or remove it."
            )
    elif path.exists() and not (path.is_dir() and all(map(_is_ours, path.iterdir()))):
        raise GolfSwingError(f"{path} holds something else. Give a new or empty folder as --out.")


def _is_ours(path: Path) -> bool:
    """Whether a run that was killed at its very start may have left this."""
    return path.name.startswith((_LOCK, ".partial"))


def _flat(settings: Any, prefix: str = "") -> dict[str, Any]:
    if not isinstance(settings, dict):
        return {prefix.removesuffix("."): settings}
    return {
        name: value for key in settings for name, value in _flat(settings[key], f"{prefix}{key}.").items()
    }
