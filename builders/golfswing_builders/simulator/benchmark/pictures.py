"""Draws the pictures of `golfswing-sim` when they are first wanted."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import lru_cache, partial
from pathlib import Path

import numpy as np

from golfswing import home
from golfswing.files.atomic import replacing
from golfswing.geometry.projection import project
from golfswing.labels import Labels, clip_slices, take
from golfswing.store.release import Release
from golfswing.store.resolve import open_folder
from golfswing_builders.jobs.threads import run_on_threads
from golfswing_builders.simulator.benchmark.subjects import draw_take
from golfswing_builders.simulator.motion.markers import true_keypoints
from golfswing_builders.simulator.motion.swing import Swing
from golfswing_builders.simulator.plan import THREADS
from golfswing_builders.simulator.render.filming import render_frames
from golfswing_builders.video.pictures import encode_jpeg
from golfswing_builders.writing.content import LabelledClip
from golfswing_builders.writing.tables import write_shard
from golfswing_schemas.camera import Camera
from golfswing_schemas.errors import GolfSwingError
from golfswing_schemas.manifest import ClipEntry

#: No label is farther than this from where its point is drawn.
TOLERANCE_PX = 1.0
_JPEG_QUALITY = 70


def draw_pictures(release: Release, clips: Sequence[ClipEntry]) -> None:
    """Write the shards of clips of `golfswing-sim`, or of a new split of it. An entry point names this."""
    labels = _labels_with_pictures(release.folder, release.manifest.fingerprint)
    drawn = _drawn_for_parent(release)

    def draw(clip: ClipEntry) -> None:
        shard = release.folder / str(clip.shard)
        shard.parent.mkdir(parents=True, exist_ok=True)
        own, camera = labels[clip.shard], release.camera(clip.session, clip.camera)
        if earlier := drawn.get((clip.subject, clip.camera)):
            with suppress(OSError, GolfSwingError):  # It may be on another disk, or damaged.
                shard.hardlink_to(earlier())
                return
        with replacing(shard) as staged:
            write_shard(LabelledClip(own, lambda: _jpegs(release, own, camera)), staged, release.skeleton)

    if len(clips) == 1:  # A loader asks for hundreds of clips in turn, and each takes under a second.
        draw(clips[0])
    else:
        run_on_threads(
            "Drawing pictures", draw, clips, [clip.images for clip in clips], lambda *_: None, THREADS
        )


def _drawn_for_parent(release: Release) -> dict[tuple[str, str], Callable[[], Path]]:
    """For a new split of the benchmark: the shards that the benchmark has drawn, which it can share."""
    first = release.manifest.lineage[-1]
    folder = home.release_folder(first.name, first.version)
    if not release.manifest.parents or not home.is_release(folder):
        return {}
    parent = open_folder(folder)
    clips = parent.clips() if parent.manifest.fingerprint == first.fingerprint else []
    return {
        (c.subject, c.camera): partial(parent.file, c.shard)
        for c in clips
        if c.shard and (folder / c.shard).exists()
    }


@lru_cache(maxsize=1)
def _labels_with_pictures(folder: Path, fingerprint: str) -> dict[str | None, Labels]:
    """By shard. Reading them takes about as long as drawing a clip, so they are kept."""
    release, labels = open_folder(folder), {}
    for split in release.splits:
        rows = release.arrays(split)
        for clip, own in zip(release.clips(split), clip_slices(rows), strict=True):
            labels[clip.shard] = take(take(rows, own), rows["has_image"][own])
    return labels


def misfits_px(swing: Swing, camera: Camera, labels: Labels) -> np.ndarray:
    """Return the distance (T, 22) of each label from where that point of the swing is drawn, or NaN."""
    drawn, _ = project(camera, true_keypoints(swing, labels["time_s"]))
    return np.asarray(np.linalg.norm(labels["keypoints_2d"] - drawn, axis=-1))


def _jpegs(release: Release, shown: Labels, camera: Camera) -> Iterator[bytes]:
    subject = str(shown["subject"][0])
    scene = draw_take(subject)
    # The swing comes from a seed, and numpy does not promise the same random numbers for ever.
    if np.nanmax(misfits_px(scene.swing, camera, shown)) > TOLERANCE_PX:
        raise GolfSwingError(
            f"The pictures of {release.manifest.identity} cannot be drawn here: this simulator's {subject} "
            f"does not move as the labels do. Install {release.manifest.built_with} and the numpy of its "
            "time, or copy the release's folder from someone who has its pictures."
        )
    pictures = render_frames(
        scene.swing,
        camera,
        shown["time_s"],
        exposure_ms=scene.exposure_ms,
        bystander=scene.bystander,
        place=scene.place,
        seed=(*scene.place_seed, *str(shown["camera"][0]).encode()),
    )
    return (encode_jpeg(picture, _JPEG_QUALITY) for picture in pictures)
