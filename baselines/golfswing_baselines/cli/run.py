"""`golfswing-baseline run`."""

import warnings
from collections.abc import Callable
from contextlib import AbstractContextManager, ExitStack
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from golfswing.cli.console import print_table, tell
from golfswing_baselines.cli.options import CHECKPOINT, Device
from golfswing_schemas.errors import GolfSwingError

if TYPE_CHECKING:
    from golfswing_baselines.cli.jobs import Job
    from golfswing_baselines.video.pipeline import Estimate
    from golfswing_baselines.video.source import Source


def run(
    videos: Annotated[
        list[Path], typer.Argument(help="Videos, pictures, folders of videos, or folders of numbered frames.")
    ],
    out: Annotated[
        Path | None,
        typer.Option(
            help="A folder, or a new .parquet, .csv, .trc or .c3d. Default: NAME-pose.parquet, here."
        ),
    ] = None,
    kind: Annotated[
        Literal["parquet", "csv", "trc", "c3d"] | None,
        typer.Option("--format", case_sensitive=False, help="Of the poses, unless --out names a file."),
    ] = None,
    keypoints: Annotated[
        Path | None,
        typer.Option(help="2D poses to lift in place of ours: MediaPipe's, COCO's, Halpe's or whole-body."),
    ] = None,
    layout: Annotated[
        str | None,
        typer.Option(
            help="The order of the points of --keypoints, such as coco-17, if the file does not tell."
        ),
    ] = None,
    capture_fps: Annotated[
        float | None,
        typer.Option(min=0.001, max=20_000, help="The camera's rate, for slow motion or pictures."),
    ] = None,
    render: Annotated[bool, typer.Option(help="Also write a video of the result, and a page.")] = True,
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
    verbose: Annotated[bool, typer.Option("--verbose", help="Say what each model was trained on.")] = False,
) -> None:
    """Go from videos of a golfer to 2D and 3D poses and swing events. It needs no training.

    Of several videos, those that have their poses already are skipped, and a bad one does not stop the rest.
    """
    from golfswing_baselines.cli.jobs import is_batch, plan_jobs

    jobs, batch = plan_jobs(videos, out, kind), is_batch(videos)
    if keypoints and len(jobs) > 1:
        raise GolfSwingError(
            f"{keypoints} holds the poses of one video, and there are {len(jobs)}. Give one."
        )
    if not batch:
        _refuse_existing(jobs[0], render)

    import cv2

    from golfswing_baselines.video.models import load_models
    from golfswing_baselines.video.pipeline import check_options, estimate_with
    from golfswing_baselines.video.pose2d.inference import warm_cache
    from golfswing_baselines.video.source import open_source

    cv2.setNumThreads(1)  # Our own threads fill the cores. `estimate` leaves this to its caller.
    check_options(keypoints, layout, pose, detector)
    models = load_models(pose, detector, lifter, device)
    if verbose:
        tell("\n".join(f"{one.path}: {one.header}" for one in models.weights))
    estimate = partial(estimate_with, models, keypoints=keypoints, layout=layout, track=track)
    opened = partial(
        open_source, fps=capture_fps, prefetch=None if keypoints else partial(warm_cache, models)
    )
    work = partial(_run_one, opened=opened, estimate=estimate, render=render)
    if batch:
        _run_batch(jobs, work)
    else:
        work(jobs[0])


def _run_batch(jobs: list["Job"], work: Callable[["Job"], None]) -> None:
    failed, skipped = [], 0
    for number, job in enumerate(jobs, 1):
        print(f"[{number}/{len(jobs)}] {job.video}", flush=True)
        if job.out.exists():
            print(f"Skipped, as {job.out} exists.\n")
            skipped += 1
            continue
        try:
            work(job)
        except (GolfSwingError, OSError) as error:
            tell(f"error: {error}")
            failed.append(str(job.video))
        print()
    print(f"{len(jobs) - skipped - len(failed)} done, {skipped} skipped, {len(failed)} failed.")
    if failed:
        raise GolfSwingError(f"no poses were written for {', '.join(failed)}.")


def _refuse_existing(job: "Job", render: bool) -> None:
    if job.out.exists():
        raise GolfSwingError(f"{job.out} exists already. Choose another --out, or remove it.")
    for path in (job.overlay, job.page):
        if render and path.exists():
            raise GolfSwingError(f"{path} exists already. Give --no-render or another --out, or remove it.")


def _run_one(
    job: "Job",
    opened: Callable[[Path], AbstractContextManager["Source"]],
    estimate: Callable[["Source"], "Estimate"],
    render: bool,
) -> None:
    from golfswing.files.atomic import new_file
    from golfswing_baselines.video.output.results import check_format, save_poses
    from golfswing_baselines.video.pipeline import NO_CLUB, naming_video

    _refuse_existing(job, render)
    written = {"Poses": job.out}
    with opened(job.video) as source, ExitStack() as files:
        check_format(job.out, source.times_s)
        with warnings.catch_warnings(record=True) as remarks, naming_video(f"{job.video}: "):
            warnings.simplefilter("always", UserWarning)
            result = estimate(source)
        for remark in remarks:
            tell(f"{job.video}: {remark.message}")
        if result.golfer_lost.all():
            raise GolfSwingError(
                f"{job.video}: no golfer was found, so nothing was written. "
                "The golfer must be upright, and in view from head to knees."
            )
        simulated = any("(simulated data" in origin for origin in result.models[:-1])
        caption = "Estimated by models that were trained on simulated data" if simulated else ""
        save_poses(files.enter_context(new_file(job.out)), result)
        if render:
            from golfswing_baselines.video.output.render import save_overlay, save_page

            written["Overlay"] = job.overlay
            save_overlay(files.enter_context(new_file(job.overlay)), source, result, caption)
            if result.swings:
                written["Swings"] = job.page
                save_page(files.enter_context(new_file(job.page)), job.video.name, source, result, caption)
    _summarise(result)
    print("\n".join(f"{what}: {path}" for what, path in written.items()))
    if result.club_lost.all() and not result.swings:
        tell(f"{job.video}: {NO_CLUB}")
    if simulated:
        tell(f"{caption}. On real video, they may be wrong even where nothing is marked as lost.")


def _summarise(result: "Estimate") -> None:
    from golfswing_baselines.data.parts import HOSEL
    from golfswing_schemas.tables import EVENTS

    def shown(value: float | None, digits: int = 0) -> str:
        return "-" if value is None else f"{value:.{digits}f}"

    count, inferred = len(result.times_s), result.inferred[:, HOSEL].sum()
    print(
        f"{count:,} {'frames' if count > 1 else 'frame'}. Golfer lost in {result.golfer_lost.sum():,}, "
        f"club in {result.club_lost.sum():,}. The club's head is inferred in {inferred:,}."
    )
    if result.cuts:
        print(f"A new shot starts at frame {', '.join(map(str, result.cuts))}.")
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
    for reason in dict.fromkeys(filter(None, (s.unmeasured.get("head_speed_mps") for s in result.swings))):
        print(f"No speed is given. {reason}")
