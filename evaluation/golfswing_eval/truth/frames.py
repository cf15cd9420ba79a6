"""The frames of a release that are scored: which id names each, and how they group."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from golfswing.arrays import Floats, Ints, Mask, find
from golfswing.labels import Labels, concatenate, take
from golfswing.store.release import Kind, Release
from golfswing.store.virtual import VirtualViews
from golfswing_eval.options import Options, Task
from golfswing_eval.truth.groups import Grouping, clip_groups
from golfswing_schemas.errors import GolfSwingError, Problems, some
from golfswing_schemas.tables import PHASES

CLIP_KEYS = ("subject", "trial", "camera")
#: The columns that name a frame, as its id does.
KEYS = (*CLIP_KEYS, "frame")
NEEDED_LABELS: dict[Task, Kind] = {
    "boxes": "boxes",
    "keypoints": "keypoints_2d",
    "pose3d": "keypoints_3d",
    "events": "events",
}


@dataclass(frozen=True, eq=False)
class ReleaseFrames:
    """Some rows of a release's split, in its order."""

    release: Release
    split: str
    #: (rows of the split,) Which of them are scored.
    chosen: Mask
    #: (rows of the split,) `id` or `source_id`.
    split_ids: Ints
    id_column: str
    #: (scored rows,) The column `check`.
    checks: NDArray[np.str_]
    _read: Labels = field(default_factory=dict, repr=False)

    @cached_property
    def ids(self) -> Ints:
        return self.split_ids[self.chosen]

    @property
    def about(self) -> dict[str, Any]:
        manifest = self.release.manifest
        keys = ("name", "version", "fingerprint", "origin", "identity", "protocol", "labelled_by")
        return {key: getattr(manifest, key) for key in keys} | {"split": self.split}

    @property
    def is_virtual(self) -> bool:
        """Whether the release is motion alone, seen through virtual cameras."""
        return isinstance(self.release, VirtualViews)

    @property
    def notes(self) -> tuple[str, ...]:
        """What a reader of any score on these frames must know."""
        note = "The release is motion alone. Each trial is seen through four virtual cameras."
        return (note,) if self.is_virtual else ()

    @property
    def name(self) -> str:
        return f"The split '{self.split}' of {self.release.manifest.identity}"

    @property
    def keys(self) -> Ints:
        """The release's own ids, whichever kind the predictions use."""
        return self.arrays(["id"])["id"]

    def arrays(self, columns: Sequence[str]) -> Labels:
        """These columns of the scored rows. Each is read once, so do not change it."""
        if unread := [name for name in dict.fromkeys(columns) if name not in self._read]:
            labels = self.release.arrays(self.split, unread)
            self._read.update(labels if self.chosen.all() else take(labels, self.chosen))
        return {name: self._read[name] for name in columns}

    @cached_property
    def labels(self) -> Labels:
        return self.arrays(("id", "subject", "trial", "camera", "session", "frame", "time_s", "phase"))

    @property
    def size_px(self) -> Floats:
        """(frames, 2) Width and height."""
        return np.column_stack([*self.arrays(["width", "height"]).values()]).astype(np.float64)

    @cached_property
    def clip(self) -> Ints:
        """Each frame's place among the clips of the split."""
        rows = [clip.rows for clip in self.release.clips(self.split)]
        return np.repeat(np.arange(len(rows)), rows)[self.chosen]

    @property
    def groups(self) -> dict[str, Grouping]:
        """The groups of its clips, and the phases of the swing if the release tells them."""
        groups = clip_groups(self.release.manifest, self.release.clips(self.split), self.clip)
        phase = self.arrays(["phase"])["phase"]
        rows = {name or "unknown": mask for name in (*PHASES, "") if (mask := phase == name).any()}
        if list(rows) != ["unknown"]:
            groups["phase"] = Grouping(list(rows), np.argmax([*rows.values()], axis=0))
        return groups

    @cached_property
    def impacts_s(self) -> dict[tuple[str, str], Floats]:
        """The times of impact in each subject's trial, in order."""
        found: dict[tuple[str, str], list[float]] = {}
        for row in self.release.table("swings", self.split, ["subject", "trial", "impact_s"]).to_pylist():
            if row["impact_s"] is not None and np.isfinite(row["impact_s"]):
                found.setdefault((row["subject"], row["trial"]), []).append(row["impact_s"])
        return {key: np.sort(times) for key, times in found.items()}

    @cached_property
    def swings(self) -> Ints:
        """Each frame's swing, from 0. All cameras share it; a long trial is divided between its impacts."""
        trials: dict[tuple[str, str], int] = {}
        clips = self.release.clips(self.split)
        trial_of_clip = np.array([trials.setdefault((one.subject, one.trial), len(trials)) for one in clips])
        trial = trial_of_clip[self.clip]
        nth = np.zeros(len(self.ids), np.int64)
        for key, times in self.impacts_s.items():
            if len(times) > 1 and key in trials:
                rows = trial == trials[key]
                nth[rows] = np.searchsorted((times[1:] + times[:-1]) / 2, self.labels["time_s"][rows])
        return np.unique(trial * (nth.max() + 1) + nth, return_inverse=True)[1]

    @cached_property
    def addressable(self) -> Labels:
        """The rows that predictions may name, with `KEYS`, their size, and the ids in use as `id`.

        They are the split's. Under a protocol, they are also those that it takes out of the split.
        """
        columns = list(dict.fromkeys([*KEYS, "width", "height", "id", self.id_column]))
        labels = self.release.arrays(self.split, columns)
        if self.release.manifest.protocol and self.split in self.release.stored_manifest.splits:
            whole = self.release.with_protocol(None).arrays(self.split, columns)
            labels = concatenate([labels, take(whole, ~np.isin(whole["id"], labels["id"]))])
        return labels | {"id": labels[self.id_column]}

    def locate(self, ids: Ints, problems: Problems) -> Ints:
        """The frame of each id; −1 for a row that is not scored, or an unknown id."""
        frames = find(ids, self.ids)
        if (frames >= 0).all():
            return frames
        outside = np.setdiff1d(ids[frames < 0], self.split_ids[self.split_ids >= 0])
        # Predictions that the protocol leaves out are no mistake, unless it leaves out all of them.
        if len(outside) and not np.isin(ids, outside).all():
            outside = np.setdiff1d(outside, self.addressable["id"][self.addressable["id"] >= 0])
        if len(outside):
            problems.add(
                f"id {some(outside)} is not in the split '{self.split}' of "
                f"{self.release.manifest.identity}. {self._remedy(outside)}"
            )
        return frames

    def _remedy(self, unknown: Ints) -> str:
        for split in sorted(self.release.splits, key=lambda name: name != self.split):
            for column, known in self.release.arrays(split, ["id", "source_id"]).items():
                if np.isin(unknown, known[known >= 0]).all():
                    ids = "source" if column == "source_id" else "release"
                    options = [f"--split {split}"] if split != self.split else []
                    options += [f"--ids {ids}"] if column != self.id_column else []
                    return f"Such ids exist with {' '.join(options)}."
        return "Check --dataset and --split. `golfswing-eval template` writes the ids to use."


def select_frames(release: Release, split: str, options: Options, images: bool) -> ReleaseFrames:
    """The frames of a split that `options` ask for: those with an image, or all."""
    id_column = "source_id" if options.ids == "source" else "id"
    labels = release.arrays(split, [id_column, "has_image", "check"])
    ids, chosen = labels[id_column], labels["has_image"] | (not images)
    where = f"The split '{split}' of {release.manifest.identity}"
    if not chosen.any():
        raise GolfSwingError(f"{where} has no images, so it has no 2D scores. Try pose3d, or another split.")
    if id_column == "source_id" and (ids[chosen] < 0).any():
        raise GolfSwingError(
            f"{where} has images without a source id. Only an import has those: leave out --ids."
        )
    if id_column == "source_id" and len(np.unique(ids[chosen])) < chosen.sum():
        raise GolfSwingError(
            f"{where} mixes images of several source files, whose ids repeat. Use the release's own ids, "
            "or the version with the imported splits."
        )
    if options.only is not None and not (chosen := chosen & np.isin(ids, list(options.only))).any():
        raise GolfSwingError(f"{where} has none of the ids in `only`.")
    if options.confirmed_only and not (chosen := chosen & (labels["check"] == "confirmed")).any():
        raise GolfSwingError(f"{where} has no confirmed row to score. Leave out --confirmed-only.")
    return ReleaseFrames(release, split, chosen, ids, id_column, labels["check"][chosen])
