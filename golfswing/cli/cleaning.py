"""The commands that free disk space."""

import sys
from typing import Annotated

import typer

from golfswing.cli.console import ReleaseName, print_table, tell
from golfswing_schemas.errors import GolfSwingError, some


def cache(clear: Annotated[bool, typer.Option("--clear", help="Delete them.")] = False) -> None:
    """List the copies that loading has made: cached crops, and tables in the cache of datasets."""
    from rich.filesize import decimal

    from golfswing.maintenance import cache as stored

    sizes = {folder: stored.size_bytes(folder) for folder in stored.copies()}
    if sizes:
        print_table(["folder", "size"], [[folder, decimal(size)] for folder, size in sizes.items()])
    if clear and (left := stored.clear()):
        raise GolfSwingError(f"{some(left)} stays. A training is using it, or you may not write there.")
    print(f"{'Removed' if clear else 'The cache holds'} {decimal(sum(sizes.values()))}.")


def remove(
    release: ReleaseName, yes: Annotated[bool, typer.Option("--yes", help="Do not ask first.")] = False
) -> None:
    """Delete a release, with its cached crops and tables. Of one on the Hub, delete only the download."""
    from golfswing import home
    from golfswing.maintenance import removal

    plan = removal.plan_removal(release)
    folders = [plan.release.folder] if plan.release else []
    tell("\n  ".join([f"This deletes {plan.key} for good:", *map(str, folders + plan.copies)]))
    if not yes:
        if not sys.stdin.isatty():
            raise GolfSwingError("Nothing was deleted. To go on, add --yes.")
        typer.confirm("Go on?", abort=True, err=True)
    if left := removal.remove(plan):
        tell(f"These are no part of the release, and stay: {some(left)}")
    print(f"Removed {plan.key}.")
    if others := home.installed().get(plan.key.rpartition("@")[0]):
        tell(f"Its other versions stay, and may hold the same pictures: {', '.join(others)}.")
