"""Named ways to divide a release's clips into splits. No golfer is ever in two splits of one."""

from collections.abc import Callable, Sequence

import pyarrow as pa

from golfswing.labels import clip_keys
from golfswing_schemas.errors import GolfSwingError, suggest
from golfswing_schemas.manifest import ClipEntry, Manifest

PROTOCOLS = ("cross-subject", "cross-view", "one-camera", "leave-one-out")
#: Starts the name of an imported subject who could be any of the others in the same split.
UNIDENTIFIED = "unknown-"

#: Gives a clip's split, or None to leave it out.
_Rule = Callable[[ClipEntry], str | None]


def fold_names(manifest: Manifest, kind: str) -> list[str]:
    """Every protocol of a kind that a release has, such as "one-camera=front" and "one-camera=side"."""
    if kind not in PROTOCOLS:
        raise GolfSwingError(f"There is no protocol '{kind}'. {suggest(kind, PROTOCOLS)}")
    if kind == "cross-subject":
        return [kind]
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
    name = f"{kind}={choice}" if choice else known[0] if len(known) == 1 else kind
    if name not in known:
        hint = suggest(name, known) if choice else f"Say which, as in '{known[0]}'."
        raise GolfSwingError(f"{manifest.identity} has no protocol '{name}'. {hint}")

    rule = _rule(kind, name.partition("=")[2])
    splits: dict[str, list[ClipEntry]] = {split: [] for split in (*manifest.splits, "train", "test")}
    for clip in manifest.clips:
        if split := rule(clip):
            splits[split].append(clip.model_copy(update={"split": split}))
    if kind != "one-camera" and (empty := [split for split in ("train", "test") if not splits[split]]):
        raise GolfSwingError(f"{manifest.identity} has no clips left for '{empty[0]}' under {name}.")
    if kind == "cross-subject":
        return manifest
    members = {split: tuple(sorted({c.subject for c in clips})) for split, clips in splits.items() if clips}
    clips = tuple(clip for split in members for clip in splits[split])
    return manifest.model_copy(update={"protocol": name, "splits": members, "clips": clips})


def rows_of_clips(rows: pa.Table, clips: Sequence[ClipEntry]) -> pa.Table:
    """The rows of any table that belong to these clips. A swing belongs to each clip of its trial."""
    names = [name for name in ("subject", "trial", "camera") if name in rows.column_names]
    wanted = {tuple(getattr(clip, name) for name in names) for clip in clips}
    keys, of_row = clip_keys(rows, names)
    return rows.filter(pa.array([key in wanted for key in keys], pa.bool_()).take(of_row))


def _rule(kind: str, choice: str) -> _Rule:
    def cross_view(clip: ClipEntry) -> str | None:
        return clip.split if (clip.camera == choice) == (clip.split == "test") else None

    def one_camera(clip: ClipEntry) -> str | None:
        return clip.split if clip.camera == choice else None

    def leave_one_out(clip: ClipEntry) -> str | None:
        if not _is_identified(clip):
            return None
        return "test" if clip.subject == choice else "train" if clip.split == "test" else clip.split

    rules = {"cross-view": cross_view, "one-camera": one_camera, "leave-one-out": leave_one_out}
    return rules.get(kind, lambda clip: clip.split)


def _is_identified(clip: ClipEntry) -> bool:
    return not clip.subject.startswith(UNIDENTIFIED)
