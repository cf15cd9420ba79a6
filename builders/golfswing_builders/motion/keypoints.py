"""Marker sets, and the 22 keypoints that their rules make from markers."""

from collections.abc import Mapping
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

import numpy as np

from golfswing.arrays import Bytes, Floats
from golfswing.files.textfiles import read_toml
from golfswing_schemas.base import validate
from golfswing_schemas.errors import GolfSwingError, Problems, suggest
from golfswing_schemas.keypoint_rules import MarkerSet, Offset, Rule, Rules, Weighted
from golfswing_schemas.skeleton import INDEX, KEYPOINTS, Provenance

BUILT_IN = ("golfpose", "plug-in-gait", "gears")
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


def load_marker_set(name_or_path: str, folder: Path) -> Rules:
    path = marker_set_file(name_or_path, folder)
    rules = validate(MarkerSet, read_toml(path), path).keypoints
    _in_order(rules, path)
    return rules


def needed_markers(rules: Rules) -> list[str]:
    """The markers that the rules name, each once. Unknown keypoints and circular rules are refused."""
    _in_order(rules, "keypoints")
    names = (
        name for keypoint in rules for name in _members(rules[keypoint]) if not _refers(rules, keypoint, name)
    )
    return list(dict.fromkeys(names))


def make_keypoints(
    rules: Rules, markers: Mapping[str, tuple[Floats, Bytes]], frames: int
) -> tuple[Floats, Bytes]:
    """Positions (F, 22, 3) and provenance (F, 22), from each needed marker's (F, 3) and (F,).

    A keypoint has the worst provenance of its markers, and is missing where any of them is.
    """
    positions = np.full((frames, len(KEYPOINTS), 3), np.nan)
    provenance = np.zeros((frames, len(KEYPOINTS)), np.uint8)
    for keypoint in _in_order(rules, "keypoints"):
        members = [
            (positions[:, INDEX[name]], provenance[:, INDEX[name]])
            if _refers(rules, keypoint, name)
            else markers[name]
            for name in _members(rules[keypoint])
        ]
        if members:
            paths, sources = zip(*members, strict=True)
            positions[:, INDEX[keypoint]] = path = _combine(rules[keypoint], np.array(paths), keypoint)
            known = np.isfinite(path).all(axis=-1)
            provenance[:, INDEX[keypoint]] = np.where(known, np.max(sources, axis=0), Provenance.MISSING)
    return positions, provenance


def _members(rule: Rule) -> tuple[str, ...]:
    if isinstance(rule, Weighted):
        return tuple(name for name, weight in rule.weights.items() if weight)
    return rule.frame if isinstance(rule, Offset) else rule


def _refers(rules: Rules, keypoint: str, name: str) -> bool:
    """Whether `name`, in the rule for `keypoint`, means another keypoint rather than a marker."""
    return name != keypoint and name in rules


def _in_order(rules: Rules, source: object) -> list[str]:
    """The keypoints, each after those it is made from."""
    problems = Problems()
    for keypoint, rule in rules.items():
        if keypoint not in INDEX:
            problems.add(f"'{keypoint}' is not a keypoint. {suggest(keypoint, KEYPOINTS)}")
        if isinstance(rule, Offset) and len(set(rule.frame)) < 3:
            problems.add(f"the frame of '{keypoint}' needs three different markers.")
    graph = {
        key: [name for name in _members(rule) if _refers(rules, key, name)] for key, rule in rules.items()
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
        return _offset(paths, np.array(rule.offset_mm) / 1000, keypoint)
    weights = [rule.weights[name] for name in _members(rule)] if isinstance(rule, Weighted) else None
    return np.asarray(np.average(paths, axis=0, weights=weights))


def _offset(paths: Floats, offset_m: Floats, keypoint: str) -> Floats:
    origin, toward_x, toward_y = paths
    with np.errstate(invalid="ignore", divide="ignore"):
        length = np.linalg.norm(toward_x - origin, axis=-1, keepdims=True)
        x = (toward_x - origin) / length
        z = np.cross(x, toward_y - origin)
        height = np.linalg.norm(z, axis=-1, keepdims=True)
        z /= height
    sound = np.minimum(length, height) >= _THINNEST_FRAME_M
    if np.isfinite(paths).all(axis=(0, 2)).any() and not sound.any():
        raise GolfSwingError(
            f"the frame of '{keypoint}' is three points on one line. Choose three that form a triangle, "
            "or use `weights` for a point on that line."
        )
    return np.where(sound, origin + offset_m[0] * x + offset_m[1] * np.cross(z, x) + offset_m[2] * z, np.nan)
