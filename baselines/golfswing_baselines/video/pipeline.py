"""From a video or a picture to the golfer's poses and swings."""

import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray
from threadpoolctl import ThreadpoolController

from golfswing.arrays import Floats, Mask
from golfswing.swing import Swing
from golfswing_baselines.data.parts import CLUB, GOLFER
from golfswing_baselines.video.lifting import Lifted, lift_shot
from golfswing_baselines.video.models import Models, Name, load_models
from golfswing_baselines.video.pose2d.inference import NotUpright, estimate_2d, load_2d, warm_cache
from golfswing_baselines.video.pose2d.temporal_smoothing import Track2D, without_outliers
from golfswing_baselines.video.shots import find_shots
from golfswing_baselines.video.source import Source, open_source
from golfswing_schemas.errors import GolfSwingError

#: The values of `Estimate.state`.
LOST, FOUND, INFERRED = 0, 1, 2
NO_CLUB = "no golfer was found, only a person with no club and no swing."


@dataclass(frozen=True, eq=False)
class Estimate:
    """The golfer in each of a video's frames, in the 22 keypoints of the skeleton golfpose."""

    #: (frames,) from the first frame.
    times_s: Floats
    #: The picture's width and height, as displayed.
    size_px: tuple[int, int]
    #: (frames, 22, 2) pixels. NaN where lost.
    keypoints_2d: Floats
    #: (frames, 22) from 0 to 1, as the 2D model gave it.
    confidence: Floats
    #: (frames, 22): 0 lost; 1 found in the picture; 2 inferred, as it was hidden, blurred or out of view.
    state: NDArray[np.int8]
    #: (frames, 22, 3) metres from the root, in the camera's frame: x right, y down, z away. NaN where lost.
    keypoints_3d: Floats
    #: (frames, 3): the root in the camera's frame. NaN where lost, and with any lifter but the ray lifter.
    root_m: Floats
    swings: list[Swing]
    #: What each model was trained on.
    models: tuple[str, ...]
    #: The name of each model, and the SHA-256 of its file.
    weights: tuple[tuple[str, str], ...] = ()
    #: The first frame of each shot but the first. Nothing is carried across a cut.
    cuts: tuple[int, ...] = ()

    @property
    def found(self) -> Mask:
        """(frames, 22): the points that were seen in the picture."""
        return np.asarray(self.state == FOUND)

    @property
    def inferred(self) -> Mask:
        """(frames, 22): the points that were not seen, and are a model's guess."""
        return np.asarray(self.state == INFERRED)

    @property
    def golfer_lost(self) -> Mask:
        """(frames,): no point of the golfer is given."""
        return np.asarray((self.state[:, GOLFER] == LOST).all(axis=1))

    @property
    def club_lost(self) -> Mask:
        """(frames,): some point of the club is not given."""
        return np.asarray((self.state[:, CLUB] == LOST).any(axis=1))


def estimate(
    video: Any,
    *,
    fps: float | None = None,
    keypoints: str | Path | None = None,
    layout: str | None = None,
    pose: Name | Sequence[Name] | None = None,
    detector: Name | None = None,
    lifter: Name | None = None,
    capture_fps: float | None = None,
    track: Literal["iou", "oks"] = "iou",
    device: Literal["auto", "cpu", "cuda"] = "auto",
) -> Estimate:
    """Find the golfer's and the club's 2D and 3D poses in a video, and the events of each swing.

    `video` is the path of a video, a picture or a folder of numbered pictures. Or it is a PIL image, an RGB
    array (height, width, 3) of uint8, or any iterable of those with their rate as `fps`. `capture_fps` is the
    same for a file: the camera's true rate, for slow motion.

    The models that come with golfswing are used, unless `pose`, `detector` or `lifter` names a checkpoint, a
    run or an exported model. `keypoints` is a file of 2D poses to lift in place of our own, and `layout` the
    order of its points. `track` says whether people are matched across frames by their boxes or their points.

    With no golfer it warns, and every point is lost. Input that cannot be used raises `GolfSwingError`.
    """
    if fps is not None and capture_fps not in (None, fps):
        raise GolfSwingError("fps and capture_fps are both the camera's true rate. Give one.")
    check_options(keypoints, layout, pose, detector)
    models = load_models(pose, detector, lifter, device)
    name = f"{video}: " if isinstance(video, str | Path) else ""
    prefetch = None if keypoints else partial(warm_cache, models)
    with open_source(video, capture_fps if fps is None else fps, prefetch) as source, naming_video(name):
        result = estimate_with(models, source, None if keypoints is None else Path(keypoints), layout, track)
    if result.golfer_lost.all():
        warnings.warn(f"{name}no golfer was found.", stacklevel=2)
    elif result.club_lost.all() and not result.swings:
        warnings.warn(f"{name}{NO_CLUB}", stacklevel=2)
    return result


def check_options(keypoints: object, layout: object, pose: object, detector: object) -> None:
    """Refuse those of `estimate` that do not go together."""
    if keypoints and (pose or detector):
        raise GolfSwingError("--keypoints takes the place of the 2D models. Leave out --pose and --detector.")
    if layout and not keypoints:
        raise GolfSwingError("--layout is the order of the points in --keypoints. Give that file too.")


@contextmanager
def naming_video(prefix: str) -> Iterator[None]:
    """A source has no name, so the refusal of one that is not upright gets it here."""
    try:
        yield
    except NotUpright as error:
        raise NotUpright(f"{prefix}{error}") from None


def estimate_with(
    models: Models,
    source: Source,
    keypoints: Path | None = None,
    layout: str | None = None,
    track: str = "iou",
    *,
    progress: bool = True,
    multi_scale: bool = False,
) -> Estimate:
    """`estimate`, with the models loaded and the source open.

    With `multi_scale`, mobile-pose runs on three crops of a frame, which lowers its error by an eighth.
    """
    shots = find_shots(source, models.find_people)
    if keypoints is None:
        track_2d = estimate_2d(models, source, shots, track, progress=progress, multi_scale=multi_scale)
    else:
        track_2d = load_2d(models, source, keypoints, layout)
        if not models.lifter.infers and _never_given(track_2d)[: models.lifter.point_count].any():
            raise GolfSwingError(f"{keypoints} lacks points that this lifter needs. Leave out --lifter.")
    return lift_track(models, source, shots, track_2d, from_file=keypoints is not None)


def lift_track(
    models: Models, source: Source, shots: Sequence[range], track_2d: Track2D, *, from_file: bool = False
) -> Estimate:
    """The second half of `estimate_with`. `from_file` says that another tool made the 2D points."""
    club_known = not _never_given(track_2d)[CLUB].all() or (models.finds_club and not from_file)
    check_club = models.engine is not None and not from_file

    def lift(shot: range) -> Lifted:
        times_s = source.times_s[shot]
        own = without_outliers(track_2d.in_shot(shot), times_s)
        return lift_shot(
            models.lifter, own, times_s, source.size_px, club_known=club_known, check_club=check_club
        )

    # The lifter solves many small systems. BLAS is slower at those with threads, most on busy cores.
    with _thread_pools().limit(limits=1, user_api="blas"):
        parts = [lift(shot) for shot in shots]
    found = np.concatenate([part.found for part in parts])
    points = np.concatenate([part.keypoints_2d for part in parts])
    lost, used = np.isnan(points[..., 0]), models.weights[-1:] if from_file else models.weights
    return Estimate(
        times_s=source.times_s,
        size_px=source.size_px,
        keypoints_2d=points,
        confidence=track_2d.confidence,
        state=np.select([lost, found], [LOST, FOUND], INFERRED).astype(np.int8),
        keypoints_3d=np.where(lost[..., None], np.nan, np.concatenate([part.keypoints_3d for part in parts])),
        root_m=np.where(lost[:, :1], np.nan, np.concatenate([part.root_m for part in parts])),
        swings=[
            swing.shifted(shot.start, 0)
            for shot, part in zip(shots, parts, strict=True)
            for swing in part.swings
        ],
        models=tuple(str(one.header) for one in used),
        weights=tuple((one.name, one.sha256) for one in used),
        cuts=tuple(shot.start for shot in shots[1:]),
    )


@cache
def _thread_pools() -> Any:
    return ThreadpoolController()


def _never_given(track_2d: Track2D) -> Mask:
    return np.asarray(np.isnan(track_2d.points[..., 0]).all(axis=0))
