"""The clips to show: choosing a trial, and reading what is drawn of each clip."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from golfswing.arrays import Floats
from golfswing.labels import Labels, take
from golfswing.store.release import Release
from golfswing_schemas.base import axis_vector
from golfswing_schemas.errors import GolfSwingError, suggest
from golfswing_schemas.manifest import NO_CAMERA, ClipEntry
from golfswing_schemas.tables import EVENTS

_COLUMNS = ("id", "frame", "time_s", "width", "height", "keypoints_2d", "has_image", "phase")
_FIGURE_PX = 720


@dataclass(frozen=True, eq=False)
class ShownClip:
    """A trial as one camera saw it."""

    release: Release
    entry: ClipEntry
    labels: Labels
    #: The further people and objects in its pictures.
    others: Labels | None
    #: The swing events that are stated by frame, by row.
    events: dict[int, str]
    #: The camera, or the side from which a figure is seen.
    view: str

    @property
    def times_s(self) -> Floats:
        """Frames whose times are not known are shown at the paper's 100 Hz."""
        times = self.labels["time_s"]
        return np.asarray(times if np.isfinite(times).all() else self.labels["frame"] / 100)

    def pictures(self) -> Iterator[bytes | None]:
        """A file for each row; None for a row with no picture."""
        images = self.release.images(self.entry)
        return (next(images)[1] if has_image else None for has_image in self.labels["has_image"])

    def objects(self, row: int) -> list[Labels]:
        """The labels of each person or object in a row's picture, with no axis of rows."""
        found = [{name: column[row] for name, column in self.labels.items()}]
        if self.others:
            rows = np.flatnonzero(self.others["id"] == self.labels["id"][row])
            found += [{name: column[other] for name, column in self.others.items()} for other in rows]
        return found


def trial_clips(release: Release, trial: str | None, camera: str | None) -> list[ShownClip]:
    """`trial` is SUBJECT/TRIAL, or a name that only one trial has. The default is the first with images."""
    clips = release.clips()
    names = {(clip.subject, clip.trial): f"{clip.subject}/{clip.trial}" for clip in clips}
    if trial is None:
        first = next((clip for clip in clips if clip.images), clips[0])
        found = [(first.subject, first.trial)]
    else:
        # Names may hold a / themselves, so two trials can have one full name.
        found = [key for key, name in names.items() if trial in (name, key[1])]
        if len(found) != 1:
            choices = sorted(key[1] if names[key] == trial else names[key] for key in found)
            hint = f"Write one of {', '.join(choices)}." if found else suggest(trial, names.values())
            raise GolfSwingError(
                f"{release.manifest.identity} has {len(found) or 'no'} trials '{trial}'. {hint}"
            )

    views = {clip.camera: clip for clip in clips if (clip.subject, clip.trial) in found}
    if camera is not None and camera not in views:
        raise GolfSwingError(
            f"The trial {names[found[0]]} has no camera '{camera}'. {suggest(camera, views)}"
        )
    return read_clips(release, list(views.values()) if camera is None else [views[camera]], world=True)


def read_clips(release: Release, entries: Sequence[ClipEntry], *, world: bool = False) -> list[ShownClip]:
    """`keypoints_world` is read only for motion alone, unless `world` is set."""
    columns = [*_COLUMNS, *(f"box_{part}" for part in release.skeleton.classes)]
    if world or any(entry.camera == NO_CAMERA for entry in entries):
        columns.append("keypoints_world")
    keys = [entry.key for entry in entries]
    swings, found = release.table("swings").to_pylist(), {}
    for split in {entry.split for entry in entries}:
        labels, others, start = release.arrays(split, columns), release.others(split), 0
        for entry in release.clips(split):
            if entry.key in keys:
                own = take(labels, np.arange(start, start + entry.rows))
                events = {
                    int(row): event
                    for swing in swings
                    if (swing["subject"], swing["trial"]) == entry.key[:2]
                    for event in EVENTS
                    for row in np.flatnonzero(own["frame"] == swing.get(f"{event}_frame"))
                }
                more = others and take(others, np.isin(others["id"], own["id"]))
                found[entry.key] = ShownClip(release, entry, own, more, events, entry.camera)
            start += entry.rows
    return [found[key] for key in keys]


def in_pictures(clips: Sequence[ShownClip]) -> list[ShownClip]:
    """The same clips, with each one of motion alone replaced by its figure from the front and the right."""
    return [view for clip in clips for view in (_figure(clip) if clip.entry.camera == NO_CAMERA else [clip])]


def _figure(clip: ShownClip) -> Iterator[ShownClip]:
    skeleton, world = clip.release.skeleton, clip.labels["keypoints_world"]
    up = axis_vector(clip.release.manifest.up[clip.entry.session])
    # The person's left, as they stand at the start.
    sides = np.zeros((len(world), 3))
    for left, right in skeleton.flip_pairs:
        sides += np.nan_to_num(world[:, skeleton.index(left)] - world[:, skeleton.index(right)])
    sides -= np.outer(sides @ up, up)
    across = next((side / np.linalg.norm(side) for side in sides if side.any()), np.roll(up, 1))
    points = world @ np.transpose([across, np.cross(across, up), -up])
    low, high = (np.nan_to_num(end.reduce(points, axis=(0, 1))) for end in (np.fmin, np.fmax))
    pixels = _FIGURE_PX / 2 + (points - (low + high) / 2) * 0.85 * _FIGURE_PX / max((high - low).max(), 0.1)
    size = np.full(len(world), _FIGURE_PX)
    for view, axes in (("front", [0, 2]), ("right", [1, 2])):
        labels = clip.labels | {"keypoints_2d": pixels[..., axes], "width": size, "height": size}
        yield replace(clip, labels=labels, view=view)
