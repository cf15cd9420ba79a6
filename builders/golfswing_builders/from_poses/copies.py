"""Noticing a video that is in the folder twice, though it was saved again, scaled or cut."""

from collections.abc import Iterator, Mapping

import numpy as np

from golfswing.arrays import Bytes, Floats
from golfswing_builders.from_poses.folder import Recording
from golfswing_builders.from_poses.labels import PosedVideo
from golfswing_builders.recipe.duplicates import PHONE_TOLERANCE, find_copies, video_signature

#: The frames in which two videos' poses are compared.
_PROBES = 128
#: In a copy, this share of the moving points lies this near, as a share of the longest travel.
_SAME_SHARE, _SAME_PLACE = 0.97, 0.02


def copies(
    posed: Mapping[Recording, PosedVideo], thumbnails: Mapping[Recording, Bytes]
) -> Iterator[tuple[Recording, Recording]]:
    """Pairs of recordings that show the same video, though saved differently.

    Videos of two subjects are compared by their pictures, which finds even a trimmed copy. One subject's
    swings look too alike for that, so there a copy must have as many frames, and the same poses.
    """
    by_name = {recording.name: recording for recording in posed}
    signatures = [
        video_signature(name, one.key[0], thumbnails[one], tolerance=PHONE_TOLERANCE)
        for name, one in by_name.items()
    ]
    for names in find_copies(signatures):
        yield by_name[names[0]], by_name[names[1]]
    alike: dict[tuple[str, int], list[PosedVideo]] = {}
    for one in posed.values():
        alike.setdefault((one.recording.key[0], len(one.video.times_s)), []).append(one)
    for group in alike.values():
        paths = np.array([_path(one) for one in group])
        for place, path in enumerate(paths):
            apart = np.linalg.norm(paths[place + 1 :] - path, axis=-1)
            travel = np.nan_to_num(np.linalg.norm(np.fmax.reduce(path) - np.fmin.reduce(path), axis=-1))
            # Two swings differ most where the points move most.
            apart = apart[:, :, travel >= travel.max() / 2] / max(travel.max(), 1e-9)
            shared, near = (mask.sum(axis=(1, 2)) for mask in (np.isfinite(apart), apart < _SAME_PLACE))
            for later in np.flatnonzero((shared >= _PROBES / 2) & (near >= _SAME_SHARE * shared)):
                yield group[place].recording, group[place + 1 + later].recording


def _path(posed: PosedVideo) -> Floats:
    """The found points (`_PROBES`, K, 2), as shares of the picture, in frames that cover the whole video."""
    poses = posed.poses
    rows = np.linspace(0, len(poses.points) - 1, _PROBES).round().astype(int)
    return np.where(poses.found[rows, :, None], (poses.points[rows] + 0.5) / posed.video.size_px, np.nan)
