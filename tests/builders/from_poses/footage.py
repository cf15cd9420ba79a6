"""Folders of short videos, each with a pose file whose content is known."""

import cv2
import numpy as np

from golfswing_builders import LabelSettings, release_from_poses
from tests.builders.videos import write_video
from tests.golfswing.pose_files.swing import in_layout

SIZE, FRAMES = (240, 136), 12


def picture(seed, frame):
    """Blocks of gray, which no other frame or video has."""
    blocks = np.random.default_rng([seed, frame]).integers(30, 220, (4, 6), np.uint8)
    return cv2.cvtColor(cv2.resize(blocks, SIZE, interpolation=cv2.INTER_NEAREST), cv2.COLOR_GRAY2BGR)


def poses_of(seed, layout="golfpose"):
    """(12, points, 3): a stretch of a swing, which differs with the seed."""
    return in_layout(layout)[3 * seed :: 3][:FRAMES] * (0.5, 0.5, 1)


def add_video(folder, name, seed, poses=None, **encoding):
    path = folder / name
    path.parent.mkdir(parents=True, exist_ok=True)
    write_video(path, [picture(seed, frame) for frame in range(FRAMES)], rate=10, **encoding)
    np.save(path.with_suffix(".npy"), poses_of(seed) if poses is None else poses)
    return path


def build(folder, source=None, out=None, version=None, scheduler=None, **settings):
    return release_from_poses(
        folder,
        "range",
        keypoints=folder,
        source=source,
        settings=LabelSettings(**settings),
        out=out,
        version=version,
        scheduler=scheduler,
    )


def clips_of(release):
    return sorted((clip.subject, clip.trial, clip.camera) for clip in release.clips())
