"""The models as the source of a release's poses."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from typing import Self

import numpy as np

import golfswing_baselines
from golfswing.posefiles import point_mapping
from golfswing.posefiles.layouts import LIMB_JOINTS
from golfswing_baselines.models.mobile_pose.crops import Picture
from golfswing_baselines.video.frame_cache import CachedVideo, open_cached
from golfswing_baselines.video.models import Models, load_models
from golfswing_baselines.video.pipeline import estimate_with, lift_track
from golfswing_baselines.video.pose2d.pose_file import golfer_in_file, track_of
from golfswing_baselines.video.shots import find_shots
from golfswing_builders.from_poses.folder import Recording
from golfswing_builders.from_poses.poses import (
    OWN_MIN_CONFIDENCE,
    DecodedVideo,
    PoseFiles,
    VideoPoses,
)
from golfswing_builders.jobs.cache import source_sha256
from golfswing_builders.recipe.duplicates import thumbnail
from golfswing_schemas.errors import GolfSwingError
from golfswing_schemas.manifest import LabelModel
from golfswing_schemas.skeleton import GOLFPOSE

_SOFTWARE = source_sha256(Path(golfswing_baselines.__path__[0]))


@dataclass(frozen=True)
class ModelPoses:
    """A `PoseSource`. It holds names and no models, so that a cluster's workers load their own.

    With `files`, the poses are another tool's. The models then test them, and find their swings.
    """

    pose: tuple[str, ...]
    device: str
    files: PoseFiles | None
    #: The name and the SHA-256 of each model. The lifter is last.
    weights: tuple[tuple[str, str], ...]
    software = _SOFTWARE

    @classmethod
    def named(cls, pose: Sequence[str], device: str, files: PoseFiles | None) -> Self:
        """Raises `GolfSwingError` if a model cannot be loaded."""
        names = tuple(str(Path(name).absolute()) if Path(name).exists() else name for name in pose)
        _loaded.cache_clear()  # A file may have been trained anew under its name.
        return cls(names, device, files, _weights(_loaded(names, device)))

    @property
    def inputs(self) -> Mapping[str, str]:
        hashes = {f"model/{number}/{name}": sha256 for number, (name, sha256) in enumerate(self.weights, 1)}
        return hashes | dict(self.files.inputs if self.files else {})

    def __call__(self, recording: Recording, capture_fps: float | None, for_3d: bool) -> DecodedVideo:
        if _weights(models := _loaded(self.pose, self.device)) != self.weights:
            raise GolfSwingError("a worker has other weights under the model's name. Start the workers anew.")
        with open_cached(recording.video.path, capture_fps) as cached:
            if self.files and recording.pose_path:
                poses = _from_file(models, self.files, recording.pose_path, cached)
            else:
                poses = _from_models(models, cached, for_3d)
            thumbnails = np.array([thumbnail(one) for one in cached.thumbnails()])
        return DecodedVideo(cached.video.timeline, thumbnails, poses)


def _from_models(models: Models, video: CachedVideo, for_3d: bool) -> VideoPoses:
    own = estimate_with(models, video, progress=False, multi_scale=for_3d)
    # The lifter makes no point's label, so it may be scored on the release.
    makers = [LabelModel(name=name, sha256=sha256) for name, sha256 in _weights(models)[:-1]]
    points = own.keypoints_2d, own.confidence, own.found
    return VideoPoses(GOLFPOSE.keypoints, *points, makers, OWN_MIN_CONFIDENCE, own.swings)


def _from_file(models: Models, files: PoseFiles, path: Path, video: CachedVideo) -> VideoPoses:
    poses, rows, tested = golfer_in_file(
        path, video, lambda bgr: models.find_people(Picture(bgr)), files.layout
    )
    given = files.of_person(path, poses, rows, video.video.timeline, tested=tested)
    if given.swings or point_mapping(poses.names, LIMB_JOINTS).named("absent"):
        return given
    shots, track = find_shots(video, models.find_people), track_of(poses, rows, video)
    return replace(given, swings=lift_track(models, video, shots, track, from_file=True).swings)


@lru_cache(1)
def _loaded(pose: tuple[str, ...], device: str) -> Models:
    return load_models(pose, device=device)


def _weights(models: Models) -> tuple[tuple[str, str], ...]:
    return tuple((one.name, one.sha256) for one in models.weights)
