"""Who is trained on, and who decides which epoch is kept. The test split is never read."""

from collections.abc import Sequence

from golfswing.store.release import Release
from golfswing_baselines.data.frames import Frames
from golfswing_schemas.errors import GolfSwingError, Problems, suggest


def divide(release: Release, hold_out: Sequence[str], keep_last: bool) -> tuple[Frames, Frames | None]:
    """The frames to train on, and those to validate on; None if the last epoch is to be kept."""
    train = Frames.of(release, "train")
    if not len(train):
        raise GolfSwingError(f"{release.manifest.identity} has no frames in its split 'train'.")
    if hold_out and keep_last:
        raise GolfSwingError("--hold-out is for choosing an epoch, and --keep-last chooses none. Give one.")
    if not hold_out:
        validates = not keep_last and release.manifest.splits.get("validation")
        return train, Frames.of(release, "validation") if validates else None
    problems = Problems()
    for subject in sorted(set(hold_out) - set(train.subjects)):
        problems.add(f"'{subject}' is no subject of the split 'train'. {suggest(subject, train.subjects)}")
    if not (rest := set(train.subjects) - set(hold_out)):
        problems.add("nobody would be left to train on.")
    problems.raise_if_any(f"Cannot hold out from {release.manifest.identity}")
    return train.of_subjects(rest), train.of_subjects(hold_out)
