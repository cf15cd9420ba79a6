"""What a user is told: the likely cause, the numbers behind it, and the remedy. No file is named."""

from collections.abc import Sequence

import numpy as np

from golfswing.arrays import Floats, Ints, Mask
from golfswing_builders.sync.result import SyncInput

_RECALIBRATE = (
    "Give the camera `solve = true` to find it again from the motion, or calibrate it again; either in a new "
    "session for the trials since."
)
_ORIGINAL = "Use the camera's original file, not an edited or converted copy."
_OTHER_SWING = (
    "The video is probably of another swing: check the trial's `videos`. Or its frame times are wrong, as "
    "after a slow-motion ramp or a dropped frame: use the camera's original file, and check `capture_fps`."
)

OUT_OF_VIEW = (
    "no label on the body lands in the picture. Check that this is the camera's own calibration, and the "
    "mocap's `axes` and `units`; or `exclude` the camera."
)
NO_BODY = "the mocap has no keypoint on the body, so there is no motion to compare with the pictures."
STILL = "the subject moves too little in this view to compare the labels with the pictures."
UNDECIDED_TURN = (
    "the pictures fit both half turns of the calibration board about equally. Give the anchor's `origin_px`."
)
ONLY_VIDEO_MOVES = (
    "the labels hardly move, but the pictures show much motion where they lie. The video is probably of "
    "another trial: check the trial's `videos`. If someone only walked past, `accept` the camera."
)
UNEVEN_FRAMES = (
    "the frames were not taken at the times that the video gives them: the motion advances in uneven steps, "
    f"as when a video is converted to another frame rate. {_ORIGINAL}"
)
OTHER_TEMPO = (
    f"no one offset fits the whole trial: parts of it match early, late or not at all. {_OTHER_SWING}"
)


def needs_offset(reason: str) -> str:
    return f"{reason} So the offset cannot be measured, even from a `near_s`: give the trial's `offset_s`."


def no_overlap(clip: SyncInput, offset_s: float) -> str:
    return (
        f"the video runs from {offset_s:.3f} to {offset_s + clip.video.times_s[-1]:.3f} s on the mocap "
        f"clock, and misses the {clip.span_s[0]:.3f} to {clip.span_s[1]:.3f} s to be labelled. Check "
        "the trial's `videos`, `offset_s` and `range_s`."
    )


def no_match(clip: SyncInput, match: float, needed: float) -> str:
    where = "at any offset"
    if clip.offset_s is not None:
        where = f"at or near the offset of {clip.offset_s:.3f} s"
    elif clip.near_s is not None:
        where = f"near the `near_s` of {clip.near_s:.3f} s"
    return (
        f"the motion in the pictures does not match the labels {where} (match {max(match, 0):.2f}, where "
        f"{needed:.2f} is needed). The video is probably of another trial or camera: check the trial's "
        "`videos`. Else check the calibration and the mocap's `axes`. For slow motion, give `capture_fps` "
        "and the camera's original file, not an export with a ramp."
    )


def ambiguous(offsets_s: Sequence[float]) -> str:
    listed = ", ".join(f"{offset:.2f}" for offset in sorted(offsets_s[:12]))
    more = " and more" if len(offsets_s) > 12 else ""
    return (
        f"the offset is ambiguous: the motion matches about equally at {listed} s{more}, as when there are "
        "several like swings. Give the trial a `near_s` close to the right one, or its `offset_s`. One swing "
        "with a slow-motion ramp also matches twice: then use the camera's original file."
    )


def wrong_offset(clip: SyncInput, stated_s: float, measured_s: float) -> str:
    late_s, period_s = measured_s - stated_s, clip.video.period_s
    way = "late" if late_s > 0 else "early"
    size = f"{abs(late_s) * 1000:.1f} ms ({abs(late_s) / period_s:.1f} frames) {way}"
    if clip.sync == "hardware":
        return (
            f'the camera has sync = "hardware", but its video starts {size}, at {measured_s:.4f} s on the '
            'mocap clock. Set sync = "auto", or give the trial that `offset_s`.'
        )
    return (
        f"`offset_s` is {stated_s:.4f}, but by the pictures the video starts {size}, at {measured_s:.4f} s "
        'on the mocap clock. Correct `offset_s`, or remove it and use sync = "auto".'
    )


def wrong_near(near_s: float, measured_s: float) -> str:
    return f"`near_s` is {near_s:.3f}, but the pictures match at {measured_s:.3f} s. Correct `near_s`."


def moved(warp: Floats, px_per_m: float) -> str:
    size = float(np.linalg.norm(warp[:2]))
    return (
        f"the subject is {size:.0f} px from the labels ({warp[0]:+.0f} in x, {warp[1]:+.0f} in y; "
        f"{size / px_per_m * 1000:.0f} mm). The camera was probably bumped or moved after its calibration. "
        f"{_RECALIBRATE} Else check `window_px`, for a cropped video, and the trial's `videos`: another "
        "swing, from another stance, looks the same."
    )


def zoomed(warp: Floats, worst_px: float) -> str:
    return (
        f"the picture is zoomed by {100 * warp[2]:+.1f}% and rolled by {np.degrees(warp[3]):+.1f}° against "
        f"the labels, which puts some {worst_px:.0f} px off. The camera was probably zoomed, refocused or "
        f"bumped after its calibration, or a stabiliser crops its video. {_RECALIBRATE}"
    )


def camera_moves(worst_px: float, left_out: int, frames: int) -> str:
    return (
        f"the background moves by up to {worst_px:.0f} px during the clip, so that no one calibration fits "
        f"{left_out} of its {frames} frames. Record from a tripod, with stabilisation and autofocus off. If "
        "the camera was bumped once, give the trial a `range_s` that ends before that."
    )


def broken_clock(breaks: Ints, left_out: int, frames: int) -> str:
    return (
        f"frames are dropped or repeated near frame {breaks[0]}, and the timestamps do not show it. So the "
        f"time of {left_out} of the {frames} frames is wrong or cannot be confirmed. {_ORIGINAL} Or cut "
        "the video there, and make a trial of each part."
    )


def joined(faults: Sequence[str], breaks: Ints | None) -> str:
    """Several faults as one message. A dropped frame, at one of the `breaks`, can look like any of them."""
    text = " Also, ".join(faults)
    if breaks is None or not len(breaks):
        return text
    return (
        f"{text} But first look near frame {breaks[0]}, where a frame seems to be dropped or repeated, which "
        f"may be the whole cause. {_ORIGINAL}"
    )


def other_rate(rate_hz: float, stated_hz: float, theirs: float, own: float) -> str:
    return (
        f"the video is timed at {stated_hz:.4g} frames a second, but its motion matches the labels at "
        f"{rate_hz:.5g} (match {theirs:.2f}, against {max(own, 0):.2f}), as slow motion does. Give the "
        f"camera `capture_fps = {rate_hz:.5g}`."
    )


def rolling_shutter(readout_s: Floats, axis: int) -> str:
    way = ("left to right", "top to bottom")[axis]
    return (
        f"the shaft is seen as if by a rolling shutter that takes {readout_s[axis] * 1000:+.0f} ms from "
        f"{way} of the picture. Set the camera's `readout_ms`, or correct it."
    )


def other_swing(off: Mask, misses_px: Floats) -> str:
    return (
        f"at the best offset, the shaft is off its labels in {off.sum()} of the {len(off)} frames that show "
        f"it, typically by {np.median(misses_px[off]):.0f} px. {_OTHER_SWING} Else the camera was moved, or "
        "`readout_ms` is wrong."
    )


def clock_departs(left_out: int, frames: int) -> str:
    return f"the video's clock leaves the mocap's in {left_out} of the {frames} frames. {_OTHER_SWING}"


def few_detections(error_px: float, error_s: float) -> str:
    return (
        f"the labels fit the shaft where it is seen, but that fixes them only to {error_px:.0f} px "
        f"and {error_s * 1000:.1f} ms."
    )


def little_motion(error_px: float, error_s: float) -> str:
    return (
        f"the body's motion is too little to confirm the labels, which may be {error_px:.0f} px and "
        f"{error_s * 1000:.0f} ms off."
    )


def perhaps_moved(shift_px: float, px_per_m: float) -> str:
    return (
        f"the body's outline may be {shift_px:.0f} px ({shift_px / px_per_m * 1000:.0f} mm) from the labels, "
        "as if the camera had moved."
    )


def perhaps_zoomed(warp: Floats, worst_px: float) -> str:
    return (
        f"the picture seems zoomed by {100 * warp[2]:+.1f}% and rolled by {np.degrees(warp[3]):+.1f}°, which "
        f"would put some labels {worst_px:.0f} px off, but the shaft does not show it for certain."
    )


def perhaps_late(late_s: float, error_px: float) -> str:
    return (
        f"the body's motion is about {late_s * 1000:.0f} ms from the stated offset, as after a dropped "
        f"frame, which would put the fastest labels {error_px:.0f} px off. No shaft is seen to settle it."
    )


def fast_body(speed_m_s: float, error_s: float) -> str:
    return (
        f"the body's outline fits the labels, but with no shaft to go by it fixes their time only to "
        f"{error_s * 1000:.0f} ms, in which they move up to {speed_m_s * error_s * 1000:.0f} mm. Nor can it "
        "tell one swing from the next."
    )


def swapped(name: str, theirs: float, own: float) -> str:
    return (
        f"the video fits the calibration of camera '{name}' (match {theirs:.2f}) better than its own "
        f"({max(own, 0):.2f}). The cameras are probably swapped: check the trial's `videos` and each "
        "camera's `id`."
    )


def shaft_unseen(body_limit_px: float) -> str:
    return (
        "the body's motion matches the labels, but too little of the shaft can be made out to check "
        f"them closely: they may be up to {body_limit_px:.0f} px or a frame off."
    )
