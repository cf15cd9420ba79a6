"""The ways in: labelled pictures in COCO's or YOLO's format, and the known public sets."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Literal

from golfswing.files.textfiles import read_toml, require_file
from golfswing.skeletons import read_skeleton
from golfswing.store.names import require_own_name
from golfswing.store.release import Release
from golfswing_builders.importing.files import Files, open_source
from golfswing_builders.importing.picture_sets.content import Choices, read_picture_set
from golfswing_builders.importing.picture_sets.credit import Additions
from golfswing_builders.importing.picture_sets.objects import Exif
from golfswing_builders.writing.destination import destination
from golfswing_builders.writing.release import write_release
from golfswing_schemas.base import validate
from golfswing_schemas.errors import GolfSwingError, suggest
from golfswing_schemas.manifest import About, Source

_LABEL_FILES = (".json", ".yaml", ".yml", ".names", ".txt", ".mat")


def import_labels(
    source: str | os.PathLike[str],
    name: str,
    labelled_by: Literal["people", "model"] | None = None,
    out: Path | None = None,
    *,
    version: str = "1.0.0",
    skeleton: str | os.PathLike[str] | None = None,
    about: Path | None = None,
    exif: Exif | None = None,
    keep_splits: bool = False,
    partial: bool = False,
    draft: bool = False,
) -> Release:
    """Make and return a release from a COCO or YOLO set: its folder, its zip, or one JSON or YAML file.

    It goes in `out`, or else the data home. Its manifest's notes say what was found.

    - `labelled_by` says who made the labels. Only our own exports state that themselves.
    - `skeleton` names the keypoints in their order, and gives their sigmas.
    - `about` is a TOML file with the set's authors, licence, citation, credit and usual measure.
    - `exif` says whether the labels are of the pictures as "shown" or as "stored", where EXIF tags turn them.
    - `keep_splits` keeps frames of one video in several splits, and `partial` allows missing pictures.
    """
    # A wrong name or place is refused before any picture is read.
    require_own_name(name, Source(recipe={}, inputs={}))
    destination(validate(About, {"name": name, "version": version}, "the release"), out)
    added = validate(Additions, read_toml(about), about) if about else Additions()
    given = read_skeleton(skeleton) if skeleton else None
    with _open(Path(source)) as (files, label_file):
        choices = Choices(name, version, labelled_by, given, added, exif, keep_splits, partial)
        content, of_draft = read_picture_set(files, label_file, choices)
        return write_release(content, out, draft=draft or of_draft)


def import_known_set(
    source: str | os.PathLike[str],
    known_set: str,
    out: Path | None = None,
    *,
    name: str | None = None,
    version: str = "1.0.0",
    draft: bool = False,
) -> Release:
    """Make and return a release from the folder of "golfdb" or "penn-action", in `out` or the data home.

    A partial copy becomes a draft, which a later import replaces, unless it gets a `name` of its own.
    """
    # These need FFmpeg and scipy, which take long to load, and which COCO and YOLO do without.
    from golfswing_builders.importing.golfdb import read_golfdb
    from golfswing_builders.importing.penn_action import read_penn_action

    readers = {"golfdb": read_golfdb, "penn-action": read_penn_action}
    key = known_set.strip().lower().replace("_", "-").replace(" ", "-")
    if key not in readers:
        raise GolfSwingError(f"There is no importer for '{known_set}'. {suggest(key, readers)}")
    named = {"name": name or key, "version": version}
    destination(validate(About, named, "the release"), out)
    with _open(Path(source)) as (files, _):
        content, incomplete = readers[key](files)
        content = replace(content, about=content.about.model_copy(update=named))
        return write_release(content, out, draft=draft or (incomplete and named["name"] == key))


@contextmanager
def _open(source: Path) -> Iterator[tuple[Files, str | None]]:
    """The files of a folder or zip; or those round a label file, with that file's name among them."""
    label_file = None
    if source.suffix.lower() in _LABEL_FILES and not source.is_dir():
        require_file(source)
        path = source.absolute()
        # The pictures lie beside the folder `annotations`, not in it.
        source = path.parents[1] if path.parent.name.lower() == "annotations" else path.parent
        label_file = path.relative_to(source).as_posix()
    with open_source(source, "the set's folder") as files:
        yield files, label_file
