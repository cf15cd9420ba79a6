"""The commands that put a release before other people."""

from typing import TYPE_CHECKING, Annotated

import typer

from golfswing import home
from golfswing.cli.console import ReleaseName, print_table

if TYPE_CHECKING:
    from golfswing.store.release import Release


def publish(
    release: ReleaseName,
    repo: Annotated[str, typer.Argument(help="org/name on the Hugging Face Hub.")],
    public: Annotated[
        bool, typer.Option("--public", help="Let anyone download it. Default: private.")
    ] = False,
    unmasked_faces: Annotated[
        bool,
        typer.Option("--unmasked-faces", help="With --public: everyone whose face shows has agreed to it."),
    ] = False,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Show what would be uploaded and what prevents it, offline.")
    ] = False,
) -> None:
    """Upload a release to the Hugging Face Hub, with its version as a tag."""
    from golfswing import open_release
    from golfswing.sharing import hub
    from golfswing.sharing.publishable import require_publishable
    from golfswing.sharing.statements import about_faces

    opened = open_release(release)
    where = f"{repo}@{opened.manifest.version}, {'public' if public else 'private'}"
    if dry_run:
        print(f"{opened.manifest.identity} would go to {where}.")
        _print_upload(opened)
        require_publishable(opened, repo, public=public, unmasked_faces=unmasked_faces)
        print("Nothing here stands in the way. Your login and what the repository holds were not checked.")
    else:
        new = hub.publish(opened, repo, public=public, unmasked_faces=unmasked_faces)
        print(f"{opened.manifest.identity} {'is now' if new else 'was already'} at {where}.")
    if faces := about_faces(opened):
        print(faces)


def _print_upload(release: "Release") -> None:
    from rich.filesize import decimal

    from golfswing.sharing.statements import about_terms
    from golfswing_schemas import MANIFEST_FILE

    manifest, groups = release.manifest, dict[str, list[int]]()
    sizes = {name: file.bytes for name, file in manifest.files.items()}
    for name, size in (sizes | {MANIFEST_FILE: (release.folder / MANIFEST_FILE).stat().st_size}).items():
        groups.setdefault("".join(name.partition("/")[:2]), []).append(size)
    groups["total"] = [size for group in groups.values() for size in group]
    print_table(["path", "files", "size"], [[path, len(g), decimal(sum(g))] for path, g in groups.items()])
    print("\n".join(about_terms(manifest)))
    if manifest.access:
        print(f"Gated, with {manifest.access.approval} approval: {manifest.access.terms}")


def cite(
    release: ReleaseName = home.ALIAS,
    as_croissant: Annotated[bool, typer.Option("--croissant", help="Print its Croissant metadata.")] = False,
) -> None:
    """Print BibTeX for a release, with its version and labels, and for what it was made from."""
    import json

    from golfswing import open_release
    from golfswing.sharing.citation import citation
    from golfswing.sharing.croissant import croissant

    opened = open_release(release)
    print(json.dumps(croissant(opened), indent=1) if as_croissant else citation(opened.manifest))
