"""The commands that make simulated data."""

from pathlib import Path
from typing import Annotated

import typer

from golfswing.cli.console import announce, tell
from golfswing_builders.cli.run import Out


def simulate(
    folder: Annotated[Path, typer.Argument(help="A new or empty folder for the recordings.")],
    golfers: Annotated[int, typer.Option(min=1, max=10_000, help="Five in eight go to train.")] = 8,
    swings: Annotated[int, typer.Option(min=1, max=100, help="By each golfer.")] = 2,
    seed: Annotated[int, typer.Option(min=0, max=2**32 - 1, help="Another seed, other golfers.")] = 0,
    width: Annotated[int, typer.Option(min=640, max=1920, help="Of both cameras, in pixels.")] = 640,
    video: Annotated[bool, typer.Option(help="Without video, a release has labels and no images.")] = True,
) -> None:
    """Simulate a studio: mocap, videos, board photographs, and a recipe to build."""
    from golfswing_builders.simulator.plan import Plan
    from golfswing_builders.simulator.studio import write_studio

    # Different studios must not compete for one name and version in the data home.
    name = f"simulated-{golfers}x{swings}-{width}px-seed{seed}" + ("" if video else "-no-video")
    recipe = write_studio(folder, Plan(name, golfers, swings, seed, width, video))
    print(recipe)
    tell(f'These recordings are simulated. To build {name}: golfswing-build run "{recipe}"')


def sample(out: Out = None) -> None:
    """Simulate three golfers, build a release of them, and say where its report is."""
    from golfswing_builders.simulator.builtin import SAMPLE, simulate_and_build

    # A draft, so that running the command again after an upgrade replaces it.
    announce(simulate_and_build(SAMPLE, out, draft=True))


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
