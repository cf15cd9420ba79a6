"""Everything that goes into a release, before any of it is written."""

import hashlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import TYPE_CHECKING, Any, Literal, Self

import pyarrow as pa

from golfswing.labels import Labels, by_clip, fingerprint
from golfswing.store.release import Release
from golfswing_builders.jobs.job import HashedFile
from golfswing_schemas.base import Axis
from golfswing_schemas.camera import Camera, Cameras
from golfswing_schemas.manifest import (
    FORMAT_VERSION,
    About,
    ClipEntry,
    Credit,
    Labeller,
    LabelModel,
    Manifest,
    Measure,
    Parent,
    PictureSuffix,
    Source,
    StoredFile,
)
from golfswing_schemas.quality import Quality
from golfswing_schemas.skeleton import GOLFPOSE, Skeleton
from golfswing_schemas.tables import EVENTS, Extra, table_schema

if TYPE_CHECKING:
    from golfswing.swing import Swing

#: The fields that a `Content` and its `Manifest` share.
MANIFEST_FIELDS = (
    "source", "splits", "up", "subjects", "notes", "skeleton", "faces", "image_every", "solved_cameras",
    "labelled_by", "label_models", "credit", "measure", "assumed_sigmas", "parents",
)  # fmt: skip
#: The fields that a `LabelledClip` and its `ClipEntry` share.
CLIP_FIELDS = ("offset_s", "sync", "check", "left_out", "stills", "suffix", "fold", "facts")


@dataclass(frozen=True, eq=False)
class LabelledClip:
    """The rows of one trial seen by one camera: at least one, in order of frame."""

    labels: Labels
    #: Gives the picture file of each row that `has_image`, in order.
    images: Callable[[], Iterator[bytes]] | None = None
    offset_s: float | None = None
    sync: Literal["hardware", "given", "measured"] | None = None
    check: Literal["passed", "unchecked", "accepted"] | None = None
    #: How many rows have no picture because they failed the checks, or their head could not be masked.
    left_out: int = 0
    unmasked: int = 0
    #: A hash of all that its shard depends on, and the input files that it reads.
    cache_key: str | None = None
    files: Sequence[HashedFile] = ()
    #: The shard that holds it in another release.
    shard: StoredFile | None = None
    #: Further people or objects, in order of frame: the columns of `labels`, and `crowd`.
    others: Labels | None = None
    #: As in `ClipEntry`.
    stills: bool = False
    suffix: PictureSuffix = ".jpg"
    fold: int | None = None
    facts: Mapping[str, Any] = field(default_factory=dict)

    @classmethod
    def of_entry(
        cls, entry: ClipEntry, labels: Labels, images: Callable[[], Iterator[bytes]], **rest: Any
    ) -> Self:
        """A clip of another release. `rest` gives other fields."""
        return cls(labels, images, **{name: getattr(entry, name) for name in CLIP_FIELDS}, **rest)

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
    #: As in `Manifest`.
    labelled_by: Labeller = "markers"
    label_models: Sequence[LabelModel] = ()
    credit: Credit | None = None
    measure: Measure | None = None
    assumed_sigmas: bool = False
    parents: Sequence[Parent] = ()

    @classmethod
    def of_manifest(cls, manifest: Manifest, **rest: Any) -> Self:
        """What another release's manifest says. `rest` gives the other fields, and may override these."""
        stated: dict[str, Any] = {name: getattr(manifest, name) for name in MANIFEST_FIELDS}
        return cls(**{"about": manifest.revised(), **stated, **rest})

    @classmethod
    def child_of(cls, release: Release, about: About, source: Source, **changes: Any) -> Self:
        """All that a release holds, as the content of a new one whose parent it is.

        Each clip names its `shard`, to be used again. Set that to None in a clip whose labels you change.
        """
        manifest, labels, others = release.manifest, by_clip(release.arrays()), by_clip(release.others())
        clips = [
            LabelledClip.of_entry(
                entry,
                labels[entry.key],
                partial(_pictures, release, entry),
                shard=manifest.files.get(entry.shard or "") if manifest.format_version > 1 else None,
                others=others.get(entry.key),
            )
            for entry in manifest.clips
        ]
        held = {
            "about": about,
            "source": source,
            "parents": manifest.lineage,
            "cameras": release.cameras,
            "clips": clips,
            "swings": release.table("swings").to_pylist(),
            "quality": release.quality,
        }
        return cls.of_manifest(manifest, **(held | changes))

    @property
    def extras(self) -> tuple[Extra, ...]:
        """The optional columns. If one clip has `confidence`, all must."""
        found: dict[Extra, bool] = {
            "confidence": "confidence" in self.clips[0].labels,
            "event_frames": any(f"{event}_frame" in swing for swing in self.swings for event in EVENTS),
        }
        return tuple(name for name, there in found.items() if there)

    def clips_by_split(self) -> dict[str, list[LabelledClip]]:
        """The splits that have rows, each with its clips in the order of their keys."""
        ordered = sorted(self.clips, key=lambda clip: clip.key)
        subjects = {split: set(members) for split, members in self.splits.items()}
        found = {split: [c for c in ordered if c.name("subject") in subjects[split]] for split in subjects}
        return {split: clips for split, clips in found.items() if clips}

    def cameras_json(self) -> str:
        ordered = {session: dict(sorted(self.cameras[session].items())) for session in sorted(self.cameras)}
        return Cameras(ordered).model_dump_json(indent=1) + "\n"

    def fingerprint(self, format_version: int = FORMAT_VERSION) -> str:
        labels = {
            split: [*(clip.labels for clip in clips), *(clip.others for clip in clips if clip.others)]
            for split, clips in self.clips_by_split().items()
        }
        swings = None
        if self.swings and self.labelled_by != "markers":
            swings = pa.Table.from_pylist(self.swings, table_schema("swings", self.skeleton, self.extras))
        return fingerprint(labels, self.cameras_json(), self.skeleton, format_version, swings)


def manifest_sha256(manifest: Manifest) -> str:
    """What stands for a release among the inputs of another."""
    return hashlib.sha256(manifest.model_dump_json().encode()).hexdigest()


def _pictures(release: Release, clip: ClipEntry) -> Iterator[bytes]:
    return (picture for _, picture in release.images(clip))


def swing_rows(subject: str, trial: str, session: str, swings: Sequence["Swing"]) -> list[dict[str, Any]]:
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
