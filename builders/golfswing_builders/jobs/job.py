"""One piece of work, and the input files that it reads."""

import hashlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Generic, TypeVar

from golfswing.store.files import file_sha256
from golfswing_builders.jobs.cache import to_json
from golfswing_builders.video.pictures import list_pictures
from golfswing_schemas.errors import GolfSwingError

Result = TypeVar("Result", covariant=True)

#: A result as JSON, or what is wrong with the job's input.
Outcome = str | GolfSwingError


@dataclass(frozen=True)
class HashedFile:
    """A file or a folder of pictures. `stamp` stands for its sizes and times of change before hashing."""

    path: Path
    sha256: str
    stamp: str

    @property
    def content(self) -> tuple[str, str]:
        """What stands for it in a cache key. Readers are chosen by suffix."""
        return self.sha256, "" if self.path.is_dir() else self.path.suffix.lower()

    def require_unchanged(self) -> None:
        """What is worked out from other content must not be kept under this hash."""
        if _stamp(self.path) != self.stamp and _sha256(self.path) != self.sha256:
            raise GolfSwingError(
                f"{self.path} is not what it was when the build began. If it is being copied or edited, run "
                "the build again afterwards."
            )


def hash_file(path: Path) -> HashedFile:
    stamp = _stamp(path)
    return HashedFile(path, _sha256(path), stamp)


def _sha256(path: Path) -> str:
    if not path.is_dir():
        return file_sha256(path)
    # The names count too, since their numbers give the frames' times.
    listing = "".join(f"{picture.name}\0{file_sha256(picture)}" for picture in list_pictures(path))
    return hashlib.sha256(listing.encode(errors="surrogateescape")).hexdigest()


def _stamp(path: Path) -> str:
    files = list_pictures(path) if path.is_dir() else [path]
    statuses = {file.name: file.stat() for file in files}
    facts = [(name, status.st_size, status.st_mtime_ns) for name, status in statuses.items()]
    return hashlib.sha256(ascii(facts).encode()).hexdigest()


@dataclass(frozen=True, eq=False)
class Job(Generic[Result]):
    call: Callable[[], Result]
    #: Under which its result is remembered, if at all.
    key: str | None = None
    files: Sequence[HashedFile] = ()
    #: Its share of the progress bar.
    steps: int = 1


def perform(job: Job[object]) -> Outcome:
    """Run a job, here or on a cluster's worker."""
    for file in job.files:
        file.require_unchanged()
    try:
        return to_json(job.call())
    except GolfSwingError as error:
        return error
    finally:
        for file in job.files:
            file.require_unchanged()
