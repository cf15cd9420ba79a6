"""GolfDB's annotations, `golfDB.mat`."""

import zlib
from pathlib import Path

import numpy as np

from golfswing.files.textfiles import require_file
from golfswing.labels import Labels
from golfswing_schemas import limits
from golfswing_schemas.errors import GolfSwingError

# The place of each field in a record. GolfDB's own code reads them by place too.
_TEXTS, _NUMBERS, _EVENTS = {"club": 4, "view": 5}, {"id": 0, "slow": 6, "split": 9}, 7
_DAMAGE = (ValueError, TypeError, LookupError, AttributeError, OSError, NotImplementedError, zlib.error)


def read_golfdb(path: Path) -> Labels:
    """Each clip's `id`, `club`, `view`, `slow`, `split`, and ten `events`: its first frame in the YouTube
    video, the eight events, and its last frame."""
    from scipy.io import loadmat
    from scipy.io.matlab import MatReadError

    require_file(path, limits.SETTINGS_BYTES)
    try:
        with path.open("rb") as file:
            records = loadmat(file, variable_names=["golfDB"])["golfDB"].ravel()

        def field(place: int, *shape: int) -> np.ndarray:
            return np.array([record[place].ravel() for record in records]).reshape(len(records), *shape)

        labels = {name: field(place) for name, place in _TEXTS.items()}
        labels |= {name: field(place).astype(np.int64) for name, place in _NUMBERS.items()}
        return labels | {"events": field(_EVENTS, 10).astype(np.int64)}
    except (MatReadError, *_DAMAGE):
        raise GolfSwingError(
            f"{path}: not GolfDB's annotations. Give data/golfDB.mat of their repository."
        ) from None
