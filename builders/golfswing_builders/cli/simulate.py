from pathlib import Path
from typing import Annotated

import typer

from golfswing.cli.console import tell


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
