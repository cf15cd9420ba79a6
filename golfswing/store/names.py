"""Reserved names. Each means the same data for every user, so no other release may have it."""

import re

from golfswing import home
from golfswing.known_sets import KNOWN_SETS
from golfswing_schemas.errors import GolfSwingError
from golfswing_schemas.manifest import Manifest, Source

#: `org/name` on the Hub.
REPOSITORY_NAME = re.compile(r"\w[\w.-]*/\w[\w.-]*", re.ASCII)
#: The input from which a built-in release is made.
FROZEN_LABELS = "frozen labels"


def is_reserved(name: str) -> bool:
    return name.casefold() in (home.ALIAS, *home.BUILT_IN, *KNOWN_SETS)


def require_own_name(name: str, source: Source) -> None:
    """Refuse to give a reserved name to a release that is made from something else."""
    if not _may_have(name, source):
        raise GolfSwingError(f"The name {name} is kept for other data. Choose another.")


def misuses_name(manifest: Manifest) -> bool:
    """Whether a stored release has a reserved name, and is not that data. Older versions allowed this."""
    first_benchmark = (manifest.key, manifest.format_version) == (f"{home.SIMULATED}@1.0.0", 1)
    if first_benchmark and not _is_derived(manifest.source):  # It was simulated on first use, not frozen.
        return False
    return not _may_have(manifest.name, manifest.source)


def _may_have(name: str, source: Source) -> bool:
    if not is_reserved(name):
        return True
    if _is_derived(source):
        return False
    if name in home.BUILT_IN:
        return FROZEN_LABELS in source.inputs
    return name in KNOWN_SETS and source.recipe.get("import") == KNOWN_SETS[name].importer


def _is_derived(source: Source) -> bool:
    return "release" in source.inputs
