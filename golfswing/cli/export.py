"""`golfswing export`."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from golfswing.cli.console import ReleaseName, tell
from golfswing_schemas.errors import GolfSwingError


def export(
    release: ReleaseName,
    layout: Annotated[
        Literal["coco", "yolo", "golfpose"],
        typer.Option(
            "--format",
            case_sensitive=False,
            help="coco: JSON, images and MMPose metainfo. yolo: for Ultralytics. golfpose: the GolfPose "
            "authors' folder.",
        ),
    ],
    out: Annotated[Path, typer.Option(help="A new or empty folder.")],
    part: Annotated[
        str | None,
        typer.Option(help="For yolo: a part of the skeleton, or 'detection' for boxes. Default: the whole."),
    ] = None,
) -> None:
    """Write a release in the layout that other code reads."""
    from golfswing import exporting, open_release
    from golfswing.exporting.folder import cautions

    if part and layout != "yolo":
        raise GolfSwingError(f"--part is for --format yolo. A {layout} export holds every part.")
    opened = open_release(release)
    if layout == "yolo":
        exporting.export_yolo(opened, out, part)
    elif layout == "coco":
        exporting.export_coco(opened, out)
    else:
        exporting.export_golfpose(opened, out)
    print(f"Exported {opened.manifest.identity} to {out}.")
    for caution in cautions(opened):
        tell(caution)
