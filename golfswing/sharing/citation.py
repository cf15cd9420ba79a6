"""How to cite a release, and what it was made from, in BibTeX."""

import re

from golfswing import home
from golfswing.known_sets import KNOWN_SETS
from golfswing.store.lineage import ancestors
from golfswing_schemas.manifest import Credit, Manifest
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
    """The release's own entry, what its makers ask to be cited, its source set, and its skeleton's source."""
    entries = [_release_entry(manifest), manifest.citation.strip()]
    if manifest.credit and manifest.credit.title.casefold() not in manifest.citation.casefold():
        entries.append(_source_entry(manifest, manifest.credit))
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
    return _entry(manifest.key, fields)


def _source_entry(manifest: Manifest, credit: Credit) -> str:
    """The entry of the set that the release was imported from."""
    fields = {
        "author": " and ".join(map(_author, manifest.authors)),
        "title": f"{{{_escaped(credit.title)}}}",
        "howpublished": _escaped(credit.url),
        "note": _escaped(f"The source of {manifest.name}. {manifest.license}"),
    }
    return _entry(f"{manifest.name} source", fields)


def _entry(label: str, fields: dict[str, str]) -> str:
    lines = [f"  {name} = {{{value}}}" for name, value in fields.items() if value]
    key = re.sub(r"[^A-Za-z0-9]+", "_", label)
    return ",\n".join([f"@misc{{{key}", *lines]) + "\n}"


def _author(name: str) -> str:
    """Braces keep BibTeX from splitting what is not one person's name."""
    is_group = name == _MAINTAINERS or re.search(r"\sand\s|,.*,", name)
    return f"{{{_escaped(name)}}}" if is_group else _escaped(name)


def _escaped(text: str) -> str:
    return " ".join(text.split()).translate(str.maketrans(_LATEX))
