"""A set's pictures as subjects and clips. A release holds no file name, so these are numbered."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import count

import numpy as np

from golfswing.arrays import Ints
from golfswing.files.sorting import natural_key
from golfswing.labels import MAX_FRAMES, Labels
from golfswing_builders.importing.files import Files
from golfswing_builders.importing.picture_sets.model import Picture
from golfswing_builders.importing.picture_sets.objects import Rows
from golfswing_builders.importing.picture_sets.pictures import Headers
from golfswing_builders.writing.content import LabelledClip
from golfswing_builders.writing.rows import picture_labels
from golfswing_schemas.base import is_label
from golfswing_schemas.errors import GolfSwingError
from golfswing_schemas.manifest import Labeller, Manifest
from golfswing_schemas.skeleton import Provenance, Skeleton
from golfswing_schemas.tables import CHECKS

Key = tuple[str, str, str]

_CAMERA = "main"
#: Pictures of no known video are divided among about so many subjects in each split, for `split` and for
#: confidence intervals, unless that would give one more than `_MOST_PICTURES`.
_SUBJECTS, _MOST_PICTURES = 20, 500


def name_clips(
    pictures: Sequence[Picture], groups: Ints, headers: Headers, where: object
) -> dict[Key, list[int]]:
    """The positions of each clip's pictures, by subject, trial and camera. No group is divided."""
    in_order = sorted(range(len(pictures)), key=lambda index: natural_key(pictures[index].name))
    members: dict[tuple[int, str], list[int]] = defaultdict(list)
    for index in in_order:
        members[int(groups[index]), pictures[index].split].append(index)
    videos = sorted({picture.video for picture in pictures} - {""}, key=natural_key)
    numbered = all(video.isdecimal() and len(video) < 20 for video in videos)
    trials = {video: f"video-{video if numbered else number}" for number, video in enumerate(videos, start=1)}
    subjects = _subjects(pictures, members.values(), trials)

    # Only with --keep-splits can one subject be in two splits, and it then needs a name in each.
    placed = {(subject, pictures[index].split) for index, subject in subjects.items()}
    split_counts = Counter(subject for subject, _ in placed)
    clips: dict[Key, dict[str, list[int]]] = defaultdict(lambda: defaultdict(list))
    for index, subject in subjects.items():
        picture = pictures[index]
        if split_counts[subject] > 1:
            subject = f"{subject}-{picture.split}"
        _, trial, camera = picture.clip or ("", "", "")
        trial = trial or trials.get(picture.video, subject if subject.startswith("pictures-") else "pictures")
        clips[subject, trial, camera or _CAMERA][headers.suffixes[index]].append(index)
    for name in {name for key in clips for name in key}:
        if not is_label(name):
            raise GolfSwingError(
                f"{where}: {name!r} cannot name a subject, trial or camera: use one short line."
            )
    # The pictures of a clip have one file format.
    return {
        (subject, f"{trial}-{suffix[1:]}" if len(by_suffix) > 1 else trial, camera): indices
        for (subject, trial, camera), by_suffix in clips.items()
        for suffix, indices in by_suffix.items()
    }


def _subjects(
    pictures: Sequence[Picture], groups: Iterable[list[int]], video_names: dict[str, str]
) -> dict[int, str]:
    """By position, each picture's stated subject, or else its group's: a video, or a bundle of pictures."""
    without_video = Counter(picture.split for picture in pictures if not picture.video and not picture.clip)
    bundle_names = (f"pictures-{number:03d}" for number in count(1))
    #: For each split, the bundle that is being filled, and how many more pictures it takes.
    bundle, room = dict[str, str](), Counter[str]()
    subjects = {}
    for indices in groups:
        group = [pictures[index] for index in indices]
        if first := next((picture for picture in group if picture.video or picture.clip), None):
            subject = first.clip[0] if first.clip else video_names[first.video]
        else:
            split = group[0].split
            if room[split] <= 0:
                bundle[split] = next(bundle_names)
                room[split] = min(math.ceil(without_video[split] / _SUBJECTS), _MOST_PICTURES)
            room[split] -= len(group)
            subject = bundle[split]
        for index, picture in zip(indices, group, strict=True):
            subjects[index] = picture.clip[0] if picture.clip else subject
    return subjects


def make_clips(
    files: Files,
    pictures: Sequence[Picture],
    headers: Headers,
    rows: Rows,
    named: dict[Key, list[int]],
    skeleton: Skeleton,
    labelled_by: Labeller,
    exported: Manifest | None,
) -> Iterator[LabelledClip]:
    entries = {clip.key: clip for clip in exported.clips} if exported else {}
    sizes = np.where(headers.present[:, None], headers.shown_px, [p.listed_px or (0, 0) for p in pictures])
    source_ids = np.array([picture.source_id for picture in pictures])
    frames, times_s = np.zeros(len(pictures), np.int64), np.full(len(pictures), np.nan)
    # The further rows of picture `i` are those from `starts[i]` to `starts[i + 1]`.
    starts = len(pictures) + rows.picture[len(pictures) :].searchsorted(np.arange(len(pictures) + 1))

    def labels(key: Key, chosen: Ints) -> Labels:
        own = rows.picture[chosen]
        made = picture_labels(
            key,
            frames[own],
            sizes[own],
            skeleton,
            "people" if labelled_by == "people" else "model",
            keypoints_2d=rows.points[chosen],
            hidden=rows.hidden[chosen],
            confidence=None if rows.confidence is None else rows.confidence[chosen],
            boxes={part: boxes[chosen] for part, boxes in rows.boxes.items()},
            times_s=times_s[own],
            has_image=headers.present[own],
        )
        for part, areas in rows.areas.items():
            made[f"area_{part}"] = np.where(np.isnan(areas[chosen]), made[f"area_{part}"], areas[chosen])
        if labelled_by == "markers":  # An export does not say which were measured, and which filled.
            made["provenance"] = np.where(made["provenance"], Provenance.UNKNOWN, 0).astype(np.uint8)
        if exported and labelled_by != "people":
            checks = (pictures[index].check for index in own)
            made["check"] = np.array([check if check in CHECKS else "unchecked" for check in checks])
        return made | {"source_id": source_ids[own]}

    for key, indices in named.items():
        entry, numbers = entries.get(key), _frame_numbers([pictures[index] for index in indices])
        stills = numbers is None or bool(np.ptp(sizes[indices], axis=0).any()) or bool(entry and entry.stills)
        frames[indices] = np.arange(len(indices)) if numbers is None else numbers
        main = np.array(indices)[frames[indices].argsort()]
        if not stills and (fps := pictures[main[0]].fps):
            times_s[main] = frames[main] / fps
        further = np.array(
            [row for index in main for row in range(starts[index], starts[index + 1])], np.int64
        )
        if labelled_by == "markers":  # With mocap, a crowd only stands for points that are missing.
            further = further[~rows.crowd[further]]
        yield LabelledClip(
            labels(key, main),
            partial(map, files.read, [pictures[index].name for index in main[headers.present[main]]]),
            others=labels(key, further) | {"crowd": rows.crowd[further]} if len(further) else None,
            stills=stills,
            suffix=headers.suffixes[main[0]],
            fold=entry.fold if entry else None,
            facts=entry.facts if entry else {},
        )


def _frame_numbers(pictures: Sequence[Picture]) -> Ints | None:
    """None unless the pictures are frames of one video, each with its own number."""
    frames = [
        picture.frame for picture in pictures if picture.frame is not None and (picture.video or picture.clip)
    ]
    if len(set(frames)) < len(pictures):
        return None
    # MMPose's frame numbers start with the number of the video.
    first = 0 if pictures[0].clip and min(frames) >= 0 else min(frames)
    return np.array([frame - first for frame in frames]) if max(frames) - first < MAX_FRAMES else None
