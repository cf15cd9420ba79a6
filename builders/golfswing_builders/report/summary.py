"""What every report opens with: its verdict, a few labelled pictures, and how much is labelled."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from golfswing.labels import Labels, describe_checks, from_table
from golfswing.sharing.statements import about_contents, about_faces, who_labelled
from golfswing.store.release import Release
from golfswing.view.overlay import representative_rows, tile
from golfswing.view.pages import picture_uri
from golfswing.view.trial import in_pictures, read_clips
from golfswing_schemas.manifest import NO_CAMERA
from golfswing_schemas.skeleton import Provenance, Visibility

_EXAMPLES, _EXAMPLE_PX = 6, 340
_TRIALS_SHOWN = 50


@dataclass(frozen=True)
class Verdict:
    headline: str
    #: "good", "bad", or nothing where the labels were not tested.
    style: str
    details: list[str]


@dataclass
class Counts:
    #: A row for each split, a count for each class, and a row for each keypoint.
    splits: list[dict[str, Any]]
    boxes: dict[str, int]
    keypoints: list[dict[str, Any]] = field(default_factory=list)
    #: Of a model's labels: the clips with the smallest share of labelled points.
    sparsest: list[dict[str, Any]] = field(default_factory=list)
    #: The share of all points that have a label, and of those that were filled.
    labelled: float = 0
    filled: float = 0


def verdict(release: Release, counts: Counts) -> Verdict:
    """How far the labels can be trusted. What was not tested is not called passed."""
    manifest, share = release.manifest, f"{100 * counts.labelled:.1f}% of the points have a label"
    details = [who_labelled(manifest), f"It has {about_contents(release)}.", about_faces(release) or ""]
    if manifest.labelled_by == "people":
        return Verdict("People's labels, taken as given. Check them in the pictures below.", "", details)
    if manifest.labelled_by == "model":
        held = f": {share}" if manifest.skeleton.keypoints else ""
        return Verdict(
            f"Model-labelled{held}. Some will be wrong, so check them in the pictures.", "", details
        )
    checks = Counter[str](clip.check for clip in manifest.clips if clip.check)
    details.append(f"{share}, and {100 * counts.filled:.1f}% were filled in gaps.")
    if all(clip.camera == NO_CAMERA for clip in manifest.clips):
        return Verdict("Motion alone: there are no pictures to check the labels against.", "", details)
    if not checks:
        return Verdict(describe_checks(release.arrays(columns=["check"])["check"]), "", details)
    if left_out := sum(clip.left_out for clip in manifest.clips):
        details.append(f"Frames that failed the checks, and have no picture: {left_out:,}.")
    headline = f"The pictures confirm the labels in {checks['passed']:,} of {checks.total():,} clips."
    faults = {"unchecked": "Could not be checked", "accepted": "Failed, but accepted by the recipe"}
    headline += "".join(f" {words}: {checks[kind]:,}." for kind, words in faults.items() if checks[kind])
    return Verdict(headline, "good" if checks["passed"] == checks.total() else "bad", details)


def example_pictures(release: Release) -> list[dict[str, str]]:
    """From clips all through the release. A clip with no picture gives its figure alone."""
    entries = [clip for clip in release.clips() if clip.images] or release.clips()
    if not release.skeleton.parts and not entries[0].images:
        return []
    # With events alone, there is nothing to draw: one swing's events are shown.
    count = min(len(entries), _EXAMPLES) if release.skeleton.parts else 1
    chosen = [entries[index] for index in np.linspace(0, len(entries) - 1, count).round().astype(int)]
    clips = in_pictures(read_clips(release, chosen))
    examples, drawn = {}, not release.manifest.pictures_on_demand
    for number in range(_EXAMPLES):
        clip = clips[number * len(clips) // _EXAMPLES]
        row = int(representative_rows(clip, _EXAMPLES)[number])
        name = f"{clip.entry.subject}/{clip.entry.trial}, {clip.view}, frame {clip.labels['frame'][row]}"
        caption = f"{name}: {clip.events[row].replace('_', ' ')}" if row in clip.events else name
        examples[caption] = picture_uri(tile(clip, row, _EXAMPLE_PX, with_picture=drawn))
    return [{"caption": caption, "picture": picture} for caption, picture in examples.items()]


def count_labels(release: Release) -> Counts:
    """Reads a few thousand rows at a time, so that its memory does not grow with the release."""
    skeleton = release.skeleton
    counts = Counts(_split_rows(release), dict.fromkeys(skeleton.classes, 0))
    known, hidden = np.zeros((2, len(skeleton.keypoints)))
    filled, total, shares = 0, 0, []
    for config, rows in _row_groups(release):
        for part in skeleton.classes:
            counts.boxes[part] += int(np.isfinite(rows[f"area_{part}"]).sum())
        if skeleton.keypoints:
            provenance = rows["provenance"]
            total += len(provenance)
            known += (provenance > 0).sum(axis=0)
            hidden += (rows["visibility"] == Visibility.HIDDEN).sum(axis=0)
            filled += int(np.isin(provenance, (Provenance.RIGID, Provenance.INTERPOLATED)).sum())
            if config == "poses":
                shares.append((provenance > 0).mean(axis=1))
    if not total:
        return counts
    counts.labelled, counts.filled = known.mean() / total, filled / (total * len(known))
    counts.keypoints = [
        {"name": name, "labelled": known[k] / total, "hidden": hidden[k] / total}
        for k, name in enumerate(skeleton.keypoints)
    ]
    if release.manifest.labelled_by == "model":
        entries = release.clips()
        by_clip = np.split(np.concatenate(shares), np.cumsum([clip.rows for clip in entries])[:-1])
        clips = [
            {"entry": entry, "labelled": own.mean()} for entry, own in zip(entries, by_clip, strict=True)
        ]
        counts.sparsest = sorted(clips, key=lambda row: row["labelled"])[:_TRIALS_SHOWN]
    return counts


def _split_rows(release: Release) -> list[dict[str, Any]]:
    swings = Counter(release.table("swings", columns=["subject"])["subject"].to_pylist())
    return [
        {
            "name": split,
            "Subjects": len(subjects),
            **dict(zip(("Clips", "Frames", "Pictures"), release.counts(split), strict=True)),
            "Swings": sum(swings[subject] for subject in subjects),
        }
        for split, subjects in release.manifest.splits.items()
    ]


def _row_groups(release: Release) -> Iterator[tuple[str, Labels]]:
    """The columns that are counted, each time with the name of their table."""
    columns = [f"area_{part}" for part in release.skeleton.classes]
    if release.skeleton.keypoints:
        columns += ["provenance", "visibility"]
    if not columns:
        return
    for config in ("poses", "others"):
        for split in release.manifest.splits:
            for name in release.table_files(config, split):
                yield from ((config, from_table(rows)) for rows in release.row_groups(name, columns))
