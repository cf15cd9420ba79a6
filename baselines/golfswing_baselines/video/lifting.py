"""From a golfer's 2D points to 3D, and back again for the points that were not seen."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.ndimage import distance_transform_edt

from golfswing.arrays import Floats, Mask
from golfswing.geometry.track import runs
from golfswing.swing import Swing, find_video_swings
from golfswing_baselines.data.parts import CLUB, CLUB_HEAD, GOLFER, HOSEL
from golfswing_baselines.data.view import View, frame_rate
from golfswing_baselines.models.ray_lifter.smoothing import jitter
from golfswing_baselines.video.club import contradicted_heads, doubtful_heads, holds_club
from golfswing_baselines.video.models import Lifting
from golfswing_baselines.video.pose2d.temporal_smoothing import Track2D

#: The poses are lifted across a loss of the golfer that lasts up to this long. A longer one may hide a cut.
_BRIDGED_S = 0.5
#: The club is inferred for up to this long before and after a frame that shows it. Beyond that it is lost.
_CLUB_INFERRED_S = 0.4
#: Fewer points than this do not say where the camera is.
_FEWEST_POINTS = 6


@dataclass(frozen=True, eq=False)
class Lifted:
    """One shot. The arrays are as in `Estimate`, and the swings' frames count from the shot's first."""

    keypoints_2d: Floats
    found: Mask
    keypoints_3d: Floats
    root_m: Floats
    swings: list[Swing]


def lift_shot(
    lifter: Lifting,
    track: Track2D,
    times_s: Floats,
    size_px: tuple[int, int],
    *,
    club_known: bool,
    check_club: bool = False,
) -> Lifted:
    """The 3D poses and swings, and the 2D points with the lifter's guesses. See `inferable`.

    `check_club` is for mobile-pose's points, whose confidences the tests in `club` were set for.
    """
    points, found = track.points.copy(), track.seen.copy()
    poses = _lift(lifter, track, times_s, size_px)
    root_m = poses[:, 0] if lifter.infers else np.full((len(poses), 3), np.nan)
    poses = poses - poses[:, :1]
    if check_club:
        if lifter.infers:
            points[contradicted_heads(points, projected(poses, points, size_px)), CLUB_HEAD] = np.nan
        found[doubtful_heads(replace(track, points=points), size_px) | ~found[:, HOSEL], CLUB_HEAD] = False
    swings = find_video_swings(poses, times_s, found & np.isfinite(poses[..., 0]))
    if lifter.infers:
        guessed = inferable(points, times_s, club_known=club_known)
        points = np.where(guessed[..., None], projected(poses, points, size_px), points)
    if check_club and not holds_club(track.confidence, swings=bool(swings)):
        points[:, CLUB] = np.nan
    return Lifted(points, found, poses, root_m, swings)


def _lift(lifter: Lifting, track: Track2D, times_s: Floats, size_px: tuple[int, int]) -> Floats:
    """(frames, 22, 3) metres, as `Lifting.lift` gives them.

    The lifter's guess stands for each of its points, even across short losses of the golfer. The rest is NaN.
    """
    points = track.points
    poses, count = np.full((*points.shape[:2], 3), np.nan), lifter.point_count
    spans = np.asarray(np.isfinite(points[:, GOLFER, 0]).any(axis=1))
    for start, stop in runs(~spans):
        if start and stop < len(spans) and times_s[stop] - times_s[start] <= _BRIDGED_S:
            spans[start:stop] = True
    view = View(size_px, frame_rate(times_s), from_model=True)
    if track.skipped.any():
        view = replace(view, jitter=jitter(view.rays(points[~track.skipped])))
    for start, stop in runs(spans):
        poses[start:stop, :count] = lifter.lift(points[start:stop, :count], view)
    return poses


def inferable(points: Floats, times_s: Floats, *, club_known: bool) -> Mask:
    """(frames, 22): the missing points for which the lifter's guess is given.

    Those are a found golfer's, and the club's near a frame that shows it. If nothing looked for the club
    (`club_known` is false), it is inferred throughout.
    """
    missing = np.isnan(points[..., 0])
    allowed = missing & ((~missing).sum(axis=1, keepdims=True) >= _FEWEST_POINTS)
    unseen = missing[:, HOSEL]
    if club_known and unseen.all():
        allowed[:, CLUB] = False
    elif club_known:
        (nearest,) = distance_transform_edt(unseen, return_distances=False, return_indices=True)
        allowed[np.abs(times_s - times_s[nearest]) > _CLUB_INFERRED_S, CLUB] = False
    return np.asarray(allowed)


def projected(poses: Floats, points: Floats, size_px: tuple[int, int]) -> Floats:
    """Pixels of poses (frames, 22, 3), through the camera that best gives each frame's known `points`.

    About the picture's middle, pixel = (scale × xy + shift) / (1 + z / distance), a linear fit.
    """
    middle, unit = (np.array(size_px) - 1) / 2, max(size_px)
    known = np.isfinite(points[..., 0] + poses[..., 0])[..., None]
    flat, solid = np.where(known, (points - middle) / unit, 0), np.where(known, poses, 0)
    normal, right = np.zeros((len(poses), 4, 4)), np.zeros((len(poses), 4))
    for axis in range(2):
        terms = np.concatenate(
            [solid[..., [axis]], known * np.eye(2)[axis], -flat[..., [axis]] * solid[..., 2:]], -1
        )
        normal += terms.swapaxes(1, 2) @ terms
        right += (terms * flat[..., [axis]]).sum(axis=1)
    # A flat pose says little of the distance, which is then taken to be great.
    camera = np.linalg.solve(normal + np.diag([1e-9, 1e-9, 1e-9, 1e-5]), right[..., None]).swapaxes(1, 2)
    nearness = (1 + camera[..., 3:] * poses[..., 2:]).clip(0.2)
    return np.asarray((camera[..., :1] * poses[..., :2] + camera[..., 1:3]) / nearness * unit + middle)
