"""`golfswing-build calibrate`."""

from pathlib import Path
from typing import Annotated

import typer

from golfswing.cli.console import tell
from golfswing_schemas.errors import GolfSwingError


def calibrate(
    out: Annotated[Path, typer.Option(help="The .json file to write, for a recipe's `calibration`.")],
    recipe: Annotated[Path | None, typer.Argument(help="A recipe whose cameras to calibrate.")] = None,
    session: Annotated[str | None, typer.Option(help="The recipe's session.")] = None,
    camera: Annotated[
        list[str] | None, typer.Option(help="Only this camera of the recipe; or a name for the lens.")
    ] = None,
    images: Annotated[str | None, typer.Option(help="A folder of board photographs, or a 'pattern'.")] = None,
    video: Annotated[str | None, typer.Option(help="A video of the board.")] = None,
    corners: Annotated[
        tuple[int, int] | None, typer.Option(metavar="X Y", help="Inner corners: one fewer than the squares.")
    ] = None,
    square_mm: Annotated[float | None, typer.Option(help="The side of a square.")] = None,
    dictionary: Annotated[str | None, typer.Option(help="For ChArUco, such as DICT_4X4_1000.")] = None,
    marker_mm: Annotated[float | None, typer.Option(help="For ChArUco, the side of a marker.")] = None,
) -> None:
    """Calibrate a recipe's cameras, or one lens from a board, and save the result for reuse."""
    from golfswing.files.atomic import new_file
    from golfswing.files.textfiles import write_text
    from golfswing_builders.calibration import standalone
    from golfswing_builders.calibration.files.saved import calibration_text

    charuco = _given(dictionary=dictionary, marker_mm=marker_mm)
    board = _given(images=images, video=video, corners=corners, square_mm=square_mm, charuco=charuco or None)
    if recipe and board:
        raise GolfSwingError("give a recipe or the options of a board, not both.")
    if not recipe and (bool(images) == bool(video) or session or len(camera or ()) > 1):
        raise GolfSwingError(
            "give a recipe; or, for one lens, either --images or --video, with --corners and --square-mm."
        )
    if out.suffix.lower() != ".json":
        raise GolfSwingError(f"{out}: the file's name must end in .json.")

    with new_file(out) as staged:
        if recipe:
            cameras = standalone.from_recipe(recipe, session, camera or [])
        else:
            cameras = {(camera or ["camera"])[0]: standalone.from_board(board)}
        write_text(staged, calibration_text(cameras))
    for name, stored in cameras.items():
        print(standalone.summary(name, stored))
    use = "and the camera's name as `id`" if recipe else "beside a `board` and an `anchor`"
    tell(f"Wrote {out}. In a recipe, give it as a camera's `calibration`, {use}.")


def _given(**options: object) -> dict[str, object]:
    return {key: value for key, value in options.items() if value is not None}
