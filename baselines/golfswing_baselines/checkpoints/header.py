"""Finding a checkpoint, and reading what its header says. None of this needs torch."""

import json
import re
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pydantic import Field
from safetensors import SafetensorError, safe_open

from golfswing.files.textfiles import require_file
from golfswing_baselines.models.registry import MODELS, SHIPPED, folded_name, shipped_weights
from golfswing_schemas.base import Frozen, validate
from golfswing_schemas.errors import GolfSwingError

if TYPE_CHECKING:
    from golfswing_schemas.manifest import Manifest

SUFFIX, ONNX_SUFFIX = ".safetensors", ".onnx"
MODEL_FILE = f"model{SUFFIX}"
#: Where `train` puts a model's run unless told otherwise, and so where a model's bare name is looked up.
RUNS = Path("runs")
#: Our entry in the metadata of a safetensors or ONNX file. It holds JSON.
KEY = "golfswing"


class Origin(Frozen):
    """Where weights came from."""

    #: The identity of the release that they were trained on; None if they were converted.
    dataset: str | None = None
    subjects: tuple[str, ...] = ()
    seed: int | None = None
    #: Which epoch this is, and why it was kept.
    choice: str = ""
    #: The weights that were converted or fine-tuned.
    source: str | None = None
    #: The subjects that the source was trained on, by the identity of their release.
    inherited: dict[str, tuple[str, ...]] = Field(default_factory=dict)
    #: The SHA-256 of the source's file, of that one's source, and so on.
    started_from: tuple[str, ...] = ()
    #: In an ONNX file, the SHA-256 of the checkpoint that was exported.
    exported_from: str | None = None

    def lineage(self, path: Path) -> tuple[str, ...]:
        """The SHA-256 of these weights, which are in the file `path`, and of all that they started from.

        An exported model is known by its checkpoint. Earlier checkpoints hold only 12 digits of their source.
        """
        from golfswing.store.files import file_sha256

        earlier = self.started_from or re.findall(r"SHA-256 ([0-9a-f]{12})", self.source or "")
        return (self.exported_from or file_sha256(path), *earlier)

    @property
    def all_subjects(self) -> dict[str, tuple[str, ...]]:
        """Everyone that these weights or their sources were trained on, by the identity of the release."""
        if self.dataset is None:
            return self.inherited
        subjects = {*self.subjects, *self.inherited.get(self.dataset, ())}
        return self.inherited | {self.dataset: tuple(sorted(subjects))}

    def saw(self, manifest: "Manifest", split: str, subjects: Collection[str]) -> list[str]:
        """Those of a split's subjects that were trained on, in this release or any that is related to it.

        A set's own fold may have a subject on both sides. Training on it leaves its own test fair.
        """
        from golfswing.store.lineage import are_related, sharing_videos

        own_fold = split == "test" and (manifest.protocol or "").startswith("fold=")
        seen: set[str] = set()
        for identity, trained in self.all_subjects.items():
            if not (own_fold and f"#{manifest.protocol} " in identity):
                seen.update(trained if are_related(identity, manifest) else ())
                seen.update(sharing_videos(identity, trained, manifest))
        return sorted(seen & set(subjects))

    def __str__(self) -> str:
        if self.dataset is None:
            return f"converted from {self.source}"
        start = f", starting from {self.source}" if self.source else ""
        return f"trained on {self.dataset}{start}; {self.choice}"


@dataclass(frozen=True)
class Header:
    #: The model's configuration as it was stored. `models.config.parse_config` checks it.
    config: dict[str, Any]
    origin: Origin

    @property
    def model(self) -> str:
        return str(self.config.get("model"))

    @property
    def part(self) -> str:
        return str(self.config.get("part"))

    def __str__(self) -> str:
        return f"{self.model} ({self.part}), {self.origin}"


def is_exported(path: Path) -> bool:
    return path.suffix.lower() == ONNX_SUFFIX


def find_checkpoint(name: str | Path) -> Path:
    """`name` is a file, a run's folder, or a model's name: its default run, or else its own weights."""
    path = Path(name)
    if path.is_file():
        return path
    if (path / MODEL_FILE).is_file():
        return path / MODEL_FILE
    if (model := folded_name(str(name))) in MODELS:
        if (RUNS / model / MODEL_FILE).is_file():
            return RUNS / model / MODEL_FILE
        if model in SHIPPED:
            return shipped_weights(model)
        raise GolfSwingError(
            f"There is no trained {model} in {RUNS / model}, and it comes with no weights. "
            f"Run `golfswing-baseline train {model}`, or give the path of a checkpoint."
        )
    lack = f"it holds no {MODEL_FILE}" if path.is_dir() else "no such file or folder"
    raise GolfSwingError(f"{path}: {lack}. Give a checkpoint, a run's folder, or one of {', '.join(MODELS)}.")


@contextmanager
def opened_tensors(path: Path, framework: str) -> Iterator[Any]:
    """A safetensors file, for "pt" or "numpy". Damage that shows in the block ends in a message."""
    require_file(path)
    try:
        with safe_open(path, framework) as file:
            yield file
    except (SafetensorError, ValueError) as error:
        raise GolfSwingError(f"{path}: not a whole safetensors file ({error}). Copy it again.") from None


def read_header(path: Path) -> Header:
    """Of one of our checkpoints. Any other file is refused."""
    if is_exported(path):
        raise GolfSwingError(f"{path}: only `run` takes an exported model. Give the checkpoint it came from.")
    if header := header_if_ours(path):
        return header
    raise GolfSwingError(
        f"{path}: not a golfswing checkpoint. Put it through `golfswing-baseline convert` first."
    )


def header_if_ours(path: Path) -> Header | None:
    """None for another program's checkpoint."""
    if path.suffix.lower() != SUFFIX:
        return None
    with opened_tensors(path, "numpy") as file:
        metadata = file.metadata()
    return parse_header(metadata or {}, path)


def parse_header(metadata: Mapping[str, str], path: Path) -> Header | None:
    """From a file's metadata. None for another program's file."""
    try:
        stored = json.loads(metadata.get(KEY, "null"))
    except ValueError:
        return None
    if not isinstance(stored, dict) or not isinstance(stored.get("config"), dict):
        return None
    return Header(stored["config"], validate(Origin, stored.get("origin"), path))
