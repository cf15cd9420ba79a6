"""Checks that keypoints make a possible body, which need no picture.

Joints are known by their names, such as left_knee. A check whose joints a skeleton lacks is passed over.
"""

from golfswing.geometry.track import Track
from golfswing_builders.motion.body.bones import check_implement, check_proportions, check_size
from golfswing_builders.motion.body.samples import check_mostly_possible
from golfswing_builders.motion.body.sides import check_sides


def check_body(track: Track) -> None:
    """Refuse a trial that is wrong throughout, with the cause and the remedy.

    Each check trusts what those before it passed, so only the first fault is told.
    """
    check_size(track)
    check_implement(track)
    check_sides(track)
    check_proportions(track)
    check_mostly_possible(track)
