from pathlib import Path
from typing import Annotated

import typer

from golfswing.cli.console import ReleaseName, announce
from golfswing_builders.cli.run import Out


def correct(
    release: ReleaseName,
    corrected: Annotated[
        Path, typer.Argument(help="CVAT's export: a .zip, .xml or .json file, or a folder.")
    ],
    version: Annotated[str, typer.Option(help="The new version.")],
    out: Out = None,
    all_checked: Annotated[
        bool,
        typer.Option("--all-checked", help="People looked at every frame: unmoved points are theirs too."),
    ] = False,
) -> None:
    """Make a new version with the points that people corrected after `golfswing review`."""
    from golfswing import open_release
    from golfswing_builders.from_poses import corrections

    announce(corrections.correct(open_release(release), corrected, version, out, all_checked=all_checked))
