from pathlib import Path
from typing import Annotated

import typer

from golfswing.cli.console import announce

Out = Annotated[Path | None, typer.Option(help="The release folder itself. Default: in the data home.")]
Draft = Annotated[bool, typer.Option("--draft", help="Let a later run replace this release.")]
Workers = Annotated[int | None, typer.Option(min=1, help="Clips at a time. Default: one a core.")]
Scheduler = Annotated[
    str | None, typer.Option(metavar="ADDRESS", help="Spread the clips over this Dask cluster.")
]
Fresh = Annotated[bool, typer.Option("--fresh", help="Take nothing from earlier versions.")]


def run(
    recipe: Annotated[Path, typer.Argument(help="A TOML recipe.")],
    out: Out = None,
    draft: Draft = False,
    workers: Workers = None,
    scheduler: Scheduler = None,
    fresh: Fresh = False,
) -> None:
    """Build a release from a lab's recordings."""
    from golfswing_builders.build import build_release

    announce(build_release(recipe, out, draft=draft, workers=workers, scheduler=scheduler, fresh=fresh))
