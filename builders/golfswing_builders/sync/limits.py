"""The thresholds that decide a verdict, with their reasons.

Settings of a measurement, such as the scale that it works at, stand beside the code that measures.
"""

import numpy as np

# --- The search for an offset -------------------------------------------------------------------------------

#: How far from a stated offset, or from `near_s`, the search runs: the error of someone with a stopwatch.
NEAR_S = 2.0
#: How far it runs once that has failed, only to name the right offset.
FAR_S = 30.0
#: Motion this far outside the labelled span is evidence too, so that a still `range_s` can be checked.
MARGIN_S = 1.5
#: Optical flow agrees with the right labels to 0.5 or more, and with another golfer's to about 0.3.
LEAST_FLOW_MATCH = 0.4
#: Below this, a peak of the match is noise.
FAINTEST_FLOW_MATCH = 0.15
#: A second peak at this share of the best is a rival. A similar swing reaches 0.7, from any stance.
RIVAL_PEAK = 0.6
#: So is another turn of the calibration board that matches this well, as a share of the best.
RIVAL_POSE = 0.8
#: Another camera must match better by this. Cameras that stand close match almost alike.
CAMERA_LEAD = 0.02
#: Another frame rate must match better by this. The slow part of a ramp alone gains less.
RATE_LEAD = 0.1
#: Amounts of motion, about the metres that a point of the body travels. A full swing has 1.
SOME_MOTION, MUCH_MOTION = 0.03, 0.25
#: A subject whose keypoints all range over less than this is still.
STILL_M = 0.1

# --- With the shaft of a club or bat seen -------------------------------------------------------------------

#: Fewer detections cannot tell the shaft from other lines.
LEAST_DETECTIONS = 12
#: A fault must be this many standard errors large. The errors are generous, as they allow for a real shaft.
SIGMAS = 3.0
#: A clip whose fault is only this many standard errors large does not fail, but gets no pictures.
SUSPECT_SIGMAS = 2.0
#: Two causes together, such as a shift and a zoom, may move a label by this multiple of `tolerance_px`.
TWO_CAUSES = 1.25
#: A stated offset may be this far off. A shutter that opens at the trigger sees the club half an exposure
#: later, which is no fault, and is corrected where it matters.
SHAFT_OFFSET_S = 0.002
#: An unstated rolling shutter is a fault if it moves the club head's time by this: 7 cm at impact.
SHUTTER_EFFECT_S = 0.0015
#: Frame times are uneven if they stray this far from those of their neighbours. Blur alone gives a third.
UNEVEN_S = 0.0012
#: A clip fails if the shaft contradicts the labels in this share of the frames that show it, however many
#: idle frames surround them.
MOST_CONTRADICTED = 0.15
#: If the shaft is not seen during this much motion, the timing is checked by the body too.
LONGEST_UNSEEN_S = 0.25


def tolerance_px(px_per_m: float, size_px: tuple[int, int]) -> float:
    """How far a label may be off: 20 mm, but enough pixels to measure, and too few for a viewer to see."""
    return float(np.clip(0.02 * px_per_m, 3, 8 * max(1, max(size_px) / 3000)))


# --- From the body alone ------------------------------------------------------------------------------------

#: The outline of a body correlates with its own labels to 0.45 or more.
LEAST_BODY_MATCH = 0.35
#: Keypoints may be joint centres, skin markers or markerless estimates, so sound ones read this far off.
BODY_LOOSENESS_M = 0.02
#: A real, rough calibration reads 40 mm, and a camera that is 80 mm off reads 60 or more.
BODY_SHIFT_M = 0.055
#: Zoom and roll show at the head and the feet, whose size the labels do not tell: sound clips read up
#: to 10% and 1.2°.
BODY_ZOOM, BODY_ROLL_DEG = 0.15, 3.0
#: The body's clock is good to this, or to three quarters of a frame if that is more.
BODY_OFFSET_S = 0.012
#: A stated offset that is this many standard errors from the body's clock is suspect, if that matters to the
#: fastest label. Sound clips read up to 0.8, and a frame that was dropped at 120 Hz reads 1.4 or more.
BODY_SUSPECT_SIGMAS = 1.2
#: So a stated offset that is neither refused nor suspect may still be this far off: a frame at 240 Hz.
UNSEEN_OFFSET_S = 0.005
#: Sound clips gain up to 1.5% in match if each sixth of the motion takes its own offset.
MOST_RETIMING = 0.03
#: Nor may any sixth match less than this share of the best one. In sound clips it is 0.7 or more.
WEAKEST_PART = 0.58

# --- Frame by frame -----------------------------------------------------------------------------------------

#: A step from frame to frame is a break beyond these multiples of the steps before and after it. A
#: dropped frame gives 2, a repeated one 0, and a converted frame rate 0.5.
SHORTEST_STEP, LONGEST_STEP = 0.65, 1.5
#: This many breaks within a second show a converted frame rate or a camera that cannot keep up.
MOST_BREAKS = 5
#: A frame is left out if its labels are beyond the tolerance with more than this probability.
MOST_ERROR_PROBABILITY = 0.1
#: A clip fails if more than this share of its frames is left out.
MOST_LEFT_OUT = 0.2
