"""Finding one recording in two splits by its content, so that a copy saved in another form is found too."""

from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np
from scipy.spatial import KDTree

from golfswing.arrays import Bytes, Floats
from golfswing_builders.video.frames import shrink
from golfswing_schemas.errors import Problems

#: Gray frames are shrunk to this size first. Shrunk in one go, a resized copy would give other thumbnails.
GRAY_PX = (64, 64)
_THUMBNAIL_PX = (12, 12)
#: In a copy, each pixel of a thumbnail is within this share of the picture's contrast. A lab's subjects may
#: wear like suits before one camera, so there it is strict. Phones' videos are compressed when shared.
LAB_TOLERANCE, PHONE_TOLERANCE = 0.06, 0.1
_PROBES = 64
_LEAST_MATCHES = 5
_LEAST_KEYPOINTS = 6


@dataclass(frozen=True, eq=False)
class Signature:
    """Numbers (T, D) for each moment of a recording, in units within which a copy agrees with it."""

    name: str
    split: str
    values: Floats
    #: What stands for its file, if that is known, and the frames of it that are used.
    file: Hashable
    frames: Iterable[int]


def mocap_signature(
    name: str, split: str, positions_m: Floats, file: Hashable = None, frames: Iterable[int] = ()
) -> Signature:
    """From keypoints (T, K, 3): each one's distance from their centre, which no choice of axes changes."""
    poses = positions_m[np.isfinite(positions_m[..., 0]).sum(axis=1) >= _LEAST_KEYPOINTS]
    distances = np.linalg.norm(poses - np.nanmean(poses, axis=1, keepdims=True), axis=-1)
    return Signature(name, split, np.nan_to_num(distances) / 0.002, file, frames)


def thumbnail(gray: Bytes) -> Bytes:
    """What stands for a gray frame in a video's signature."""
    return shrink(shrink(gray, GRAY_PX), _THUMBNAIL_PX)


def video_signature(
    name: str,
    split: str,
    thumbnails: Bytes,
    file: Hashable = None,
    frames: Iterable[int] = (),
    tolerance: float = LAB_TOLERANCE,
) -> Signature:
    """From each frame's `thumbnail` (T, H, W), without the brightness and contrast, which vary."""
    values = thumbnails.reshape(len(thumbnails), -1).astype(np.float64)
    values -= values.mean(axis=1, keepdims=True)
    values /= tolerance * np.maximum(values.std(axis=1, keepdims=True), 20)
    return Signature(name, split, values, file, frames)


def refuse_copies(signatures: Sequence[Signature], kind: str, problems: Problems) -> None:
    """Add a problem for each two recordings in different splits that are one. `kind` says what they are."""
    pairs = {tuple(sorted(pair)) for pair in (*_same_file(signatures), *find_copies(signatures))}
    for first, second in sorted(pairs):
        problems.add(
            f"{first} and {second} are the same {kind}, in different splits. Correct a path, keep them in "
            "one split, or give each its own range_s or prefix."
        )


def _same_file(signatures: Sequence[Signature]) -> Iterator[tuple[str, str]]:
    by_file: dict[Hashable, list[Signature]] = {}
    for signature in signatures:
        if signature.file:
            by_file.setdefault(signature.file, []).append(signature)
    for first, second in (pair for users in by_file.values() for pair in combinations(users, 2)):
        if first.split != second.split and not set(first.frames).isdisjoint(second.frames):
            yield first.name, second.name


def find_copies(signatures: Sequence[Signature]) -> Iterator[tuple[str, str]]:
    """The names of each two recordings in different splits that share some of their content."""
    signatures = [signature for signature in signatures if len(signature.values)]
    splits = {signature.split for signature in signatures}
    for split in splits if len(splits) > 1 else ():
        own = [signature for signature in signatures if signature.split == split]
        owners = np.repeat(np.arange(len(own)), [len(signature.values) for signature in own])
        tree = KDTree(np.concatenate([signature.values for signature in own]), balanced_tree=False)
        for other in (signature for signature in signatures if signature.split != split):
            probes = other.values[:: max(1, len(other.values) // _PROBES)]
            gaps, rows = tree.query(probes, p=np.inf, distance_upper_bound=1)
            probes, matched = probes[np.isfinite(gaps)], owners[rows[np.isfinite(gaps)]]
            for owner in np.unique(matched):
                # Two recordings of an empty room, or of a person at rest, are alike without being one.
                alike = probes[matched == owner]
                if len(alike) >= _LEAST_MATCHES and np.ptp(alike, axis=0).max() > 8:
                    yield own[owner].name, other.name
