"""From one trial's markers to its keypoints over time."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from golfswing.geometry.track import Track
from golfswing_builders.mocap.markers import Markers
from golfswing_builders.mocap.read import read_mocap
from golfswing_builders.mocap.select import find_markers, reorient, split_label
from golfswing_builders.motion.filling.capture import is_seen
from golfswing_builders.motion.filling.mend import FillReport, mend
from golfswing_builders.motion.keypoints import make_keypoints, needed_markers
from golfswing_schemas.base import Axis, Vector3
from golfswing_schemas.errors import GolfSwingError
from golfswing_schemas.keypoint_rules import Rules
from golfswing_schemas.recipe import MocapSettings
from golfswing_schemas.skeleton import GOLFPOSE, Skeleton

__all__ = ["FillReport", "Motion", "build_motion", "read_motion"]


@dataclass(frozen=True, eq=False)
class Motion:
    track: Track
    fill: FillReport
    up: Axis = "z"


def read_motion(
    path: Path,
    settings: MocapSettings,
    rules: Rules,
    skeleton: Skeleton,
    prefixes: Sequence[str] = (),
    shift_m: Vector3 = (0, 0, 0),
) -> Motion:
    """The keypoints of the mocap file at `path`, in the world's axes. Every error names the file."""
    markers = read_mocap(path, settings.units)
    markers = reorient(replace(markers, positions_m=markers.positions_m + shift_m), settings.axes)
    try:
        motion = build_motion(markers, rules, prefixes, settings.fill, skeleton)
    except GolfSwingError as error:
        raise GolfSwingError(f"{path}: {error}") from None
    if not motion.track.provenance.any():
        raise GolfSwingError(f"{path}: no keypoint is ever seen. Label the trial's markers.")
    return replace(motion, up=settings.up or "z")


def build_motion(
    markers: Markers,
    rules: Rules,
    prefixes: Sequence[str] = (),
    fill: bool = True,
    skeleton: Skeleton = GOLFPOSE,
) -> Motion:
    """The skeleton's keypoints on the mocap clock. With `fill`, spikes, swaps and gaps are mended first."""
    names = needed_markers(rules)
    own, indices = _of_subjects(markers, find_markers(markers, names, prefixes), prefixes)
    if fill and names:
        paths, report = mend(own, sorted(set(indices)))
    else:
        seen = is_seen(own.positions_m).astype(np.uint8)
        paths, report = (
            {index: (own.positions_m[:, index], seen[:, index]) for index in indices},
            FillReport(),
        )
    by_name = {name: paths[index] for name, index in zip(names, indices, strict=True)}
    positions, provenance = make_keypoints(rules, by_name, len(markers.positions_m), skeleton)
    return Motion(Track(positions, provenance, markers.rate_hz, markers.start_s, skeleton), report)


def _of_subjects(markers: Markers, found: list[int], prefixes: Sequence[str]) -> tuple[Markers, list[int]]:
    """All markers of the subjects that own those `found`, and the places of the found among them.

    The labels lose their prefix, which is often a person's name and must not reach a release.
    """
    parts = [split_label(label, prefixes) for label in markers.labels]
    subjects = {parts[index][0] for index in found}
    kept = [index for index, (subject, _) in enumerate(parts) if subject in subjects]
    labels = tuple(parts[index][1] for index in kept)
    own = replace(markers, labels=labels, positions_m=markers.positions_m[:, kept])
    return own, [kept.index(index) for index in found]
