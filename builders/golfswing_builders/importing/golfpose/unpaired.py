"""Where the images go that show no known frame. They keep their 2D labels, so that 2D scores carry over."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from golfswing.labels import MAX_FRAMES
from golfswing.store.protocols import UNIDENTIFIED
from golfswing_builders.importing.files import Files
from golfswing_builders.importing.golfpose.annotations import Picture
from golfswing_builders.importing.golfpose.facts import DatasetFacts
from golfswing_builders.importing.golfpose.pairing import Pairing, video_and_number
from golfswing_builders.importing.golfpose.sequences import FilmedSwing
from golfswing_schemas.errors import Problems, some


@dataclass(frozen=True)
class UnpairedClip:
    """The unpaired images of one video, by frame, as a clip of their own."""

    subject: str
    trial: str
    session: str
    camera: str
    split: str
    pictures: dict[int, Picture]


def _golfer_folder(picture: Picture) -> str:
    """The authors keep each golfer's images in one folder. Without folders, the split is all there is."""
    return picture.name.partition("/")[0] if "/" in picture.name else f"/{picture.split}"


def check_golfers(
    pictures: Sequence[Picture],
    views: Sequence[FilmedSwing],
    pairing: Pairing,
    facts: DatasetFacts,
    files: Files,
) -> None:
    """Refuse if the images put a golfer in another split than the npz files do, or in two."""
    problems = Problems()
    splits: dict[str, set[str]] = {}
    for picture in pictures:
        splits.setdefault(_golfer_folder(picture), set()).add(picture.split)
    for picture, fits in zip(pictures, pairing.fits, strict=True):
        folder = _golfer_folder(picture)
        # Where no keypoints tell who it is, the folder is the only evidence.
        if not fits and len(splits[folder]) > 1:
            problems.add(f"the images in {folder!r} are in {' and in '.join(sorted(splits[folder]))}.")
        for subject in sorted({views[view].subject for view in fits}):
            if (own := facts.split(subject)) != picture.split:
                problems.add(
                    f"images in {folder!r} are in {picture.split}, but their keypoints are those of "
                    f"{subject}, who is in {own}."
                )
    problems.raise_if_any(
        f"{files.where}: a golfer would be in two splits. Mend the COCO files, or move coco/ away to import "
        "the npz files alone"
    )


def find_unpaired(
    pictures: Sequence[Picture],
    views: Sequence[FilmedSwing],
    pairing: Pairing,
    facts: DatasetFacts,
    files: Files,
) -> list[UnpairedClip]:
    """Subject and camera are taken from the neighbouring images that fit a swing, if those all agree."""
    subjects: dict[str, set[str]] = {}
    cameras: dict[tuple[str, tuple[int, int]], set[tuple[str, str]]] = {}
    videos: dict[tuple[str, tuple[int, int], str], list[Picture]] = {}
    for index, (picture, fits) in enumerate(zip(pictures, pairing.fits, strict=True)):
        video = video_and_number(picture.name)[0], picture.size_px
        subjects.setdefault(_golfer_folder(picture), set()).update(views[view].subject for view in fits)
        cameras.setdefault(video, set()).update((views[view].session, views[view].camera) for view in fits)
        if index not in pairing.frames:
            videos.setdefault((*video, _golfer_folder(picture)), []).append(picture)

    problems = Problems()
    taken = {name for view in views for name in (view.subject, view.swing)}
    found: list[UnpairedClip] = []
    trials = (name for number in range(1, MAX_FRAMES) if (name := f"unpaired-{number:02d}") not in taken)
    unknown = (name for number in range(1, MAX_FRAMES) if (name := f"{UNIDENTIFIED}{number}") not in taken)
    # Folder names may be people's names, so these are numbered instead.
    unidentified: dict[str, str] = defaultdict(lambda: next(unknown))
    for (prefix, size_px, folder), members in sorted(
        videos.items(), key=lambda item: (item[1][0].split, min(p.source_id for p in item[1]))
    ):
        possible = cameras[prefix, size_px] or {
            (session, name)
            for session, rig in facts.cameras.items()
            for name, camera in rig.items()
            if camera.size_px == size_px
        }
        if len(possible) != 1:
            names = some([repr(picture.name) for picture in members])
            problems.add(
                f"{names} fit no one frame, and their camera cannot be told. Take them out of coco/."
            )
            continue
        if len(subjects[folder]) == 1 and not folder.startswith("/"):
            subject = min(subjects[folder])
        else:
            subject = unidentified[folder]
        found.append(
            UnpairedClip(subject, next(trials), *min(possible), members[0].split, _by_frame(members))
        )
    problems.raise_if_any(files.where)
    return found


def _by_frame(pictures: Sequence[Picture]) -> dict[int, Picture]:
    """By the numbers in their names if those can serve, else counted from 0."""
    numbers = [video_and_number(picture.name)[1] for picture in pictures]
    usable = {n: p for n, p in zip(numbers, pictures, strict=True) if n is not None and n < MAX_FRAMES}
    return dict(sorted(usable.items()) if len(usable) == len(pictures) else enumerate(pictures))
