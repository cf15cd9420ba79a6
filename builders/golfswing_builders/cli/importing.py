"""`golfswing-build import` and `import-golfpose`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from golfswing.cli.console import announce, print_splits
from golfswing_builders.cli.run import Draft, Out
from golfswing_schemas.errors import GolfSwingError

if TYPE_CHECKING:
    from golfswing.store.release import Release

_ANOTHER_VERSION = "A version for files that differ from those imported before."


def import_set(
    source: Annotated[
        Path, typer.Argument(help="The set's folder or zip, or one COCO JSON or YOLO YAML file.")
    ],
    name: Annotated[str | None, typer.Option(help="The release's name.")] = None,
    labelled_by: Annotated[
        Literal["people", "model"] | None, typer.Option(case_sensitive=False, help="Who made the labels.")
    ] = None,
    known_set: Annotated[
        str | None, typer.Option("--as", metavar="SET", help="A known set: golfdb or penn-action.")
    ] = None,
    out: Out = None,
    version: Annotated[str, typer.Option(help=_ANOTHER_VERSION)] = "1.0.0",
    skeleton: Annotated[
        str | None,
        typer.Option(help="Name the keypoints, in their order: coco-17, golfpose, halpe-26 or a TOML file."),
    ] = None,
    about: Annotated[
        Path | None, typer.Option(help="A TOML file with the authors, licence, citation and usual measure.")
    ] = None,
    exif: Annotated[
        Literal["shown", "stored"] | None,
        typer.Option(case_sensitive=False, help="What the labels are of, where an EXIF tag turns a picture."),
    ] = None,
    keep_splits: Annotated[
        bool, typer.Option("--keep-splits", help="Keep the set's splits, even if one video is in several.")
    ] = False,
    partial: Annotated[bool, typer.Option("--partial", help="Go on if pictures are missing.")] = False,
    draft: Draft = False,
) -> None:
    """Make a release from a COCO or YOLO set, from GolfDB, or from Penn Action."""
    from golfswing_builders import import_known_set, import_labels

    if known_set:
        given = {
            "--skeleton": skeleton,
            "--about": about,
            "--exif": exif,
            "--labelled-by model": labelled_by == "model",
        }
        if option := next(filter(given.get, given), None):
            raise GolfSwingError(f"{option} is for COCO and YOLO. Leave it out with --as.")
        release = import_known_set(source, known_set, out, name=name, version=version, draft=draft)
    elif name is None:
        raise GolfSwingError(
            "Give the release a --name. For GolfDB or Penn Action, give --as golfdb or --as penn-action."
        )
    else:
        release = import_labels(
            source,
            name,
            labelled_by,
            out,
            version=version,
            skeleton=skeleton,
            about=about,
            exif=exif,
            keep_splits=keep_splits,
            partial=partial,
            draft=draft,
        )
    _describe(release)


def import_golfpose(
    folder: Annotated[
        Path,
        typer.Argument(help="The authors' folder or its zip, or a `golfswing export --format golfpose`."),
    ],
    out: Out = None,
    version: Annotated[str | None, typer.Option(help=_ANOTHER_VERSION)] = None,
    draft: Draft = False,
) -> None:
    """Make golfswing-paper from the GolfPose authors' files, or a release from its export."""
    from golfswing_builders import import_release

    _describe(import_release(folder, out, version=version, draft=draft))


def _describe(release: "Release") -> None:
    from golfswing.sharing.statements import about_terms

    print_splits(release)
    print("\n".join([*(f"- {note}" for note in release.manifest.notes), *about_terms(release.manifest)]))
    announce(release)
