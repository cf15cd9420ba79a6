from typing import Annotated

import typer

from golfswing.store import cache as stored
from golfswing_schemas.errors import GolfSwingError


def cache(clear: Annotated[bool, typer.Option("--clear", help="Empty it.")] = False) -> None:
    """Tell where the cache of crops is, and its size."""
    from rich.filesize import decimal

    size = stored.size_bytes()
    if not clear:
        print(f"{stored.folder()} holds {decimal(size)}.")
        return
    stored.clear()
    if left := stored.size_bytes():
        raise GolfSwingError(
            f"{stored.folder()} still holds {decimal(left)}. A training is filling it, or you may not "
            "write there."
        )
    print(f"Removed {decimal(size)} from {stored.folder()}.")
