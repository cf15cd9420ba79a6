"""Pictures that belong together, and so must be in one split: frames of a video, and copies."""

import re
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Sequence

import cv2
import numpy as np
from numpy.typing import NDArray

from golfswing.arrays import Bytes, Ints
from golfswing_builders.importing.files import Files
from golfswing_builders.importing.picture_sets.model import Picture, PictureSet
from golfswing_builders.importing.picture_sets.pictures import Headers
from golfswing_builders.jobs.threads import each
from golfswing_schemas.errors import GolfSwingError

# Roboflow names its copies of `swing.mp4`'s frame 12 `swing_mp4-12_jpg.rf.HASH.jpg`.
_ROBOFLOW_COPY = re.compile(r"(.+?)\.rf\..+")
_ROBOFLOW_FRAME = re.compile(r"(.+_(?:mp4|mov|avi|mkv|webm|m4v|mts|wmv))-\d+_\w+", re.IGNORECASE)
# Correlations of two thumbnails' detail. Among 1,669 real golf pictures, different scenes reached 0.61.
_SAME_SCENE, _SAME_PICTURE = 0.65, 0.96
_THUMBNAIL_PX = 18
#: Below this RMS of detail, in gray levels, a picture is blank, and is similar to no other.
_LEAST_DETAIL = 2
#: How far the gray levels of a plain border may vary.
_BORDER_NOISE = 8
_BLOCK = 1024
#: OpenCV's flags for decoding a picture at a fraction of its size.
_READ_SHRUNK = {
    1: cv2.IMREAD_GRAYSCALE,
    2: cv2.IMREAD_REDUCED_GRAYSCALE_2,
    4: cv2.IMREAD_REDUCED_GRAYSCALE_4,
    8: cv2.IMREAD_REDUCED_GRAYSCALE_8,
}


def name_roboflow_videos(pictures: Sequence[Picture]) -> None:
    """Set the video of each picture whose name tells it."""
    for picture in pictures:
        if not picture.video and (frame := _ROBOFLOW_FRAME.fullmatch(_original(picture))):
            picture.video = frame[1]


def find_groups(files: Files, found: PictureSet, headers: Headers) -> Ints:
    """A number for each picture, the same for those that belong together. Adds what was done to the notes."""
    pictures = found.pictures
    firsts: dict[Hashable, int] = {}
    pairs = [(firsts.setdefault(key, i), i) for i, picture in enumerate(pictures) for key in _keys(picture)]
    groups = _merged(np.arange(len(pictures)), *np.array(pairs, np.int64).reshape(-1, 2).T)
    if all(picture.clip for picture in pictures):  # The files say who is in each picture.
        return groups

    splits = np.unique([picture.split for picture in pictures], return_inverse=True)[1]
    compared = np.flatnonzero(headers.present)
    stated = np.array([bool(picture.video or picture.clip) for picture in pictures])
    same_scene = np.zeros(len(pictures), bool)
    for a, b, correlation in _similar_pairs(_descriptors(files, pictures, headers, compared)):
        a, b = compared[a], compared[b]
        # Two videos that the files name apart stay two: a fixed camera shows many golfers in one scene.
        one = (correlation >= _SAME_PICTURE) | ~(stated[a] & stated[b])
        groups = _merged(groups, a[one], b[one])
        across = ~one & (splits[a] != splits[b]) & (groups[a] != groups[b])
        same_scene[a[across]] = same_scene[b[across]] = True
    held_out = Counter(pictures[index].split for index in np.flatnonzero(same_scene))
    for split, count in held_out.items():
        if split != "train":
            found.notes.append(
                f"Pictures of {split} that show the same scene as another video in another split, and "
                f"probably the same person: {count:,}. That alone moves no picture."
            )
    return groups


def separate_splits(found: PictureSet, groups: Ints, keep: bool, where: object) -> None:
    """Move each group that is in several splits into one, or with `keep` only note it."""
    members: dict[int, Counter[str]] = defaultdict(Counter)
    for picture, group in zip(found.pictures, groups.tolist(), strict=True):
        members[group][picture.split] += 1
    shared = {group: counts for group, counts in members.items() if len(counts) > 1}
    if not shared:
        return
    fact = (
        f"Frames of one video, or copies of one picture, were in several splits: "
        f"{sum(counts.total() for counts in shared.values()):,} pictures in {len(shared):,} groups."
    )
    if keep:
        found.notes.append(f"{fact} The set's own splits are kept, so scores on it will be too high.")
        return
    before = Counter(picture.split for picture in found.pictures)
    sizes = before - sum(shared.values(), Counter())
    new_splits = {}
    # A group goes to train, unless another of its splits would be left with under half of its pictures.
    for group in sorted(shared, key=lambda group: shared[group].total()):
        choices = sorted(shared[group], key=lambda split: (split != "train", split == "test", split))
        short = [split for split in choices[1:] if 2 * sizes[split] < before[split]]
        new_splits[group] = min(short, key=lambda split: sizes[split] / before[split], default=choices[0])
        sizes[new_splits[group]] += shared[group].total()
    if empty := [split for split in before if not sizes[split]]:
        group = max(shared, key=lambda group: shared[group].total())
        examples = {found.pictures[i].split: found.pictures[i].name for i in np.flatnonzero(groups == group)}
        raise GolfSwingError(
            f"{where}: {fact} One group has {' and '.join(examples.values())}. With each group in one split, "
            f"nothing is left for {empty[0]}. Divide the set anew, or import it as it is with --keep-splits."
        )
    for picture, group in zip(found.pictures, groups.tolist(), strict=True):
        picture.split = new_splits.get(group, picture.split)
    changes = ", ".join(f"{split} from {count:,} to {sizes[split]:,}" for split, count in before.items())
    found.notes.append(
        f"{fact} Each group is now in one split ({changes} pictures), so scores cannot be compared with "
        f"those on the set's own splits, which --keep-splits keeps."
    )


def _original(picture: Picture) -> str:
    """The name of the picture of which this is Roboflow's copy, or nothing."""
    copy = ".rf." in picture.name and _ROBOFLOW_COPY.fullmatch(picture.name.rpartition("/")[2])
    return copy[1] if copy else ""


def _keys(picture: Picture) -> Iterator[Hashable]:
    if picture.clip:
        yield "subject", picture.clip[0]
    elif picture.video:
        yield "video", picture.video
    if original := _original(picture):
        yield "original", original


def _merged(groups: Ints, a: Ints, b: Ints) -> Ints:
    """Union-find: the groups once each pair is in one. A group's number is that of its first picture."""
    while (apart := groups[a] != groups[b]).any():
        a, b = a[apart], b[apart]
        np.minimum.at(groups, np.maximum(groups[a], groups[b]), np.minimum(groups[a], groups[b]))
        while (groups != groups[groups]).any():
            groups = groups[groups]
    return groups


def _descriptors(
    files: Files, pictures: Sequence[Picture], headers: Headers, chosen: Ints
) -> NDArray[np.float16]:
    """For each chosen picture, its thumbnail's detail (2, D). See `_in_halves`."""
    descriptors = np.zeros((len(chosen), 2, (_THUMBNAIL_PX - 2) ** 2 // 2), np.float16)

    def laplacian(index: int) -> NDArray[np.float32]:
        name, side_px = pictures[index].name, headers.stored_px[index].min()
        factor = max((n for n in _READ_SHRUNK if side_px >= 1.5 * n * _THUMBNAIL_PX), default=1)
        gray = cv2.imdecode(np.frombuffer(files.read(name), np.uint8), _READ_SHRUNK[factor])
        if gray is None:
            raise GolfSwingError(f"{files.where / name}: a damaged picture. Copy it again from its source.")
        inner = _without_border(np.asarray(gray, np.uint8))
        small = cv2.resize(inner, (_THUMBNAIL_PX, _THUMBNAIL_PX), interpolation=cv2.INTER_AREA)
        return np.asarray(cv2.Laplacian(small, cv2.CV_32F)[1:-1, 1:-1], np.float32)

    def describe(rows: slice) -> None:
        descriptors[rows] = _in_halves(np.array([laplacian(index) for index in chosen[rows]]))

    batches = [slice(start, start + 50) for start in range(0, len(chosen), 50)]
    each("Comparing pictures", describe, batches, None)
    return descriptors


def _without_border(gray: Bytes) -> Bytes:
    """The edges of plain bars would make any two padded pictures alike, and a padded copy unlike its own."""
    level = int(gray[0, 0])
    if abs(level - int(gray[-1, -1])) > _BORDER_NOISE / 2:
        return gray
    plain = cv2.inRange(gray, (level - _BORDER_NOISE,), (level + _BORDER_NOISE,))
    x, y, width, height = cv2.boundingRect(cv2.bitwise_not(plain))
    return gray[y : y + height, x : x + width] if min(width, height) >= _THUMBNAIL_PX / 2 else gray


def _in_halves(laplacians: NDArray[np.float32]) -> NDArray[np.float32]:
    """Each Laplacian as the half that a mirror keeps and the half whose sign it changes (N, 2, D).

    Together they have the length 1, so light and contrast do not count. A blank picture's are zero.
    """
    blank = np.square(laplacians).mean(axis=(1, 2)) < _LEAST_DETAIL**2
    # The root keeps a few strong edges from outweighing the rest of the picture.
    left, right = np.split(np.copysign(np.sqrt(np.abs(laplacians)), laplacians), 2, axis=2)
    halves = np.stack([left + right[..., ::-1], left - right[..., ::-1]], axis=1).reshape(len(left), 2, -1)
    lengths = np.linalg.norm(halves, axis=(1, 2))
    lengths[blank] = np.inf
    return np.asarray(halves / lengths[:, None, None], np.float32)


def _similar_pairs(descriptors: NDArray[np.float16]) -> Iterator[tuple[Ints, Ints, NDArray[np.float32]]]:
    """The pairs of rows that show the same scene, mirrored or not, with their correlations, in blocks."""
    for first in range(0, len(descriptors), _BLOCK):
        block = descriptors[first : first + _BLOCK].astype(np.float32)
        for second in range(first, len(descriptors), _BLOCK):
            other = descriptors[second : second + _BLOCK].astype(np.float32)
            correlation = block[:, 1] @ other[:, 1].T
            np.abs(correlation, out=correlation)
            correlation += block[:, 0] @ other[:, 0].T
            # Many times as quick as `np.nonzero` in two dimensions.
            a, b = np.divmod(np.flatnonzero(correlation >= _SAME_SCENE), correlation.shape[1])
            yield first + a, second + b, correlation[a, b]
