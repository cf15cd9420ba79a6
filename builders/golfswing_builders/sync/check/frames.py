"""Which frames of a clip may ship: those whose labels and time the pictures do not contradict."""

from dataclasses import dataclass

import numpy as np

from golfswing.arrays import Floats, Ints, Mask
from golfswing.geometry.projection import in_image
from golfswing.geometry.track import runs
from golfswing_builders.sync import limits
from golfswing_builders.sync.measure.camera_motion import camera_moves_px
from golfswing_builders.sync.measure.frame_clock import DELAYS_S, delay_evidence, delay_probabilities
from golfswing_builders.sync.measure.frame_steps import measure_steps
from golfswing_builders.sync.measure.shaft_fit import ShaftFit
from golfswing_builders.sync.scene import Scene, frame_period
from golfswing_builders.video.reader import Video


@dataclass(frozen=True, eq=False)
class FrameChecks:
    """The video's `frames` (N,) that lie in the scene's span, and what was found in each."""

    frames: Ints
    times_s: Floats
    #: From `FrameSteps` and `camera_moves_px`.
    breaks: Mask
    camera_px: Floats
    #: How far the fastest label moves in a second, in pixels.
    speeds_px_s: Floats
    #: Whether the shaft was seen on its labels.
    confirmed: Mask
    #: The frames to leave out, by cause. No frame has two.
    left_out: dict[str, Mask]
    #: For each detection of the shaft, whether it shows its frame's labels to be wrong.
    contradicting: Mask

    def within(self, span_s: tuple[float, float]) -> Mask:
        """The frames that lie in a span of the mocap clock."""
        return (self.times_s >= span_s[0]) & (self.times_s <= span_s[1])

    @property
    def keep(self) -> Mask:
        """(N,): the frames that may ship."""
        return np.asarray(~np.any(list(self.left_out.values()), axis=0))


def check_frames(
    video: Video, scene: Scene, times_s: Floats, fit: ShaftFit | None, stated: bool
) -> FrameChecks:
    """Check the labels at `times_s`, the mocap times of all the video's frames, which must meet the span.

    With no `fit`, the clock is taken to be right at the first frame if its offset was `stated`, and else
    where the motion is.
    """
    frames = scene.frames_within(times_s)
    own_s, pixels = times_s[frames], scene.pixels(times_s[frames])
    steps, camera_px = measure_steps(video, scene, frames, pixels), camera_moves_px(video, scene, frames)
    visible = np.where(in_image(scene.camera.size_px, pixels)[..., None], pixels, np.nan)
    path_px, tolerance_px = scene.path_px, scene.tolerance_px
    speeds_px_s = (path_px(own_s + 0.002) - path_px(own_s - 0.002)) / 0.004

    evidence, allowed_px = np.zeros((len(frames), len(DELAYS_S))), np.full(len(frames), tolerance_px)
    wrong, confirmed = np.zeros((2, len(frames)), bool)
    contradicting = np.zeros(0, bool)
    if fit is None:
        middle = np.searchsorted(np.cumsum(speeds_px_s), speeds_px_s.sum() / 2)
        evidence[0 if stated else min(middle, len(frames) - 1), 1:] = -50
    else:
        # The error of the clip as a whole uses up part of each frame's tolerance.
        warped_px = np.nan_to_num(np.linalg.norm(scene.warp_slopes(visible) @ fit.warp, axis=-1)).max(axis=1)
        late_s = np.abs(fit.offset_s + (1 + fit.drift) * video.times_s[frames] - own_s)
        allowed_px = (1.25 * tolerance_px - warped_px - late_s * speeds_px_s).clip(
            tolerance_px / 2, tolerance_px
        )
        rows = np.searchsorted(frames, fit.seen.frames).clip(0, len(frames) - 1)
        evidence[rows] = delay_evidence(fit, frame_period(video))
        contradicting = _contradicting(fit, allowed_px[rows])
        confirmed[rows] = fit.misfits < limits.SIGMAS
        # Frames between two detections that contradict the labels count as wrong too.
        after = np.searchsorted(rows, np.arange(len(frames))).clip(1, len(rows) - 1)
        wrong = contradicting[after - 1] & contradicting[after]
        wrong &= (rows[after - 1] < np.arange(len(frames))) & (np.arange(len(frames)) < rows[after])
        wrong[rows] = contradicting

    delays = delay_probabilities(evidence, steps.breaks)
    errors_px = np.abs(path_px(own_s[:, None] + DELAYS_S) - path_px(own_s)[:, None])
    mistimed = (delays * (errors_px > allowed_px[:, None])).sum(axis=1) > limits.MOST_ERROR_PROBABILITY
    # Repeats may have been put in between other frames, and then all later frames are that much out of date.
    repeats_s = np.cumsum(np.diff(own_s, prepend=own_s[0]) * steps.repeated)
    outdated = path_px(own_s) - path_px(own_s - repeats_s) > allowed_px
    mistimed |= outdated & (1 - delays[:, 0] > limits.MOST_ERROR_PROBABILITY)
    if fit is not None:
        contradicting |= mistimed[rows] & ~confirmed[rows]
    last_new = np.maximum.accumulate(np.arange(len(frames)) * ~steps.repeated)
    causes = {
        "camera moved": camera_px > allowed_px,
        "repeated": path_px(own_s) - path_px(own_s[last_new]) > allowed_px,
        "time": mistimed,
        "shaft": wrong,
    }
    first = np.argmax(list(causes.values()), axis=0)
    left_out = {cause: mask & (first == index) for index, (cause, mask) in enumerate(causes.items())}
    return FrameChecks(
        frames, own_s, steps.breaks, camera_px, speeds_px_s, confirmed, left_out, contradicting
    )


def _contradicting(fit: ShaftFit, allowed_px: Floats) -> Mask:
    """The detections that are too far from the labels, and agree with their neighbours."""
    size = np.abs(fit.misses_px).max(axis=1, keepdims=True)
    alike = np.abs(np.diff(fit.misses_px, axis=0)) < 0.3 * np.minimum(size[1:], size[:-1]) + fit.errors_px[1:]
    alike = alike.all(axis=1) & (np.diff(fit.seen.frames) <= 3)
    off = np.abs(fit.misses_px) > np.maximum(allowed_px[:, None], limits.SIGMAS * fit.errors_px)
    contradicting = np.zeros(len(off), np.bool_)
    for start, stop in runs(alike):
        if stop - start >= 2:
            contradicting[start : stop + 1] = off[start : stop + 1].any(axis=1)
    return contradicting
