"""An endless training set: swings and labelled pictures of golfers who are in no simulated release."""

from golfswing_builders.simulator.body.golfer import draw_golfer
from golfswing_builders.simulator.motion.swing import Swing, draw_swing

# Every seed here starts with this word, and every seed of a studio with another. So the two share no golfer.
_TRAINING = 0x7EA1


def training_swing(number: int) -> Swing:
    """Return a swing by training golfer `number`, from 0 up. Bodies, techniques and speeds vary widely."""
    return draw_swing(draw_golfer((_TRAINING, 1, number), varied=True), (_TRAINING, 2, number))
