"""Checks that a manifest agrees with itself and with the labels."""

from collections import Counter
from collections.abc import Sequence
from itertools import groupby

from golfswing.labels import Labels, clip_slices, take
from golfswing.store import layout
from golfswing_schemas.errors import GolfSwingError, Problems
from golfswing_schemas.manifest import ClipEntry, Manifest

_NAMES = ("subject", "trial", "camera", "session")
#: What `check_clips` needs of the labels.
CLIP_COLUMNS = (*_NAMES, "has_image")


def check_manifest(manifest: Manifest, source: object) -> None:
    """Refuse a manifest whose splits, clips and files disagree. `source` names it in the message."""
    problems, uses = Problems(), Counter(clip.shard for clip in manifest.clips)
    for split in manifest.splits:
        if (name := layout.table_path("poses", split)) not in manifest.files:
            problems.add(f"it has the split '{split}', and does not list {name}.")
    splits = [clip.split for clip in manifest.clips]
    if [split for split, _ in groupby(splits)] != list(manifest.splits):
        problems.add("its clips do not follow its splits.")
    for clip in manifest.clips:
        if clip.subject not in manifest.splits.get(clip.split, ()):
            problems.add(f"{clip.subject} has a clip in the split '{clip.split}', and is no member of it.")
        there = clip.shard in manifest.files or (clip.shard and manifest.pictures_on_demand)
        if (clip.images or clip.shard) and (not there or uses[clip.shard] > 1):
            problems.add(f"the clip {clip.subject}/{clip.trial}/{clip.camera} has no shard of its own.")
    problems.raise_if_any(f"{source} is damaged, and must be restored from a copy")


def check_clips(clips: Sequence[ClipEntry], labels: Labels, source: object) -> None:
    """`clips` and `labels` are those of one split."""
    listed = [(*(getattr(clip, name) for name in _NAMES), clip.rows, clip.images) for clip in clips]
    found = [
        (*(clip[name][0] for name in _NAMES), len(clip["has_image"]), clip["has_image"].sum())
        for clip in (take(labels, rows) for rows in clip_slices(labels))
    ]
    if listed != found:
        raise GolfSwingError(
            f"{source} is damaged: its clips are not those of the labels. Restore it from a copy."
        )
