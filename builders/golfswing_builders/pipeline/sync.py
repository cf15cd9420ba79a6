"""The second step: a clip's video is opened and synchronised, and its labels are compared with the pixels."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from golfswing.arrays import Bytes, Floats
from golfswing_builders.calibration.framing import is_scaled, scaled, turned, windowed
from golfswing_builders.calibration.results import Calibration, size_text
from golfswing_builders.pipeline.clip import Clip
from golfswing_builders.recipe.duplicates import GRAY_PX, thumbnail
from golfswing_builders.sync import Alignment, SyncInput, align, windows_needed
from golfswing_builders.video.grays import GrayStore, Window, enclosing
from golfswing_builders.video.reader import Video, open_video
from golfswing_schemas.camera import Camera
from golfswing_schemas.errors import GolfSwingError
from golfswing_schemas.recipe import CameraSettings


@dataclass(frozen=True, eq=False)
class Synced:
    alignment: Alignment
    thumbnails: Bytes


def decode(clip: Clip, store: GrayStore) -> Video:
    """Decode the clip's video once through, and keep the part of each frame that its checks will need."""

    def detail(first: Video) -> Window | None:
        given = sync_input(with_video(clip, first))
        # A video whose pixels are not square may be checked at another size than the one it is shown at.
        windows = windows_needed(given) if given.video.size_px == first.size_px else []
        return enclosing(windows) if windows else None

    assert clip.file
    return open_video(clip.file.path, clip.capture_fps, store, detail=detail)


def with_video(clip: Clip, video: Video) -> Clip:
    """The clip with its video, and its calibration for the part of the sensor that the video shows."""
    if clip.calibration is None:
        return replace(clip, video=video)
    calibration, timeline = clip.calibration, video.timeline
    is_turned = timeline.sensor_down[0] != 0 and timeline.size_px[0] != timeline.size_px[1]
    sideways = is_turned and calibration.size_px == timeline.size_px[::-1]
    if calibration.unturned or sideways:
        turn = partial(turned, down=timeline.sensor_down)
        calibration = _changed(calibration, turn, calibration.quality.corners_px)
    if calibration.size_px == timeline.stored_px:
        # Its pixels may not be square, but that is how it was calibrated.
        video = replace(video, timeline=replace(timeline, size_px=timeline.stored_px))
    return replace(clip, video=video, calibration=_at_video_size(calibration, clip.settings, video))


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


def sync_clip(clip: Clip) -> Synced:
    """For a clip that has its video. Labels that do not fit are a verdict, not an error."""
    given = sync_input(clip)
    alignment = align(given)
    thumbnails = map(
        thumbnail, given.video.grays(replace(clip, alignment=alignment).frames.tolist(), GRAY_PX)
    )
    return Synced(alignment, np.array(list(thumbnails), np.uint8))


def _at_video_size(calibration: Calibration, settings: CameraSettings, video: Video) -> Calibration:
    full, size, window_px = calibration.size_px, video.size_px, settings.window_px
    sizes = f"{video.path} is {size_text(size)}, but the calibration is for {size_text(full)}"
    corners_px = calibration.quality.corners_px
    if window_px is not None:
        if min(window_px) < 0 or (np.add(window_px, size) > full).any():
            raise GolfSwingError(f"{sizes}, so it does not fit at window_px = {list(window_px)}.")
        return _changed(calibration, lambda camera: windowed(camera, window_px, size), corners_px - window_px)
    if size == full:
        return calibration
    if settings.scaled and is_scaled(full, size):
        return _changed(calibration, lambda camera: scaled(camera, size), corners_px * size[0] / full[0])
    if size == full[::-1]:
        raise GolfSwingError(
            f"{sizes}. One of them is turned by a quarter: calibrate with the camera held as in the video."
        )
    resized = "set scaled = true" if is_scaled(full, size) else "calibrate at the video's size"
    raise GolfSwingError(
        f"{sizes}. If the video is cut from that image, give its corner's place as window_px = [x, y]. "
        f"If it is resized, {resized}."
    )


def _changed(calibration: Calibration, change: Callable[[Camera], Camera], corners_px: Floats) -> Calibration:
    candidates, rejected = (tuple(map(change, own)) for own in (calibration.candidates, calibration.rejected))
    quality = replace(calibration.quality, corners_px=corners_px)
    return replace(calibration, candidates=candidates, rejected=rejected, quality=quality, unturned=False)
