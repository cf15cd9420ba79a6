"""`golfswing-baseline list`, `export`, `convert` and `reproduce`."""

from pathlib import Path
from typing import Annotated

import typer

from golfswing.cli.console import print_table, tell
from golfswing_baselines.cli.options import CHECKPOINT, Dataset, Device, PartName
from golfswing_baselines.inference.extras import require_extra
from golfswing_schemas.errors import GolfSwingError, Problems, some
from golfswing_schemas.skeleton import GOLFPOSE


def list_models() -> None:
    """List the models, and the parts that each can predict."""
    from golfswing_baselines.data.parts import JOINT
    from golfswing_baselines.models.registry import BLIND, MODELS, TRIANGULATION

    rows: list[tuple[str, ...]] = [
        (name, entry.task, entry.summary, ", ".join(entry.parts(GOLFPOSE))) for name, entry in MODELS.items()
    ]
    rows.append((BLIND, "any", "The mean training label; sees no input", JOINT))
    rows.append((TRIANGULATION, "pose3d", "Two or more cameras; needs no training", JOINT))
    print_table(("model", "task", "what it is", "parts, the default first"), rows)
    print(f"\nEach model's presets are in its folder in {Path(__file__).parents[1] / 'models'}")


def export(
    model: Annotated[str, typer.Argument(help=f"mobile-pose or ray-lifter: {CHECKPOINT}.")],
    out: Annotated[Path, typer.Option(help="A new .onnx file.")],
) -> None:
    """Write a model as one ONNX file, with its decoding inside. `run` takes it, and so can your own app."""
    from golfswing_baselines.checkpoints.graphs import export_onnx
    from golfswing_baselines.checkpoints.header import is_exported

    if not is_exported(out):
        raise GolfSwingError(f"{out}: end --out in .onnx.")
    print(f"{export_onnx(model, out)}\nModel: {out}")


def convert(
    checkpoint: Annotated[Path, typer.Argument(help="A .pth or .bin file of the authors', or a stock one.")],
    out: Annotated[Path | None, typer.Option(help="A new file. Default: NAME.safetensors, here.")] = None,
    model: Annotated[str | None, typer.Option(help="Default: recognised from the tensors.")] = None,
    part: PartName = None,
    preset: Annotated[str, typer.Option(help="A TOML file, for a model of another size.")] = "paper",
) -> None:
    """Make one of our checkpoints from the authors' or OpenMMLab's. No pickled code is run."""
    require_extra()
    from golfswing.files.atomic import new_file
    from golfswing_baselines.checkpoints.checkpoint import save_checkpoint
    from golfswing_baselines.checkpoints.convert import convert_checkpoint
    from golfswing_baselines.checkpoints.header import SUFFIX

    out = out or Path(checkpoint.stem + SUFFIX)
    if out.suffix.lower() != SUFFIX:
        raise GolfSwingError(f"{out}: end --out in {SUFFIX}.")
    with new_file(out) as staged:
        tensors, config, origin = convert_checkpoint(checkpoint, model, part, preset)
        save_checkpoint(staged, tensors, config, origin)
    print(f"{config.model} with {config.target.describe(config.task)}: {out}")


def reproduce(
    folder: Annotated[Path, typer.Argument(help="Holds the authors' checkpoints, converted or not.")],
    dataset: Dataset = "golfswing-paper",
    split: str = "test",
    device: Device = "auto",
) -> None:
    """Score each checkpoint in a folder, beside the figure that the authors published for it."""
    require_extra()
    from golfswing import open_release
    from golfswing.home import PAPER
    from golfswing_baselines.checkpoints.reproduction import compare, list_checkpoints, open_any
    from golfswing_baselines.data.frames import Frames
    from golfswing_baselines.inference.devices import choose_device

    paths, place = list_checkpoints(folder), choose_device(device)
    frames = Frames.of(open_release(dataset), split)
    problems, rows = Problems(), []
    for path in paths:
        with problems.catching():
            trained = open_any(path, place)
            tell(f"{path.relative_to(folder)}: {trained}")
            if seen := trained.origin.saw(frames.release.manifest, split, frames.subjects):
                raise GolfSwingError(f"{path} was trained on {some(seen)}, who are in the split '{split}'.")
            for found in compare(trained, frames):
                digits = 3 if found.metric == "AP" else 1
                figures = [
                    "-" if value is None else f"{value:.{digits}f}" for value in (found.ours, found.published)
                ]
                rows.append((path.relative_to(folder), found.model, found.part, found.metric, *figures))
    manifest = frames.release.manifest
    print(f"Ours: on the split '{split}' of {manifest.identity}.\nPublished: on the authors' test set.")
    if (manifest.name, manifest.origin, split) != (PAPER, "recorded", "test"):
        print(f"Do not compare them: the authors' data is the split 'test' of {PAPER}.")
    print_table(("file", "model", "part", "metric", "ours", "published"), rows)
    problems.raise_if_any("Not scored (`convert` takes the options that are named here)")
