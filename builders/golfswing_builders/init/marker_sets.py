"""Telling from markers' labels which built-in marker set a lab uses."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from golfswing_builders.mocap.markers import Markers
from golfswing_builders.mocap.select import split_label, underscore_prefixes
from golfswing_builders.motion.keypoints import BUILT_IN, is_defined, load_marker_set, needed_markers
from golfswing_schemas.keypoint_rules import Rules
from golfswing_schemas.skeleton import GOLFPOSE


@dataclass(frozen=True)
class Recognised:
    """A built-in set, the `[keypoints]` that suit it to the lab, and the `rules` that the two make."""

    name: str
    overrides: dict[str, tuple[str, ...]]
    rules: Rules


def usual_labels(trials: Sequence[Markers]) -> list[str]:
    """The markers of at least half of the trials, with no subject's prefix."""
    counts: Counter[str] = Counter()
    for trial in trials:
        prefixes = [
            x
            for rules in _built_in().values()
            for x in underscore_prefixes(trial.labels, needed_markers(rules))
        ]
        counts.update(list(dict.fromkeys(split_label(label, prefixes)[1] for label in trial.labels)))
    return [name for name, count in counts.items() if 2 * count >= len(trials)]


def recognise(labels: Sequence[str]) -> Recognised | None:
    """The built-in set that has most of its markers among `labels`, if one has at least half."""
    known = {label.casefold(): label for label in labels}

    def absent(rules: Rules) -> list[str]:
        return [name for name in needed_markers(rules) if name.casefold() not in known]

    def share_absent(rules: Rules) -> float:
        return len(absent(rules)) / len(needed_markers(rules))

    # Of sets that fit equally, the first: it has joint centres, or more keypoints.
    name, rules = min(_built_in().items(), key=lambda item: share_absent(item[1]))
    if share_absent(rules) > 0.5:
        return None
    overrides: dict[str, tuple[str, ...]] = {}
    for keypoint in GOLFPOSE.keypoints:
        if not is_defined(rules, keypoint, absent(rules)):
            if keypoint in known:  # As with a club whose markers are named for its keypoints.
                overrides[keypoint] = (known[keypoint],)
            elif keypoint in rules:
                overrides[keypoint] = ()
    return Recognised(name, overrides, rules | overrides)


@cache
def _built_in() -> dict[str, Rules]:
    return {name: load_marker_set(name, Path()) for name in BUILT_IN}
