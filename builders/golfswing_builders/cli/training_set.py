from pathlib import Path
from typing import Annotated

import typer

from golfswing.cli.console import tell


def training_set(
    folder: Annotated[Path, typer.Argument(help="A new or empty folder for the pictures and their labels.")],
    golfers: Annotated[int, typer.Option(min=1, max=20_000, help="Each has one swing.")] = 1000,
    pictures: Annotated[int, typer.Option(min=1, max=32, help="Of each golfer.")] = 8,
    size: Annotated[int, typer.Option(min=64, max=1024, help="A picture's side, in pixels.")] = 384,
    first: Annotated[int, typer.Option(min=0, max=10**9, help="The number of the first golfer.")] = 0,
) -> None:
    """Draw labelled pictures of simulated golfers who are in no release, to train a model for real video."""
    from golfswing_builders.simulator.training_set import write_training_set

    print(write_training_set(folder, range(first, first + golfers), pictures, size))
    tell("These pictures are simulated. Their labels are in COCO's format.")
