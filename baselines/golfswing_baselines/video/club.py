"""Rejecting false detections of the club. mobile-pose can take any line near the hands for one."""

import numpy as np

from golfswing.arrays import Floats, Mask
from golfswing.geometry.projection import in_image
from golfswing_baselines.data.parts import CLUB_HEAD, HOSEL, SHAFT
from golfswing_baselines.models.mobile_pose.crops import golfer_height
from golfswing_baselines.video.pose2d.temporal_smoothing import Track2D

#: The club head is called found from this mean confidence of its points. Below it, too many are far off.
_SURE_HEAD = 0.9
#: In heights of the golfer: how far from the picture's edge a found hosel lies, at least.
_EDGE = 0.04
#: In heights of the golfer: how far a club head may lie from that of the 3D fit.
_OFF_FIT = 0.06
#: Someone holds a club if it has this confidence in the best tenth of the frames. A swing needs less proof.
_CLEAR, _CLEAR_WITH_SWING = 0.96, 0.75
_FRAMES_TO_JUDGE = 8


def doubtful_heads(track: Track2D, size_px: tuple[int, int]) -> Mask:
    """(frames,): the club head is unsure, or at the picture's edge, where one that lies outside is put."""
    margin_px = _EDGE * golfer_height(track.points)[:, None]
    hosel = track.points[:, HOSEL]
    inside = in_image(size_px, hosel - margin_px) & in_image(size_px, hosel + margin_px)
    return np.asarray(~inside | (track.confidence[:, CLUB_HEAD].mean(axis=1) < _SURE_HEAD))


def contradicted_heads(points: Floats, fitted: Floats) -> Mask:
    """(frames,): the clip's one rigid club, held in both hands, does not reach the club head of `points`.

    Both are pixels (frames, 22, 2). `fitted` is the lifter's result, as the camera sees it. A head that is
    too near the hands passes, as a club that points at the camera looks the same.
    """
    off_px = np.fmin.reduce(np.linalg.norm(points - fitted, axis=-1)[:, CLUB_HEAD], axis=1)
    return np.asarray(off_px > _OFF_FIT * golfer_height(points))


def holds_club(confidence: Floats, *, swings: bool) -> bool:
    """From one shot's confidences (frames, 22). In a few frames, either end of the club may be hidden."""
    ends = confidence[confidence.any(axis=1)][:, [SHAFT, HOSEL]]
    clearest = ends.max(initial=0) if len(ends) < _FRAMES_TO_JUDGE else np.quantile(ends.min(axis=1), 0.9)
    return bool(clearest >= (_CLEAR_WITH_SWING if swings else _CLEAR))
