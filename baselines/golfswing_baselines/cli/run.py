"""`golfswing-baseline run`."""

from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from golfswing.cli.console import print_table, tell
from golfswing_baselines.cli.options import CHECKPOINT, Device
from golfswing_schemas.errors import GolfSwingError

if TYPE_CHECKING:
    from golfswing_baselines.video.pipeline import Estimate


def run(
    video: Annotated[Path, typer.Argument(help="A video, a picture, or a folder of numbered pictures.")],
    out: Annotated[
        Path | None, typer.Option(help="A new .parquet or .c3d file. Default: NAME-pose.parquet, here.")
    ] = None,
    keypoints: Annotated[
        Path | None,
        typer.Option(help="2D poses to lift in place of ours: MediaPipe's, COCO's, Halpe's or whole-body."),
    ] = None,
    capture_fps: Annotated[
        float | None,
        typer.Option(min=0.001, max=20_000, help="The camera's rate, for slow motion or pictures."),
    ] = None,
    render: Annotated[bool, typer.Option(help="Also write a video of the result: OUT with .mp4.")] = True,
    pose: Annotated[
        list[str] | None,
        typer.Option(help="The 2D model; twice for golfer and club apart. Default: mobile-pose."),
    ] = None,
    detector: Annotated[
        str | None, typer.Option(help="For a top-down 2D model, such as hrnet. Default: yolox.")
    ] = None,
    lifter: Annotated[str | None, typer.Option(help=f"Like the other models, {CHECKPOINT}.")] = None,
    track: Annotated[
        Literal["iou", "oks"], typer.Option(case_sensitive=False, help="What links people across frames.")
    ] = "iou",
    device: Device = "auto",
) -> None:
    """Go from a video of a golfer to 2D and 3D poses and swing events. It needs no training."""
    from golfswing.files.atomic import new_file
    from golfswing_baselines.video.pipeline import NO_CLUB, choose_models, estimate_with
    from golfswing_baselines.video.render import save_overlay
    from golfswing_baselines.video.results import c3d_slots, save_c3d, save_parquet
    from golfswing_baselines.video.source import Still, open_source

    out = out or Path(f"{video.resolve().stem}-pose.parquet")
    if out.suffix.lower() not in (".parquet", ".c3d"):
        raise GolfSwingError(f"{out}: end --out in .parquet or .c3d.")
    source = open_source(video, capture_fps)
    slots = c3d_slots(source) if out.suffix.lower() == ".c3d" else None
    overlay = out.with_suffix(".png" if isinstance(source, Still) else ".mp4")
    if overlay.exists() and overlay.samefile(video):
        overlay = overlay.with_stem(f"{out.stem}-pose")
    models = choose_models(keypoints is not None, pose or [], detector, lifter, device)
    tell("\n".join(models.origins))
    simulated = any("(simulated data" in origin for origin in models.origins[:-1])
    caption = "Estimated by models that were trained on simulated data" if simulated else ""

    with ExitStack() as stack:
        staged = stack.enter_context(new_file(out))
        drawn = stack.enter_context(new_file(overlay)) if render else None
        result = estimate_with(models, source, keypoints, track)
        if result.golfer_lost.all():
            raise GolfSwingError(
                f"{video}: no golfer was found, so nothing was written. "
                "The golfer must be upright, and in view from head to knees."
            )
        if slots is None:
            save_parquet(staged, result)
        else:
            save_c3d(staged, result, slots)
        if drawn:
            save_overlay(drawn, source, result, caption)
    _summarise(result)
    print(f"Poses: {out}" + f"\nOverlay: {overlay}" * render)
    if result.club_lost.all() and not result.swings:
        tell(f"{video}: {NO_CLUB}")
    if simulated:
        tell(f"{caption}. On real video, they may be wrong even where nothing is marked as lost.")


def _summarise(result: "Estimate") -> None:
    from golfswing_schemas.skeleton import GOLFPOSE
    from golfswing_schemas.tables import EVENTS

    def shown(value: float | None, digits: int = 0) -> str:
        return "-" if value is None else f"{value:.{digits}f}"

    count, inferred = len(result.times_s), result.inferred[:, GOLFPOSE.index("hosel")].sum()
    print(
        f"{count:,} frame{'s' * (count > 1)}. Golfer lost in {result.golfer_lost.sum():,}, "
        f"club in {result.club_lost.sum():,}. The club's head is inferred in {inferred:,}."
    )
    if not result.swings:
        if count > 1:
            print("No swing was found.")
        return
    print_table(
        ("swing", "handed", *EVENTS, "tempo", "m/s"),
        [
            [
                number,
                swing.handedness,
                *map(shown, swing.events_frame.values()),
                shown(swing.tempo, 1),
                shown(swing.impact_speed_mps),
            ]
            for number, swing in enumerate(result.swings, 1)
        ],
    )
    print("Events are frames, counted from 0.")
    if any(swing.impact_speed_mps is None for swing in result.swings):
        print("A speed needs the head in view at 100 frames a second. For slow motion, give --capture-fps.")
