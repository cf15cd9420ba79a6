"""The second step: a clip meets its video, and its labels are timed and held against the pixels."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from golfswing_builders.calibration.results import Calibration, size_text
from golfswing_builders.calibration.rig import windowed
from golfswing_builders.pipeline.clip import Clip
from golfswing_builders.sync import SyncInput, align
from golfswing_builders.video.frames import FrameStore
from golfswing_builders.video.reader import Video, open_video
from golfswing_schemas.errors import GolfSwingError

# The sync looks this far beyond the labelled span.
_MARGIN_S = 3.5
_THUMBNAIL_PX = (12, 12)


def decode(clips: Sequence[Clip], store: FrameStore) -> Video:
    """Decode the video that `clips` share, and keep the frames that they may use."""
    spans, length_of_use_s = [], 0.0
    for clip in clips:
        start, end = clip.span_s[0] - _MARGIN_S, clip.span_s[1] + _MARGIN_S
        guess = clip.near_s if clip.sync == "measured" else clip.stated_offset_s
        if guess is None:
            # They could be anywhere. In a long video it is cheaper to decode them again once they are found.
            length_of_use_s += 2 * (end - start)
        else:
            spans.append((start - guess, end - guess))

    def wanted(time_s: float, length_s: float) -> bool:
        return length_s <= length_of_use_s or any(start <= time_s <= end for start, end in spans)

    assert clips[0].file
    return open_video(clips[0].file.path, clips[0].capture_fps, store, wanted)


def with_video(clip: Clip, video: Video) -> Clip:
    """The clip with its video, and its calibration for the part of the sensor that the video shows."""
    if clip.calibration is None:
        return replace(clip, video=video)
    if clip.calibration.size_px == video.timeline.stored_px:
        # Its pixels may not be square, but that is how it was calibrated.
        video = replace(video, timeline=replace(video.timeline, size_px=video.timeline.stored_px))
    return replace(clip, video=video, calibration=_fitted(clip.calibration, clip.settings.window_px, video))


def sync_input(clip: Clip) -> SyncInput:
    """What the sync needs of a clip that has its video."""
    assert clip.video
    return SyncInput(
        video=clip.video,
        # A copy, or every trial's splines would stay in memory, at three times the size of its track.
        track=replace(clip.motion.track),
        span_s=clip.span_s,
        cameras=clip.calibration.candidates if clip.calibration else (),
        rejected=clip.calibration.rejected if clip.calibration else (),
        others={
            name: windowed(camera, window_px, clip.video.size_px) if window_px else camera
            for name, (camera, window_px) in clip.others.items()
        },
        sync=clip.sync,
        offset_s=clip.stated_offset_s,
        near_s=clip.near_s,
        readout_s=clip.readout_s,
    )


def sync_clip(clip: Clip) -> Clip:
    """The clip with its alignment and thumbnails. Labels that do not fit are a verdict, not an error."""
    given = sync_input(clip)
    clip = replace(clip, alignment=align(given))
    thumbnails = list(given.video.grays(clip.frames.tolist(), _THUMBNAIL_PX))
    return replace(clip, thumbnails=np.array(thumbnails, np.uint8))


def _fitted(calibration: Calibration, window_px: tuple[int, int] | None, video: Video) -> Calibration:
    full, size = calibration.size_px, video.size_px
    sizes = f"{video.path} is {size_text(size)}, but the calibration is for {size_text(full)}"
    if window_px is None:
        if size == full:
            return calibration
        remedy = (
            "One of them is turned by a quarter: calibrate with the camera held as in the video."
            if size == full[::-1]
            else "If the video is cut from that image, give its corner's place as window_px = [x, y]. "
            "If it is scaled, calibrate at the video's size."
        )
        raise GolfSwingError(f"{sizes}. {remedy}")
    if any(
        start < 0 or start + side > whole for start, side, whole in zip(window_px, size, full, strict=True)
    ):
        raise GolfSwingError(f"{sizes}, so it does not fit at window_px = {list(window_px)}.")
    return replace(
        calibration,
        candidates=tuple(windowed(camera, window_px, size) for camera in calibration.candidates),
        rejected=tuple(windowed(camera, window_px, size) for camera in calibration.rejected),
        quality=replace(calibration.quality, corners_px=calibration.quality.corners_px - window_px),
    )
