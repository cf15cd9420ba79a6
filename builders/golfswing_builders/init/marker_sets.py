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


def recognise_each(trials: Sequence[Markers]) -> list[Recognised | None]:
    """Each trial's built-in set, or None."""
    labels = [usual_labels([trial]) for trial in trials]
    best = [_best_set(names) for names in labels]
    usual = max(filter(None, best), key=best.count, default="")
    chosen = [name and _usual_if_subset(usual, name, names) for name, names in zip(best, labels, strict=True)]
    adapted = {}
    for name in filter(None, set(chosen)):
        users = [trial for trial, choice in zip(trials, chosen, strict=True) if choice == name]
        adapted[name] = _adapted(name, usual_labels(users))
    return [adapted[name] if name else None for name in chosen]


def usual_labels(trials: Sequence[Markers]) -> list[str]:
    """The markers of at least half of the trials, with no subject's prefix."""
    counts: Counter[str] = Counter()
    for trial in trials:
        marker_sets = map(needed_markers, _built_in().values())
        prefixes = [prefix for names in marker_sets for prefix in underscore_prefixes(trial.labels, names)]
        counts.update(list(dict.fromkeys(split_label(label, prefixes)[1] for label in trial.labels)))
    return [name for name, count in counts.items() if 2 * count >= len(trials)]


def _best_set(labels: Sequence[str]) -> str | None:
    """The built-in set that has most of its markers among `labels`, if one has at least half."""
    shares = {
        name: len(_absent(name, labels)) / len(needed_markers(rules)) for name, rules in _built_in().items()
    }
    # Of sets that fit equally, the first: it has joint centres, or more keypoints.
    best = min(shares, key=shares.__getitem__)
    return best if shares[best] <= 0.5 else None


def _usual_if_subset(usual: str, own: str, labels: Sequence[str]) -> str:
    """A trial that only lacks markers of the usual set keeps it, so that all keypoints mean the same."""
    used = set(needed_markers(_built_in()[own])) - set(_absent(own, labels))
    return usual if used <= set(needed_markers(_built_in()[usual])) else own


def _absent(name: str, labels: Sequence[str]) -> list[str]:
    known = {label.casefold() for label in labels}
    return [marker for marker in needed_markers(_built_in()[name]) if marker.casefold() not in known]


def _adapted(name: str, labels: Sequence[str]) -> Recognised:
    rules, absent = _built_in()[name], _absent(name, labels)
    known = {label.casefold(): label for label in labels}
    overrides: dict[str, tuple[str, ...]] = {}
    for keypoint in GOLFPOSE.keypoints:
        if not is_defined(rules, keypoint, absent):
            if keypoint in known:  # As with a club whose markers are named for its keypoints.
                overrides[keypoint] = (known[keypoint],)
            elif keypoint in rules:
                overrides[keypoint] = ()
    return Recognised(name, overrides, rules | overrides)


@cache
def _built_in() -> dict[str, Rules]:
    return {name: load_marker_set(name, Path()) for name in BUILT_IN}
