"""Telling from markers' labels which built-in marker set a lab uses."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from golfswing_builders.mocap.markers import Markers
from golfswing_builders.mocap.select import find_markers, split_label
from golfswing_builders.motion.keypoints import BUILT_IN, load_marker_set, make_keypoints, needed_markers
from golfswing_schemas.keypoint_rules import Rules
from golfswing_schemas.skeleton import INDEX, KEYPOINTS


@dataclass(frozen=True)
class Recognised:
    """A built-in set, the `[keypoints]` that suit it to the lab, and the `rules` that the two make."""

    name: str
    overrides: dict[str, tuple[str, ...]]
    rules: Rules


def usual_labels(trials: Sequence[Markers]) -> list[str]:
    """The markers of at least half of the trials, with no subject's prefix."""
    counts = Counter(
        name for trial in trials for name in dict.fromkeys(split_label(x)[1] for x in trial.labels)
    )
    return [name for name, count in counts.items() if 2 * count >= len(trials)]


def recognise(labels: Sequence[str]) -> Recognised | None:
    """The built-in set that has most of its markers among `labels`, if one has at least half."""
    known = {label.casefold(): label for label in labels}

    def share(rules: Rules) -> float:
        return float(np.mean([name.casefold() in known for name in needed_markers(rules)]))

    sets = {name: load_marker_set(name, Path()) for name in BUILT_IN}
    name = max(sets, key=lambda name: share(sets[name]))
    rules = sets[name]
    if share(rules) < 0.5:
        return None
    overrides: dict[str, tuple[str, ...]] = {}
    for keypoint in KEYPOINTS:
        own = needed_markers({key: rules[key] if key == keypoint else () for key in rules})
        if keypoint not in rules or any(marker.casefold() not in known for marker in own):
            if keypoint in known:  # As with a club whose markers are named for its keypoints.
                overrides[keypoint] = (known[keypoint],)
            elif keypoint in rules:
                overrides[keypoint] = ()
    return Recognised(name, overrides, rules | overrides)


def up_axis(posture: Markers, rules: Rules) -> str | None:
    """The axis along which a standing person's hips are above their feet; None if they are not seen."""
    names = needed_markers(rules)
    measured = np.ones(1, np.uint8)
    paths = (posture.positions_m[:1, index] for index in find_markers(posture, names))
    points = make_keypoints(
        rules, {name: (path, measured) for name, path in zip(names, paths, strict=True)}, 1
    )[0][0]
    rise = points[INDEX["root"]] - (points[INDEX["left_foot"]] + points[INDEX["right_foot"]]) / 2
    if np.isnan(rise).any():
        return None
    axis = int(np.abs(rise).argmax())
    return ("-" if rise[axis] < 0 else "") + "xyz"[axis]
