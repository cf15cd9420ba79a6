import json
from pathlib import Path
from typing import Annotated, Literal

import typer

from golfswing.cli.console import AsJson, print_table


def inspect(
    file: Annotated[Path, typer.Argument(help="Mocap, a video or picture folder, or a calibration.")],
    as_json: AsJson = False,
    units: Annotated[
        Literal["mm", "cm", "m"] | None, typer.Option(help="For mocap that states none.")
    ] = None,
    capture_fps: Annotated[float | None, typer.Option(min=0.001, help="For slow motion or a folder.")] = None,
) -> None:
    """Show what the builder reads from a file."""
    import yaml

    from golfswing_builders.cli.describe import describe_file

    facts = json.loads(json.dumps(describe_file(file, units, capture_fps)))
    if as_json:
        print(json.dumps(facts, indent=1))
        return
    markers = facts.pop("markers", {})
    print(yaml.safe_dump(facts, sort_keys=False, allow_unicode=True, width=110), end="")
    if markers:
        print_table(
            ["marker", "missing", "first seen at (m)"],
            [
                [label, seen["missing"], " ".join(f"{value:8.4f}" for value in seen["first_m"] or [])]
                for label, seen in markers.items()
            ],
        )
