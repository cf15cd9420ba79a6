"""The commands that put a release before other people or other programs."""

from enum import StrEnum
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from golfswing import home
from golfswing.cli.console import ReleaseName, print_table, tell
from golfswing_schemas.errors import GolfSwingError

if TYPE_CHECKING:
    from golfswing.store.release import Release


def show(
    release: ReleaseName = home.ALIAS,
    trial: Annotated[str | None, typer.Option(help="SUBJECT/TRIAL. Default: the first with images.")] = None,
    camera: Annotated[str | None, typer.Option(help="Default: all of the trial's.")] = None,
    out: Annotated[
        Path | None,
        typer.Option(
            help="A video (.mp4), a contact sheet (.jpg, .png) or a Rerun recording (.rrd). "
            "Default: open the Rerun viewer."
        ),
    ] = None,
    fps: Annotated[int, typer.Option(min=1, max=1000, help="The video's playback rate.")] = 30,
) -> None:
    """Show a trial with its labels."""
    from golfswing import open_release
    from golfswing.files.atomic import new_file
    from golfswing.view.overlay import write_sheet, write_video
    from golfswing.view.trial import trial_clips

    kind = out.suffix.lower() if out else ".rrd"
    if kind not in (".mp4", ".jpg", ".jpeg", ".png", ".rrd"):
        raise GolfSwingError(f"{out}: name a .mp4, .jpg, .png or .rrd file.")
    if kind == ".rrd":
        if not find_spec("rerun"):
            raise GolfSwingError(
                "Rerun is not installed: `pip install rerun-sdk`. Without it, give --out FILE.mp4 for a "
                "video or --out FILE.jpg for a contact sheet."
            )
        from golfswing.view.scene import show_scene

    clips = trial_clips(open_release(release), trial, camera)
    if kind != ".rrd" and not clips[0].labels["width"][0]:
        raise GolfSwingError("This trial has no camera to see it through. Give --out FILE.rrd for a 3D view.")
    if out is None:
        show_scene(clips, None)
        return
    with new_file(out) as path:
        if kind == ".rrd":
            show_scene(clips, path)
        elif kind == ".mp4":
            write_video(path, clips, fps)
        else:
            write_sheet(path, clips)
    first = clips[0]
    print(f"Wrote {out}: {first.entry.subject}/{first.entry.trial} of {first.release.manifest.identity}.")


class Format(StrEnum):
    COCO = "coco"
    YOLO = "yolo"
    GOLFPOSE = "golfpose"


def export(
    release: ReleaseName,
    layout: Annotated[
        Format,
        typer.Option(
            "--format",
            case_sensitive=False,
            help="coco: JSON, images and MMPose metainfo. yolo: for Ultralytics. golfpose: the GolfPose "
            "authors' folder.",
        ),
    ],
    out: Annotated[Path, typer.Option(help="A new or empty folder.")],
    part: Annotated[
        str | None,
        typer.Option(help="For yolo: a part of the skeleton, or 'detection' for boxes. Default: the whole."),
    ] = None,
) -> None:
    """Write a release in the layout that other code reads."""
    from golfswing import exporting, open_release
    from golfswing.exporting.folder import cautions

    if part and layout != Format.YOLO:
        raise GolfSwingError(f"--part is for --format yolo. A {layout} export holds every part.")
    opened = open_release(release)
    if layout == Format.YOLO:
        exporting.export_yolo(opened, out, part)
    elif layout == Format.COCO:
        exporting.export_coco(opened, out)
    else:
        exporting.export_golfpose(opened, out)
    print(f"Exported {opened.manifest.identity} to {out}.")
    for caution in cautions(opened):
        tell(caution)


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
    from golfswing.sharing.obstacles import require_publishable
    from golfswing.sharing.statements import about_faces
    from golfswing.store import hub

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
