from contextlib import ExitStack
from pathlib import Path
from typing import Annotated, Literal

import typer

from golfswing.cli.console import tell
from golfswing_baselines.commands.shared import CHECKPOINT, Device, require_extra
from golfswing_schemas.errors import GolfSwingError


def run(
    video: Annotated[Path, typer.Argument(help="A video, or a folder of numbered pictures.")],
    detector: Annotated[
        str | None,
        typer.Option(help=f"Like the other models, {CHECKPOINT}. Default: yolox; DEKR needs none."),
    ] = None,
    pose: Annotated[
        list[str] | None, typer.Option(help="The 2D model; twice for golfer and club apart. Default: hrnet.")
    ] = None,
    lifter: str = "mixste",
    out: Annotated[
        Path | None, typer.Option(help="A new .parquet or .c3d file. Default: NAME-pose.parquet, here.")
    ] = None,
    render: Annotated[bool, typer.Option(help="Also write a video of the result: OUT with .mp4.")] = True,
    track: Annotated[
        Literal["iou", "oks"], typer.Option(case_sensitive=False, help="What links frames.")
    ] = "iou",
    capture_fps: Annotated[
        float | None,
        typer.Option(min=0.001, max=20_000, help="The camera's rate, for slow motion or pictures."),
    ] = None,
    device: Device = "auto",
) -> None:
    """Go from a video of a golfer to 2D and 3D poses."""
    require_extra()
    from golfswing.files.atomic import new_file
    from golfswing_baselines.devices import choose_device
    from golfswing_baselines.models.base import TopDown
    from golfswing_baselines.video.pipeline import assemble, run_video
    from golfswing_baselines.video.render import video_writer
    from golfswing_baselines.video.results import c3d_writer, parquet_writer
    from golfswing_baselines.weights.checkpoint import load_checkpoint
    from golfswing_builders.video.reader import open_video

    out = out or Path(f"{video.resolve().stem}-pose.parquet")
    if out.suffix.lower() not in (".parquet", ".c3d"):
        raise GolfSwingError(f"{out}: end --out in .parquet or .c3d.")
    source, place = open_video(video, capture_fps), choose_device(device)
    poses = [load_checkpoint(name, place) for name in pose or ["hrnet"]]
    needs_boxes = any(isinstance(one.model, TopDown) for one in poses)
    finder = load_checkpoint(detector or "yolox", place) if needs_boxes else None
    raiser = load_checkpoint(lifter, place)
    pipeline = assemble(finder, poses, raiser)
    if detector and not needs_boxes:
        raise GolfSwingError("DEKR finds people by itself. Leave out --detector.")
    models = [str(model) for model in (finder, *poses, raiser) if model]
    tell("\n".join(models))
    simulated = any("(simulated data" in model for model in models)
    caption = "Estimated by models that were trained on simulated data" if simulated else ""

    golfer_lost = club_lost = 0
    with ExitStack() as stack:
        staged = stack.enter_context(new_file(out))
        film = stack.enter_context(new_file(out.with_suffix(".mp4"))) if render else None
        writers = [
            c3d_writer(staged, source) if out.suffix.lower() == ".c3d" else parquet_writer(staged, models)
        ]
        writers += [video_writer(film, source, caption)] if film else []
        sinks = [stack.enter_context(writer) for writer in writers]
        for result in run_video(source, pipeline, track):
            golfer_lost, club_lost = golfer_lost + result.golfer_lost, club_lost + result.club_lost
            for sink in sinks:
                sink(result)
    print(f"{len(source.times_s):,} frames. Golfer lost in {golfer_lost:,}, club in {club_lost:,}.")
    print(f"Poses: {out}" + f"\nVideo: {out.with_suffix('.mp4')}" * render)
    if simulated:
        tell(f"{caption}. On real video, expect them to be wrong even where nothing is marked as lost.")
