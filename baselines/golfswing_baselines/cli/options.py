"""What the subcommands share."""

from importlib.util import find_spec
from typing import Annotated, Literal

import typer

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


def require_extra() -> None:
    if missing := [
        name for name in ("torch", "torchvision", "safetensors", "accelerate") if find_spec(name) is None
    ]:
        raise GolfSwingError(
            f"The baselines need {', '.join(missing)}. Install the extra: in golfswing's folder, run "
            'pip install ".[baselines]"'
        )
