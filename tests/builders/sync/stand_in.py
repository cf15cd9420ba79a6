from dataclasses import replace

import numpy as np

from golfswing_builders.sync import Alignment


def stated_alignment(clip, verdict="passed", reason="", camera=0, **changes):
    """Stands in for `align`: a verdict from the body alone, at offset 0, with every frame kept."""
    times_s = clip.video.times_s
    keep = np.ones(len(times_s), bool)
    answer = Alignment(verdict, reason, 0.0, camera, 0.4, times_s, keep, ~keep)
    return replace(answer, **changes)
