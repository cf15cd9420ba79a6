"""`golfswing show`."""

from importlib.util import find_spec
from pathlib import Path
from typing import Annotated

import typer

from golfswing import home
from golfswing.cli.console import ReleaseName
from golfswing_schemas.errors import GolfSwingError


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
    """Show a trial with its labels. Motion with no camera is drawn as a figure."""
    from golfswing import open_release
    from golfswing.files.atomic import new_file
    from golfswing.view.overlay import write_overlay, write_sheet
    from golfswing.view.trial import in_pictures, trial_clips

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
    if not clips[0].entry.images and not clips[0].release.skeleton.parts:
        raise GolfSwingError(
            f"This trial of {clips[0].release.manifest.identity} has events alone: no pictures, and no "
            f"keypoints or boxes to draw."
        )
    if out is None:
        show_scene(clips, None)
        return
    with new_file(out) as path:
        if kind == ".rrd":
            show_scene(clips, path)
        elif kind == ".mp4":
            write_overlay(path, in_pictures(clips), fps)
        else:
            write_sheet(path, in_pictures(clips))
    first = clips[0]
    print(f"Wrote {out}: {first.entry.subject}/{first.entry.trial} of {first.release.manifest.identity}.")
