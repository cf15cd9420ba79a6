"""How to cite a release, and what it was made from, in BibTeX."""

import re

from golfswing import home
from golfswing.known_sets import KNOWN_SETS
from golfswing.store.lineage import ancestors
from golfswing_schemas.manifest import Manifest
from golfswing_schemas.skeleton import GOLFPOSE

_MAINTAINERS = "The golfswing maintainers"
_LATEX = {character: "\\" + character for character in "&%$#_"} | {
    "\\": r"\textbackslash{}",
    "{": r"\textbraceleft{}",
    "}": r"\textbraceright{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
}


def citation(manifest: Manifest) -> str:
    """The release's own entry, then what its makers ask to be cited, then the source of its skeleton."""
    entries = [_release_entry(manifest), manifest.citation.strip()]
    if manifest.skeleton.keypoints == GOLFPOSE.keypoints and "golfpose" not in manifest.citation.casefold():
        entries.append(f"% The keypoints are those of this paper.\n{KNOWN_SETS[home.PAPER].citation}")
    return "\n\n".join(filter(None, entries))


def _release_entry(manifest: Manifest) -> str:
    """The entry that names these very labels. It has no year, as a release holds no date."""
    authors = [_MAINTAINERS] if manifest.name in home.BUILT_IN else manifest.authors
    made_from = "".join(f" Made from {parent}." for parent in ancestors(manifest)[-1:])
    fields = {
        "author": " and ".join(map(_author, authors)),
        "title": f"{{{_escaped(manifest.name)}}}, version {manifest.version}",
        "howpublished": "Dataset, made with golfswing",
        "note": _escaped(f"{manifest.identity}.{made_from}"),
    }
    lines = [f"  {name} = {{{value}}}" for name, value in fields.items() if value]
    key = re.sub(r"[^A-Za-z0-9]+", "_", manifest.key)
    return ",\n".join([f"@misc{{{key}", *lines]) + "\n}"


def _author(name: str) -> str:
    """Braces keep BibTeX from splitting what is not one person's name."""
    is_group = name == _MAINTAINERS or re.search(r"\sand\s|,.*,", name)
    return f"{{{_escaped(name)}}}" if is_group else _escaped(name)


def _escaped(text: str) -> str:
    return " ".join(text.split()).translate(str.maketrans(_LATEX))
