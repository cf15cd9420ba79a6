"""Choosing the trial to show, and walking through its frames."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from golfswing.arrays import Floats
from golfswing.labels import Labels, clip_slices, take
from golfswing.store.release import Release
from golfswing_schemas.errors import GolfSwingError, suggest
from golfswing_schemas.manifest import ClipEntry


@dataclass(frozen=True, eq=False)
class LabelledClip:
    """A trial as one camera saw it."""

    release: Release
    entry: ClipEntry
    labels: Labels

    @property
    def times_s(self) -> Floats:
        """Frames whose times are not known are shown at the paper's 100 Hz."""
        times = self.labels["time_s"]
        return np.asarray(times if np.isfinite(times).all() else self.labels["frame"] / 100)

    def jpegs(self) -> Iterator[bytes | None]:
        """One for each row; None for a row with no image."""
        images = self.release.images(self.entry)
        return (next(images)[1] if has_image else None for has_image in self.labels["has_image"])


def trial_clips(release: Release, trial: str | None, camera: str | None) -> list[LabelledClip]:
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

    labels = release.arrays()
    views = {
        clip.camera: LabelledClip(release, clip, take(labels, rows))
        for clip, rows in zip(clips, clip_slices(labels), strict=True)
        if (clip.subject, clip.trial) in found
    }
    if camera is not None and camera not in views:
        raise GolfSwingError(
            f"The trial {names[found[0]]} has no camera '{camera}'. {suggest(camera, views)}"
        )
    return list(views.values()) if camera is None else [views[camera]]
