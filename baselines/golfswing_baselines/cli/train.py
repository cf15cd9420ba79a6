"""`golfswing-baseline train`."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from golfswing.cli.console import tell
from golfswing_baselines.cli.options import Dataset, Device, PartName
from golfswing_baselines.inference.extras import require_extra


def train(
    model: Annotated[str, typer.Argument(help="A name from `list`.")],
    preset: Annotated[
        str, typer.Option(help="small, paper, or a TOML file like a run's config.toml.")
    ] = "small",
    part: PartName = None,
    dataset: Dataset = "golfswing",
    out: Annotated[Path | None, typer.Option(help="The run's folder. Default: runs/MODEL.")] = None,
    init: Annotated[
        str | None,
        typer.Option(
            help="A checkpoint to fine-tune, a backbone on the Hub as hf:ORG/NAME, or none. "
            "Default: the preset's backbone, or the weights that the model comes with."
        ),
    ] = None,
    epochs: Annotated[int | None, typer.Option(min=1, help="Default: the preset's.")] = None,
    changes: Annotated[
        list[str] | None,
        typer.Option("--set", help="Change the preset, as in training.batch_size=4. Repeatable."),
    ] = None,
    hold_out: Annotated[
        list[str] | None, typer.Option(help="Subjects of the split train to validate on, such as S3,S4.")
    ] = None,
    keep_last: Annotated[
        bool, typer.Option("--keep-last", help="Do not validate: keep the last epoch.")
    ] = False,
    seed: Annotated[int, typer.Option(min=0, max=2**32)] = 0,
    device: Device = "auto",
    precision: Annotated[
        Literal["auto", "fp32", "bf16", "fp16"],
        typer.Option(case_sensitive=False, help="auto: mixed precision where the hardware has it."),
    ] = "auto",
    workers: Annotated[
        int | None, typer.Option(min=0, help="Processes that load data. Default: 4 with a GPU, else 0.")
    ] = None,
) -> None:
    """Train a model on the split train. The same command resumes a run that was stopped."""
    require_extra()
    from golfswing import open_release
    from golfswing_baselines.checkpoints.header import MODEL_FILE, RUNS
    from golfswing_baselines.models.config import load_preset, preset_backbone
    from golfswing_baselines.models.registry import SHIPPED, known_name, shipped_weights
    from golfswing_baselines.training import loop
    from golfswing_baselines.training.history import kept_epoch
    from golfswing_eval.scores import MODEL_LABELS

    backbone = preset_backbone(model, preset)
    if init is None and not backbone and known_name(model) in SHIPPED:
        init = str(shipped_weights(model))
    from_scratch = not backbone if init is None else init.lower() == "none"
    changes = [*(changes or ()), *([f"training.epochs={epochs}"] if epochs else ())]
    release = open_release(dataset)
    config = load_preset(model, preset, part, changes, from_scratch=from_scratch, skeleton=release.skeleton)
    out = out or RUNS / config.model
    history = loop.train(
        config,
        release,
        out,
        init=None if from_scratch else init,
        seed=seed,
        hold_out=[name.strip() for names in hold_out or () for name in names.split(",") if name.strip()],
        keep_last=keep_last,
        device=device,
        precision=precision,
        workers=workers,
    )
    if history:
        if release.manifest.labelled_by == "model" and history[-1].score is not None:
            tell(MODEL_LABELS)
        print(f"Model: {out / MODEL_FILE} (epoch {kept_epoch(history)})\nCurves: {out / 'curves.png'}")
