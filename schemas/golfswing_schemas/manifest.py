"""A release's `manifest.json`: what it is, what it was made from, and the hash of every file."""

import re
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, Field, NonNegativeFloat, NonNegativeInt, PositiveInt
from pydantic.json_schema import SkipJsonSchema

from golfswing_schemas.base import Axis, Frozen, Label, Origin, ReleaseName, SplitName, Version, validate
from golfswing_schemas.errors import GolfSwingError
from golfswing_schemas.skeleton import GOLFPOSE, Skeleton
from golfswing_schemas.tables import Extra

FORMAT_VERSION = 3
#: The camera of a clip that is motion alone. It has `keypoints_world`, and no calibration, size or pixels.
NO_CAMERA = "none"
#: Starts the note of an import that lacks some of its set.
PARTIAL_COPY = "This is a partial copy:"
#: Who or what made a release's labels. "markers" is motion capture of any kind, real or simulated.
Labeller = Literal["markers", "people", "model"]
PictureSuffix = Literal[".jpg", ".png", ".webp", ".bmp", ".tif"]


def _stays_inside(path: str) -> str:
    if not re.fullmatch(r"\w[\w.-]*(/\w[\w.-]*)*", path, re.ASCII):
        raise ValueError(f"{path!r} is not a plain path inside the release")
    return path


Sha256 = Annotated[str, Field(pattern=r"^[0-9a-f]{64}$")]
InnerPath = Annotated[str, AfterValidator(_stays_inside)]


class Access(Frozen):
    """What the Hugging Face Hub shows to those who ask for a gated release."""

    terms: str = Field(min_length=1, description="What they must agree to")
    questions: dict[Label, Literal["text", "checkbox", "country", "date_picker"]] = Field(
        {}, description="What they must fill in, each with its kind of field"
    )
    approval: Literal["manual", "auto"] = Field("manual", description="Whether you approve each request")


class About(Frozen):
    """What the maker of a release says of it."""

    name: ReleaseName
    version: Version
    origin: Origin = "recorded"
    description: str = ""
    authors: tuple[str, ...] = ()
    license: str = ""
    citation: str = ""
    redistributable: bool = False
    access: Access | None = None

    def revised(self, where: object = "the release", **changes: Any) -> "About":
        """The fields of `About` alone, with any `changes`. An error names `where` as their source."""
        return validate(About, self.model_dump(include=set(About.model_fields)) | changes, where)


class Credit(Frozen):
    """The public set that a release was imported from. `About` has its authors, licence and citation."""

    title: str
    url: str = ""
    terms: str = Field("", description="What its makers allow and ask, in a sentence or two")


class Measure(Frozen):
    """How results on a set are usually scored.

    `ap` is COCO's, by OKS or by IoU. `pck` is the share of points within `threshold` of their labels. `pce`
    is GolfDB's share of correct events. `in_box` is the share of boxes that hold the mean of the predicted
    `keypoints`, once they are grown by `threshold` pixels.
    """

    name: Literal["ap", "pck", "pce", "in_box"]
    threshold: NonNegativeFloat | None = None
    unit: Literal["box", "keypoints", "pixels"] = Field(
        "box", description="Of the threshold: the longer side of the stored box, or of the points' own box"
    )
    keypoints: tuple[Label, ...] = Field((), description="Those that are scored. By default, all.")
    visible_only: bool = Field(False, description="Whether hidden points are left out")


class LabelModel(Frozen):
    """A model that made labels."""

    name: Label
    sha256: Sha256 | None = Field(None, description="Of its file of weights, if that is known")


class Parent(Frozen):
    """A release that another was made from. The two have the same recordings and names of subjects."""

    name: ReleaseName
    version: Version
    fingerprint: Sha256


class StoredFile(Frozen):
    sha256: Sha256
    bytes: NonNegativeInt


class ClipEntry(Frozen):
    """One trial seen by one camera. Clips are listed in the order of their rows."""

    subject: Label
    trial: Label
    camera: Label
    session: Label
    split: SplitName
    rows: NonNegativeInt
    images: NonNegativeInt
    shard: InnerPath | None = Field(description="The Parquet file with its images, if it has any")
    offset_s: float | None = Field(None, description="The mocap time of the video's first frame")
    sync: Literal["hardware", "given", "measured"] | None = None
    check: Literal["passed", "unchecked", "accepted"] | None = None
    left_out: NonNegativeInt = Field(0, description="Rows that get no picture because they failed the checks")
    stills: bool = Field(False, description="Its rows are separate pictures, and not a video's frames")
    suffix: PictureSuffix = Field(".jpg", description="The file format of its pictures")
    fold: PositiveInt | None = Field(None, description="The set's own fold in which it is tested")
    facts: dict[Label, Any] = Field({}, description="What else the set says of it, such as the club")

    @property
    def key(self) -> tuple[str, str, str]:
        return self.subject, self.trial, self.camera


class Source(Frozen):
    """Where a release came from. Equal sources make equal releases."""

    recipe: dict[str, Any] = Field(description="The recipe, with hashes in place of paths")
    inputs: dict[str, Sha256] = Field(description="The SHA-256 of each input, by its role")


class Manifest(About):
    format: Literal["golfswing"] = "golfswing"
    format_version: Literal[1, 2, 3] = 3
    seal: Sha256 | None = Field(None, description="Of all else in this file. Format 1 has none.")
    draft: bool = False
    fingerprint: Sha256 = Field(description="Of the labels, their splits and the cameras")
    built_with: str
    source: Source
    notes: tuple[str, ...] = ()
    skeleton: Skeleton = Field(GOLFPOSE, description="Format 1 states none, and is always golfpose")
    labelled_by: Labeller = Field("markers", description="Each point says more in the column `provenance`")
    label_models: tuple[LabelModel, ...] = ()
    corrected_points: NonNegativeInt = Field(0, description="People's points among a model's labels")
    credit: Credit | None = None
    measure: Measure | None = None
    assumed_sigmas: bool = Field(False, description="The source gave no sigmas, so OKS means little")
    parents: tuple[Parent, ...] = Field((), description="Its parent, that one's parent, and so on")
    extras: tuple[Extra, ...] = Field((), description="The optional columns that its tables have")
    faces: Literal["keep", "blur"] = Field("keep", description="Whether faces are masked in the pictures")
    image_every: PositiveInt = Field(1, description="Only every nth frame of a video has a picture")
    pictures_on_demand: bool = Field(
        False, description="The shards are not in `files`: the simulator draws each when it is first wanted"
    )
    solved_cameras: dict[Label, tuple[Label, ...]] = Field(
        {}, description="By session, the cameras that were solved from the motion"
    )
    subjects: dict[Label, dict[str, Any]]
    up: dict[Label, Axis] = Field(description="The world's up axis in each session")
    splits: dict[SplitName, tuple[Label, ...]] = Field(description="The subjects of each split")
    clips: tuple[ClipEntry, ...]
    files: dict[InnerPath, StoredFile]

    #: Set where the splits and clips above are those of a protocol. It is never stored.
    protocol: SkipJsonSchema[str | None] = Field(None, exclude=True)

    @property
    def key(self) -> str:
        return f"{self.name}@{self.version}"

    @property
    def marks(self) -> list[str]:
        """The words that go with its origin wherever that is shown."""
        applies = {"model-labelled": self.labelled_by == "model", "draft": self.draft}
        return [mark for mark in applies if applies[mark]]

    @property
    def identity(self) -> str:
        """The line by which cards, scores and messages name this release."""
        marks = "".join(f", {mark}" for mark in self.marks)
        protocol = f"#{self.protocol}" if self.protocol else ""
        return f"{self.key}{protocol} ({self.origin} data{marks}, labels {self.fingerprint[:12]})"

    @property
    def partial_note(self) -> str:
        """The note that says how much of its set a partial copy has, or nothing."""
        return next((note for note in self.notes if note.startswith(PARTIAL_COPY)), "")

    @property
    def lineage(self) -> tuple[Parent, ...]:
        """This release and all that it was made from: the `parents` of a release that is made from it."""
        return (Parent(name=self.name, version=self.version, fingerprint=self.fingerprint), *self.parents)

    @property
    def ids_from(self) -> str:
        """For a COCO or YOLO set, the import that numbered its pictures. Another may number them otherwise.

        It is empty for any other release, whose ids come from the names of its clips.
        """
        numbered = self.source.recipe.get("import") in ("coco", "yolo")
        return f"labels {self.lineage[-1].fingerprint[:12]}" if numbered else ""


def check_format_version(data: object, source: object) -> None:
    """Refuse the content of a manifest whose format is newer than ours."""
    version = data.get("format_version") if isinstance(data, dict) else None
    if isinstance(version, int) and version > FORMAT_VERSION:
        raise GolfSwingError(
            f"{source}: this release has format version {version}, and this golfswing reads up to "
            f"{FORMAT_VERSION}. Upgrade golfswing."
        )
