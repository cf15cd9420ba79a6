"""Everything that goes into a release, before any of it is written."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, Self

from golfswing.labels import Labels, fingerprint
from golfswing.swing import Swing
from golfswing_builders.jobs.job import HashedFile
from golfswing_schemas.base import Axis
from golfswing_schemas.camera import Camera, Cameras
from golfswing_schemas.manifest import FORMAT_VERSION, About, ClipEntry, Manifest, Source, StoredFile
from golfswing_schemas.quality import Quality
from golfswing_schemas.skeleton import GOLFPOSE, Skeleton

_STATED = (
    "source",
    "splits",
    "up",
    "subjects",
    "notes",
    "skeleton",
    "faces",
    "image_every",
    "solved_cameras",
)


@dataclass(frozen=True, eq=False)
class LabelledClip:
    """The rows of one trial seen by one camera: at least one, in order of frame."""

    labels: Labels
    #: Gives the JPEG of each row that `has_image`, in order.
    images: Callable[[], Iterator[bytes]] | None = None
    offset_s: float | None = None
    sync: Literal["hardware", "given", "measured"] | None = None
    check: Literal["passed", "unchecked", "accepted"] | None = None
    #: How many rows have no picture because they failed the checks, or their head could not be masked.
    left_out: int = 0
    unmasked: int = 0
    #: Of all that its shard depends on, and the input files among that.
    cache_key: str | None = None
    files: Sequence[HashedFile] = ()
    #: The shard that holds it in another release.
    shard: StoredFile | None = None

    @classmethod
    def of_entry(cls, entry: ClipEntry, labels: Labels, images: Callable[[], Iterator[bytes]]) -> Self:
        """A clip of another release."""
        return cls(labels, images, entry.offset_s, entry.sync, entry.check, entry.left_out)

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
    clips: Sequence[LabelledClip]
    subjects: dict[str, dict[str, Any]] = field(default_factory=dict)
    #: Rows of the `swings` table.
    swings: Sequence[dict[str, Any]] = ()
    quality: Quality = field(default_factory=Quality)
    #: Sentences for the card.
    notes: Sequence[str] = ()
    skeleton: Skeleton = GOLFPOSE
    faces: Literal["keep", "blur"] = "keep"
    image_every: int = 1
    solved_cameras: Mapping[str, Sequence[str]] = field(default_factory=dict)
    #: Write no shards: each is drawn when it is first wanted.
    pictures_on_demand: bool = False

    @classmethod
    def of_manifest(cls, manifest: Manifest, **rest: Any) -> Self:
        """What another release's manifest says. `rest` gives the other fields, and may override these."""
        stated: dict[str, Any] = {name: getattr(manifest, name) for name in _STATED}
        about = About(**manifest.model_dump(include=set(About.model_fields)))
        return cls(**{"about": about, **stated, **rest})

    def clips_by_split(self) -> dict[str, list[LabelledClip]]:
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

    def fingerprint(self, format_version: int = FORMAT_VERSION) -> str:
        labels = {split: [clip.labels for clip in clips] for split, clips in self.clips_by_split().items()}
        return fingerprint(labels, self.cameras_json(), self.skeleton, format_version)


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
