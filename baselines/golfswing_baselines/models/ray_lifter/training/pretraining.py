"""Make the ray lifter's weights from nothing. `make ray-lifter` runs this, and the same command resumes it.

python -m golfswing_baselines.models.ray_lifter.training.pretraining OUT
"""

import math
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from functools import cache, partial
from pathlib import Path
from typing import Annotated, Any

import numpy as np
import torch
import typer

from golfswing.cli.progress import with_bar
from golfswing.files.atomic import replacing
from golfswing_baselines.checkpoints.checkpoint import save_compact
from golfswing_baselines.checkpoints.header import MODEL_FILE, Origin
from golfswing_baselines.models.base import Batch, Model
from golfswing_baselines.models.config import load_preset
from golfswing_baselines.models.ray_lifter.training.model_errors import clip_with_model_errors
from golfswing_baselines.models.ray_lifter.training.windows import Clip, Swings, Windows
from golfswing_baselines.training.data import TrainingData
from golfswing_baselines.training.epochs import epoch_size
from golfswing_baselines.training.history import kept_epoch
from golfswing_baselines.training.loop import fit
from golfswing_baselines.video.models import load_models
from golfswing_builders.simulator import training_swing, true_keypoints

_DATA = "training golfers of the simulator (simulated data)"
_VALIDATION, _FPS = ("other simulated golfers",), 120
#: The share of windows that have mobile-pose's errors, and of the golfers that validate.
_FILMED_SHARE, _VALIDATION_SHARE = 0.22, 0.05
#: mobile-pose was trained on none of these golfers.
_FIRST_FILMED = 4_000_000
_VALIDATION_WINDOWS = 2000


def exact_clip(number: int) -> Clip:
    swing = training_swing(number)
    return Clip(true_keypoints(swing, np.arange(0, swing.duration_s, 1 / _FPS)).astype(np.float32), _FPS)


def kept_clip(folder: Path, pose: Path | None, number: int) -> Clip:
    """A filmed clip. It is kept in the folder, as filming is slow."""
    if not (path := folder / f"{number}.npz").exists():
        with replacing(path) as staged, staged.open("wb") as file:
            np.savez(file, **clip_with_model_errors(number, _engine(pose))._asdict())
    with np.load(path) as stored:
        return Clip(**stored)


@cache
def _engine(pose: Path | None) -> Any:
    return load_models(pose).engine


def clips(make: Callable[[int], Clip], first: int, count: int, workers: int) -> list[Clip]:
    with ProcessPoolExecutor(max(workers, 1)) as pool:
        numbers = range(first, first + count)
        made = pool.map(make, numbers, chunksize=8) if workers else map(make, numbers)
        return list(with_bar(made, "Golfers", count, transient=True))


def windows(exact: Sequence[Clip], filmed: Sequence[Clip], config: Any) -> Windows:
    repeats = round(len(exact) * _FILMED_SHARE / (1 - _FILMED_SHARE))
    rows = np.concatenate([np.arange(len(exact)), len(exact) + np.arange(repeats) % len(filmed)])
    return Windows.of(Swings.of([*exact, *filmed]), config, rows)


@torch.no_grad()
def validate(batch: Batch, model: Model[Any]) -> float:
    """The mean error of the poses' shape, in millimetres, with the same augmentation each time."""
    with torch.random.fork_rng():
        torch.manual_seed(0)
        return 1000 * float(model({name: model.tensor(values) for name, values in batch.items()})["shape"])


def main(
    out: Annotated[Path, typer.Argument(help="A folder. The result is its weights.safetensors.")],
    golfers: Annotated[int, typer.Option(min=10, help="How many swings are drawn.")] = 8000,
    videos: Annotated[int, typer.Option(min=10, help="How many more mobile-pose is run on.")] = 900,
    pose: Annotated[Path | None, typer.Option(help="Another mobile-pose than the shipped one.")] = None,
    workers: Annotated[int, typer.Option(min=0, help="Processes that draw swings and windows.")] = 0,
    changes: Annotated[list[str] | None, typer.Option("--set", help="As for `train`.")] = None,
) -> None:
    config = load_preset("ray-lifter", str(Path(__file__).with_name("pretrain.toml")), None, changes or ())
    (out / "filmed").mkdir(parents=True, exist_ok=True)
    filmed = clips(partial(kept_clip, out / "filmed", pose), _FIRST_FILMED, videos, workers)
    exact = clips(exact_clip, 0, golfers, workers)
    few_exact, few_filmed = (math.ceil(_VALIDATION_SHARE * count) for count in (golfers, videos))
    training = windows(exact[few_exact:], filmed[few_filmed:], config)
    validation = windows(exact[:few_exact], filmed[:few_filmed], config)
    torch.manual_seed(0)
    batch = validation.__getitems__(np.arange(_VALIDATION_WINDOWS) % len(validation))
    data = TrainingData(_DATA, lambda *_: training, "shape_mm", partial(validate, batch), _VALIDATION)
    history = fit(config, data, out / "run", workers=workers) or []
    samples = kept_epoch(history) * epoch_size(0, config.training)
    origin = Origin(dataset=_DATA, choice=f"after {samples:,} windows")
    save_compact(out / "run" / MODEL_FILE, out / "weights.safetensors", origin)


if __name__ == "__main__":
    torch.set_flush_denormal(True)  # A CPU is very slow with such numbers.
    typer.run(main)
