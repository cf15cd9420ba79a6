"""What a user is told: the likely cause, the numbers behind it, and the remedy. No file is named."""

from collections.abc import Sequence

import numpy as np

from golfswing.arrays import Floats, Mask
from golfswing_builders.sync.flow import frame_period
from golfswing_builders.sync.result import SyncInput

OUT_OF_VIEW = (
    "no label on the body lands in the picture. Check that this is the camera's own calibration, and the "
    "mocap's `axes` and `units`; or `exclude` the camera."
)
NO_BODY = "the mocap has no keypoint on the body, so there is no motion to compare with the pictures."
STILL = "the subject moves too little in this view to compare the labels with the pictures."
GIVE_OFFSET = "So the offset cannot be measured, even from a `near_s`: give the trial's `offset_s`."
OR_OTHER_SWING = " Even so the labels would fit only loosely, so the video may be of another swing."
UNDECIDED_TURN = (
    "the pictures fit both half turns of the calibration board about equally. Give the anchor's `origin_px`."
)
ONLY_VIDEO_MOVES = (
    "the labels hardly move, but the pictures show much motion where they lie. The video is probably of "
    "another trial: check the trial's `videos`. If someone only walked past, `accept` the camera."
)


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
        "`videos`. Else check the calibration, the mocap's `axes` and, for slow motion, `capture_fps`."
    )


def ambiguous(offsets_s: Sequence[float]) -> str:
    listed = ", ".join(f"{offset:.2f}" for offset in sorted(offsets_s[:12]))
    return (
        f"the offset is ambiguous: the motion matches about equally at {listed} s"
        f"{' and more' * (len(offsets_s) > 12)}, as when there are several like swings. Give the trial a "
        "`near_s` close to the right one, or its `offset_s`."
    )


def wrong_offset(clip: SyncInput, stated_s: float, measured_s: float) -> str:
    late_s, period_s = measured_s - stated_s, frame_period(clip.video)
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


def moved(shift_px: Floats, px_per_m: float) -> str:
    size = float(np.linalg.norm(shift_px))
    return (
        f"the subject is {size:.0f} px from the labels ({shift_px[0]:+.0f} in x, {shift_px[1]:+.0f} in y; "
        f"{size / px_per_m * 1000:.0f} mm). The camera was probably bumped or moved after its calibration. "
        "Calibrate it again, in a new session for the trials since; for a cropped video, check `window_px`."
    )


def rolling_shutter(readout_s: Floats, axis: int) -> str:
    way = ("left to right", "top to bottom")[axis]
    return (
        f"the club is seen as if by a rolling shutter that takes {readout_s[axis] * 1000:+.0f} ms from {way} "
        "of the picture. Set the camera's `readout_ms`, or correct it."
    )


def other_swing(off: Mask, misses_px: Floats) -> str:
    return (
        f"{_shaft_off(off, misses_px)} The video is probably of another swing: check the trial's `videos`. "
        "Else the camera was moved, or the video's frame times or `readout_ms` are wrong."
    )


def loose_club(off: Mask, misses_px: Floats) -> str:
    return (
        f"{_shaft_off(off, misses_px)} That may be a faint or bending shaft or a rough calibration, "
        "but also a very like swing or a dropped frame. Look at the overlays in the report."
    )


def scarce_club(error_px: float, error_s: float) -> str:
    return (
        f"the labels fit the club's shaft where it is seen, but that fixes them only to {error_px:.0f} px "
        f"and {error_s * 1000:.1f} ms. Look at the overlays in the report."
    )


def vague_body(match: float, error_s: float) -> str:
    return (
        f"the body's motion (match {match:.2f}) is too little to vouch for the labels, which may be "
        f"{error_s * 1000:.0f} ms off. Look at the overlays in the report."
    )


def other_tempo(match: float, retimed: float) -> str:
    return (
        f"no one offset fits the whole trial: the match rises from {match:.2f} to {retimed:.2f} if each part "
        "takes its own. The video is probably of another swing: check the trial's `videos`. Else its frame "
        "times are wrong: check `capture_fps`."
    )


def swapped(name: str, theirs: float, own: float) -> str:
    return (
        f"the video fits the calibration of camera '{name}' (match {theirs:.2f}) better than its own "
        f"({max(own, 0):.2f}). The cameras are probably swapped: check the trial's `videos` and each "
        "camera's `id`."
    )


def club_unseen(body_limit_px: float) -> str:
    return (
        "the body's motion matches the labels, but too little of the club's shaft can be made out to check "
        f"them closely: they may be up to {body_limit_px:.0f} px or a frame off. Look at the overlays in the "
        "report."
    )


def _shaft_off(off: Mask, misses_px: Floats) -> str:
    return (
        f"at the best offset, the club's shaft is off its labels in {off.sum()} of the {len(off)} frames "
        f"that show it, typically by {np.median(misses_px[off]):.0f} px."
    )
