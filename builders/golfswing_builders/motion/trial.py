"""From one trial's markers to its checked keypoints over time."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from difflib import get_close_matches
from pathlib import Path

import numpy as np

from golfswing.arrays import Bytes, Floats, Mask
from golfswing.geometry.track import Track
from golfswing_builders.mocap import select
from golfswing_builders.mocap.markers import Markers
from golfswing_builders.mocap.read import read_mocap
from golfswing_builders.motion.body import check_body
from golfswing_builders.motion.body.bones import Bone, measure_bones
from golfswing_builders.motion.body.samples import impossible_samples
from golfswing_builders.motion.body.upright import UpSource, find_up
from golfswing_builders.motion.filling.capture import is_seen
from golfswing_builders.motion.filling.frozen import frozen_samples
from golfswing_builders.motion.filling.repair import FillReport, fill_gaps, remove_faults
from golfswing_builders.motion.keypoints import (
    built_in_markers,
    is_defined,
    make_keypoints,
    markers_of,
    needed_markers,
)
from golfswing_schemas.base import Axis, Vector3
from golfswing_schemas.errors import GolfSwingError, naming, some
from golfswing_schemas.keypoint_rules import Rules
from golfswing_schemas.recipe import MocapSettings
from golfswing_schemas.skeleton import GOLFPOSE, Provenance, Skeleton

# With more of its markers absent than this share, a file is of another marker set.
_MOST_ABSENT = 1 / 3
_FEET = re.compile(r"(left|right)_(ankle|foot|heel|\w+_toe)")


@dataclass(frozen=True, eq=False)
class Motion:
    """A trial's keypoints, and what was learnt and mended on the way. It names no file and no subject."""

    track: Track
    fill: FillReport
    up: Axis
    up_source: UpSource
    bones: tuple[Bone, ...]
    #: For each keypoint, how many of its measured samples were impossible, and so were treated as a gap.
    dropped: Mapping[str, int]
    #: For each marker, how many of its samples only repeated a value, and so were treated as a gap.
    frozen: Mapping[str, int]
    #: Markers that the rules name and the file lacks.
    absent_markers: tuple[str, ...]
    #: Keypoints that have no rule, or whose rule names an absent marker.
    undefined: tuple[str, ...]

    @property
    def notes(self) -> tuple[str, ...]:
        """What the user should be told of this trial."""
        notes = []
        if self.absent_markers:
            notes.append(
                f"The file has no marker {some(self.absent_markers)}. Keypoints that are missing throughout: "
                f"{', '.join(self.undefined)}."
            )
        for kind, found in (("only repeat a value", self.frozen), ("no body can make", self.dropped)):
            if found:
                counts = ", ".join(f"{count} of {name}" for name, count in found.items())
                notes.append(f"Samples that {kind} were treated as gaps: {counts}.")
        return tuple(notes)


def read_motion(
    path: Path,
    settings: MocapSettings,
    rules: Rules,
    skeleton: Skeleton,
    prefixes: Sequence[str] = (),
    shift_m: Vector3 = (0, 0, 0),
) -> Motion:
    """The motion of the mocap file at `path`, in the world's axes. Every error names the file.

    `prefixes` choose among the file's subjects. `shift_m` is added to its markers, in the file's own axes.
    """
    markers = read_mocap(path, settings.units)
    markers = select.reorient(replace(markers, positions_m=markers.positions_m + shift_m), settings.axes)
    with naming(path):
        motion = build_motion(markers, rules, prefixes, settings.fill, skeleton, settings.up)
        if not motion.track.provenance.any():
            raise GolfSwingError("no keypoint is ever seen. Label the trial's markers.")
    return motion


def build_motion(
    markers: Markers,
    rules: Rules,
    prefixes: Sequence[str] = (),
    fill: bool = True,
    skeleton: Skeleton = GOLFPOSE,
    up: Axis | None = None,
) -> Motion:
    """The skeleton's keypoints on the mocap clock, or a refusal if they make no possible body.

    Frozen and impossible samples are dropped. With `fill`, swaps and spikes are mended, and gaps filled.
    """
    own, columns, absent = choose_markers(markers, needed_markers(rules), prefixes)
    frames, wanted = len(own.positions_m), sorted(set(columns.values()))
    feet = [name for point in filter(_FEET.fullmatch, rules) for name in markers_of(rules, point)]
    frozen = frozen_samples(own.positions_m, own.rate_hz, [columns[name] for name in feet if name in columns])
    own = replace(own, positions_m=np.where(frozen[..., None], np.nan, own.positions_m))

    def keypoints(positions_m: Floats, provenance: Bytes) -> Track:
        paths = {name: (positions_m[:, column], provenance[:, column]) for name, column in columns.items()}
        paths |= dict.fromkeys(absent, (np.full((frames, 3), np.nan), np.zeros(frames, np.uint8)))
        return Track(*make_keypoints(rules, paths, frames, skeleton), own.rate_hz, own.start_s, skeleton)

    def without(positions_m: Floats, wrong: Mask) -> Floats:
        """The markers, with a gap in those of each keypoint where it is `wrong` (F, K)."""
        positions_m = positions_m.copy()
        for index in np.flatnonzero(wrong.any(axis=0)):
            for name in markers_of(rules, skeleton.keypoints[index].lower()):
                positions_m[wrong[:, index], columns[name]] = np.nan
        return positions_m

    positions, repairs = remove_faults(own, wanted) if fill and wanted else (own.positions_m, ())
    measured = keypoints(positions, is_seen(positions).astype(np.uint8))
    check_body(measured)
    up, up_source = find_up(measured, up)
    bones = measure_bones(measured)
    positions = without(positions, impossible_samples(measured, bones))

    provenance, report = is_seen(positions).astype(np.uint8), FillReport()
    if fill and wanted:
        positions, provenance, report = fill_gaps(replace(own, positions_m=positions), wanted)
        # A fill can be impossible too.
        positions = without(positions, impossible_samples(keypoints(positions, provenance), bones))
    track = keypoints(positions, provenance)

    lost = (measured.provenance == Provenance.MEASURED) & (track.provenance != Provenance.MEASURED)
    dropped = lost.sum(axis=0)
    return Motion(
        track,
        replace(report, repairs=repairs),
        up,
        up_source,
        bones,
        dropped={name: int(count) for name, count in zip(skeleton.keypoints, dropped, strict=True) if count},
        frozen={name: count for name, column in columns.items() if (count := int(frozen[:, column].sum()))},
        absent_markers=tuple(absent),
        undefined=tuple(name for name in skeleton.keypoints if not is_defined(rules, name.lower(), absent)),
    )


def choose_markers(
    markers: Markers, names: Sequence[str], prefixes: Sequence[str]
) -> tuple[Markers, dict[str, int], list[str]]:
    """All markers of the subjects that own the `names`; each name's place among them; and the absent names.

    The labels lose their prefix, which is often a person's name and must not reach a release.
    """
    prefixes = prefixes or select.underscore_prefixes(markers.labels, names)
    parts = [select.split_label(label, prefixes) for label in markers.labels]
    absent = select.absent_markers(markers, names, prefixes)
    folded = {name.casefold() for name in names}
    unused = [name for _, name in parts if name.casefold() not in folded]
    if len(absent) > max(_MOST_ABSENT * len(names), 1) or any(_is_misspelt(name, unused) for name in absent):
        absent = []  # So that the search for them fails, with its hints.
    present = [name for name in names if name not in absent]
    found = select.find_markers(markers, present, prefixes)

    owners = {parts[index][0] for index in found}
    kept = [index for index, (subject, _) in enumerate(parts) if subject in owners]
    own = replace(markers, labels=tuple(parts[i][1] for i in kept), positions_m=markers.positions_m[:, kept])
    return own, {name: kept.index(index) for name, index in zip(present, found, strict=True)}, absent


def _is_misspelt(name: str, unused: Sequence[str]) -> bool:
    """Whether a name is a slip for a label that no rule uses, and not its twin on another side or number."""

    def side_and_number(text: str) -> list[str]:
        return [text[:1].casefold(), *filter(str.isdigit, text)]

    rivals = [label.casefold() for label in unused if side_and_number(label) == side_and_number(name)]
    is_near = bool(get_close_matches(name.casefold(), rivals, cutoff=0.75))
    is_garbled = any("\ufffd" in label for label in unused)  # A label in another encoding could be any name.
    return (is_near or is_garbled) and name.casefold() not in built_in_markers()
