"""Make the ray lifter's weights from nothing. `make ray-lifter` runs this, and the same command resumes it.

python -m golfswing_baselines.models.ray_lifter.training.pretraining OUT
"""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Annotated, Any

import numpy as np
import torch
import typer

from golfswing.files.atomic import replacing
from golfswing_baselines.checkpoints.header import Origin
from golfswing_baselines.inference.prediction import with_progress
from golfswing_baselines.models.base import Batch, Model
from golfswing_baselines.models.config import load_preset
from golfswing_baselines.models.ray_lifter.training.mistakes import filmed_clip
from golfswing_baselines.models.ray_lifter.training.windows import Clip, Swings, Windows
from golfswing_baselines.training.data import TrainingData
from golfswing_baselines.training.epochs import epoch_size
from golfswing_baselines.training.history import kept_epoch
from golfswing_baselines.training.loop import fit
from golfswing_baselines.training.shipping import save_compact
from golfswing_baselines.video.models import load_models
from golfswing_builders.simulator import training_swing, true_keypoints

_DATA = "training golfers of the simulator (simulated data)"
_FPS, _GOLFERS_AN_EPOCH = 120, 600
#: The share of windows that have mobile-pose's mistakes, and of filmed golfers that validate.
_FILMED_SHARE, _VALIDATION_SHARE = 0.35, 0.06
#: mobile-pose was trained on none of these golfers.
_FIRST_FILMED, _FIRST_VALIDATION = 4_000_000, 5_000_000
_VALIDATION_WINDOWS = 2000


def exact_clips(first: int, count: int) -> list[Clip]:
    swings = map(training_swing, range(first, first + count))
    return [Clip(true_keypoints(swing, np.arange(0, swing.duration_s, 1 / _FPS)), _FPS) for swing in swings]


def filmed_clips(folder: Path, count: int) -> list[Clip]:
    """Each is kept in the folder, as filming is slow."""
    engine, clips = load_models().engine, []
    folder.mkdir(parents=True, exist_ok=True)
    for number in with_progress(range(_FIRST_FILMED, _FIRST_FILMED + count), "Filming"):
        path = folder / f"{number}.npz"
        if engine and not path.exists():
            with replacing(path) as staged, staged.open("wb") as file:
                np.savez(file, **filmed_clip(number, engine)._asdict())
        with np.load(path) as stored:
            clips.append(Clip(**stored))
    return clips


def windows(exact: Sequence[Clip], filmed: Sequence[Clip], config: Any) -> Windows:
    repeats = round(len(filmed) * (1 - _FILMED_SHARE) / _FILMED_SHARE)
    rows = np.concatenate([np.arange(repeats) % len(exact), len(exact) + np.arange(len(filmed))])
    return Windows.of(Swings.of([*exact, *filmed]), config, rows)


def examples(filmed: Sequence[Clip], model: Model[Any], epoch: int) -> Windows:
    """The filmed golfers, and others that are new in each epoch."""
    return windows(exact_clips(epoch * _GOLFERS_AN_EPOCH, _GOLFERS_AN_EPOCH), filmed, model.config)


@torch.no_grad()
def validate(batch: Batch, model: Model[Any]) -> float:
    """The mean error of the poses' shape, in millimetres, with the same augmentation each time."""
    with torch.random.fork_rng():
        torch.manual_seed(0)
        return 1000 * float(model({name: model.tensor(values) for name, values in batch.items()})["shape"])


def main(
    out: Annotated[Path, typer.Argument(help="A folder. The result is its weights.safetensors.")],
    videos: Annotated[int, typer.Option(min=10, help="How many swings mobile-pose is run on.")] = 900,
    workers: Annotated[int, typer.Option(min=0, help="Processes that draw windows.")] = 0,
    changes: Annotated[list[str] | None, typer.Option("--set", help="As for `train`.")] = None,
) -> None:
    config = load_preset("ray-lifter", str(Path(__file__).with_name("pretrain.toml")), None, changes or ())
    filmed, held_out = filmed_clips(out / "filmed", videos), round(_VALIDATION_SHARE * videos)
    validation = windows(exact_clips(_FIRST_VALIDATION, 2 * held_out), filmed[:held_out], config)
    torch.manual_seed(0)
    batch = validation.__getitems__(np.arange(_VALIDATION_WINDOWS) % len(validation))
    training = partial(examples, filmed[held_out:])
    data = TrainingData(_DATA, training, "shape_mm", partial(validate, batch), ("other simulated golfers",))
    history = fit(config, data, out / "run", workers=workers) or []
    samples = kept_epoch(history) * epoch_size(0, config.training)
    origin = Origin(dataset=_DATA, choice=f"after {samples:,} windows")
    save_compact(out / "run", out / "weights.safetensors", origin)


if __name__ == "__main__":
    torch.set_flush_denormal(True)  # A CPU is very slow with such numbers.
    typer.run(main)
