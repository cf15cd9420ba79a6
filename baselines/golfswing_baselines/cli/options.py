"""What the subcommands share."""

from typing import Annotated, Literal

import typer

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
