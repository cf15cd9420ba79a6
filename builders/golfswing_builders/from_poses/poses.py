"""One person's 2D poses through a video, and where they come from."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Protocol, Self

import numpy as np

from golfswing.arrays import Bytes, Floats, Ints, Mask
from golfswing.posefiles import Poses, point_mapping, read_poses
from golfswing.posefiles.table_files import read_run_file
from golfswing.swing import Swing
from golfswing_builders.from_poses.folder import Recording
from golfswing_builders.jobs.threads import core_count
from golfswing_builders.recipe.duplicates import thumbnail
from golfswing_builders.video.frames import Frame
from golfswing_builders.video.timeline import Timeline, read_timeline
from golfswing_schemas.base import validate
from golfswing_schemas.errors import GolfSwingError
from golfswing_schemas.manifest import LabelModel
from golfswing_schemas.skeleton import SKELETONS, Skeleton

#: The confidence from which a point is a label: for mobile-pose, whose points below it are three times as far
#: off as its usual ones, and for any other tool, whose scale is not known.
OWN_MIN_CONFIDENCE, OTHER_MIN_CONFIDENCE = 0.95, 0.5
#: A point of a pose file that is less sure than this says nothing of where the person is.
_USABLE = 0.15


@dataclass(frozen=True, eq=False)
class VideoPoses:
    """A row for each frame of a video, with the K points that `names` names."""

    names: tuple[str, ...]
    #: (frames, K, 2) pixels, NaN where there is none. Guesses are included: they give the boxes.
    points: Floats
    #: (frames, K): from 0 to 1, and whether the point was seen in the picture. Only those can be labels.
    confidence: Floats
    found: Mask
    models: list[LabelModel]
    min_confidence: float = OTHER_MIN_CONFIDENCE
    swings: list[Swing] = field(default_factory=list)
    #: False for the poses of a file that nothing has compared with the video.
    tested: bool = True

    def in_skeleton(self, skeleton: Skeleton) -> Self:
        """Mapped to a skeleton. A point made as a mean of others counts as not found, except the root."""
        mapping = point_mapping(self.names, skeleton.keypoints)
        usable = (np.array(mapping.kinds) == "direct") | np.isin(skeleton.keypoints, skeleton.root)
        return replace(
            self,
            names=skeleton.keypoints,
            points=mapping.points(self.points.astype(np.float64)),
            confidence=mapping.confidence(self.confidence),
            found=usable & (mapping.confidence(self.found.astype(np.float64)) == 1),
        )


@dataclass(frozen=True, eq=False)
class DecodedVideo:
    """What a `PoseSource` learns as it decodes a video. `thumbnails` has one for each frame."""

    timeline: Timeline
    thumbnails: Bytes
    poses: VideoPoses


class PoseSource(Protocol):
    """Decodes a video and gives its poses. It is called from several threads, and pickled for a cluster."""

    @property
    def inputs(self) -> Mapping[str, str]:
        """The SHA-256 of all that decides its results, such as weights, by role. The manifest lists them."""

    @property
    def software(self) -> object:
        """What stands for its code. A result is used again only while this stays the same."""

    def __call__(self, recording: Recording, capture_fps: float | None, for_3d: bool) -> DecodedVideo:
        """Raises `GolfSwingError` for a video or a pose file that cannot be used.

        Poses `for_3d` are worth more time, as triangulation enlarges their errors.
        """


@dataclass(frozen=True)
class PoseFiles:
    """Poses as their files give them, with no model to test them. `made_by` names the tool."""

    layout: str | None = None
    made_by: str = "another tool"
    software = None

    @property
    def inputs(self) -> Mapping[str, str]:
        return {"pose files": hashlib.sha256(repr((self.layout, self.made_by)).encode()).hexdigest()}

    def __call__(self, recording: Recording, capture_fps: float | None, for_3d: bool) -> DecodedVideo:
        if (path := recording.pose_path) is None:
            raise GolfSwingError("it has no pose file. Give the folder of pose files as `keypoints`.")
        thumbnails = []

        def keep(frame: Frame, size_px: tuple[int, int]) -> None:
            thumbnails.append(thumbnail(frame.gray(size_px)))

        timeline = read_timeline(recording.video.path, capture_fps, core_count(), keep)
        poses = read_poses(path, timeline.size_px, self.layout, len(thumbnails))
        poses = poses.counted_from(poses.first_numbers(len(thumbnails))[0])
        person = self.of_person(path, poses, poses.joined(poses.tracks), timeline, tested=False)
        return DecodedVideo(timeline, np.array(thumbnails), person)

    def of_person(self, path: Path, poses: Poses, rows: Ints, video: Timeline, *, tested: bool) -> VideoPoses:
        """The `rows` of the poses that were read from `path`. A file from `run` has swings and models."""
        points, confidence = poses.by_frame(rows, poses.names, len(video.times_s))
        found = confidence >= _USABLE
        tool = validate(LabelModel, {"name": self.made_by}, "--made-by")
        given = VideoPoses(poses.names, points, confidence, found, [tool], tested=tested)
        if path.suffix.lower() != ".parquet":
            return replace(given, points=np.where(found[..., None], points, np.nan))
        run = read_run_file(path)
        if run.size_px != video.size_px:
            raise GolfSwingError(f"{path}: its poses are of a video of another size. Give that video.")
        if run.models:
            given = replace(given, models=run.models, min_confidence=OWN_MIN_CONFIDENCE)
        return replace(given, found=found & run.found, swings=run.swings)


def best_skeleton(names: Sequence[str]) -> Skeleton:
    """The built-in skeleton that has the most of these points, and the fewest that would stay empty."""

    def fit(skeleton: Skeleton) -> float:
        direct = len(point_mapping(names, skeleton.keypoints).named("direct"))
        return direct - 0.5 * (len(skeleton.keypoints) - direct)

    return max(SKELETONS.values(), key=fit)
