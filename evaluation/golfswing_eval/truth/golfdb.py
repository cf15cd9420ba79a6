"""GolfDB's annotations, `golfDB.mat`."""

import zlib
from pathlib import Path

import numpy as np

from golfswing.files.textfiles import require_file
from golfswing.labels import Labels
from golfswing_schemas import limits
from golfswing_schemas.errors import GolfSwingError

_FIELDS = ("id", "youtube_id", "player", "sex", "club", "view", "slow", "events", "bbox", "split")


def read_golfdb(path: Path) -> Labels:
    """Each clip's `id`, `club`, `view`, `slow`, `split`, and ten `events`: its first frame in the YouTube
    video, the eight events, and its last frame."""
    from scipy.io import loadmat
    from scipy.io.matlab import MatReadError

    require_file(path, limits.SETTINGS_BYTES)
    try:
        with path.open("rb") as file:
            records = loadmat(file, variable_names=["golfDB"])["golfDB"].ravel()
        # By place, as GolfDB's own code reads them.
        fields = {
            name: np.array([record[n].ravel() for record in records])
            for n, name in enumerate(_FIELDS)
            if n not in (1, 2, 3, 8)
        }
        labels = {name: fields[name].reshape(len(records)) for name in ("club", "view")}
        labels |= {
            name: fields[name].reshape(len(records)).astype(np.int64) for name in ("id", "slow", "split")
        }
        return labels | {"events": fields["events"].reshape(len(records), 10).astype(np.int64)}
    except (
        MatReadError,
        ValueError,
        TypeError,
        LookupError,
        AttributeError,
        OSError,
        NotImplementedError,
        zlib.error,
    ):
        raise GolfSwingError(
            f"{path}: not GolfDB's annotations. Give data/golfDB.mat of their repository."
        ) from None
