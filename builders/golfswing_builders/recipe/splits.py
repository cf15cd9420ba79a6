"""The rule for splits: each subject is in exactly one."""

from collections.abc import Collection, Mapping, Sequence

from golfswing.store.protocols import UNIDENTIFIED
from golfswing_schemas.errors import Problems, suggest


def check_splits(splits: Mapping[str, Sequence[str]], subjects: Collection[str], problems: Problems) -> None:
    for split, members in splits.items():
        for subject in members:
            if subject not in subjects:
                problems.add(
                    f"split {split} names '{subject}', who has no trial. {suggest(subject, sorted(subjects))}"
                )
    for subject in sorted(subjects):
        homes = [split for split, members in splits.items() if subject in members]
        if not homes:
            problems.add(f"subject {subject} is in no split. Add them to one.")
        elif len(homes) > 1:
            problems.add(f"subject {subject} is in the splits {' and '.join(homes)}. Keep them in one.")


def check_unidentified(
    old: Mapping[str, Sequence[str]], new: Mapping[str, Sequence[str]], problems: Problems
) -> None:
    """An unidentified subject stays with all whom they could be, or is set aside in the split `unused`."""
    for members in (members for split, members in new.items() if split != "unused"):
        for subject in (subject for subject in members if subject.startswith(UNIDENTIFIED)):
            parted = [s for peers in old.values() if subject in peers for s in peers if s not in members]
            if parted:
                problems.add(
                    f"{subject} may be {' or '.join(parted)}, who would then be in two splits. "
                    f"Set those images aside with unused={subject}."
                )
