"""`golfswing-baseline label`."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from golfswing.cli.console import announce
from golfswing_baselines.cli.options import Device
from golfswing_builders.cli.run import Draft, Fresh, Out, Scheduler, Workers
from golfswing_builders.cli.split import parse_splits
from golfswing_schemas.errors import GolfSwingError


def label(
    folder: Annotated[
        Path,
        typer.Argument(help="Videos. A subfolder is a subject, and TRIAL.CAMERA.mp4 one view of a trial."),
    ],
    name: Annotated[str, typer.Option(help="The release's name.")],
    height: Annotated[
        list[str] | None,
        typer.Option(metavar="[SUBJECT=]METRES", help="For 3D from several views. Once for each subject."),
    ] = None,
    out: Out = None,
    version: Annotated[str | None, typer.Option(help="Default: 1.0.0, or the next one.")] = None,
    split: Annotated[
        list[str] | None,
        typer.Option(
            metavar="SPLIT=SUBJECT,…", help="Default: one subject in five tests, and the rest train."
        ),
    ] = None,
    faces: Annotated[
        Literal["keep", "blur"] | None,
        typer.Option(case_sensitive=False, help="blur masks the face. Default: keep."),
    ] = None,
    image_every: Annotated[
        int | None, typer.Option(min=1, help="Store the picture of every nth frame.")
    ] = None,
    capture_fps: Annotated[
        float | None, typer.Option(min=0.001, max=20_000, help="The cameras' rate, for slow motion.")
    ] = None,
    triangulate: Annotated[
        bool | None,
        typer.Option("--3d/--no-3d", help="With --no-3d, every video is a trial of its own, in 2D."),
    ] = None,
    min_confidence: Annotated[
        float | None,
        typer.Option(
            min=0, max=1, help="A less sure point gets no label. Default: 0.95; for other tools, 0.5."
        ),
    ] = None,
    pose: Annotated[
        list[str] | None, typer.Option(help="The 2D model, as for `run`. Default: mobile-pose.")
    ] = None,
    keypoints: Annotated[
        Path | None, typer.Option(help="Take the labels from this folder, with a pose file for each video.")
    ] = None,
    layout: Annotated[
        str | None, typer.Option(help="The order of the files' points, such as coco-17, if they do not tell.")
    ] = None,
    made_by: Annotated[
        str, typer.Option(help="The tool that made the files, for the card.")
    ] = "another tool",
    skeleton: Annotated[
        str | None, typer.Option(help="A name or a TOML file. Default: the built-in one that fits best.")
    ] = None,
    about: Annotated[
        Path | None, typer.Option(help="A TOML file with `authors`, `license` and `redistributable`.")
    ] = None,
    draft: Draft = False,
    workers: Workers = None,
    scheduler: Scheduler = None,
    fresh: Fresh = False,
    device: Device = "auto",
) -> None:
    """Make a model-labelled release from a folder of videos, with 3D where a trial has several views.

    On a rerun, the options that are not given are as in the last version.
    """
    from golfswing.files.textfiles import read_toml
    from golfswing.skeletons import read_skeleton
    from golfswing_baselines.video.labelling import ModelPoses
    from golfswing_builders import LabelSettings, release_from_poses
    from golfswing_builders.from_poses.poses import PoseFiles
    from golfswing_schemas.base import validate

    if keypoints and pose:
        raise GolfSwingError("--keypoints takes the place of the 2D model. Leave out --pose.")
    if layout and not keypoints:
        raise GolfSwingError("--layout describes pose files. Give their folder as --keypoints.")
    heights_m = _heights(height or [])
    chosen = {
        "height_m": heights_m.pop("", None),
        "heights_m": heights_m,
        "triangulate": triangulate,
        "splits": parse_splits(split or []),
        "skeleton": read_skeleton(skeleton) if skeleton else None,
        "min_confidence": min_confidence,
        "faces": faces,
        "image_every": image_every,
        "capture_fps": capture_fps,
    }
    given = {key: value for key, value in chosen.items() if value is not None}
    release = release_from_poses(
        folder,
        name,
        keypoints=keypoints,
        settings=validate(LabelSettings, given, "the options"),
        source=ModelPoses.named(pose or [], device, PoseFiles(layout, made_by) if keypoints else None),
        about=read_toml(about) if about else None,
        version=version,
        out=out,
        draft=draft,
        workers=workers,
        scheduler=scheduler,
        fresh=fresh,
    )
    announce(release)


def _heights(texts: list[str]) -> dict[str, float]:
    """By subject. A height that names none is under ""."""
    from golfswing_builders.multiview.reconstruct import SHORTEST_M, TALLEST_M

    heights_m = {}
    for text in texts:
        subject, _, number = (part.strip() for part in text.rpartition("="))
        try:
            height_m = float(number.replace(",", ".").removesuffix("m"))
        except ValueError:
            height_m = 0
        if not SHORTEST_M <= height_m <= TALLEST_M:
            raise GolfSwingError(f"--height {text}: give metres, such as 1.80, or anna=1.72 for one subject.")
        if subject in heights_m:
            raise GolfSwingError(f"--height {text}: give one height for each subject, such as anna=1.72.")
        heights_m[subject] = height_m
    return heights_m
