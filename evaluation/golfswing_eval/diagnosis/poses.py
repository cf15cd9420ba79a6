"""Poses in other units, with other axes, or with their points in another order.

Errors here are mean distances, in units of the true pose's size: the mean distance of its points from their
middle, which is about 0.5 m for a golfer with a club.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import permutations, product

import numpy as np

from golfswing.arrays import Floats, Ints, mean_known, spaced_indices
from golfswing.posefiles import LAYOUTS, point_mapping
from golfswing_eval.tasks.detection import DetectionCase
from golfswing_eval.tasks.points import Points
from golfswing_eval.tasks.pose3d import PoseCase
from golfswing_eval.truth.frames import ReleaseFrames

# A mistake is named if undoing it leaves under this share of the error...
_MAX_ERROR_RATIO = 0.6
# ...and under this, which a model that gives one pose for every frame of a swing does not reach.
_GOOD_FIT = 0.3
# An error under this hides no mistake. A pose whose middle is off by _OFF_PERSON is not on the person.
_CLOSE_FIT, _OFF_PERSON = 0.05, 0.4
_SAMPLE_SIZE = 128
_SAME_PX = 0.1
#: With fewer objects, another reading may fit by chance.
MIN_OBJECTS = 10

#: A mistake with its remedy, and what undoes it on poses (P, K, D).
_Axes = tuple[str, Callable[[Floats], Floats]]


@dataclass(frozen=True, eq=False)
class _Sample:
    """P pairs of a submitted and a true pose. A true pose counts with the nearest of its partners."""

    points: Points
    #: (P, given points, D) as submitted, and (P, scored points, D) with NaN where there is no label.
    given: Floats
    true: Floats
    #: (P,) Which true pose, counted from 0.
    owner: Ints

    @cached_property
    def size(self) -> Floats:
        return _mean(np.linalg.norm(self.true - _mean(self.true)[:, None], axis=-1))

    def read(self, points: Points) -> Floats:
        """The scored points, if the submitted ones are those that `points` names; in 3D, from the root."""
        poses = points.pick(self.given)
        if points != self.points:  # A made-up point would count against the reading.
            direct = np.equal(point_mapping(points.given, points.scored).kinds, "direct")
            poses = np.where(direct[:, None], poses, np.nan)
        if poses.shape[2] == 3:
            poses = poses - points.pick(self.given, points.skeleton.root).mean(axis=1, keepdims=True)
        return poses

    def error(self, poses: Floats, true: Floats | None = None) -> float:
        return float(self.errors(poses, true).mean())

    def errors(self, poses: Floats, true: Floats | None = None) -> Floats:
        """For each true pose, and at most 2."""
        offsets = poses - (self.true if true is None else true)
        distance = _mean(np.sqrt(np.einsum("pkd,pkd->pk", offsets, offsets)))
        nearest = np.full(self.owner.max() + 1, 2.0)
        np.fmin.at(nearest, self.owner, distance / np.maximum(self.size, 1e-9))
        return nearest


def other_units(case: PoseCase) -> str | None:
    """The mistake of giving millimetres or centimetres, or None. No bad model in metres is so far off."""
    poses = case.submission.values[case.row[spaced_indices(len(case.row), _SAMPLE_SIZE)]]
    size = np.median(np.linalg.norm(poses - np.median(poses, axis=1, keepdims=True), axis=-1))
    true_size = np.nanmedian(np.linalg.norm(case.true, axis=-1))
    if size > 30 * max(true_size, 0.1):
        return (
            f"a typical joint lies {size:,.0f} from the middle of the body, and {true_size:.2f} m in the "
            "labels, so the poses are in millimetres or centimetres. Give metres."
        )
    return None


def mistake_3d(case: PoseCase) -> str | None:
    """The mistake that 3D poses plainly hold, or None."""
    slots = np.flatnonzero(np.isfinite(case.true).any(axis=(1, 2)))
    if len(slots) < MIN_OBJECTS:
        return None
    slots = slots[spaced_indices(len(slots), _SAMPLE_SIZE)]
    true = case.true[slots][:, [*map(case.points.skeleton.index, case.points.scored)]]
    sample = _Sample(case.points, case.submission.values[case.row[slots]], true, np.arange(len(slots)))
    to_camera, ours = case.rotations[slots].transpose(0, 2, 1), "x right, y down and z away from the camera"
    world = f"the poses are in the world's frame. Give them in each camera's: {ours}."

    def times(matrix: Floats) -> Callable[[Floats], Floats]:
        return lambda poses: poses @ matrix

    one_view = len(np.unique(case.frames.labels["camera"])) == 1
    cameras, worlds = [], [(world, times(to_camera))]
    for order, signs in list(product(permutations(range(3)), product((1, -1), repeat=3)))[1:]:
        # A picture does not tell near from far, so a lifter may fail like this on one view that is new to it.
        if (order, signs) == ((0, 1, 2), (1, 1, -1)) and one_view:
            continue
        matrix = np.eye(3)[:, order] * signs
        write = ", ".join(("-" if sign < 0 else "") + "xyz"[n] for n, sign in zip(order, signs, strict=True))
        cause = f"{'xyz'[order[1]]} points up" if signs[1] < 0 else "the axes are not the camera's"
        cameras.append((f"{cause}. Scores need {ours}: write ({write}) for (x, y, z).", times(matrix)))
        if not one_view or np.linalg.det(matrix) > 0:  # A mirrored world may be that reversed depth again.
            worlds.append((world, times(matrix @ to_camera)))
    return _misplaced_root(sample) or _best_alternative(sample, [worlds[0], *cameras, *worlds[1:]])


def own_labels(case: DetectionCase) -> str | None:
    """The mistake of scoring the poses that the labels were taken from, or None."""
    by_model = isinstance(case.frames, ReleaseFrames) and case.frames.about["labelled_by"] == "model"
    if not by_model or case.settings["measured_only"]:
        return None
    assigned = case.matches.assigned(len(case.objects.frame))
    rows = np.flatnonzero((assigned >= 0) & ~case.objects.ignored)
    apart_px = np.linalg.norm(case.detections.values[assigned[rows]] - case.objects.points[rows], axis=-1)
    if len(rows) and np.mean(apart_px[case.objects.labelled[rows]] < _SAME_PX) > 0.5:
        return (
            "most points are the labels themselves, so this is the model that made them. Score another "
            "model, or give --measured-only for the points that people corrected."
        )
    return None


def mistake_2d(case: DetectionCase, points: Points) -> str | None:
    """The mistake that 2D poses plainly hold, or None."""
    objects, matches = case.objects, case.matches
    # A few labelled points would fit any reading.
    usable = ~objects.ignored & (objects.labelled.sum(axis=1) >= 0.7 * len(points.scored))
    if len(answered := np.unique(matches.pair_object[usable[matches.pair_object]])) < MIN_OBJECTS:
        return None
    pairs = np.isin(matches.pair_object, answered[spaced_indices(len(answered), _SAMPLE_SIZE)])
    index = matches.pair_object[pairs]
    true = np.where(objects.labelled[index, :, None], objects.points[index], np.nan)
    given = case.submission.values[matches.pair_detection[pairs]]
    sample = _Sample(points, given, true, np.unique(index, return_inverse=True)[1])
    poses = sample.read(points)
    if sample.error(poses) < _CLOSE_FIT:
        return _misplaced_root(sample)

    size = case.frames.size_px[objects.frame[index], None]
    mirrored = "the poses are mirrored. Count x from the left of the image."
    axes: list[_Axes] = [
        ("y points up. Count it down from the top of the image.", lambda p: p * (1, -1) + size * (0, 1)),
        (mirrored, lambda p: p * (-1, 1) + size * (1, 0)),
        ("x and y are exchanged. Give the column first, then the row.", lambda p: p[..., ::-1]),
    ]
    if found := _misplaced_root(sample) or _best_alternative(sample, axes):
        return found
    # Fitting lowers any error, so the limit is halved, and more points are needed than a club has.
    middles = (_mean(np.where(np.isnan(true), np.nan, p))[:, None] for p in (poses, true))
    all_lost = np.mean(sample.errors(*middles) > _OFF_PERSON) > 0.9
    if all_lost and len(points.scored) >= 12 and sample.error(_fitted(poses, true)) < _GOOD_FIT / 2:
        return (
            "the poses have the right shape, but not the right place, as in the pixels of a crop or "
            "of a resized picture. Give pixels of the whole image."
        )
    return None


def _best_alternative(sample: _Sample, axes: list[_Axes]) -> str | None:
    """One mistake of order or of axes if that explains the poses, else one of each."""
    poses = sample.read(sample.points)
    if (own := sample.error(poses)) < _CLOSE_FIT:
        return None
    orders = [
        (message, sample.read(replace(sample.points, given=names)))
        for message, names in _orders(sample.points)
    ]
    singles = [(sample.error(other), message) for message, other in orders]
    singles += [(sample.error(undo(poses)), message) for message, undo in axes]
    single, message = min(singles, key=lambda candidate: round(candidate[0], 6))
    doubles = (
        (sample.error(undo(other)), f"{first} Also, {second}")
        for first, other in orders
        for second, undo in axes
    )
    if own > _GOOD_FIT or single < _MAX_ERROR_RATIO * own:
        double, both = min(doubles, key=lambda candidate: round(candidate[0], 6), default=(np.inf, ""))
        if double < min(_MAX_ERROR_RATIO * min(single, own), _GOOD_FIT):
            return both
    return message if single < min(_MAX_ERROR_RATIO * own, _GOOD_FIT) else None


def _orders(points: Points) -> Iterator[tuple[str, tuple[str, ...]]]:
    """Mistakes of order, each with the names that the submitted points would then have."""
    given, skeleton = points.given, points.skeleton
    mirror = {name: name.replace("left", "right") for name in given if name.replace("left", "right") in given}
    mirror = {left: right for left, right in (mirror | dict(skeleton.flip_pairs)).items() if left != right}
    if mirror := mirror | {right: left for left, right in mirror.items()}:
        message = (
            "left and right are swapped. Name the sides as the person would, not as the camera sees them."
        )
        yield message, tuple(mirror.get(name, name) for name in given)

    count, ours = len(given), "golfer" if "golfer" in skeleton.parts else "h36m-17"
    for layout, title, names in (
        ("coco", "COCO", LAYOUTS["coco-17"]),
        (ours, "Human3.6M", LAYOUTS["h36m-17"]),
    ):
        if count >= 17 and given[:17] != names and not set(names) & set(given[17:]):
            remedy = (
                f"Give --layout {layout}." if count == 17 else f"Put them in the order of {points.layout}."
            )
            yield f"the body's points are in {title}'s order, {names[0]} first. {remedy}", names + given[17:]
    if skeleton.root == given[:1] and given == skeleton.keypoints[:count] != skeleton.keypoints:
        yield (
            f"the {given[0]} is left out, so each point stands one place early. Put it first.",
            skeleton.keypoints[1 : count + 1],
        )


def _misplaced_root(sample: _Sample) -> str | None:
    """A root that is far from where the other points, which fit, would have it."""
    points = sample.points
    shared = set(points.scored) & set(points.given)
    if len(points.skeleton.root) != 1 or not set(points.skeleton.root) < shared:
        return None
    is_root = (np.array(points.scored) == points.skeleton.root[0])[:, None]
    poses = np.where(np.isnan(sample.true), np.nan, points.pick(sample.given))
    poses, true = (p - _mean(np.where(is_root, np.nan, p))[:, None] for p in (poses, sample.true))
    rest, root = (sample.error(np.where(left_out, np.nan, poses), true) for left_out in (is_root, ~is_root))
    if rest < _GOOD_FIT and root > 1 and np.isfinite(true[:, is_root[:, 0]]).mean() > 0.9:
        return (
            f"the {points.skeleton.root[0]} lies far from the body, as when it is left at 0, or holds the "
            "trajectory while the other points are relative to it. Give the point between the hips."
        )
    return None


def _fitted(poses: Floats, true: Floats) -> Floats:
    """Each pose with the shift and the stretch of each axis that fit best. Never a mirror image."""
    poses = np.where(np.isnan(true), np.nan, poses)
    centred, middle = poses - _mean(poses)[:, None], _mean(true)[:, None]
    scale = _mean(centred * (true - middle)) / np.maximum(_mean(centred**2), 1e-9)
    return np.asarray(centred * scale.clip(min=0)[:, None] + middle)


def _mean(values: Floats) -> Floats:
    """Over the points, without NaN."""
    return mean_known(values, axis=1)
