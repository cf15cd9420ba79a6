"""Make mobile-pose's weights from nothing. `make mobile-pose` runs this, and the same command resumes it.

python -m golfswing_baselines.models.mobile_pose.training.pretraining PHOTOS BODIES OUT

Each TOML file here is a step. The teacher trains on the simulator and on MediaPipe's rough labels, and labels
the photographs again. Stage 1 trains on the rough labels too, so that it can run beside the teacher, and
later stages on the teacher's. Each gives OUT/stageN.safetensors, and the last OUT/weights.safetensors too.
"""

import shutil
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Annotated, Any, Self

import numpy as np
import torch
import typer
from numpy.random import Generator

from golfswing.arrays import Bytes
from golfswing.cli.progress import with_bar
from golfswing.files.atomic import replacing
from golfswing.torch.common import Sample
from golfswing_baselines.checkpoints.checkpoint import load_checkpoint, read_tensors, save_compact
from golfswing_baselines.checkpoints.header import MODEL_FILE, Origin
from golfswing_baselines.data.frames import Examples
from golfswing_baselines.inference.devices import choose_device
from golfswing_baselines.inference.engines import Engine
from golfswing_baselines.models.base import Batch, Model
from golfswing_baselines.models.config import load_preset
from golfswing_baselines.models.mobile_pose.loss import Targets, correct
from golfswing_baselines.models.mobile_pose.model import MobilePose, as_input
from golfswing_baselines.models.mobile_pose.training.photos import Photo, backdrops, read_photos
from golfswing_baselines.models.mobile_pose.training.pseudo_labels import predictions, relabelled
from golfswing_baselines.models.mobile_pose.training.samples import POINTS, MobileAugmentation, picture_sample
from golfswing_baselines.models.mobile_pose.training.simulated import (
    USES,
    draw_cutouts,
    simulated_sample,
    with_simulated,
)
from golfswing_baselines.models.mobile_pose.training.teacher import Teacher
from golfswing_baselines.training.data import TrainingData
from golfswing_baselines.training.epochs import epoch_size
from golfswing_baselines.training.history import Epoch, kept_epoch
from golfswing_baselines.training.loop import fit

_DATA = "simulated pictures, and Jonathan Tidbury's photographs (CC BY 4.0) with model-labelled points"
#: Each stage has its own range of the simulator's training golfers, and validation has another.
_GOLFERS_A_STAGE, _FIRST_VALIDATION_GOLFER = 100_000, 2_000_000
_STAGES = sorted(path.stem for path in Path(__file__).parent.glob("stage*.toml"))
_VALIDATION = ("other photographs and simulated golfers",)
_PLAIN = MobileAugmentation(flip=0, wide=0, shift=0.02, scale=0.1, rotation_deg=0)


def photo_sample(photos: Sequence[Photo], augment: MobileAugmentation, row: int, rng: Generator) -> Sample:
    return picture_sample(photos[row].picture, photos[row].golfer, augment, rng, photos[row].widen)


def examples(
    photos: Sequence[Photo], scenery: Sequence[Bytes], stage: int, workers: int, model: Model[Any], epoch: int
) -> Examples:
    """An epoch of photographs and of new simulated golfers."""
    augment = model.config.augmentation.in_epoch(epoch, model.config.training.epochs)
    real = Examples(np.arange(len(photos)), partial(photo_sample, photos, augment))
    samples = round(augment.simulated * model.config.training.epoch_samples)
    cutouts = draw_cutouts(samples, epoch, workers, stage * _GOLFERS_A_STAGE)
    return with_simulated(real, cutouts, scenery, np.ones(POINTS), augment)


def validation_batch(photos: Sequence[Photo], workers: int) -> Batch:
    """Each photograph twice, and as many simulated golfers."""
    rng, rows = np.random.default_rng(0), [*range(len(photos))] * 2
    cutouts = draw_cutouts(USES * len(rows), 0, workers, _FIRST_VALIDATION_GOLFER)
    samples = [photo_sample(photos, _PLAIN, row, rng) for row in rows]
    samples += [simulated_sample(cutout, cutouts, (), np.ones(POINTS), _PLAIN, rng) for cutout in cutouts]
    return Model.collate(samples)


@torch.no_grad()
def validate(batch: Batch, model: Model[Any]) -> float:
    """The share of the labelled points that are found."""
    hits = []
    for rows in torch.arange(len(batch["picture"])).split(64):  # type: ignore[no-untyped-call]
        part = {name: model.tensor(values[rows]) for name, values in batch.items()}
        maps = model.network(as_input(part["picture"]))
        hits.append(correct(maps, Targets(*(part[name] for name in Targets._fields))))
    return torch.cat(hits).float().mean().item()


@dataclass(frozen=True)
class Pretraining:
    #: The photographs to train on, and those to validate on.
    photos: Sequence[Photo]
    held_out: Sequence[Photo]
    out: Path
    workers: int
    changes: Sequence[str]

    def config(self, step: str) -> Any:
        return load_preset("mobile-pose", str(Path(__file__).with_name(f"{step}.toml")), None, self.changes)

    def train(self, step: str, init: Path | None = None) -> list[Epoch]:
        stage, validation = ["teacher", *_STAGES].index(step), validation_batch(self.held_out, self.workers)
        training = partial(examples, self.photos, backdrops(self.photos), stage, self.workers)
        data = TrainingData(_DATA, training, "PCK", partial(validate, validation), _VALIDATION)
        build = Teacher if step == "teacher" else MobilePose
        config, start = self.config(step), str(init) if init else None
        return fit(config, data, self.out / step, init=start, workers=self.workers, build=build) or []

    def teacher(self) -> Engine:
        self.train("teacher")
        model = Teacher(self.config("teacher"))
        model.network.load_state_dict(read_tensors(self.out / "teacher" / MODEL_FILE)[0])
        return model.placed_on(choose_device("auto")).engine

    def relabelled(self, labeller: Path | None) -> Self:
        """With the labels of the teacher, or of the mobile-pose `labeller`. Its predictions are kept."""
        path, photos = self.out / "pseudo_labels.npy", [*self.photos, *self.held_out]
        if not path.exists():
            model: Any = load_checkpoint(labeller).model if labeller else None
            engine = model.engine if model else self.teacher()
            with ThreadPoolExecutor(max(self.workers // 4, 1)) as pool:
                results = pool.map(partial(predictions, engine), photos)
                found = list(with_bar(results, "Labelling", len(photos), transient=True))
            with replacing(path) as staged, staged.open("wb") as file:
                np.save(file, found)
        photos = [relabelled(*pair) for pair in zip(photos, np.load(path), strict=True)]
        return replace(self, photos=photos[: len(self.photos)], held_out=photos[len(self.photos) :])

    def stage(self, step: str) -> None:
        """Train on from the stage before, and save the result in half precision."""
        earlier = _STAGES[: _STAGES.index(step)]
        history = self.train(step, self.out / f"{earlier[-1]}.safetensors" if earlier else None)
        plans = [self.config(one).training for one in (*earlier, step)]
        epochs = [*(plan.epochs for plan in plans[:-1]), kept_epoch(history)]
        samples = np.dot(epochs, [epoch_size(len(self.photos), plan) for plan in plans])
        choice = f"stage {len(plans)}, after {samples:,} samples"
        origin = Origin(dataset=_DATA, source=self.config(_STAGES[0]).pretrained, choice=choice)
        save_compact(self.out / step / MODEL_FILE, self.out / f"{step}.safetensors", origin)


def main(
    folder: Annotated[Path, typer.Argument(help="Holds the COCO files train.json and validation.json.")],
    bodies: Annotated[Path, typer.Argument(help="What label_bodies.py wrote for them.")],
    out: Annotated[Path, typer.Argument(help="The folder for the runs.")],
    only: Annotated[str | None, typer.Option(help="One step, such as teacher or stage1.")] = None,
    labeller: Annotated[Path | None, typer.Option(help="A mobile-pose to take the teacher's place.")] = None,
    workers: Annotated[int, typer.Option(min=0, help="Processes that draw and load pictures.")] = 0,
    changes: Annotated[list[str] | None, typer.Option("--set", help="As for `train`.")] = None,
) -> None:
    photos, held_out = (read_photos(folder, split, bodies) for split in ("train", "validation"))
    print(f"{len(photos):,} photographs to train on have a body.")
    out.mkdir(parents=True, exist_ok=True)
    run = Pretraining(photos, held_out, out, workers, changes or ())
    for step in [only] if only else ["teacher", *_STAGES]:
        if step == "teacher":
            run.relabelled(labeller)
        elif not (out / f"{step}.safetensors").exists():
            labelled = run if step == _STAGES[0] else run.relabelled(labeller)
            labelled.stage(step)
    if step == _STAGES[-1]:
        shutil.copyfile(out / f"{step}.safetensors", out / "weights.safetensors")


if __name__ == "__main__":
    torch.set_flush_denormal(True)  # A CPU is very slow with such numbers.
    typer.run(main)
