"""A clip: one trial seen by one camera. Each step of a build fills in more of it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from golfswing.arrays import Bytes, Floats, Ints
from golfswing.geometry.track import SAME_TIME_S
from golfswing.swing import Swing
from golfswing_builders.calibration.from_motion import Solution
from golfswing_builders.calibration.results import Calibration
from golfswing_builders.jobs.job import HashedFile
from golfswing_builders.motion.trial import Motion
from golfswing_builders.sync import Alignment
from golfswing_builders.video.reader import Video
from golfswing_schemas.camera import Camera
from golfswing_schemas.recipe import DEFAULT_SESSION, CameraSettings, Trial


@dataclass(frozen=True)
class PictureSettings:
    jpeg_quality: int
    image_every: int
    faces: Literal["keep", "blur"]


@dataclass(frozen=True, eq=False)
class Clip:
    # From `read_clips`.
    trial: Trial
    camera_name: str
    settings: CameraSettings
    pictures: PictureSettings
    motion: Motion
    swings: Sequence[Swing]
    #: None if the recipe has no camera, or gives nothing for one to be solved from.
    calibration: Calibration | None
    #: The session's other cameras, each with its `window_px`, to tell whether videos were swapped.
    others: Mapping[str, tuple[Camera, tuple[int, int] | None]]
    #: None if the trial was not filmed.
    file: HashedFile | None

    # From `solve_cameras`.
    solution: Solution | None = None
    solved_offset_s: float | None = None

    # From `process_videos`.
    video: Video | None = None
    alignment: Alignment | None = None
    #: (N, 12, 12) of the labelled frames, by which a copy of the video is recognised.
    thumbnails: Bytes | None = None

    # From `check_clips`: the one of its calibration's cameras that the labels are made with.
    camera: Camera | None = None

    def __str__(self) -> str:
        return f"trial {self.trial.subject}/{self.trial.name}, camera {self.camera_name}"

    @property
    def key(self) -> tuple[str, str, str]:
        return self.trial.subject, self.trial.name, self.camera_name

    @property
    def view(self) -> tuple[str, str]:
        """Its session and camera. Clips of one view share a calibration."""
        return self.trial.session, self.camera_name

    @property
    def capture_fps(self) -> float | None:
        return self.trial.capture_fps.get(self.camera_name, self.settings.capture_fps)

    @property
    def sync(self) -> Literal["hardware", "given", "measured"]:
        """Where its offset comes from."""
        if self.camera_name in self.trial.offset_s:
            return "given"
        hardware = self.settings.sync == "hardware" and self.camera_name not in self.trial.near_s
        return "hardware" if hardware else "measured"

    @property
    def stated_offset_s(self) -> float | None:
        return 0.0 if self.sync == "hardware" else self.trial.offset_s.get(self.camera_name)

    @property
    def near_s(self) -> float | None:
        """A rough offset, for the sync to start from."""
        solved = self.sync == "measured" and self.solved_offset_s is not None
        return self.solved_offset_s if solved else self.trial.near_s.get(self.camera_name)

    @property
    def readout_s(self) -> tuple[float, float]:
        """A rolling shutter's time across the displayed width and height."""
        if self.solution and self.video:
            return self.solution.readout_s
        down_x, down_y = self.video.timeline.sensor_down if self.video else (0, 0)
        return down_x * self.settings.readout_ms / 1000, down_y * self.settings.readout_ms / 1000

    @property
    def span_s(self) -> tuple[float, float]:
        """The part of the mocap clock that is labelled."""
        start, end = self.trial.range_s or (-np.inf, np.inf)
        return max(start, self.motion.track.start_s), min(end, self.motion.track.end_s)

    @property
    def times_s(self) -> Floats:
        """The mocap time of every frame of its video or, with no video, of every mocap sample."""
        return self.alignment.times_s if self.alignment else self.motion.track.times_s

    @property
    def frames(self) -> Ints:
        """Those of `times_s` that are labelled."""
        start, end = self.span_s
        return np.flatnonzero((self.times_s >= start - SAME_TIME_S) & (self.times_s <= end + SAME_TIME_S))


def by_view(clips: Sequence[Clip]) -> dict[tuple[str, str], list[Clip]]:
    """The clips of each session and camera."""
    return {view: [c for c in clips if c.view == view] for view in sorted({clip.view for clip in clips})}


def describe_view(view: tuple[str, str]) -> str:
    return f"camera {view[1]}" + ("" if view[0] == DEFAULT_SESSION else f" of session {view[0]}")
