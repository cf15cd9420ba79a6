"""The frames that are scored: where they come from, which id names each, and how they group."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from golfswing.arrays import Floats, Ints, Mask, find
from golfswing.labels import Labels, take
from golfswing.store.files import file_sha256
from golfswing.store.release import Release
from golfswing_eval.options import Options
from golfswing_schemas.errors import GolfSwingError, Problems, some
from golfswing_schemas.tables import PHASES


def groups_of(labels: Labels, keys: Sequence[str]) -> dict[str, dict[str, Mask]]:
    """For each of the columns `keys`, the rows that hold each of its values."""
    return {key: {name: labels[key] == name for name in np.unique(labels[key]).tolist()} for key in keys}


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
        keys = ("name", "version", "fingerprint", "origin", "identity", "protocol")
        return {key: getattr(manifest, key) for key in keys} | {"split": self.split}

    @property
    def name(self) -> str:
        return f"The split '{self.split}' of {self.release.manifest.identity}"

    @property
    def keys(self) -> Ints:
        """The release's own ids, whichever kind the predictions use."""
        return self.labels["id"]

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

    @property
    def groups(self) -> dict[str, dict[str, Mask]]:
        """The frames of each subject, camera and phase."""
        groups = groups_of(self.labels, ("subject", "camera", "phase"))
        phases = groups["phase"]
        groups["phase"] = {name or "unknown": phases[name] for name in (*PHASES, "") if name in phases}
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
        trials = [np.unique(self.labels[key], return_inverse=True)[1] for key in ("subject", "trial")]
        nth = np.zeros(len(self.ids), np.int64)
        for (subject, trial), times in self.impacts_s.items():
            if len(times) > 1:
                rows = (self.labels["subject"] == subject) & (self.labels["trial"] == trial)
                nth[rows] = np.searchsorted((times[1:] + times[:-1]) / 2, self.labels["time_s"][rows])
        return np.unique(np.column_stack([*trials, nth]), axis=0, return_inverse=True)[1].ravel()

    def locate(self, ids: Ints, problems: Problems) -> Ints:
        """The frame of each id; −1 for a row of the split that is not scored, or an unknown id."""
        frames = find(ids, self.ids)
        rest = np.unique(ids[frames < 0])
        if len(unknown := rest[find(rest, self.split_ids[self.split_ids >= 0]) < 0]):
            problems.add(
                f"id {some(unknown)} is not in the split '{self.split}' of "
                f"{self.release.manifest.identity}. {self._remedy(unknown)}"
            )
        return frames

    def _remedy(self, unknown: Ints) -> str:
        for split in sorted(self.release.splits, key=lambda name: name != self.split):
            for column, known in self.release.arrays(split, ["id", "source_id"]).items():
                if np.isin(unknown, known[known >= 0]).all():
                    ids = "source" if column == "source_id" else "release"
                    options = [f"--split {split}"] * (split != self.split)
                    options += [f"--ids {ids}"] * (column != self.id_column)
                    return f"Such ids exist with {' '.join(options)}."
        return "Check --dataset and --split. `golfswing-eval template` writes the ids to use."


@dataclass(frozen=True, eq=False)
class FileFrames:
    """The images of a COCO annotation file, which tells nothing of subjects or swings."""

    path: Path
    ids: Ints
    info: Any
    #: (frames, 2) Width and height, NaN if not given.
    size_px: Floats
    #: Only a release's own files have them.
    checks: NDArray[np.str_] | None
    swings: None = None

    @property
    def keys(self) -> Ints:
        return self.ids

    @property
    def groups(self) -> dict[str, dict[str, Mask]]:
        return {}

    @cached_property
    def about(self) -> dict[str, Any]:
        """A release's own COCO files say in `info` which release that is, and whether it is simulated."""
        info = self.info if isinstance(self.info, dict) else {}
        ours = info.get("origin") in ("recorded", "simulated")
        origin, version = (info["origin"], str(info.get("version"))) if ours else ("unknown", None)
        name = str(info.get("description")) if ours else self.path.name
        digest = file_sha256(self.path)
        source = f"from {name}@{version}, {origin} data, labels {str(info.get('fingerprint'))[:12]}"
        identity = f"{self.path.name} ({source if ours else 'origin not stated'}; SHA-256 {digest[:12]})"
        about = {"name": name, "version": version, "fingerprint": digest, "origin": origin}
        return about | {"identity": identity, "protocol": None, "split": None}

    def locate(self, ids: Ints, problems: Problems) -> Ints:
        frames = find(ids, self.ids)
        if (frames < 0).any():
            problems.add(
                f"id {some(np.unique(ids[frames < 0]))} is not among the images of {self.path}. "
                "Give the annotations that the predictions were made for."
            )
        return frames


@dataclass(frozen=True, eq=False)
class SwingRows:
    """What stands for the frames in a score of events: a row for each swing in each video."""

    ids: Ints
    about: dict[str, Any]
    groups: dict[str, dict[str, Mask]]
    #: Each row's swing, from 0. All cameras share it.
    swings: Ints
    checks: NDArray[np.str_] | None

    @property
    def keys(self) -> Ints:
        return self.ids


Frames = ReleaseFrames | FileFrames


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
