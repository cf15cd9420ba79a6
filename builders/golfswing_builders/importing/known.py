"""What the importers of GolfDB and Penn Action share."""

import hashlib
import io
from collections.abc import Iterable
from typing import Any

from scipy.io import loadmat
from scipy.io.matlab import MatReadError

from golfswing.known_sets import KNOWN_SETS
from golfswing_builders.importing.files import ZIP_ERRORS, Files
from golfswing_builders.writing.content import Content
from golfswing_schemas import limits
from golfswing_schemas.errors import GolfSwingError
from golfswing_schemas.manifest import Source


def known_content(name: str, labels: Iterable[str], pictures: Iterable[str], **fields: Any) -> Content:
    """A known set's content, with its credit and terms. `labels` and `pictures` are its files' hashes."""
    known = KNOWN_SETS[name]
    about = known.about(name, "1.0.0", f"{known.credit.title} has {known.contents}.")
    roles = {"labels": labels, "pictures": pictures}
    inputs = {role: hashlib.sha256("".join(hashes).encode()).hexdigest() for role, hashes in roles.items()}
    source = Source(recipe={"import": known.importer}, inputs=inputs)
    return Content(about, source, cameras={}, up={}, labelled_by="people", credit=known.credit, **fields)


def read_mat(files: Files, name: str) -> dict[str, Any]:
    """A MATLAB file's variables by name, with structs as dicts, and axes of length 1 removed."""
    data = files.read(name, limits.SETTINGS_BYTES)
    try:
        return dict(loadmat(io.BytesIO(data), simplify_cells=True))
    except (MatReadError, TypeError, IndexError, *ZIP_ERRORS):
        raise GolfSwingError(
            f"{files.where / name}: not a MATLAB file, or a damaged one. Copy it again from its source."
        ) from None
