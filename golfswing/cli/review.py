"""`golfswing review`."""

from pathlib import Path
from typing import Annotated

import typer

from golfswing.cli.console import ReleaseName


def review(
    release: ReleaseName,
    out: Annotated[Path, typer.Option(help="A new folder.")],
    frames: Annotated[int, typer.Option(min=1, help="How many to choose.")] = 200,
    split: Annotated[str | None, typer.Option(help="Default: all splits.")] = None,
) -> None:
    """Write the most doubtful frames, spread over the videos, to be corrected in CVAT."""
    from golfswing import open_release
    from golfswing.review.frames import ANNOTATIONS, IMAGES, SKELETON, write_review

    opened = open_release(release)
    count = write_review(opened, out, frames, split)
    print(
        f"Wrote {count:,} frames of {opened.manifest.identity}. In CVAT:\n"
        f"1. Create a task: paste {out / SKELETON} into its Raw labels, and add all of {out / IMAGES}.\n"
        f'2. Upload {out / ANNOTATIONS} as annotations, in the format "CVAT 1.1".\n'
        '3. Correct the points. One with no label is "outside": switch that off, and place it.\n'
        '4. Export the task as "CVAT for images 1.1", and give that file to `golfswing-build correct`.'
    )
