"""What the commands share: how they are set up, and how a user's mistake ends."""

import sys

import typer

from golfswing_schemas.errors import GolfSwingError


def new_app(summary: str) -> typer.Typer:
    return typer.Typer(
        help=summary,
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
    )


def run(app: typer.Typer) -> None:
    """Run a command. Bad input and failures of the file system end in one message and exit status 1."""
    try:
        app()
    except (GolfSwingError, OSError) as error:
        print(f"error: {error}", file=sys.stderr)
        raise SystemExit(1) from None


def tell(message: str) -> None:
    """Say something beside the result, on stderr."""
    print(message, file=sys.stderr)
