from typing import Annotated

import typer

from golfswing.cli.console import ReleaseName, announce, tell
from golfswing_builders.cli.run import Out
from golfswing_schemas.errors import GolfSwingError


def split(
    release: ReleaseName,
    moves: Annotated[list[str], typer.Argument(help="SPLIT=SUBJECT,SUBJECT…, such as validation=S3,S4.")],
    version: Annotated[str, typer.Option(help="The new version.")],
    name: Annotated[str | None, typer.Option(help="A new name. Default: the same.")] = None,
    out: Out = None,
    store_pictures: Annotated[
        bool, typer.Option("--store-pictures", help="Draw and store all of golfswing-sim's, to publish them.")
    ] = False,
) -> None:
    """Make a new version in which some subjects are in other splits."""
    from golfswing import open_release
    from golfswing.store.protocols import cameras_new_to_training
    from golfswing_builders.writing.resplit import resplit

    splits = parse_splits(moves)
    old = open_release(release)
    new = resplit(old, splits, version, name, out, store_pictures=store_pictures)
    for camera in cameras_new_to_training(old.manifest, new.manifest.clips):
        tell(f"The camera {camera} is now in the split train, so it is no longer an unseen view.")
    announce(new)


def parse_splits(moves: list[str]) -> dict[str, list[str]]:
    """Subjects by split, from texts such as `test=S5,S6`."""
    splits: dict[str, list[str]] = {}
    for move in moves:
        target, _, listed = move.partition("=")
        if not (subjects := [subject.strip() for subject in listed.split(",") if subject.strip()]):
            raise GolfSwingError(f"'{move}' names no subject. Write SPLIT=SUBJECT,SUBJECT, as in test=S5,S6.")
        splits.setdefault(target.strip().lower(), []).extend(subjects)
    return splits
