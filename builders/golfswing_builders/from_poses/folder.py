"""A folder of videos: a subfolder is a subject, a video a trial, and `TRIAL.CAMERA.mp4` a trial's view."""

import hashlib
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from golfswing.posefiles.reading import SUFFIXES
from golfswing.store.protocols import UNIDENTIFIED
from golfswing_builders.init.recording import list_files, videos_among
from golfswing_builders.jobs.job import HashedFile, hash_file
from golfswing_builders.jobs.threads import each
from golfswing_schemas.errors import GolfSwingError, some
from golfswing_schemas.manifest import NO_CAMERA

#: The subject of the videos that lie in no subfolder, and the camera of a video that names none.
NO_SUBJECT, ONLY_CAMERA = f"{UNIDENTIFIED}golfer", "main"
_LONGEST_NAME = 100
_BOARD_FOLDER = re.compile(r"(chess|checker)?boards?|calib(ration)?|intrinsics|extrinsics", re.IGNORECASE)
# What `run`, MMPose and users add to a video's name for its poses.
_POSE_NAME = r"(results_)?{}([-_.](poses?|keypoints|json))?"

#: Subject, trial and camera.
Key = tuple[str, str, str]


@dataclass(frozen=True, eq=False)
class Recording:
    key: Key
    video: HashedFile
    #: Another tool's poses: a file, or a folder with a file for each frame.
    pose_path: Path | None = None
    pose_files: tuple[HashedFile, ...] = ()
    #: Of two copies, that with the lower rank is used: 0 if it was released, 1 if under another name, else 2.
    rank: int = 2

    @property
    def name(self) -> str:
        return clip_name(self.key)


@dataclass
class Skipped:
    """The videos that are left out, each with its cause."""

    causes: dict[Path, str] = field(default_factory=dict)

    def add(self, video: Path, cause: object) -> None:
        self.causes[video] = str(cause).removeprefix(f"{video}: ")

    def lines(self) -> list[str]:
        """One for each cause, with its videos."""
        videos: dict[str, list[str]] = {}
        for video, cause in sorted(self.causes.items()):
            videos.setdefault(cause, []).append(str(video))
        return [f"{', '.join(own)}: {cause}" for cause, own in videos.items()]


def clip_name(key: Key) -> str:
    """As `anna/swing1.front`, without the parts that the folder did not name."""
    subject, trial, camera = key
    name = trial if camera == ONLY_CAMERA else f"{trial}.{camera}"
    return name if subject == NO_SUBJECT else f"{subject}/{name}"


def with_other_views(recordings: Sequence[Recording]) -> list[Recording]:
    """The recordings whose trial has several views."""
    views = Counter(recording.key[:2] for recording in recordings)
    return [recording for recording in recordings if views[recording.key[:2]] > 1]


def find_recordings(
    folder: Path,
    keypoints: Path | None,
    skipped: Skipped,
    workers: int | None,
    *,
    views: bool,
    released: Mapping[Key, str],
) -> list[Recording]:
    """The videos of `folder`, hashed and in order of key. With `views`, a name may give a camera.

    `keypoints` is a folder with the same subfolders, and a pose file for each video. `released` has the
    hashes of the last version's videos, which no copy displaces.
    """
    for given in filter(None, (folder, keypoints)):
        if not given.is_dir():
            fault = "a file. Give a folder" if given.exists() else "no such folder"
            raise GolfSwingError(f"{given}: {fault}.")
    videos = [
        video for video in videos_among(list_files(folder)) if not _shows_board(video.relative_to(folder))
    ]
    if not videos:
        raise GolfSwingError(f"{folder} holds no videos. Give a folder of .mp4 or .mov files.")
    stems = {path.with_suffix("") for path in videos}
    by_key: dict[Key, Path] = {}
    spellings: dict[tuple[str, ...], str] = {}
    for video in videos:
        try:
            _refuse_overlay(video, stems)
            key = _key(video.relative_to(folder), spellings, views=views)
            if by_key.setdefault(key, video) != video:
                raise GolfSwingError(f"it has the same name as {by_key[key].name}. Rename one of them.")
        except GolfSwingError as error:
            skipped.add(video, error)

    def hashed(key: Key) -> Recording | None:
        video = by_key[key]
        try:
            if keypoints is None:
                return Recording(key, hash_file(video))
            path = _pose_path(keypoints / video.parent.relative_to(folder), video.stem)
            parts = list_files(path) if path.is_dir() else [path]
            return Recording(key, hash_file(video), path, tuple(map(hash_file, parts)))
        except (GolfSwingError, OSError) as error:
            skipped.add(video, error)
            return None

    known = set(released.values())
    ranked = [
        replace(one, rank=(released.get(one.key) != one.video.sha256) + (one.video.sha256 not in known))
        for one in filter(None, each("Hashing inputs", hashed, sorted(by_key), workers))
    ]
    first_with: dict[str, Recording] = {}
    for recording in sorted(ranked, key=lambda one: one.rank):
        if (first := first_with.setdefault(recording.video.sha256, recording)) is not recording:
            skipped.add(recording.video.path, describe_copy(first, recording))
    return sorted(first_with.values(), key=lambda one: one.key)


def joint_sha256(files: Iterable[HashedFile]) -> str:
    """One hash for several files. Their names count too, since they may number frames or name cameras."""
    return hashlib.sha256(ascii([(file.path.name, file.sha256) for file in files]).encode()).hexdigest()


def describe_copy(first: Recording, copy: Recording) -> str:
    """The cause for which a second copy of a video is skipped."""
    doubt = "" if first.key[0] == copy.key[0] else " If the two subjects are one person, join their folders."
    return f"it is a copy of {first.name}.{doubt}"


def _shows_board(relative: Path) -> bool:
    return any(_BOARD_FOLDER.fullmatch(part) for part in relative.parts[:-1])


def _refuse_overlay(video: Path, stems: set[Path]) -> None:
    source = video.with_name(video.stem.removesuffix("-pose") or video.name)
    if video.stem.endswith("-pose") and (source in stems or video.with_suffix(".parquet").exists()):
        raise GolfSwingError("it is an overlay from `run`, with poses drawn on it.")


def _key(relative: Path, spellings: dict[tuple[str, ...], str], *, views: bool) -> Key:
    """`spellings` holds the first spelling of each trial and camera, so that letter case does not matter."""
    *folders, stem = (unicodedata.normalize("NFC", part).strip() for part in relative.with_suffix("").parts)
    trial, _, camera = (part.strip() for part in stem.rpartition("."))
    # What follows the last dot of a date or a time is no camera.
    if not (views and trial and camera[:1].isalpha()) or camera.casefold() == NO_CAMERA:
        trial, camera = stem, ONLY_CAMERA
    subject, trial = folders[0] if folders else NO_SUBJECT, "_".join([*folders[1:], trial])
    if not all(name.isprintable() and 0 < len(name) <= _LONGEST_NAME for name in (subject, trial, camera)):
        raise GolfSwingError(f"a name must be 1 to {_LONGEST_NAME} printable characters. Rename it.")
    return (
        subject,
        spellings.setdefault(("trial", subject, trial.casefold()), trial),
        spellings.setdefault(("camera", subject, camera.casefold()), camera),
    )


def _pose_path(folder: Path, stem: str) -> Path:
    pattern = re.compile(_POSE_NAME.format(re.escape(stem)), re.IGNORECASE)
    found = [
        path
        for path in (sorted(folder.iterdir()) if folder.is_dir() else ())
        if (pattern.fullmatch(path.stem) and path.suffix.lower() in SUFFIXES)
        or (pattern.fullmatch(path.name) and path.is_dir())
    ]
    if not found:
        raise GolfSwingError(f"it has no pose file. Name one after it, such as {folder / stem}.json.")
    if len(found) > 1:
        raise GolfSwingError(f"it has several pose files: {some(path.name for path in found)}. Keep one.")
    return found[0]
