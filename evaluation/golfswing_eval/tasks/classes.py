"""Which class a submission's category numbers or names stand for."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from golfswing.arrays import Ints
from golfswing_schemas.errors import Problems, some, suggest
from golfswing_schemas.submission import Submission

#: A category as it stands in a submission, and the name of its class.
Meanings = dict[Any, str]


def categories_in(submission: Submission) -> list[Any]:
    """The distinct categories; [None] if the submission has rows and gives none."""
    if submission.category is None:
        return [None] if len(submission.id) else []
    return list(np.unique(submission.category).tolist())


def look_up(
    found: Sequence[Any], numbered: Mapping[int, str], names: Sequence[str], problems: Problems
) -> Meanings:
    """Each category's class among `names`: a number is looked up in `numbered`, a name in any letter case."""
    known = {name.casefold(): name for name in names}
    if "golfer" in known:
        known.setdefault("person", "golfer")  # The authors' name for it.
    meanings: Meanings = {}
    unknown = []
    for category in found:
        name = category if isinstance(category, str) else numbered.get(category)
        if category is None:
            problems.add(f"no category is given, and there are several classes: {some(names)}. Add it.")
        elif name is None:
            unknown.append(category)
        elif name.strip().casefold() in known:
            meanings[category] = known[name.strip().casefold()]
        else:
            problems.add(f"there is no class '{name}'. {suggest(name, names)}")
    if unknown:
        listed = some([f"{number} ({name})" for number, name in numbered.items()])
        example = ",".join(f"{number}={name}" for number, name in zip(found, names, strict=False))
        problems.add(
            f"category {some(unknown)} is unknown; expected {listed}. Renumber, or say what each number "
            f"stands for, as in --categories {example}."
        )
    return meanings


def indices(submission: Submission, meanings: Meanings, classes: Sequence[str]) -> Ints:
    """Each prediction's place in `classes`, or −1 if its class is not scored."""
    places = np.full(len(submission.id), -1)
    for category, name in meanings.items():
        if name in classes:
            rows = slice(None) if category is None else submission.category == category
            places[rows] = classes.index(name)
    return places


def in_file(
    submission: Submission, classes: dict[int, str], given: Mapping[int, str] | None, problems: Problems
) -> Ints:
    """`indices` against a COCO file, whose own numbering holds unless another is `given`."""
    found, names = categories_in(submission), list(classes.values())
    if found == [None] and len(names) == 1:
        return np.zeros(len(submission.id), np.int64)
    return indices(submission, look_up(found, given or classes, names, problems), names)
