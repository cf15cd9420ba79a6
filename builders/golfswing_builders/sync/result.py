"""What `align` is asked, and what it answers."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from golfswing.arrays import Floats, Mask
from golfswing.geometry.track import Track
from golfswing_builders.video.reader import Video
from golfswing_schemas.camera import Camera
from golfswing_schemas.quality import ClipMeasurements, Curve

Verdict = Literal["passed", "unchecked", "failed"]


@dataclass(frozen=True, eq=False)
class SyncInput:
    """One trial seen by one camera. An offset is the mocap time of the video's first frame."""

    video: Video
    #: The whole trial's keypoints, NaN where missing. There may be no implement.
    track: Track
    #: The part of the mocap clock that will be labelled.
    span_s: tuple[float, float]
    #: Usually one. Several when the board's half turn is undecided: the video picks.
    cameras: tuple[Camera, ...]
    #: Turns of the board that would put the camera upside down. The video may still choose one.
    rejected: tuple[Camera, ...]
    #: The session's other cameras by name, to diagnose a swap. Their sizes may differ.
    others: Mapping[str, Camera]
    sync: Literal["hardware", "given", "measured"]
    #: None when it is to be measured.
    offset_s: float | None
    near_s: float | None
    #: A rolling shutter's time across the displayed width and height.
    readout_s: tuple[float, float]

    @property
    def guess_s(self) -> float | None:
        """The stated offset, or else `near_s`."""
        return self.near_s if self.offset_s is None else self.offset_s


@dataclass(frozen=True, eq=False)
class Alignment:
    """The verdict on one clip, and the clock to label it with."""

    verdict: Verdict
    #: Unless it passed: the likely cause, with numbers, and the remedy. It names no file.
    reason: str
    #: The offset to label with: as stated unless that is measurably off, or as measured.
    #: None when it could not be measured or is ambiguous.
    offset_s: float | None
    #: The index into `cameras + rejected` that the video supports. None when the video cannot tell.
    camera: int | None
    #: From 0 to 1: see docs/reference/sync-and-checks.md.
    confidence: float
    #: The mocap time of every frame of the video. It allows for drift. Empty if there is no offset.
    times_s: Floats
    #: For each of `times_s`, whether the frame's picture may ship.
    keep: Mask
    #: For each of `times_s`, whether the picture ships only if the recipe accepts the clip. That is so in an
    #: unchecked clip: where the labels move too fast for its clock, and throughout if it seems to have a
    #: fault, or has a measured offset, which may be another swing's.
    doubtful: Mask
    #: How well the motion matches at each offset. Empty if no search was needed.
    sync_curve: Curve = field(default_factory=Curve)
    #: What was measured, for the report. None if the pictures could not be compared with the labels.
    measured: ClipMeasurements | None = None
