"""Make mobile-pose's weights from nothing. `make mobile-pose` runs this, and the same command resumes it.

python -m golfswing_baselines.models.mobile_pose.training.pretraining PHOTOS BODIES OUT

Each `stageN.toml` here is a stage, and gives OUT/stageN.safetensors. The last is OUT/weights.safetensors
too.
"""

import shutil
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Annotated, Any

import numpy as np
import torch
import typer
from numpy.random import Generator

from golfswing.arrays import Bytes
from golfswing.torch.common import Sample
from golfswing_baselines.checkpoints.header import Origin
from golfswing_baselines.data.frames import Examples
from golfswing_baselines.models.base import Batch, Model
from golfswing_baselines.models.config import load_preset
from golfswing_baselines.models.mobile_pose.maps import Targets, correct
from golfswing_baselines.models.mobile_pose.model import as_input
from golfswing_baselines.models.mobile_pose.training.photos import Photo, backdrops, read_photos
from golfswing_baselines.models.mobile_pose.training.scenes import POINTS, MobileAugmentation, picture_sample
from golfswing_baselines.models.mobile_pose.training.self_labelling import relabelled
from golfswing_baselines.models.mobile_pose.training.simulated import (
    draw_cutouts,
    simulated_sample,
    with_simulated,
)
from golfswing_baselines.training.data import TrainingData
from golfswing_baselines.training.epochs import epoch_size
from golfswing_baselines.training.history import kept_epoch
from golfswing_baselines.training.loop import fit
from golfswing_baselines.training.shipping import save_compact
from golfswing_baselines.video.models import load_models

_DATA = "simulated pictures, and Jonathan Tidbury's photographs (CC BY 4.0) with model-labelled points"
#: Each stage has its own range of the simulator's training golfers, and validation has another.
_GOLFERS_A_STAGE, _FIRST_VALIDATION_GOLFER = 100_000, 2_000_000
_VALIDATION = ("other photographs and simulated golfers",)
_PLAIN = MobileAugmentation(flip=0, wide=0, shift=0.02, scale=0.1, rotation_deg=0)


def photo_sample(photos: Sequence[Photo], changes: MobileAugmentation, row: int, rng: Generator) -> Sample:
    return picture_sample(photos[row].picture, photos[row].golfer, changes, rng, photos[row].widen)


def examples(
    photos: Sequence[Photo], scenery: Sequence[Bytes], stage: int, workers: int, model: Model[Any], epoch: int
) -> Examples:
    """An epoch of photographs and of new simulated golfers."""
    changes = model.config.augmentation.in_epoch(epoch, model.config.training.epochs)
    real = Examples(np.arange(len(photos)), partial(photo_sample, photos, changes))
    samples = round(changes.simulated * model.config.training.epoch_samples)
    cutouts = draw_cutouts(samples, epoch, workers, stage * _GOLFERS_A_STAGE)
    return with_simulated(real, cutouts, scenery, np.ones(POINTS), changes)


def validation_batch(photos: Sequence[Photo]) -> Batch:
    """Each photograph twice, and as many simulated golfers."""
    rng, rows = np.random.default_rng(0), [*range(len(photos))] * 2
    cutouts = draw_cutouts(4 * len(rows), 0, first_golfer=_FIRST_VALIDATION_GOLFER)
    samples = [photo_sample(photos, _PLAIN, row, rng) for row in rows]
    samples += [simulated_sample(cutout, cutouts, (), np.ones(POINTS), _PLAIN, rng) for cutout in cutouts]
    return Model.collate(samples)


@torch.no_grad()
def validate(batch: Batch, model: Model[Any]) -> float:
    """The share of the labelled points that are found."""
    hits = []
    for rows in torch.arange(len(batch["picture"])).split(16):  # type: ignore[no-untyped-call]
        part = {name: model.tensor(values[rows]) for name, values in batch.items()}
        maps = model.network(as_input(part["picture"]))
        hits.append(correct(maps, Targets(*(part[name] for name in Targets._fields))))
    return torch.cat(hits).float().mean().item()


def main(
    folder: Annotated[Path, typer.Argument(help="Holds the COCO files train.json and validation.json.")],
    bodies: Annotated[Path, typer.Argument(help="What label_bodies.py wrote for them.")],
    out: Annotated[Path, typer.Argument(help="The folder for the runs.")],
    workers: Annotated[int, typer.Option(min=0, help="Processes that draw and load pictures.")] = 0,
    changes: Annotated[list[str] | None, typer.Option("--set", help="As for `train`.")] = None,
) -> None:
    photos, held_out = (read_photos(folder, split, bodies) for split in ("train", "validation"))
    print(f"{len(photos):,} photographs to train on have a body.")
    validation, scenery = partial(validate, validation_batch(held_out)), backdrops(photos)
    init: str | None = None
    samples, backbone = 0, None
    for stage, recipe in enumerate(sorted(Path(__file__).parent.glob("stage*.toml"))):
        config = load_preset("mobile-pose", str(recipe), None, changes or ())
        epoch_samples = epoch_size(len(photos), config.training)
        samples += config.training.epochs * epoch_samples
        backbone, result = backbone or config.pretrained, out / f"{recipe.stem}.safetensors"
        if not result.exists():
            engine = load_models(pose=init).engine if init else None
            labelled = [relabelled(photo, engine) for photo in photos] if engine else photos
            data = TrainingData(
                _DATA, partial(examples, labelled, scenery, stage, workers), "PCK", validation, _VALIDATION
            )
            history = fit(config, data, out / recipe.stem, init=init, workers=workers) or []
            later = config.training.epochs - kept_epoch(history)
            choice = f"stage {stage + 1}, after {samples - later * epoch_samples:,} samples"
            save_compact(out / recipe.stem, result, Origin(dataset=_DATA, source=backbone, choice=choice))
        init = str(result)
    shutil.copyfile(result, out / "weights.safetensors")


if __name__ == "__main__":
    torch.set_flush_denormal(True)  # A CPU is very slow with such numbers.
    typer.run(main)
