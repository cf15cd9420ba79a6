"""`golfswing export`."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from golfswing.cli.console import tell


class Format(StrEnum):
    COCO = "coco"
    GOLFPOSE = "golfpose"


def export(
    release: Annotated[str, typer.Argument(help="NAME[@VERSION], a release folder, or org/name on the Hub.")],
    layout: Annotated[
        Format,
        typer.Option(
            "--format",
            case_sensitive=False,
            help="coco: JSON, images and MMPose metainfo. golfpose: the GolfPose authors' folder.",
        ),
    ],
    out: Annotated[Path, typer.Option(help="A new or empty folder.")],
) -> None:
    """Write a release in the layout that other code reads."""
    from golfswing.exporting import export_coco, export_golfpose
    from golfswing.exporting.notice import cautions
    from golfswing.store.resolve import open_release

    opened = open_release(release)
    {Format.COCO: export_coco, Format.GOLFPOSE: export_golfpose}[layout](opened, out)
    print(f"Exported {opened.manifest.identity} to {out}.")
    for caution in cautions(opened.manifest):
        tell(caution)
