"""Finding markers by name, and turning them into the calibration's world."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from golfswing_builders.mocap.markers import Markers
from golfswing_schemas.base import Axis, axis_vector
from golfswing_schemas.errors import GolfSwingError, Problems, suggest

# Gears numbers its club markers "Marker_2:2:1", which names no subject.
_PREFIXED = re.compile(r"([^:]+):(?!\d+:\d+$)(.+)")


def split_label(label: str, prefixes: Sequence[str] = ()) -> tuple[str, str]:
    """A label's subject ("" if it has none) and the marker's own name.

    A colon always ends a subject's name; an underscore does only after one of `prefixes`.
    """
    if match := _PREFIXED.fullmatch(label):
        return match[1].strip(), match[2].strip()
    for prefix in sorted(map(_fold_subject, prefixes), key=len, reverse=True):
        if prefix and label.casefold().startswith(prefix + "_"):
            return label[: len(prefix)], label[len(prefix) + 1 :]
    return "", label


def find_markers(markers: Markers, names: Sequence[str], prefixes: Sequence[str] = ()) -> list[int]:
    """The index of each named marker, in any letter case and with or without its subject's prefix.

    `prefixes` chooses among subjects that have markers of the same names. A subject that shares no name
    with the chosen ones, such as the club, need not be listed.
    """
    parts = [split_label(label, prefixes) for label in markers.labels]
    allowed = _chosen_indices(parts, prefixes)
    problems = Problems()
    found: list[int] = []
    shared: dict[tuple[str, ...], list[str]] = {}
    unknown: list[str] = []
    known = [parts[index][1] for index in allowed if parts[index][1]]
    for name in names:
        matches = _matches(name, markers.labels, parts, allowed)
        subjects = tuple(sorted({parts[index][0] for index in matches}))
        matches = [index for index in matches if parts[index][1] == name] or matches
        if not matches and (hint := suggest(name, known)).startswith("Did you mean"):
            problems.add(f"there is no marker '{name}'. {hint}")
        elif not matches:
            unknown.append(name)
        elif len(subjects) > 1:
            shared.setdefault(subjects, []).append(name)
        elif len(matches) > 1:
            problems.add(
                f"{len(matches)} markers are labelled '{name}'. Rename all but one; or, if they are of "
                "different subjects, export with subject prefixes and set the trial's `prefix`."
            )
        else:
            found.append(matches[0])
    if unknown:
        problems.add(f"there is no marker {_quoted(unknown)}. {suggest(unknown[0], known)}")
    if len(found) < len(names) and any("\ufffd" in label for label in known):
        problems.add(
            "some labels are not in the encoding UTF-8 or Windows-1252. Rename them in plain letters."
        )
    for subjects, repeated in shared.items():
        problems.add(
            f"the subjects {_quoted(subjects)} each have {_quoted(repeated)}. Set the trial's `prefix` to "
            f'one of them, as in prefix = "{subjects[-1]}".'
        )
    problems.raise_if_any("markers")
    return found


def absent_markers(markers: Markers, names: Sequence[str], prefixes: Sequence[str] = ()) -> list[str]:
    """Those of the names that no marker has."""
    parts = [split_label(label, prefixes) for label in markers.labels]
    allowed = _chosen_indices(parts, prefixes)
    return [name for name in names if not _matches(name, markers.labels, parts, allowed)]


def underscore_prefixes(labels: Sequence[str], names: Sequence[str]) -> list[str]:
    """The subjects whose labels are most of `names` with a prefix, as QTM writes them: Q_HeadL."""
    folded = {name.casefold() for name in names} - {split_label(label)[1].casefold() for label in labels}
    counts = Counter(
        label[:place]
        for label in labels
        for place, letter in enumerate(label)
        if letter == "_" and label[place + 1 :].casefold() in folded
    )
    return [prefix for prefix, count in counts.items() if count > len(names) / 2]


def _matches(
    name: str, labels: Sequence[str], parts: Sequence[tuple[str, str]], allowed: Sequence[int]
) -> list[int]:
    # The second spelling is how a label that was saved in Windows-1252 reads as UTF-8.
    spellings = {name.strip(), name.strip().encode("cp1252", "replace").decode(errors="replace")}
    folded = {spelling.casefold() for spelling in spellings}
    return [
        index
        for index in allowed
        if not folded.isdisjoint((labels[index].casefold(), parts[index][1].casefold()))
    ]


def _chosen_indices(parts: Sequence[tuple[str, str]], prefixes: Sequence[str]) -> list[int]:
    """The markers of the chosen subjects, and of those that cannot be mistaken for them."""
    subjects = [_fold_subject(subject) for subject, _ in parts]
    for prefix in prefixes:
        if _fold_subject(prefix) not in subjects:
            hint = suggest(prefix, [subject for subject, _ in parts if subject])
            raise GolfSwingError(f"the trial's `prefix` is '{prefix}', but no subject has that name. {hint}")
    chosen = set(map(_fold_subject, prefixes))
    names = [name.casefold() for _, name in parts]
    taken = {name for subject, name in zip(subjects, names, strict=True) if subject in chosen}
    rivals = {subject for subject, name in zip(subjects, names, strict=True) if name in taken} - chosen
    return [index for index, subject in enumerate(subjects) if subject not in rivals]


def _fold_subject(subject: str) -> str:
    return subject.strip().rstrip(":_").casefold()


def _quoted(names: Sequence[str]) -> str:
    return ", ".join(f"'{name}'" for name in dict.fromkeys(names))


def reorient(markers: Markers, axes: tuple[Axis, Axis, Axis]) -> Markers:
    """The markers in a world whose x, y and z are the file's `axes`."""
    world_from_file = np.array([axis_vector(axis) for axis in axes])
    return replace(markers, positions_m=markers.positions_m @ world_from_file.T)
