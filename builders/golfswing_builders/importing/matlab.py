"""MATLAB files, in which GolfDB and Penn Action keep their labels."""

import io
from typing import Any

from scipy.io import loadmat
from scipy.io.matlab import MatReadError

from golfswing_builders.importing.files import ZIP_ERRORS, Files
from golfswing_schemas import limits
from golfswing_schemas.errors import GolfSwingError


def read_mat(files: Files, name: str) -> dict[str, Any]:
    """The variables by name, with structs as dicts, and axes of length 1 removed."""
    data = files.read(name, limits.SETTINGS_BYTES)
    try:
        return dict(loadmat(io.BytesIO(data), simplify_cells=True))
    except (MatReadError, TypeError, IndexError, *ZIP_ERRORS):
        raise GolfSwingError(
            f"{files.where / name}: not a MATLAB file, or a damaged one. Copy it again from its source."
        ) from None
