"""Finding the trials that would give wrong labels: a moved camera, two swings, or wrong 2D poses."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.ndimage import uniform_filter1d

from golfswing.arrays import Bytes, Floats, mean_known
from golfswing.geometry.transform import camera_centre
from golfswing.geometry.vectors import lengths
from golfswing_builders.calibration.results import size_text
from golfswing_builders.motion.body.bones import limb_bones
from golfswing_builders.motion.body.joints import body_indices, joint, percentile
from golfswing_builders.multiview.cameras import Solved, as_track
from golfswing_builders.multiview.clocks import SyncedTrial
from golfswing_builders.multiview.rays import ray_gap_m, triangulate, world_rays
from golfswing_builders.multiview.views import NOISE_M, View, Views, shared_span_s, times_along_motion
from golfswing_builders.sync.measure.camera_motion import PX_PER_M, background_moves_px
from golfswing_builders.video.frames import shrink
from golfswing_schemas.camera import Camera
from golfswing_schemas.skeleton import Skeleton

# A camera may move the subject in its picture by this much.
_MOST_MOVE_M = 0.025
# Two phones' clocks agree to this.
_CLOCK_ERROR_S = 3.0
# A trimmed file may keep its original's date. It is then off by the time between starting the two phones.
_MOST_APART_S = 20.0
# So many trials show what is usual for a rig.
_LEAST_TRIALS = 3
_FRAMES = 72
# A rig's cameras may fit a trial worse than its own best geometry by this factor, plus this much.
_RIG_MISFIT, _RIG_SLACK_M = 1.5, 0.005
# The gap between the rays to the points that move most may be so many times that of the other points, and so
# many times that of the same points in the rig's usual trial. Under `_HARMLESS` deviations it does no harm.
# Right pairs have up to 1.4 times the other points' gap, but then a harmless one. Two clubs give 2 or more.
_FAST_TO_SLOW, _FAST_TO_USUAL, _HARMLESS = 1.35, 1.6, 0.45
# A fast point counts only if its gap is expected to be under this. The model is often far off on the others.
_SURE_M = 2.5 * NOISE_M
# A pose differs between views if this share of the body's points is this many deviations apart for this long.
_OTHER_POSE_SHARE, _OTHER_POSE_GAP, _OTHER_POSE_S = 0.2, 4.0, 0.4
# The range of a limb's length as a share of it, on average: 0.1 on rendered swings, and 0.2 on a real one.
_MOST_LIMB_RANGE = 0.35

_TRIPOD = "Put each phone on a tripod, switch its stabilisation off, and do not touch it between trials."
_TWO_SWINGS = "so they seem to show two different swings. Check which videos belong together."
_ORIGINALS = " If they do, give the phones' original files, whose dates prove it."
_FAST_POINTS = "disagree on the points that move most, by more than their 2D errors explain"
_LIMBS = (
    "its limbs change their length by {:.0%} in 3D, so its videos show different swings, or their 2D "
    "poses are wrong. Check which videos belong together. If these do, give the poses of a model that "
    "follows this movement."
)


def moved_cameras(trials: Mapping[str, Views]) -> dict[str, str]:
    """The trials in which a camera moved, or was not as in most others, each with the cause."""
    causes = {}
    for camera in {name: None for views in trials.values() for name in views}:
        own = {trial: views[camera] for trial, views in trials.items() if camera in views}
        usual_px = Counter(view.size_px for view in own.values()).most_common(1)[0][0]
        shown = {}
        for trial, view in own.items():
            if view.size_px != usual_px:
                causes[trial] = (
                    f"camera {camera} filmed it at {size_text(view.size_px)}, and other trials at "
                    f"{size_text(usual_px)}. Keep a camera's settings, or give it another name."
                )
            elif (moved_m := np.fmax.reduce(_moves_m(view.stills, [view]), initial=0)) > _MOST_MOVE_M:
                causes[trial] = (
                    f"camera {camera} moved while it filmed, by {1000 * moved_m:.0f} mm at the subject. "
                    + _TRIPOD
                )
            elif len(view.stills):
                shown[trial] = view
        moves_m = _moves_m([view.stills[len(view.stills) // 2] for view in shown.values()], [*shown.values()])
        for trial, moved_m in zip(shown, moves_m, strict=True):
            if moved_m > _MOST_MOVE_M:
                causes[trial] = (
                    f"camera {camera} moved between the other trials and this one, by {1000 * moved_m:.0f} "
                    f"mm at the subject. {_TRIPOD} Or give the camera another name from there on."
                )
    return causes


def _moves_m(stills: Sequence[Bytes], views: Sequence[View]) -> Floats:
    """For each of one camera's `stills`: how far it has moved the subject of the `views`, or NaN."""
    if len(stills) < 2 or not views[0].px_per_m > 0:
        return np.full(len(stills), np.nan)
    (width, height), px_per_m = views[0].size_px, views[0].px_per_m
    scale = min(PX_PER_M / px_per_m, stills[0].shape[1] / width)
    small = np.array([shrink(still, (round(scale * width), round(scale * height))) for still in stills])
    body_px = scale * np.concatenate([view.pixels for view in views])
    # The median of an even number of pictures would be a blend of two places.
    few = small[np.linspace(0, len(small) - 1, min(9, (len(small) - 1) | 1)).astype(int)]
    moves_px = background_moves_px(lambda: small, few, body_px, scale * px_per_m)
    return np.full(len(stills), np.nan) if moves_px is None else moves_px / (scale * px_per_m)


def compare_dates(trials: Mapping[str, SyncedTrial]) -> tuple[dict[str, str], set[str]]:
    """By the files' dates: the trials whose videos were filmed at different times, each with the cause, and
    those whose videos were all filmed at once."""
    apart_s: dict[tuple[str, str], dict[str, float]] = {}
    for name, trial in trials.items():
        (first, first_s), *others = (
            (camera, view.recorded_s - trial.slowness * view.times_s[0])
            for camera, view in trial.views.items()
        )
        for camera, own_s in others:
            apart_s.setdefault((first, camera), {})[name] = own_s - first_s
    causes, at_once = {}, set(trials)
    for (first, camera), by_trial in apart_s.items():
        gaps_s = np.array([*by_trial.values()])
        # A phone whose clock is wrong is wrong by the same in every trial.
        alike = np.abs(gaps_s - percentile(gaps_s)) <= _CLOCK_ERROR_S / 2
        clock_s = percentile(gaps_s) if alike.sum() >= max(_LEAST_TRIALS, len(gaps_s) / 2) else 0
        for name, gap_s in zip(by_trial, np.abs(gaps_s - clock_s), strict=True):
            if not gap_s <= _CLOCK_ERROR_S:
                at_once.discard(name)
            if gap_s > _MOST_APART_S:
                causes[name] = (
                    f"by the dates in their files, cameras {first} and {camera} filmed it {gap_s:,.0f} s "
                    f"apart, {_TWO_SWINGS} If a phone's clock is wrong, give {_LEAST_TRIALS} or more "
                    "untrimmed trials, or copy its videos without their dates: "
                    "ffmpeg -i IN -c copy -map_metadata -1 OUT."
                )
    return causes, at_once


def misfitting_trials(
    trials: Mapping[str, SyncedTrial], solved: Solved, skeleton: Skeleton, filmed_at_once: Collection[str]
) -> dict[str, str]:
    """The trials that fit the solved cameras worst, if they fit too badly, each with the cause.

    Such trials bias the cameras, so solve again without them, and check again. In a trial that was
    `filmed_at_once`, a point that the views disagree on is a 2D error, and only that point is lost.
    """
    pairs = [
        _Pair(name, (next(iter(trial.views)), camera), solved.views[name], solved.rig.cameras)
        for name, trial in trials.items()
        for camera in trial.epipolar_m
    ]
    fast = [pair.fast_and_slow_gaps() for pair in pairs]
    usual = percentile(np.array(fast)[:, 0]) if len(trials) >= _LEAST_TRIALS else np.inf
    limb_ranges = {name: _limb_range(solved.views[name], solved.rig.cameras, skeleton) for name in trials}
    # For each trial, its worst fault as a share of what is allowed, and the cause.
    faults: dict[str, tuple[float, str]] = {}
    for pair, (fast_gap, slow_gap) in zip(pairs, fast, strict=True):
        trial, names = trials[pair.trial], "cameras {} and {}".format(*pair.names)
        # A Sampson distance shares the gap between the two views.
        allowed_m = _RIG_MISFIT * np.sqrt(2) * trial.epipolar_m[pair.names[1]] + _RIG_SLACK_M
        rig_share = np.nan_to_num(percentile(pair.gaps(pair.moving_s)[0]) / allowed_m, nan=np.inf)
        fast_share = fast_gap / max(min(_FAST_TO_SLOW * slow_gap, _FAST_TO_USUAL * usual), _HARMLESS)
        pose_share, at_s = pair.other_pose(body_indices(skeleton))
        if rig_share > 1:
            share, cause = rig_share, _misfit_cause(solved.calibrated, alone=len(trials) == 1)
        elif (limb_range := limb_ranges[pair.trial]) > _MOST_LIMB_RANGE:
            share, cause = limb_range / _MOST_LIMB_RANGE, _LIMBS.format(limb_range)
        elif pair.trial in filmed_at_once:
            continue
        elif pose_share > 1:
            at_s *= trial.slowness * trial.slowed[pair.names[0]]
            share = pose_share
            cause = f"{names} show different poses {at_s:.1f} s into the first, {_TWO_SWINGS}{_ORIGINALS}"
        elif fast_share > 1:
            share, cause = fast_share, f"{names} {_FAST_POINTS}, {_TWO_SWINGS}{_ORIGINALS}"
        else:
            continue
        faults[pair.trial] = max((share, cause), faults.get(pair.trial, (0, "")))
    failed = sorted(faults, key=faults.__getitem__, reverse=True)
    if not solved.calibrated:
        failed = [name for name in failed if faults[name][0] >= 0.8 * faults[failed[0]][0]]
        failed = failed[: max(len(trials) // 2, 1)]
    return {name: faults[name][1] for name in failed}


@dataclass(frozen=True, eq=False)
class _Pair:
    """Two views of a trial, with their solved cameras."""

    trial: str
    names: tuple[str, str]
    views: Views
    cameras: Mapping[str, Camera]

    @property
    def both(self) -> list[View]:
        return [self.views[name] for name in self.names]

    @property
    def moving_s(self) -> Floats:
        return times_along_motion(self.both, _FRAMES)

    def gaps(self, times_s: Floats) -> tuple[Floats, Floats]:
        """(T, K): by how much the two rays to a point miss each other, and the standard deviation of that."""
        (first, first_m), (second, second_m) = (view.at(times_s) for view in self.both)
        own, other = (self.cameras[name] for name in self.names)
        baseline_m = camera_centre(other) - camera_centre(own)
        gaps_m = np.abs(ray_gap_m(baseline_m, world_rays(own, first), world_rays(other, second)))
        return gaps_m, np.hypot(first_m, second_m)

    def fast_and_slow_gaps(self) -> tuple[float, float]:
        """The median gap, in deviations, of the fifth of the points that moves most, and of the rest.

        Two swings differ most at the club's head. The rest show how large the 2D errors are.
        """
        gaps_m, errors_m = self.gaps(self.moving_s)
        gaps, travel_m = gaps_m / errors_m, sum(view.travel_m for view in self.both)
        fast = travel_m > np.percentile(travel_m, 81)
        return percentile(gaps[fast & (errors_m < _SURE_M)]), percentile(gaps[:, ~fast])

    def other_pose(self, body: list[int]) -> tuple[float, float]:
        """How much the body's pose differs where it differs most, as a share of what is allowed, and when.

        A golfer repeats a swing, but not what comes before and after it. Where most points differ, one view
        has lost the subject, which tells nothing.
        """
        times_s = np.arange(*shared_span_s(self.both), _OTHER_POSE_S / 10)
        gaps = np.divide(*self.gaps(times_s))[:, body]
        seen, apart = np.isfinite(gaps).sum(axis=1), (gaps > _OTHER_POSE_GAP).sum(axis=1)
        shares = np.where(apart < 0.6 * seen, apart / len(body), 0)
        lasting = uniform_filter1d(shares, 10, mode="constant")
        return float(lasting.max() / _OTHER_POSE_SHARE), float(times_s[lasting.argmax()])


def _limb_range(views: Views, cameras: Mapping[str, Camera], skeleton: Skeleton) -> float:
    """How much the limbs' lengths vary where the rays meet. NaN if the skeleton has no limbs.

    It shows errors along the epipolar lines, and those that all views share, which no gap between rays does.
    """
    times_s = times_along_motion(views.values(), _FRAMES)
    pixels = [view.at(times_s)[0] for view in views.values()]
    track = as_track(triangulate([cameras[name] for name in views], pixels, 4 * NOISE_M), skeleton)
    limbs_m = [lengths(joint(track, a) - joint(track, b)) for a, b in limb_bones() if b != "right_hip"]
    ranges = [(percentile(own, 90) - percentile(own, 10)) / percentile(own) for own in limbs_m]
    return float(mean_known(np.array(ranges), axis=0))


def _misfit_cause(calibrated: bool, alone: bool) -> str:
    if calibrated:
        return (
            "the calibration does not fit its videos. A camera has moved since, or their names are "
            "exchanged. Take the calibration out of the folder, and the cameras are solved from the motion."
        )
    if alone:
        return "no pair of still cameras fits its videos. Check that they are upright, whole and unedited."
    return (
        "the cameras of the subject's other trials do not fit it, so one was moved, or their names are "
        "exchanged. Give a camera another name once it has moved."
    )
