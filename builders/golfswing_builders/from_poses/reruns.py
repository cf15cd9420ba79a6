"""What `label` takes from the earlier versions of a release, and what it refuses to lose of the last.

A video is known by its content, so one that was renamed, or dropped and put back, keeps its split and its
corrections.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from golfswing.cli.console import tell
from golfswing.store.lineage import video_role
from golfswing.store.release import Release
from golfswing_builders.from_poses.corrections import corrected_clips
from golfswing_builders.from_poses.folder import (
    Key,
    Recording,
    Skipped,
    clip_name,
    with_other_views,
)
from golfswing_builders.from_poses.settings import LabelSettings
from golfswing_schemas.errors import GolfSwingError, some

#: These settings name subjects, so they are taken over subject by subject.
_BY_SUBJECT = ("splits", "height_m", "heights_m")
#: The inputs that `split` and `correct` add to those of the release that they start from.
LATER_INPUTS = ("release", "corrections")
#: The inputs that do not tell what made the labels.
_OTHER_INPUTS = ("trial/", "calibration/", *LATER_INPUTS)


def inherit(
    earlier: Release, settings: LabelSettings, about: Mapping[str, Any]
) -> tuple[LabelSettings, dict[str, Any]]:
    """The settings and the description, with whatever is not given as in an `earlier` version."""
    manifest, given = earlier.manifest, settings.model_dump(include=settings.model_fields_set)
    stored = manifest.source.recipe.get("label", {}) | {"faces": manifest.faces}
    taken = {key: stored[key] for key in stored if key not in (*given, *about, *_BY_SUBJECT, "name")}
    if told := [key for key, value in taken.items() if (key, value) != ("faces", "keep")]:
        tell(f"These are as in {manifest.key}: {', '.join(told)}.")
    options = {key: taken.pop(key) for key in LabelSettings.model_fields if key in taken}
    return LabelSettings.model_validate(options | given), taken | dict(about)


def released_videos(release: Release) -> dict[Key, str]:
    """The SHA-256 of each clip's video. It is empty for a release that `label` did not make."""
    inputs, labelled = release.manifest.source.inputs, "label" in release.manifest.source.recipe
    return {clip.key: inputs[video_role(clip.key)] for clip in release.clips() if labelled}


@dataclass(frozen=True, eq=False)
class Rerun:
    """An `earlier` version, beside the videos that the folder holds now."""

    earlier: Release
    recordings: Sequence[Recording]

    @cached_property
    def keys(self) -> dict[Key, Key]:
        """The present key of each released video that is still there."""
        present = {one.video.sha256: one.key for one in self.recordings}
        videos = released_videos(self.earlier)
        return {key: present[sha256] for key, sha256 in videos.items() if sha256 in present}

    @cached_property
    def split_of(self) -> dict[str, str]:
        """By the subjects' earlier names."""
        return {one: split for split, own in self.earlier.manifest.splits.items() for one in own}

    def heights_of(self, subject: str) -> set[float]:
        """The heights that were given for a present subject. There are several if names and videos differ.

        One whose videos are all in this subject's folder now was renamed, and passes its height on.
        """
        stored: dict[str, float] = self.earlier.manifest.source.recipe.get("label", {}).get("heights_m", {})
        moves = {(old[0], new[0]) for old, new in self.keys.items()}
        names = {subject}
        if (subject, subject) not in moves:
            names |= {name for name in stored if {new for old, new in moves if old == name} == {subject}}
        return {stored[name] for name in names if name in stored}

    @property
    def lost_corrections(self) -> list[str]:
        """The names of the corrected clips whose videos are gone or have changed."""
        return [clip_name(key) for key in corrected_clips(self.earlier) if key not in self.keys]

    def refuse_losses(self, source_inputs: Mapping[str, str], where: object, skipped: Skipped) -> None:
        """Refuse to drop videos or corrections, or to replace the labels by another model's or tool's."""
        manifest, there = self.earlier.manifest, {*self.keys, *(one.key for one in self.recordings)}
        if "label" not in manifest.source.recipe:
            fault = f"{manifest.key} was not made by `label`. Choose another --name"
        elif gone := [key for key in released_videos(self.earlier) if key not in there]:
            fault = f"it lacks videos of {manifest.key}: {some(map(clip_name, gone))}. Put them back"
        elif lost := self.lost_corrections:
            fault = f"videos that people corrected have changed: {some(lost)}. Put the originals back"
        elif source_inputs != {
            role: sha for role, sha in manifest.source.inputs.items() if not role.startswith(_OTHER_INPUTS)
        }:
            fault = (
                f"{manifest.key} was labelled with other weights or options, by "
                f"{some(model.name for model in manifest.label_models)}. Give the same --pose, or the same "
                "--keypoints, --layout and --made-by"
            )
        else:
            return
        causes = "".join(f"\n  - Skipped {line}" for line in skipped.lines())
        raise GolfSwingError(f"{where}: {fault}, or give a --version if the change is meant.{causes}")


def last_seen(reruns: Sequence[Rerun]) -> Iterator[tuple[Rerun, dict[Key, Key]]]:
    """Of `reruns`, the newest first, each that is the last to have some videos, with the `keys` of those."""
    seen: set[Key] = set()
    for rerun in reruns:
        if keys := {old: new for old, new in rerun.keys.items() if new not in seen}:
            seen.update(keys.values())
            yield rerun, keys


def earlier_splits(reruns: Sequence[Rerun]) -> dict[str, list[str]]:
    """The splits of the subjects that `reruns`, the newest first, know by their videos or else by name.

    A subject with videos of several splits gets the one that models have learnt the most from.
    """
    split_of = {subject: split for rerun in reversed(reruns) for subject, split in rerun.split_of.items()}
    of_videos: dict[str, set[str]] = {}
    for rerun, keys in last_seen(reruns):
        for old, new in keys.items():
            known = split_of if old[0] == new[0] else rerun.split_of
            of_videos.setdefault(new[0], set()).add(known[old[0]])
    for subject, splits in of_videos.items():
        split_of[subject] = min(splits, key=lambda split: (split != "train", split != "validation", split))
    return {split: [one for one in split_of if split_of[one] == split] for split in split_of.values()}


def with_heights(
    settings: LabelSettings, recordings: Sequence[Recording], reruns: Sequence[Rerun]
) -> LabelSettings:
    """With a height in `heights_m` for each subject with several views whose height is known."""
    heights_m = {}
    for subject in sorted({one.key[0] for one in with_other_views(recordings)}):
        if given := settings.heights_m.get(subject) or settings.height_m:
            heights_m[subject] = given
        elif earlier := next(filter(None, (rerun.heights_of(subject) for rerun in reruns)), None):
            if len(earlier) > 1:
                raise GolfSwingError(
                    f"{subject} has the videos of another subject now, and so could be "
                    f"{' or '.join(map(str, sorted(earlier)))} m tall. Give --height {subject}=METRES."
                )
            heights_m[subject] = earlier.pop()
    return settings.model_copy(update={"height_m": None, "heights_m": heights_m})
