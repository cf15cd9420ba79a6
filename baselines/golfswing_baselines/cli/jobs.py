"""What `run` is to do: its videos, and the files that each gets. A bad plan is refused before any work."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from golfswing_baselines.cli.options import require_writable
from golfswing_baselines.video.source import is_picture
from golfswing_builders.video.containers import VIDEO_SUFFIXES
from golfswing_builders.video.frame_times import times_from_numbers
from golfswing_builders.video.pictures import list_pictures
from golfswing_schemas.errors import GolfSwingError

FORMATS = ("parquet", "csv", "trc", "c3d")
_ENDING = "-pose"


@dataclass(frozen=True)
class Job:
    video: Path
    #: The file of poses. It appears last, so a job that has it is done.
    out: Path

    @property
    def overlay(self) -> Path:
        path = self.out.with_suffix(".png" if is_picture(self.video) else ".mp4")
        is_video = path.exists() and self.video.exists() and path.samefile(self.video)
        return path.with_stem(path.stem + _ENDING) if is_video else path

    @property
    def page(self) -> Path:
        return self.out.with_suffix(".html")


def plan_jobs(paths: Sequence[Path], out: Path | None, kind: str | None) -> list[Job]:
    """`paths` are videos, pictures and folders. `out` is a file or a folder, and `kind` one of `FORMATS`."""
    # Each video, with the subfolder of `out` that its files go to.
    videos = {video: folder for path in paths for video, folder in _videos_of(path)}
    if len(videos) > 1:  # As from `*.mp4`, the second time.
        videos = {video: folder for video, folder in videos.items() if not _is_overlay(video)} or videos
    out = out or Path()
    suffix = "" if out.is_dir() else out.suffix.lower().lstrip(".")
    if suffix in FORMATS:
        if len(videos) > 1:
            raise GolfSwingError(f"{out}: {len(videos)} videos need a folder as --out. See --format.")
        if kind not in (None, suffix):
            raise GolfSwingError(f"{out} is not of --format {kind}. Leave out --format.")
        jobs = [Job(video, out) for video in videos]
    elif out.is_file() or suffix[:1].isalpha():  # A folder may be named as in v1.0 or 2026.05.01.
        endings = ", ".join(f".{name}" for name in FORMATS)
        raise GolfSwingError(f"{out}: --out must end in one of {endings}. If it is a folder, make it first.")
    else:
        ending = f"{_ENDING}.{kind or FORMATS[0]}"
        jobs = [Job(video, out / folder / (_stem(video) + ending)) for video, folder in videos.items()]
    _refuse_shared_names(jobs)
    require_writable(out.parent if suffix in FORMATS else out)
    return jobs


def is_batch(paths: Sequence[Path]) -> bool:
    """Whether these stand for any number of videos, and not for exactly one."""
    return len(paths) > 1 or bool(paths[0].is_dir() and _videos_in(paths[0]))


def _stem(video: Path) -> str:
    return (video.resolve() if video.is_dir() else video).stem


def _videos_in(folder: Path) -> list[Path]:
    """At any depth, but for hidden files, such as the "._NAME.mp4" of macOS, and our own overlays."""
    found = (path for path in sorted(folder.rglob("*")) if path.suffix.lower() in VIDEO_SUFFIXES)
    shown = (path for path in found if not any(p.startswith(".") for p in path.relative_to(folder).parts))
    return [path for path in shown if path.is_file() and not _is_overlay(path)]


def _videos_of(path: Path) -> list[tuple[Path, Path]]:
    """A folder with no videos is one video, of numbered pictures."""
    if not path.is_dir() or not (videos := _videos_in(path)):
        if path.is_dir() and not any(map(is_picture, path.iterdir())):
            raise GolfSwingError(f"{path} holds no videos ({', '.join(VIDEO_SUFFIXES)}) and no pictures.")
        return [(path, Path())]
    if _holds_frames(path):
        raise GolfSwingError(
            f"{path} holds both videos and numbered pictures. Name the videos themselves, or give the "
            "pictures a folder of their own."
        )
    return [(video, video.parent.relative_to(path)) for video in videos]


def _holds_frames(folder: Path) -> bool:
    try:
        return len(times_from_numbers(folder, list_pictures(folder), 1)) > 1
    except GolfSwingError:
        return False


def _is_overlay(path: Path) -> bool:
    return path.stem.endswith(_ENDING) and any(path.with_suffix(f".{kind}").exists() for kind in FORMATS)


def _refuse_shared_names(jobs: Sequence[Job]) -> None:
    """The second would be skipped as done. Windows and macOS do not tell names apart by their case."""
    owners: dict[str, Path] = {}
    for job in jobs:
        if (first := owners.setdefault(str(job.out).casefold(), job.video)) != job.video:
            raise GolfSwingError(
                f"{first} and {job.video} would both be written to {job.out}. Rename one, or give a folder "
                "that holds them in different subfolders."
            )
