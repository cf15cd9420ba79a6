"""Who made a set, and under what terms: from its own files, and from what the user adds."""

import re
from typing import Any

from golfswing_builders.importing.files import Files, folder_of
from golfswing_builders.importing.picture_sets.model import PictureSet
from golfswing_schemas.base import Frozen, Origin
from golfswing_schemas.manifest import Access, Credit, Manifest, Measure

#: These let anyone pass the data on with its credit. Roboflow leaves the "CC" off some.
_OPEN_LICENCE = re.compile(
    r"(cc[ -])?by([ -](nc|sa))*([ -]\d\.\d)?|cc0([ -]1\.0)?|public domain|mit|apache[ -]2\.0", re.IGNORECASE
)


class Additions(Frozen):
    """The TOML file of `import --about`: the fields of `About`, and the set's credit and usual measure."""

    origin: Origin | None = None
    description: str | None = None
    authors: tuple[str, ...] | None = None
    license: str | None = None
    citation: str | None = None
    redistributable: bool | None = None
    access: Access | None = None
    credit: Credit | None = None
    measure: Measure | None = None


def describe(files: Files, found: PictureSet, exported: Manifest | None, added: Additions) -> Additions:
    """What is known of the set. The user's word counts most, but cannot make simulated data recorded."""
    stated: dict[str, Any]
    if exported:
        stated = exported.model_dump(include=set(Additions.model_fields))
    else:
        _read_roboflow_readme(files, found)
        # Roboflow writes these where the owner chose none.
        licenses = [name for name in found.licenses if name.lower() not in ("unknown", "undefined")]
        licenses = [added.license] if added.license else licenses
        title = found.title or found.url
        stated = {
            "origin": found.origin,
            "authors": found.authors,
            "license": "; ".join(licenses),
            "redistributable": bool(licenses) and all(map(_OPEN_LICENCE.fullmatch, licenses)),
            "credit": Credit(title=title, url=found.url) if title else None,
        }
    simulated = {"origin": "simulated"} if stated["origin"] == "simulated" else {}
    return Additions(**stated | added.model_dump(exclude_none=True) | simulated)


def _read_roboflow_readme(files: Files, found: PictureSet) -> None:
    """It starts with the title and version, the address, "Provided by …" and "License: …"."""
    readmes = files.named(r"README\.dataset\.txt")
    name = next((name for name in readmes if found.label_files[0].startswith(folder_of(name))), None)
    text = files.read(name).decode("utf-8-sig", "replace") if name else ""

    def line(pattern: str) -> str:
        return match[1].strip() if (match := re.search(pattern, text, re.MULTILINE)) else ""

    found.title, found.url = line(r"^# ([^>\n]+)") or found.title, line(r"^(https?://\S+)") or found.url
    if (author := line(r"^Provided by (.+)")) and author != "a Roboflow user":
        found.authors = found.authors or (author,)
    if licence := line(r"^License: (.+)"):
        found.licenses = (licence,)
