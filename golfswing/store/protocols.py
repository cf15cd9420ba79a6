"""Named ways to divide a release's clips into splits.

No protocol puts a golfer in two splits, except "fold", which is a public set's own division.
"""

import re
from collections import Counter
from collections.abc import Sequence

import pyarrow as pa

from golfswing.cli.console import tell_once
from golfswing.labels import clip_keys
from golfswing_schemas.errors import GolfSwingError, some, suggest
from golfswing_schemas.manifest import NO_CAMERA, ClipEntry, Manifest

PROTOCOLS = ("cross-subject", "cross-view", "one-camera", "leave-one-out", "fold")
#: Starts the name of an imported subject who could be any of the others in the same split.
UNIDENTIFIED = "unknown-"

_HELD_OUT = re.compile(r"The camera (\S+) is in the test split alone\.")
_SPEAKS_OF_SPLITS = re.compile(r"\b(splits?|train|validation|test)\b")


def fold_names(manifest: Manifest, kind: str) -> list[str]:
    """Every protocol of a kind that a release has, such as "one-camera=front" and "one-camera=side"."""
    if kind not in PROTOCOLS:
        raise GolfSwingError(f"There is no protocol '{kind}'. {suggest(kind, PROTOCOLS)}")
    if kind == "cross-subject":
        return [kind]
    if kind == "fold":
        if not (folds := sorted({clip.fold for clip in manifest.clips if clip.fold})):
            raise GolfSwingError(f"{manifest.identity} has no folds of its own. Try leave-one-out.")
        return [f"fold={fold}" for fold in folds]
    if kind == "leave-one-out":
        choices = {clip.subject for clip in manifest.clips if _is_identified(clip)}
    else:
        choices = {clip.camera for clip in manifest.clips if kind == "one-camera" or clip.split == "test"}
    if not choices:
        raise GolfSwingError(f"{manifest.identity} has no golfer to test {kind} on.")
    return [f"{kind}={choice}" for choice in sorted(choices)]


def apply_protocol(manifest: Manifest, protocol: str) -> Manifest:
    """The manifest with the splits and clips of a protocol, which is written KIND or KIND=CHOICE."""
    kind, _, choice = (word.strip() for word in protocol.partition("="))
    kind = kind.lower().replace("_", "-")
    known = fold_names(manifest, kind)
    if not choice and kind == "cross-view":  # The release may have a camera that it keeps out of training.
        trained = {f"{kind}={clip.camera}" for clip in manifest.clips if clip.split == "train"}
        known = [name for name in known if name not in trained] or known
    name = f"{kind}={choice}" if choice else kind
    if not choice and len(known) == 1:
        name = known[0]
    if name not in known:
        hint = suggest(name, known) if choice else f"Say which, as in '{known[0]}'."
        if choice and manifest.partial_note:  # The whole set may have it, so this is no slip of the pen.
            hint = f"{manifest.partial_note} Its clips give only {some(known)}."
        raise GolfSwingError(f"{manifest.identity} has no protocol '{name}'. {hint}")

    splits: dict[str, list[ClipEntry]] = {split: [] for split in (*manifest.splits, "train", "test")}
    for clip in manifest.clips:
        if split := _split_under(kind, name.partition("=")[2], clip):
            splits[split].append(clip.model_copy(update={"split": split}))
    if kind != "one-camera" and (empty := [split for split in ("train", "test") if not splits[split]]):
        lack = f"{manifest.identity} has no clips left for '{empty[0]}' under {name}."
        raise GolfSwingError(f"{lack} {manifest.partial_note}".strip())
    if kind == "cross-subject":
        return manifest
    members = {split: tuple(sorted({c.subject for c in clips})) for split, clips in splits.items() if clips}
    clips = tuple(clip for split in members for clip in splits[split])
    if cameras := ", ".join(cameras_new_to_training(manifest, clips)):
        tell_once(
            f"{kind} trains on clips of the camera {cameras}, which the splits of {manifest.key} keep out "
            "of training. Its scores say nothing of an unseen view."
        )
    notes = tuple(notes_for_splits(manifest, clips))
    if both := len(set(members.get("train", ())) & set(members.get("test", ()))):
        notes += (f"{name} is the set's own division. Subjects who are in both train and test: {both}.",)
    return manifest.model_copy(update={"protocol": name, "splits": members, "clips": clips, "notes": notes})


def cameras_new_to_training(manifest: Manifest, clips: Sequence[ClipEntry]) -> dict[str, int]:
    """The cameras that the release keeps out of `train` and `clips` do not, with their clips there."""
    before = {clip.camera for clip in manifest.clips if clip.split == "train"}
    after = Counter(clip.camera for clip in clips if clip.split == "train" and clip.camera != NO_CAMERA)
    return {camera: count for camera, count in after.items() if before and camera not in before}


def notes_for_splits(manifest: Manifest, clips: Sequence[ClipEntry]) -> list[str]:
    """A release's notes, made true for the splits that `clips` are in."""
    notes = []
    for note in manifest.notes:
        if held_out := _HELD_OUT.fullmatch(note):
            if {clip.split for clip in clips if clip.camera == held_out[1]} == {"test"}:
                notes.append(note)
        elif _SPEAKS_OF_SPLITS.search(note) and not note.startswith(("Of the splits of ", "Made from ")):
            notes.append(f"Of the splits of {manifest.key}: {note}")
        else:
            notes.append(note)
    for camera, count in cameras_new_to_training(manifest, clips).items():
        notes.append(f"The camera {camera} is no longer an unseen view: train has {count} of its clips.")
    return notes


def rows_of_clips(rows: pa.Table, clips: Sequence[ClipEntry]) -> pa.Table:
    """The rows of any table that belong to these clips. A swing belongs to each clip of its trial."""
    names = [name for name in ("subject", "trial", "camera") if name in rows.column_names]
    wanted = {tuple(getattr(clip, name) for name in names) for clip in clips}
    keys, of_row = clip_keys(rows, names)
    return rows.filter(pa.array([key in wanted for key in keys], pa.bool_()).take(of_row))


def _split_under(kind: str, choice: str, clip: ClipEntry) -> str | None:
    """A clip's split under the protocol KIND=CHOICE, or None if it is left out."""
    if kind == "cross-view":
        return clip.split if (clip.camera == choice) == (clip.split == "test") else None
    if kind == "one-camera":
        return clip.split if clip.camera == choice else None
    if kind == "fold" and clip.fold:
        return "test" if str(clip.fold) == choice else "train"
    if kind == "leave-one-out" and _is_identified(clip):
        if clip.subject == choice:
            return "test"
        return "train" if clip.split == "test" else clip.split
    return clip.split if kind == "cross-subject" else None


def _is_identified(clip: ClipEntry) -> bool:
    return not clip.subject.startswith(UNIDENTIFIED)
