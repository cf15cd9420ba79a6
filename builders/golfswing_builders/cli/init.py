"""`golfswing-build init`."""

from pathlib import Path
from typing import Annotated

import typer

from golfswing.cli.console import tell
from golfswing_schemas.errors import GolfSwingError


def init(
    folder: Annotated[
        Path, typer.Argument(help="Recordings from Nexus, OpenCap or Pose2Sim, or mocap files and videos.")
    ],
    out: Annotated[
        Path | None, typer.Option(help="The recipe to write. [default: FOLDER/recipe.toml]")
    ] = None,
    name: Annotated[str, typer.Option(help="The release's name.")] = "my-swings",
) -> None:
    """Draft a recipe from a lab's folders, and say what could not be worked out."""
    from golfswing.files.atomic import new_file
    from golfswing.files.textfiles import write_text
    from golfswing_builders.init.draft import draft_recipe

    if not folder.is_dir():
        raise GolfSwingError(f"{folder}: no such folder.")
    out = out or folder / "recipe.toml"
    with new_file(out) as staged:
        draft = draft_recipe(folder, out.parent, name)
        write_text(staged, draft.text)
    print(f"Wrote {out}: {draft.summary}.\n\nTo check or finish:")
    for note in draft.notes:
        print(f"  - {note}")
    tell(f'\nThen: golfswing-build run "{out}"')
