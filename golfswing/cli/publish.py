from typing import Annotated

import typer

from golfswing.cli.console import ReleaseName


def publish(
    release: ReleaseName,
    repo: Annotated[str, typer.Argument(help="org/name on the Hugging Face Hub.")],
    public: Annotated[
        bool, typer.Option("--public", help="Let anyone download it. Default: private.")
    ] = False,
) -> None:
    """Upload a release to the Hugging Face Hub, with its version as a tag."""
    from golfswing import open_release
    from golfswing.store import hub

    opened = open_release(release)
    done = "is now" if hub.publish(opened, repo, public=public) else "was already"
    where = f"{repo}@{opened.manifest.version}, {'public' if public else 'private'}"
    print(f"{opened.manifest.identity} {done} at {where}.")
