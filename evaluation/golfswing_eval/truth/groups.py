"""The groups of rows that are also scored apart, such as each camera's."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from golfswing.arrays import Ints
from golfswing_schemas.manifest import ClipEntry, Manifest

SEEN, UNSEEN = "seen", "unseen"
# An imported set may have a subject for each picture, and a fact such as its video's address.
_MAX_MEMBERS, _MAX_FACT_VALUES = 100, 8


@dataclass(frozen=True, eq=False)
class Grouping:
    names: list[str]
    #: (rows,) Each row's place in `names`.
    member: Ints


def grouping(values: Sequence[Any] | Any) -> Grouping:
    """Rows grouped by their value, in alphabetical order."""
    names, member = np.unique(np.asarray(values, np.str_), return_inverse=True)
    return Grouping(names.tolist(), member)


def clip_groups(manifest: Manifest, clips: Sequence[ClipEntry], clip: Ints) -> dict[str, Grouping]:
    """By view, subject, camera and what the set says of its clips. `clip` is each row's place in `clips`.

    A view is seen if the split `train` has that camera. It is a group only where some are, and some not.
    """
    used, row_clip = np.unique(clip, return_inverse=True)
    clips = [clips[place] for place in used]
    trained = {one.camera for one in manifest.clips if one.split == "train"}
    views = [SEEN if one.camera in trained else UNSEEN for one in clips]
    columns: dict[str, Sequence[Any]] = {"view": views} if len(set(views)) > 1 else {}
    columns |= {"subject": [one.subject for one in clips], "camera": [one.camera for one in clips]}
    facts = [fact for one in clips for fact, value in one.facts.items() if not isinstance(value, float)]
    for fact in dict.fromkeys(facts):
        values = [_word(one.facts, fact) for one in clips]
        if 1 < len(set(values)) <= min(_MAX_FACT_VALUES, len(clips) - 1):
            columns.setdefault(fact, values)
    found = {key: grouping(values) for key, values in columns.items()}
    return {
        key: Grouping(one.names, one.member[row_clip])
        for key, one in found.items()
        if len(one.names) <= _MAX_MEMBERS
    }


def _word(facts: Mapping[str, Any], fact: str) -> str:
    value = facts.get(fact)
    if isinstance(value, bool):
        return "yes" if value else "no"
    return "unknown" if value is None else str(value)
