"""Marker sets, and the keypoints that their rules make from markers."""

from collections.abc import Collection, Mapping
from functools import cache
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

import numpy as np

from golfswing.arrays import Bytes, Floats
from golfswing.files.textfiles import read_toml
from golfswing.geometry.transform import triangle_frames
from golfswing.geometry.vectors import lengths
from golfswing_schemas.base import validate
from golfswing_schemas.errors import GolfSwingError, Problems, suggest
from golfswing_schemas.keypoint_rules import MarkerSet, Offset, Rule, Rules, Weighted
from golfswing_schemas.skeleton import GOLFPOSE, SKELETONS, Provenance, Skeleton

BUILT_IN = (
    "golfpose",
    "gears",
    "plug-in-gait-centres",
    "plug-in-gait",
    "cmu",
    "qualisys-sports",
    "pose2sim",
    "opencap",
    "keypoints",
)
# Nearer to a line than this, a millimetre of marker noise turns an offset's frame by tens of degrees.
_THINNEST_FRAME_M = 0.002


def marker_set_file(name_or_path: str, folder: Path) -> Path:
    """The file of a built-in marker set, or of the user's own, relative to `folder`."""
    if (name := name_or_path.strip().lower()) in BUILT_IN:
        return Path(__file__).parent / "marker_sets" / f"{name}.toml"
    if not (path := folder / name_or_path).is_file():
        raise GolfSwingError(
            f"marker_set '{name_or_path}' is not built in, and there is no file {path}. "
            + suggest(name_or_path, BUILT_IN)
        )
    return path


def load_marker_set(
    name_or_path: str | None, folder: Path, skeleton: Skeleton = GOLFPOSE, overrides: Rules | None = None
) -> Rules:
    """The rules that make the keypoints of `skeleton`: a marker set's, with a recipe's `overrides` on top.

    One marker set serves several skeletons, and each takes the points that it names. A point that is not a
    keypoint is kept only if a keypoint is made from it.
    """
    rules: Rules = {}
    if name_or_path:
        path = marker_set_file(name_or_path, folder)
        rules = _read_rules(path)
        any_keypoint = [name for each in (skeleton, *SKELETONS.values()) for name in each.keypoints]
        _check_names(rules, rules, any_keypoint, path)
    overrides = overrides or {}
    _check_names(overrides, rules | overrides, skeleton.keypoints, "keypoints")
    rules |= overrides

    wanted = {name.lower() for name in skeleton.keypoints}
    for point in reversed(_dependency_order(rules, "keypoints")):
        if point in wanted:
            wanted.update(name for name in _members(rules[point]) if _is_keypoint(rules, point, name))
    if not wanted & rules.keys():
        raise GolfSwingError(
            f"no keypoint is defined for the skeleton {skeleton.name}. Set marker_set under [mocap], or add "
            "[keypoints]."
        )
    return {point: rule for point, rule in rules.items() if point in wanted}


def _read_rules(path: Path) -> Rules:
    marker_set = validate(MarkerSet, read_toml(path), path)
    if marker_set.base is None:
        return marker_set.keypoints
    if marker_set.base not in BUILT_IN:
        raise GolfSwingError(
            f"{path}: base '{marker_set.base}' is not built in. {suggest(marker_set.base, BUILT_IN)}"
        )
    return _read_rules(marker_set_file(marker_set.base, path.parent)) | marker_set.keypoints


def _check_names(points: Collection[str], rules: Rules, keypoints: Collection[str], source: object) -> None:
    """Refuse each of `points` that is neither a keypoint nor used by another rule: it is misspelt."""
    _dependency_order(rules, source)
    known = {name.lower() for name in keypoints}
    known.update(name for point, rule in rules.items() for name in _members(rule) if name != point)
    problems = Problems()
    for point in points:
        if point not in known:
            problems.add(f"'{point}' is not a keypoint. {suggest(point, keypoints)}")
    problems.raise_if_any(source)


def needed_markers(rules: Rules) -> list[str]:
    """The markers that the rules name, each once. Circular rules are refused."""
    _dependency_order(rules, "keypoints")
    names = (
        name
        for keypoint in rules
        for name in _members(rules[keypoint])
        if not _is_keypoint(rules, keypoint, name)
    )
    return list(dict.fromkeys(names))


def markers_of(rules: Rules, point: str) -> list[str]:
    """The markers that a point's rule names; or, if it names only other points, theirs."""
    members = _members(rules[point])
    own = [name for name in members if not _is_keypoint(rules, point, name)]
    return own or [marker for name in members for marker in markers_of(rules, name)]


def is_defined(rules: Rules, point: str, absent: Collection[str]) -> bool:
    """Whether a point has a rule that needs none of the `absent` markers."""
    members = _members(rules.get(point, ()))
    return bool(members) and all(
        is_defined(rules, name, absent) if _is_keypoint(rules, point, name) else name not in absent
        for name in members
    )


@cache
def built_in_markers() -> frozenset[str]:
    """The names, casefolded, of the markers of all built-in sets."""
    sets = (_read_rules(marker_set_file(name, Path())) for name in BUILT_IN)
    return frozenset(marker.casefold() for rules in sets for marker in needed_markers(rules))


def make_keypoints(
    rules: Rules, markers: Mapping[str, tuple[Floats, Bytes]], frames: int, skeleton: Skeleton = GOLFPOSE
) -> tuple[Floats, Bytes]:
    """Positions (F, K, 3) and provenance (F, K), from each needed marker's (F, 3) and (F,).

    A keypoint has the worst provenance of its markers, and is missing where any of them is.
    """
    missing = np.full((frames, 3), np.nan), np.zeros(frames, np.uint8)
    made: dict[str, tuple[Floats, Bytes]] = {}
    for point in _dependency_order(rules, "keypoints"):
        members = [
            made[name] if _is_keypoint(rules, point, name) else markers[name]
            for name in _members(rules[point])
        ]
        made[point] = missing
        if members:
            paths, sources = zip(*members, strict=True)
            path = _combine(rules[point], np.array(paths), point)
            worst = np.where(np.isfinite(path).all(axis=-1), np.max(sources, axis=0), Provenance.MISSING)
            made[point] = path, worst.astype(np.uint8)
    paths, sources = zip(*(made.get(name.lower(), missing) for name in skeleton.keypoints), strict=True)
    return np.stack(paths, axis=1), np.stack(sources, axis=1)


def _members(rule: Rule) -> tuple[str, ...]:
    if isinstance(rule, Weighted):
        return tuple(name for name, weight in rule.weights.items() if weight)
    return rule.frame if isinstance(rule, Offset) else rule


def _is_keypoint(rules: Rules, keypoint: str, name: str) -> bool:
    """Whether `name`, in the rule for `keypoint`, means another keypoint rather than a marker."""
    return name != keypoint and name in rules


def _dependency_order(rules: Rules, source: object) -> list[str]:
    """The keypoints, each after those it is made from."""
    problems = Problems()
    for keypoint, rule in rules.items():
        if isinstance(rule, Offset) and len(set(rule.frame)) < 3:
            problems.add(f"the frame of '{keypoint}' needs three different markers.")
    graph = {
        key: [name for name in _members(rule) if _is_keypoint(rules, key, name)]
        for key, rule in rules.items()
    }
    order: list[str] = []
    try:
        order = list(TopologicalSorter(graph).static_order())
    except CycleError as error:
        problems.add(
            f"these are made from each other: {' <- '.join(reversed(error.args[1]))}. Make one of them from "
            "markers. To mean a marker that has a keypoint's name, write it in capitals."
        )
    problems.raise_if_any(source)
    return order


def _combine(rule: Rule, paths: Floats, keypoint: str) -> Floats:
    """(F, 3) from the members' paths (N, F, 3)."""
    if isinstance(rule, Offset):
        return _offset(paths, rule, keypoint)
    weights = [rule.weights[name] for name in _members(rule)] if isinstance(rule, Weighted) else None
    return np.asarray(np.average(paths, axis=0, weights=weights))


def _offset(paths: Floats, rule: Offset, keypoint: str) -> Floats:
    origin, rotation = triangle_frames(paths.swapaxes(0, 1), _THINNEST_FRAME_M)
    sound = np.isfinite(rotation).all(axis=(1, 2))
    if np.isfinite(paths).all(axis=(0, 2)).any() and not sound.any():
        raise GolfSwingError(
            f"the frame of '{keypoint}' is three points on one line. Choose three that form a triangle, "
            "or use `weights` for a point on that line."
        )
    if rule.offset_share is None:
        offset_m = np.array(rule.offset_mm) / 1000
    else:
        base_m = np.median(lengths(paths[1] - paths[0])[sound]) if sound.any() else np.nan
        offset_m = np.array(rule.offset_share) * base_m
    return np.asarray(origin + rotation @ offset_m)
