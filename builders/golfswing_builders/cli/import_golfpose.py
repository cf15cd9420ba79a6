"""`golfswing-build import-golfpose`."""

from pathlib import Path
from typing import Annotated

import typer


def import_golfpose(
    folder: Annotated[
        Path,
        typer.Argument(help="The authors' folder or its zip, or a `golfswing export --format golfpose`."),
    ],
    out: Annotated[Path | None, typer.Option(help="The release folder. Default: in the data home.")] = None,
    version: Annotated[
        str | None, typer.Option(help="A version for files that differ from those imported before.")
    ] = None,
    draft: Annotated[bool, typer.Option("--draft", help="Let a later import replace this one.")] = False,
) -> None:
    """Make golfswing-paper from the GolfPose authors' files, or a release from its export."""
    from golfswing_builders import import_release

    release = import_release(folder, out, version=version, draft=draft)
    for note in release.manifest.notes:
        print(f"- {note}")
    print(f"Imported {release.manifest.identity} into {release.folder}.")
    if not release.manifest.redistributable:
        print("This data may not be passed on.")
