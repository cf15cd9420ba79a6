"""The number of a release's next version, and the splits of its subjects."""

import hashlib
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path

from golfswing.store.release import Release
from golfswing_builders.from_poses.folder import NO_SUBJECT

FIRST_VERSION = "1.0.0"
#: One subject in this many is tested, if the splits are not given.
_TESTED = 5


def next_version(versions: Sequence[Release], out: Path | None) -> str:
    """The version of the release in `out`, or of a draft that is to be replaced, or else a new highest."""
    for release in versions:
        if out and release.folder == out.resolve():
            return release.manifest.version
    if not versions:
        return FIRST_VERSION
    last = versions[-1].manifest
    major, minor, _ = last.version.split(".")
    return last.version if last.draft else f"{major}.{int(minor) + 1}.0"


def choose_splits(
    subjects: Collection[str], asked: Mapping[str, Sequence[str]], earlier: Mapping[str, Sequence[str]]
) -> dict[str, list[str]]:
    """Each subject goes where it is `asked` to, or else stays where it was `earlier`.

    New subjects train. With no splits asked for, some of them go to `test`, until it has one subject in
    five. None does if there are videos of no known subject, which could show the same person.
    """
    split_of = {one: split for given in (earlier, asked) for split, own in given.items() for one in own}
    split_of = {subject: split for subject, split in split_of.items() if subject in subjects}
    new = sorted(set(subjects) - set(split_of), key=lambda name: hashlib.sha256(name.encode()).digest())
    wanted = 0 if asked or NO_SUBJECT in subjects or len(subjects) < 2 else max(1, len(subjects) // _TESTED)
    lacking = wanted - list(split_of.values()).count("test")
    split_of |= {subject: "test" if place < lacking else "train" for place, subject in enumerate(new)}
    order = dict.fromkeys(["train", "validation", "test", *sorted(split_of.values())])
    splits = {split: sorted(one for one, own in split_of.items() if own == split) for split in order}
    return {split: members for split, members in splits.items() if members}
