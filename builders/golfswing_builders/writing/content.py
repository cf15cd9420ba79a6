"""Everything that goes into a release, before any of it is written."""

import hashlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np

from golfswing.labels import Labels
from golfswing.swing import Swing
from golfswing_builders.jobs.keys import Basis
from golfswing_schemas.base import Axis
from golfswing_schemas.camera import Camera, Cameras
from golfswing_schemas.manifest import About, Source, StoredFile
from golfswing_schemas.quality import Quality
from golfswing_schemas.tables import POSES


@dataclass(frozen=True, eq=False)
class Clip:
    """One trial seen by one camera: at least one row, in order of frame."""

    labels: Labels
    #: Gives the JPEG of each row that `has_image`, in order.
    images: Callable[[], Iterator[bytes]] | None = None
    offset_s: float | None = None
    sync: Literal["hardware", "given", "measured"] | None = None
    check: Literal["passed", "unchecked", "accepted"] | None = None
    #: What its labels and images rest on. A shard made before on the same basis is used again.
    basis: Basis | None = None
    #: The shard that holds it in another release.
    shard: StoredFile | None = None

    def name(self, column: Literal["subject", "trial", "camera", "session"]) -> str:
        return str(self.labels[column][0])

    @property
    def key(self) -> tuple[str, str, str]:
        return self.name("subject"), self.name("trial"), self.name("camera")

    @property
    def image_count(self) -> int:
        return int(self.labels["has_image"].sum())


@dataclass(frozen=True, eq=False)
class Content:
    about: About
    source: Source
    splits: Mapping[str, Sequence[str]]
    cameras: dict[str, dict[str, Camera]]
    up: dict[str, Axis]
    clips: Sequence[Clip]
    subjects: dict[str, dict[str, Any]] = field(default_factory=dict)
    #: Rows of the `swings` table.
    swings: Sequence[dict[str, Any]] = ()
    quality: Quality = field(default_factory=Quality)
    #: Sentences for the card.
    notes: Sequence[str] = ()

    def clips_by_split(self) -> dict[str, list[Clip]]:
        """The splits that have rows, each with its clips in the order of their keys."""
        ordered = sorted(self.clips, key=lambda clip: clip.key)
        found = {
            split: [clip for clip in ordered if clip.key[0] in members]
            for split, members in self.splits.items()
        }
        return {split: clips for split, clips in found.items() if clips}

    def cameras_json(self) -> str:
        ordered = {
            session: dict(sorted(cameras.items())) for session, cameras in sorted(self.cameras.items())
        }
        return Cameras(ordered).model_dump_json(indent=1) + "\n"

    def fingerprint(self) -> str:
        """A hash of the labels, splits and cameras themselves, whatever library then stores them."""
        digest = hashlib.sha256(self.cameras_json().encode())
        for split, clips in sorted(self.clips_by_split().items()):
            for clip in clips:
                digest.update(f"{split}\0{len(clip.labels['id'])}\0".encode())
                for name in POSES.names:
                    column = clip.labels[name]
                    if column.dtype.kind == "U":
                        digest.update("\0".join([*column.tolist(), ""]).encode())
                    else:  # NaN has many bit patterns.
                        digest.update(np.where(np.isnan(column), np.inf, column).astype("<f8").tobytes())
        return digest.hexdigest()


def swing_rows(subject: str, trial: str, session: str, swings: Sequence[Swing]) -> list[dict[str, Any]]:
    """Rows of the `swings` table, numbered from 1."""
    return [
        {
            "subject": subject,
            "trial": trial,
            "session": session,
            "swing": number,
            "handedness": swing.handedness,
            **{f"{event}_s": time_s for event, time_s in swing.events_s.items()},
            "peak_speed_mps": swing.peak_speed_mps,
            "impact_speed_mps": swing.impact_speed_mps,
            "tempo": swing.tempo,
        }
        for number, swing in enumerate(swings, start=1)
    ]
