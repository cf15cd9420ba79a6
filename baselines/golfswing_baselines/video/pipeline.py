"""From a video or a picture to the golfer's poses and swings."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from golfswing.arrays import Floats, Mask
from golfswing.cli.progress import with_bar
from golfswing.posefiles import point_mapping, read_poses
from golfswing.swing import Swing, find_video_swings
from golfswing_baselines.data.parts import CLUB, GOLFER
from golfswing_baselines.video.following import follow
from golfswing_baselines.video.lifting import inferable, lift, projected
from golfswing_baselines.video.models import Models, Name, load_models
from golfswing_baselines.video.people import LEAST_CONFIDENCE
from golfswing_baselines.video.source import Source, open_source
from golfswing_baselines.video.steadying import SURE, Observed, steadied
from golfswing_baselines.video.tracking import LIKENESS, follow_golfer
from golfswing_schemas.errors import GolfSwingError, suggest
from golfswing_schemas.skeleton import GOLFPOSE

#: The values of `Estimate.state`.
LOST, FOUND, INFERRED = 0, 1, 2
#: In their best tenth of frames, four videos of golfers had a surer club than this, and four of others not.
_CLEAR_CLUB, _FRAMES_TO_JUDGE = 0.75, 8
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
    swings: list[Swing]
    #: What each model was trained on.
    models: tuple[str, ...]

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
    video: str | Path,
    *,
    keypoints: str | Path | None = None,
    pose: Name | Sequence[Name] | None = None,
    detector: Name | None = None,
    lifter: Name | None = None,
    capture_fps: float | None = None,
    track: Literal["iou", "oks"] = "iou",
    device: Literal["auto", "cpu", "cuda"] = "auto",
) -> Estimate:
    """Find the golfer's and the club's 2D and 3D poses in a video, and the events of each swing.

    `video` may also be one picture, or a folder of numbered pictures. The models that come with golfswing
    are used, unless `pose`, `detector` or `lifter` names a checkpoint or a run. `keypoints` is a file of 2D
    poses to lift in place of our own. `capture_fps` is the camera's true rate, for slow motion. `track` says
    whether people are matched across frames by their boxes or their points.

    With no golfer it warns, and every point is lost. A file that cannot be used raises `GolfSwingError`.
    """
    source = open_source(Path(video), capture_fps)
    poses = [pose] if isinstance(pose, str | Path) else pose or []
    models = choose_models(keypoints is not None, poses, detector, lifter, device)
    result = estimate_with(models, source, None if keypoints is None else Path(keypoints), track)
    if result.golfer_lost.all():
        warnings.warn(f"{video}: no golfer was found.", stacklevel=2)
    elif result.club_lost.all() and not result.swings:
        warnings.warn(f"{video}: {NO_CLUB}", stacklevel=2)
    return result


def choose_models(
    has_keypoints: bool, poses: Sequence[Name], detector: Name | None, lifter: Name | None, device: str
) -> Models:
    """The models for the arguments of `estimate`."""
    if has_keypoints and (poses or detector):
        raise GolfSwingError("--keypoints takes the place of the 2D models. Leave out --pose and --detector.")
    return load_models(poses, detector, lifter, device)


def estimate_with(
    models: Models, source: Source, keypoints: Path | None = None, track: str = "iou"
) -> Estimate:
    """`estimate`, with the models loaded and the source open."""
    if track not in LIKENESS:
        raise GolfSwingError(f"People cannot be tracked by '{track}'. {suggest(track, LIKENESS)}")
    infers = models.lifter.infers
    observed = _from_file(keypoints, source) if keypoints else _from_models(models, source, track)
    points, times_s = observed.points, source.times_s
    absent = np.asarray(np.isnan(points[..., 0]).all(axis=0))
    if keypoints and not infers and absent[: models.lifter.point_count].any():
        raise GolfSwingError(f"{keypoints} lacks points that this lifter needs. Leave out --lifter.")
    looks_for_club = (models.finds_club and not keypoints) or not absent[CLUB].all()

    poses = lift(models.lifter, points, times_s, source.size_px)
    swings = find_video_swings(poses, times_s, observed.seen)
    if infers:
        guessed = inferable(points, times_s, club_known=looks_for_club)
        points = np.where(guessed[..., None], projected(poses, points, source.size_px), points)
    if not swings and models.engine and not keypoints and _club_is_doubtful(observed):
        points[:, CLUB] = np.nan
    lost = np.isnan(points[..., 0])
    poses[lost] = np.nan
    state = np.select([lost, observed.seen], [LOST, FOUND], INFERRED).astype(np.int8)
    return Estimate(
        times_s, source.size_px, points, observed.confidence, state, poses, swings, models.origins
    )


def _club_is_doubtful(observed: Observed) -> bool:
    """Whether the club is hardly ever clear. mobile-pose makes up an unsure one for people with none."""
    shafts = observed.confidence[observed.confidence.any(axis=1), CLUB.start : CLUB.start + 2].min(axis=1)
    return len(shafts) >= _FRAMES_TO_JUDGE and bool(np.quantile(shafts, 0.9) < _CLEAR_CLUB)


def _from_models(models: Models, source: Source, track: str) -> Observed:
    if models.engine:
        return steadied(follow(source, models.engine, LIKENESS[track]), source.times_s, source.size_px)
    count = len(source.times_s)
    pictures = with_bar(source.frames(range(count)), "Finding the golfer", count, transient=True)
    crowds = (models.find_people(picture) for picture in pictures)
    points, confidence = (
        np.full((count, len(GOLFPOSE.keypoints), 2), np.nan),
        np.zeros((count, len(GOLFPOSE.keypoints))),
    )
    for frame, golfer in enumerate(follow_golfer(crowds, source.times_s, LIKENESS[track])):
        if golfer is not None:
            points[frame], confidence[frame] = golfer.points, golfer.confidence
    return Observed(points, confidence, confidence >= LEAST_CONFIDENCE)


def _from_file(path: Path, source: Source) -> Observed:
    """A point that the file's layout lacks is a mean of others, or is left to the lifter. Neither is seen."""
    given = read_poses(path, source.size_px)
    try:
        points, confidence = given.main_person(GOLFPOSE, len(source.times_s))
    except GolfSwingError as error:
        raise GolfSwingError(f"{path}: {error}") from None
    direct = np.array(point_mapping(given.names, GOLFPOSE.keypoints).kinds) == "direct"
    inside = ((points >= -0.5) & (points <= np.array(source.size_px) - 0.5)).all(axis=-1)
    return Observed(points, confidence, direct & inside & (confidence >= SURE))
