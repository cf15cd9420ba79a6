from pathlib import Path
from typing import Annotated

import typer

from golfswing.cli.console import announce, tell


def training_set(
    folder: Annotated[
        Path | None, typer.Argument(help="A new or empty folder for the release. Default: the data home.")
    ] = None,
    golfers: Annotated[int, typer.Option(min=1, max=20_000, help="One in 16 goes to validation.")] = 1000,
    pictures: Annotated[int, typer.Option(min=1, max=32, help="Of each golfer, from all round.")] = 8,
    size: Annotated[int, typer.Option(min=64, max=1024, help="A picture's side, in pixels.")] = 384,
    first: Annotated[int, typer.Option(min=0, max=10**9, help="The number of the first golfer.")] = 0,
    swings: Annotated[bool, typer.Option(help="Add each golfer's swing as labels, for lifters.")] = True,
) -> None:
    """Make a release of simulated golfers to train on. None of them is in golfswing-sim."""
    from golfswing_builders.simulator.training_set import write_training_set

    release = write_training_set(range(first, first + golfers), pictures, size, swings=swings, out=folder)
    announce(release)
    tell(f'To train on it: golfswing-baseline train MODEL --dataset "{folder or release.manifest.name}"')
