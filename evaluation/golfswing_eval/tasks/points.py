"""Which points a submission holds, which of them are scored, and their sigmas."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from golfswing.arrays import Floats, Mask
from golfswing.posefiles import LAYOUTS, point_mapping
from golfswing.posefiles.layouts import Kind, plain_name
from golfswing_eval.options import Options
from golfswing_schemas.errors import GolfSwingError, some, suggest
from golfswing_schemas.skeleton import COCO_17, Skeleton
from golfswing_schemas.submission import Submission

#: What is scored where the points that both have are no part of the skeleton.
SHARED = "shared"
# With no sigmas, OKS only says which person a pose is of.
_ROUGH_SIGMA = 0.1
_DIRECT_AND_ALL: tuple[tuple[Kind, ...], ...] = (("direct",), ("direct", "derived"))


@dataclass(frozen=True)
class Points:
    skeleton: Skeleton
    #: A part or another tool's layout, and the names of the submission's points.
    layout: str
    given: tuple[str, ...]
    #: What is scored, and the names of its points.
    part: str
    scored: tuple[str, ...]

    @property
    def notes(self) -> tuple[str, ...]:
        derived = point_mapping(self.given, self.scored).named("derived")
        return (f"These points were made as means of others: {', '.join(derived)}.",) if derived else ()

    def pick(self, poses: Floats, names: Sequence[str] | None = None) -> Floats:
        """The scored points, or those of `names`, of submitted poses (N, given, D). NaN where absent."""
        poses = poses.reshape(len(poses), len(self.given), poses.shape[-1])
        return point_mapping(self.given, names or self.scored).points(poses)

    def pick_marks(self, marks: Mask) -> Mask:
        """`pick`, for marks (N, given). A point that is a mean has a mark if all its members have."""
        return np.asarray(self.pick(marks[..., None].astype(np.float64))[..., 0] == 1)

    def spread(self, poses: Floats) -> Floats:
        """Poses (N, scored, D) with all the skeleton's points, NaN for the others."""
        whole = np.full((len(poses), len(self.skeleton.keypoints), poses.shape[-1]), np.nan)
        whole[:, [*map(self.skeleton.index, self.scored)]] = poses
        return whole


def implement_part(skeleton: Skeleton) -> str | None:
    """The part that is a club or a bat, if the skeleton has one beside the body."""
    part = smallest_part(skeleton, skeleton.implement or skeleton.keypoints)
    return None if part == skeleton.whole else part


def smallest_part(skeleton: Skeleton, names: Sequence[str]) -> str:
    """The smallest part that holds all of `names`."""
    holding = [part for part in skeleton.parts if set(names) <= set(skeleton.names(part))]
    return min(holding, key=lambda part: len(skeleton.names(part)))


def submitted_points(
    submission: Submission,
    parts: Mapping[str, tuple[str, ...]],
    true_names: Sequence[str],
    layout: str | None,
) -> tuple[str, tuple[str, ...]]:
    """The part or layout of the submitted points, and their names: as stated, or told by their number."""
    _, count, dimensions = submission.values.shape
    if not (given := tuple(map(plain_name, submission.names))):
        return _layout(count, dict(parts), tuple(true_names), layout, dimensions == 3)
    for key, names in {**parts, **LAYOUTS}.items():
        if sorted(plain := [*map(plain_name, names)]) == sorted(given):
            return key, tuple(names[plain.index(name)] for name in given)
    if dimensions == 3 and given == tuple(map(plain_name, true_names[: len(given)])):
        return _layout(len(given), dict(parts), tuple(true_names), None, True)
    return some(given, 3), given


def choose_points(
    submission: Submission,
    skeleton: Skeleton,
    true_names: Sequence[str],
    options: Options,
    set_points: Sequence[str] | None = None,
) -> Points:
    """For labels of the points `true_names`. By default, the largest part that needs no mapping is scored.

    With no such part, or where the set names `set_points` to score, those that both have are scored.
    """
    parts = {part: tuple(skeleton.names(part)) for part in skeleton.parts}
    layout, given = submitted_points(submission, parts, true_names, options.layout)
    parts.setdefault("limbs", point_mapping(COCO_17.keypoints[5:], skeleton.keypoints).named("direct"))
    if options.part and options.part not in (*parts, SHARED):
        raise GolfSwingError(f"there is no part '{options.part}'. {suggest(options.part, [*parts, SHARED])}")
    if layout in parts and len(given) < len(parts[layout]):  # A pose may end within the club.
        parts = {part: tuple(name for name in names if name in given) for part, names in parts.items()}

    mapping = point_mapping(given, true_names)
    direct, covered = (
        [part for part, names in parts.items() if names and set(names) <= set(mapping.named(*kinds))]
        for kinds in _DIRECT_AND_ALL
    )
    shared = tuple(name for name in mapping.named("direct") if not set_points or name in set_points)
    part = options.part or max(direct, key=lambda part: len(parts[part]), default=None)
    asked_for_shared = part == SHARED and part not in parts
    if shared and (part is None or asked_for_shared or (set_points and not options.part)):
        part = next((name for name in direct if set(parts[name]) == set(shared)), SHARED)
        return Points(skeleton, layout, given, part, shared)
    if part not in covered:
        remedy = f"They can be scored with --part {' or '.join(covered)}." if covered else "Check --layout."
        raise GolfSwingError(
            f"each pose has {len(given)} points ({layout}) and the labels have {len(true_names)} "
            f"({some(true_names, 3)}), which do not cover {part or 'any part'}. {remedy}"
        )
    return Points(skeleton, layout, given, part, parts[part])


def _layout(
    count: int, parts: dict[str, tuple[str, ...]], true_names: tuple[str, ...], asked: str | None, in_3d: bool
) -> tuple[str, tuple[str, ...]]:
    known = {"coco": COCO_17.keypoints} | LAYOUTS | parts
    if asked and asked not in known:
        raise GolfSwingError(f"there is no layout '{asked}'. {suggest(asked, known)}")
    if asked and count in (0, len(known[asked])):
        return asked, known[asked]
    if asked and asked not in parts:
        raise GolfSwingError(
            f"--layout {asked} is for {len(known[asked])} points, and each pose has {count}."
        )
    if count in (0, len(true_names)):
        return next((part for part in parts if parts[part] == true_names), "all points"), true_names
    leading = {len(names): part for part, names in parts.items() if names == true_names[: len(names)]}
    if in_3d and min(leading) <= count < len(true_names):
        return leading[min(size for size in leading if size >= count)], true_names[:count]
    fits: dict[tuple[str, ...], str] = {}
    for name in (*parts, *known):
        if len(known[name]) == count:
            fits.setdefault(known[name], name)
    if len(fits) > 1:
        flags = " or ".join(f"--layout {name} ({names[0]} first)" for names, name in fits.items())
        raise GolfSwingError(f"{count} points may be in several orders. Say which with {flags}.")
    if not fits:
        counts = ", ".join(f"{len(names)} ({part})" for part, names in parts.items())
        hint = " If the root is left out, put it in." if count + 1 in map(len, parts.values()) else ""
        raise GolfSwingError(
            f"each pose has {count} points. Give {counts}, or those of {', '.join(LAYOUTS)}.{hint}"
        )
    return next((name, names) for names, name in fits.items())


def choose_sigmas(
    points: Points, asked: str | float | None, assumed: bool = False
) -> tuple[str | float | None, Floats]:
    """What outputs say of the sigmas, and one for each scored point: the skeleton's, or COCO's for limbs.

    Where the skeleton's are only `assumed`, COCO's are used if it has the points, or else there is no AP.
    """
    mapping = point_mapping(COCO_17.keypoints, points.scored)
    cocos = mapping.points(np.array(COCO_17.sigmas)[:, None])[:, 0]
    coco_has_all = set(mapping.kinds) == {"direct"}
    if assumed and asked is None:
        return ("coco", cocos) if coco_has_all else (None, np.full(len(cocos), _ROUGH_SIGMA))
    if asked == "coco" or (asked is None and points.part == "limbs"):
        if not coco_has_all:
            raise GolfSwingError(
                "COCO has sigmas for its own 17 points only. Give --sigmas a number, or score --part limbs."
            )
        return "coco", cocos
    own = dict(zip(points.skeleton.keypoints, points.skeleton.sigmas, strict=True))
    sigmas = np.array([float(asked or own[name]) for name in points.scored])
    if (sigmas == sigmas[0]).all():
        return float(sigmas[0]), sigmas
    return "coco" if np.array_equal(sigmas, cocos) else f"those of {points.skeleton.name}", sigmas
