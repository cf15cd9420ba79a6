"""The rule for splits: each subject is in exactly one."""

from collections.abc import Collection, Mapping, Sequence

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
