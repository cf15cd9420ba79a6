"""What `label` takes from the last version of a release, and what it refuses to lose of it.

A video is known by its content, so one that was renamed keeps its subject's split and its corrections.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from golfswing.cli.console import tell
from golfswing.store.release import Release
from golfswing_builders.from_poses.corrections import corrected_clips
from golfswing_builders.from_poses.folder import Key, Recording, clip_name, video_role, with_other_views
from golfswing_builders.from_poses.settings import LabelSettings
from golfswing_schemas.errors import GolfSwingError, some

#: These settings name subjects, so they are taken over subject by subject.
_BY_SUBJECT = ("splits", "height_m", "heights_m")
#: The inputs that do not tell what made the labels.
_OTHER_INPUTS = ("trial/", "calibration/", "release", "corrections")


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

    @property
    def splits(self) -> dict[str, list[str]]:
        """The earlier splits, with subjects under their new names too. One that joins several trains."""
        split_of = {one: split for split, own in self.earlier.manifest.splits.items() for one in own}
        for old, new in sorted(self.keys.items(), key=lambda pair: split_of[pair[0][0]] != "train"):
            split_of.setdefault(new[0], split_of[old[0]])
        return {split: [one for one in split_of if split_of[one] == split] for split in split_of.values()}

    @property
    def heights_m(self) -> dict[str, float]:
        """The heights that were given, by the subjects' present names."""
        stored: dict[str, float] = self.earlier.manifest.source.recipe.get("label", {}).get("heights_m", {})
        return {new[0]: stored[old[0]] for old, new in self.keys.items() if old[0] in stored} | stored

    @property
    def lost_corrections(self) -> list[str]:
        """The names of the corrected clips whose videos are gone or have changed."""
        return [clip_name(key) for key in corrected_clips(self.earlier) if key not in self.keys]

    def refuse_losses(self, source_inputs: Mapping[str, str], where: object) -> None:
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
        raise GolfSwingError(f"{where}: {fault}, or give a --version if the change is meant.")


def with_heights(
    settings: LabelSettings, recordings: Sequence[Recording], rerun: Rerun | None
) -> LabelSettings:
    """With a height in `heights_m` for each subject with several views whose height is known."""
    earlier = rerun.heights_m if rerun else {}
    heights_m = {
        subject: settings.heights_m.get(subject) or settings.height_m or earlier.get(subject)
        for subject in sorted({one.key[0] for one in with_other_views(recordings)})
    }
    known = {subject: height_m for subject, height_m in heights_m.items() if height_m}
    return settings.model_copy(update={"height_m": None, "heights_m": known})
