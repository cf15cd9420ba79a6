"""Where a release may be written. A version never changes, unless it is a draft."""

from pathlib import Path

from golfswing import home
from golfswing.atomic import require_vacant
from golfswing.release import Release
from golfswing.resolve import open_folder
from golfswing.verification import verify
from golfswing_schemas.errors import GolfSwingError
from golfswing_schemas.manifest import About, Source

# File browsers leave these in any folder that they show.
_LITTER = {".DS_Store", "Thumbs.db", "desktop.ini"}


def destination(about: About, out: Path | None) -> Path:
    """The release's folder, which is vacant, or holds this very version or a draft of this name."""
    if about.name.casefold() == home.ALIAS:
        raise GolfSwingError(
            f"The name '{home.ALIAS}' is an alias. Choose another, then run `golfswing use`."
        )
    folder = out or home.release_folder(about.name, about.version)
    if not home.is_release(folder):
        require_vacant(folder)
        return folder
    there = open_folder(folder).manifest
    if there.name != about.name or (there.version != about.version and not there.draft):
        raise GolfSwingError(f"{folder} holds another release, {there.identity}. Choose a new folder.")
    return folder


def already_written(folder: Path, source: Source, draft: bool) -> Release | None:
    """The release in `folder` if it is whole and from this source; None if one is to be written there."""
    if not home.is_release(folder):
        return None
    release = open_folder(folder)
    there = release.manifest
    if there.source != source and not there.draft:
        roles = sorted({role for role, _ in there.source.inputs.items() ^ source.inputs.items()})
        changes = ["the recipe"] * (there.source.recipe != source.recipe) + roles
        raise GolfSwingError(
            f"{folder} holds {there.name}@{there.version}, made from other inputs (changed: "
            f"{', '.join(changes[:5])}{', …' if len(changes) > 5 else ''}). A version never changes: "
            "give this one a new version. While trying things out, build with --draft."
        )
    findings = verify(release)
    if there.source == source and findings.whole and (draft or not there.draft):
        return release
    if foreign := [name for name in findings.unlisted if Path(name).name not in _LITTER]:
        raise GolfSwingError(
            f"{folder} would be replaced, but it holds files that are no part of the release, such as "
            f"{foreign[0]}. Move them out first."
        )
    return None
