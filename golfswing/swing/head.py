"""The club head, and the other points of the skeleton golfpose by which swings are found."""

from golfswing.arrays import Floats, mean_known
from golfswing_schemas.errors import GolfSwingError
from golfswing_schemas.skeleton import GOLFPOSE, Skeleton

HEAD = [GOLFPOSE.index(name) for name in ("hosel", "heel", "toe_down", "toe_up")]
HOSEL = GOLFPOSE.index("hosel")
WRISTS = [GOLFPOSE.index("left_wrist"), GOLFPOSE.index("right_wrist")]
FEET = [GOLFPOSE.index("left_foot"), GOLFPOSE.index("right_foot")]


def has_swings(skeleton: Skeleton) -> bool:
    """Whether swings can be found in poses of this skeleton: they need the golfer's and the club's points."""
    return skeleton.keypoints == GOLFPOSE.keypoints


def require_club(skeleton: Skeleton) -> None:
    if not has_swings(skeleton):
        raise GolfSwingError(
            f"swings are found from the 22 keypoints of the skeleton golfpose, and these poses have the "
            f"{len(skeleton.keypoints)} of {skeleton.name}."
        )


def club_head(positions: Floats) -> Floats:
    """(..., 3) from poses (..., 22, 3): the mean of those of hosel, heel and both toes that are known."""
    return mean_known(positions[..., HEAD, :], axis=-2)
