"""Which frames of a clip may ship: those that the pictures do not contradict, and whose time is vouched for.

The video's clock is taken to keep to the fitted one, or to be off it by some delay, and to jump now and then:
seldom, but readily where the pictures are out of pace. Each detection of a moving shaft favours one delay.
That is a hidden Markov model, which gives every frame, seen or not, the chance that its labels are wrong.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from golfswing.arrays import Floats, Ints, Mask
from golfswing.geometry.track import runs
from golfswing_builders.sync import limits
from golfswing_builders.sync.measure.shaft_fit import ShaftFit
from golfswing_builders.sync.measure.steadiness import Steadiness, measure_steadiness
from golfswing_builders.sync.scene import Scene, frame_period
from golfswing_builders.video.reader import Video

#: How much later than its stated time a frame may have been taken. The first is 0.
DELAYS_S = np.concatenate([[0], *(sign * np.geomspace(0.0007, 0.25, 24) for sign in (1, -1))])
# A true delay lies up to this share from the nearest of those.
_DELAY_GRAIN = 0.13
# The log likelihood of a chance line, against that of a perfect detection.
_STRAY = -7.0
# Detections that are closer in time than this err alike, and share one vote.
_ALIKE_S = 0.01
# A clock that is off is as likely to be on a ramp as to stay put.
_JUMP_WHILE_OFF = 0.2
# Each wrong delay is this likely at the first frame, so that one before a break is not ruled out.
_OFF_AT_START = 0.01


@dataclass(frozen=True, eq=False)
class FrameChecks:
    """The video's `frames` (N,) that lie in the scene's span, and what was found in each."""

    frames: Ints
    times_s: Floats
    steadiness: Steadiness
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
    video: Video, scene: Scene, times_s: Floats, fit: ShaftFit | None, tolerance_px: float, stated: bool
) -> FrameChecks:
    """Check the labels at `times_s`, the mocap times of all the video's frames, which must meet the span.

    With no `fit`, the clock is taken to be right at the first frame if its offset was `stated`, and else
    where the motion is.
    """
    frames = scene.frames_within(times_s)
    own_s, pixels = times_s[frames], scene.pixels(times_s[frames])
    steadiness = measure_steadiness(video, scene, frames, pixels)
    visible = np.where(
        ((pixels >= 0) & (pixels < scene.camera.size_px)).all(-1, keepdims=True), pixels, np.nan
    )
    path_px = _path_px(scene)
    speeds_px_s = (path_px(own_s + 0.002) - path_px(own_s - 0.002)) / 0.004

    evidence, allowed_px = np.zeros((len(frames), len(DELAYS_S))), np.full(len(frames), tolerance_px)
    wrong, confirmed = np.zeros((2, len(frames)), bool)
    contradicting = np.zeros(0, bool)
    if fit is None:
        middle = np.searchsorted(np.cumsum(speeds_px_s), speeds_px_s.sum() / 2)
        evidence[0 if stated else min(middle, len(frames) - 1), 1:] = -50
    else:
        # What the clip as a whole is off by leaves less for each frame.
        warped_px = np.nan_to_num(np.linalg.norm(scene.warp_slopes(visible) @ fit.warp, axis=-1)).max(axis=1)
        late_s = np.abs(fit.offset_s + (1 + fit.drift) * video.times_s[frames] - own_s)
        allowed_px = (1.25 * tolerance_px - warped_px - late_s * speeds_px_s).clip(
            tolerance_px / 2, tolerance_px
        )
        rows = np.searchsorted(frames, fit.seen.frames).clip(0, len(frames) - 1)
        evidence[rows] = _delay_evidence(fit) * min(1.0, frame_period(video) / _ALIKE_S)
        contradicting = _contradicting(fit, allowed_px[rows])
        confirmed[rows] = fit.misfits < limits.SIGMAS
        # Between two detections that contradict the labels, they are no better.
        after = np.searchsorted(rows, np.arange(len(frames))).clip(1, len(rows) - 1)
        wrong = contradicting[after - 1] & contradicting[after]
        wrong &= (rows[after - 1] < np.arange(len(frames))) & (np.arange(len(frames)) < rows[after])
        wrong[rows] = contradicting

    delays = delay_chances(evidence, steadiness.breaks)
    errors_px = np.abs(path_px(own_s[:, None] + DELAYS_S) - path_px(own_s)[:, None])
    mistimed = (delays * (errors_px > allowed_px[:, None])).sum(axis=1) > limits.DOUBT
    if fit is not None:
        contradicting |= mistimed[rows] & ~confirmed[rows]
    fresh = np.maximum.accumulate(np.arange(len(frames)) * ~steadiness.repeated)
    causes = {
        "camera moved": steadiness.camera_px > allowed_px,
        "repeated": path_px(own_s) - path_px(own_s[fresh]) > allowed_px,
        "time": mistimed,
        "shaft": wrong,
    }
    first = np.argmax(list(causes.values()), axis=0)
    left_out = {cause: mask & (first == index) for index, (cause, mask) in enumerate(causes.items())}
    return FrameChecks(frames, own_s, steadiness, speeds_px_s, confirmed, left_out, contradicting)


def timing_scatter_s(fit: ShaftFit) -> float:
    """How far the times of frames stray from the mean of their two neighbours', by the upper quartile.

    It is 0 if too few consecutive frames show the shaft moving fast enough to tell.
    """
    weights = fit.speeds_px_s / fit.errors_px**2
    precision = (weights * fit.speeds_px_s).sum(axis=1) + 1e-9
    delays_s = -(weights * fit.misses_px).sum(axis=1) / precision
    rest = np.abs((fit.misses_px + delays_s[:, None] * fit.speeds_px_s) / fit.errors_px).max(axis=1)
    timed = (precision > limits.UNEVEN_S**-2) & (rest < 2)
    triples = timed[:-2] & timed[1:-1] & timed[2:] & (fit.seen.frames[2:] - fit.seen.frames[:-2] == 2)
    strays_s = np.abs(np.diff(delays_s, 2))[triples] / 2
    return float(np.quantile(strays_s, 0.75)) if len(strays_s) >= limits.LEAST_SIGHTINGS else 0.0


def _path_px(scene: Scene) -> Callable[[Floats], Floats]:
    """The way that the fastest label in view has gone by any mocap time: no label moves further."""
    steps = np.nan_to_num(np.fmax.reduce(np.linalg.norm(np.diff(scene.visible_px, axis=0), axis=-1), axis=1))
    sampled_s = scene.track.times_s[scene.frames_within(scene.track.times_s)]
    path_px = np.append(0, np.cumsum(steps))
    return lambda times_s: np.interp(times_s, sampled_s, path_px)


def _delay_evidence(fit: ShaftFit) -> Floats:
    """(N, delays): the log likelihood of each detection, if its frame was taken that much later."""
    moves = fit.speeds_px_s[:, None] * DELAYS_S[:, None]
    variances = np.square(1.5 * fit.errors_px[:, None]) + np.square(_DELAY_GRAIN * moves)
    squares = (np.square(fit.misses_px[:, None] + moves) / variances).sum(axis=-1)
    widening = np.log(variances / variances[:, :1]).mean(axis=-1)
    return np.asarray(np.logaddexp(-(squares + widening) / 2, _STRAY))


def delay_chances(evidence: Floats, breaks: Mask) -> Floats:
    """(N, delays): the chance of each delay in each frame, by the forward-backward algorithm."""
    steps, others = [], len(DELAYS_S) - 1
    for jump in (limits.JUMP_ELSEWHERE, limits.JUMP_AT_BREAK):
        step = np.full((others + 1, others + 1), max(jump, _JUMP_WHILE_OFF) / others)
        step[0, 1:], step[1:, 0] = jump / others, jump
        np.fill_diagonal(step, 0)
        steps.append(step + np.diag(1 - step.sum(axis=1)))
    likely = np.exp(evidence - evidence.max(axis=1, keepdims=True))
    forward, backward = np.ones((2, *likely.shape))
    belief = np.append(1, np.full(others, _OFF_AT_START))
    for frame, broken in enumerate(breaks.tolist()):
        belief = belief @ steps[broken] * likely[frame]
        forward[frame] = belief = belief / belief.sum()
    for frame in range(len(likely) - 1, 0, -1):
        belief = steps[int(breaks[frame])] @ (likely[frame] * backward[frame])
        backward[frame - 1] = belief / belief.sum()
    chances = forward * backward
    return np.asarray(chances / chances.sum(axis=1, keepdims=True))


def _contradicting(fit: ShaftFit, allowed_px: Floats) -> Mask:
    """The detections that miss the labels by too much, and as their neighbours do. Chance lines seldom do."""
    size = np.abs(fit.misses_px).max(axis=1, keepdims=True)
    alike = np.abs(np.diff(fit.misses_px, axis=0)) < 0.3 * np.minimum(size[1:], size[:-1]) + fit.errors_px[1:]
    alike = alike.all(axis=1) & (np.diff(fit.seen.frames) <= 3)
    off = np.abs(fit.misses_px) > np.maximum(allowed_px[:, None], limits.SIGMAS * fit.errors_px)
    contradicting = np.zeros(len(off), np.bool_)
    for start, stop in runs(alike):
        if stop - start >= 2:
            contradicting[start : stop + 1] = off[start : stop + 1].any(axis=1)
    return contradicting
