"""What the importers of the known public sets share."""

import hashlib
from collections.abc import Iterable
from typing import Any

from golfswing.known_sets import KNOWN_SETS
from golfswing_builders.writing.content import Content
from golfswing_schemas.manifest import Source


def known_content(name: str, labels: Iterable[str], pictures: Iterable[str], **fields: Any) -> Content:
    """A known set's content, with its credit and terms. `labels` and `pictures` are its files' hashes."""
    known = KNOWN_SETS[name]
    about = known.about(name, "1.0.0", f"{known.credit.title} has {known.contents}.")
    roles = {"labels": labels, "pictures": pictures}
    inputs = {role: hashlib.sha256("".join(hashes).encode()).hexdigest() for role, hashes in roles.items()}
    source = Source(recipe={"import": known.importer}, inputs=inputs)
    return Content(about, source, cameras={}, up={}, labelled_by="people", credit=known.credit, **fields)
