"""Which frames of a clip may ship: those whose labels and time the pictures do not contradict."""

from dataclasses import dataclass

import numpy as np

from golfswing.arrays import Floats, Ints, Mask
from golfswing.geometry.track import runs
from golfswing_builders.sync import limits
from golfswing_builders.sync.measure.camera_motion import camera_moves_px
from golfswing_builders.sync.measure.frame_clock import DELAYS_S, delay_evidence, delay_probabilities
from golfswing_builders.sync.measure.frame_steps import measure_steps
from golfswing_builders.sync.measure.shaft_fit import ShaftFit
from golfswing_builders.sync.scene import Scene
from golfswing_builders.video.reader import Video

# A log likelihood.
_RULED_OUT = -50


@dataclass(frozen=True, eq=False)
class FrameChecks:
    """The video's `frames` (N,) that lie in the scene's span, and what was found in each."""

    frames: Ints
    times_s: Floats
    #: Whether the step from the frame before is too long or too short, as at a dropped or repeated frame.
    breaks: Mask
    #: How far the camera has moved the subject.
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
    ratios, repeated = measure_steps(video, scene, frames, pixels, limits.BODY_LOOSENESS_M * scene.px_per_m)
    uneven = (ratios < limits.SHORTEST_STEP) | (ratios > limits.LONGEST_STEP)
    breaks = uneven | repeated | np.append(False, repeated[:-1])
    camera_px, path_px = camera_moves_px(video, scene, frames), scene.path_px
    speeds_px_s = scene.speeds_px_s(own_s)

    evidence, allowed_px = np.zeros((len(frames), len(DELAYS_S))), np.full(len(frames), scene.tolerance_px)
    wrong, confirmed = np.zeros((2, len(frames)), bool)
    contradicting = np.zeros(0, bool)
    if fit is None:
        middle = np.searchsorted(np.cumsum(speeds_px_s), speeds_px_s.sum() / 2)
        evidence[0 if stated else min(middle, len(frames) - 1), 1:] = _RULED_OUT
    else:
        late_s = np.abs(fit.offset_s + (1 + fit.drift) * video.times_s[frames] - own_s)
        allowed_px = _allowed_px(scene, pixels, fit.warp, late_s * speeds_px_s)
        rows = np.searchsorted(frames, fit.seen.frames).clip(0, len(frames) - 1)
        evidence[rows] = delay_evidence(fit, video.period_s)
        contradicting = _contradicting(fit, allowed_px[rows])
        confirmed[rows] = fit.misfits < limits.SIGMAS
        # Frames between two detections that contradict the labels count as wrong too.
        for index in np.flatnonzero(contradicting[:-1] & contradicting[1:]):
            wrong[rows[index] : rows[index + 1]] = True
        wrong[rows] = contradicting

    mistimed = _mistimed(scene, own_s, delay_probabilities(evidence, breaks), repeated, allowed_px)
    if fit is not None:
        contradicting |= mistimed[rows] & ~confirmed[rows]
    last_new = np.maximum.accumulate(np.where(repeated, 0, np.arange(len(frames))))
    causes = {
        "camera moved": camera_px > allowed_px,
        "repeated": path_px(own_s) - path_px(own_s[last_new]) > allowed_px,
        "time": mistimed,
        "shaft": wrong,
    }
    first = np.argmax(list(causes.values()), axis=0)
    left_out = {cause: mask & (first == index) for index, (cause, mask) in enumerate(causes.items())}
    return FrameChecks(frames, own_s, breaks, camera_px, speeds_px_s, confirmed, left_out, contradicting)


def _allowed_px(scene: Scene, pixels: Floats, warp: Floats, late_px: Floats) -> Floats:
    """(N,): what is left of each frame's tolerance, after the clip's own errors of place and time."""
    warp_px = np.linalg.norm(scene.warp_slopes(scene.only_visible(pixels)) @ warp, axis=-1)
    left_px = limits.TWO_CAUSES * scene.tolerance_px - np.nan_to_num(warp_px).max(axis=1) - late_px
    return np.asarray(left_px.clip(scene.tolerance_px / 2, scene.tolerance_px))


def _mistimed(scene: Scene, times_s: Floats, delays: Floats, repeated: Mask, allowed_px: Floats) -> Mask:
    """(N,): the frames whose time may put labels too far off. `delays` are from `delay_probabilities`."""
    path_px = scene.path_px(times_s)
    too_far = np.abs(scene.path_px(times_s[:, None] + DELAYS_S) - path_px[:, None]) > allowed_px[:, None]
    # Repeats may have been put in between other frames, and then all later frames are that much out of date.
    repeats_s = np.where(repeated, np.diff(times_s, prepend=times_s[0]), 0).cumsum()
    outdated = path_px - scene.path_px(times_s - repeats_s) > allowed_px
    probability = np.where(outdated, 1 - delays[:, 0], (delays * too_far).sum(axis=1))
    return probability > limits.MOST_ERROR_PROBABILITY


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
