"""What the subcommands share."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from golfswing.files.atomic import scratch_folder
from golfswing_schemas.errors import GolfSwingError

Dataset = Annotated[
    str,
    typer.Option(
        help="NAME, NAME@VERSION, a release folder, or org/name on the Hub. Add #PROTOCOL for other splits."
    ),
]
Device = Annotated[
    Literal["auto", "cpu", "cuda"], typer.Option(case_sensitive=False, help="auto: a GPU if any.")
]
PartName = Annotated[
    str | None, typer.Option("--part", help="What the model predicts; `list` shows the choices for each.")
]
CHECKPOINT = "a checkpoint, a run's folder, or a model's name for runs/NAME or else the weights it comes with"


def require_writable(folder: Path) -> None:
    """Refuse, before any work, a folder of --out that cannot be made or written in."""
    existing = next(place for place in (folder, *folder.parents) if place.exists())
    try:
        with scratch_folder(existing):
            pass
    except OSError as error:
        raise GolfSwingError(f"Cannot write in {existing} ({error.strerror}). Give another --out.") from None
