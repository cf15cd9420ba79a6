"""Reading a recipe, and checking that its parts agree before any recording is opened."""

from collections import Counter
from pathlib import Path

from golfswing.files.textfiles import read_toml
from golfswing_builders.recipe.splits import check_splits
from golfswing_schemas.base import validate
from golfswing_schemas.errors import Problems, suggest
from golfswing_schemas.manifest import NO_CAMERA
from golfswing_schemas.recipe import DEFAULT_SESSION, Recipe, Trial


def read_recipe(path: Path) -> Recipe:
    recipe = validate(Recipe, read_toml(path), path)
    problems = Problems()
    subjects = {trial.subject for trial in recipe.trials}
    check_splits(recipe_splits(recipe), subjects, problems)
    for subject in sorted(recipe.subjects.keys() - subjects):
        problems.add(f"[subjects.{subject}] has no trial. {suggest(subject, sorted(subjects))}")
    for (subject, name), count in Counter((trial.subject, trial.name) for trial in recipe.trials).items():
        if count > 1:
            problems.add(f"subject {subject} has {count} trials named '{name}'. Give each its own name.")
    for trial in recipe.trials:
        for problem in _trial_problems(recipe, trial):
            problems.add(f"{describe_trial(trial)}: {problem}")
    problems.raise_if_any(path)
    return recipe


def recipe_splits(recipe: Recipe) -> dict[str, tuple[str, ...]]:
    return recipe.splits or {"train": tuple(sorted({trial.subject for trial in recipe.trials}))}


def split_of(recipe: Recipe) -> dict[str, str]:
    """Each subject's split."""
    return {subject: split for split, subjects in recipe_splits(recipe).items() for subject in subjects}


def trial_cameras(recipe: Recipe, trial: Trial) -> list[str]:
    """The cameras that label a trial: those with a video of it or, if it has none, all of its session."""
    return sorted(set(trial.videos or recipe.session(trial.session).cameras) - set(trial.exclude))


def used_cameras(recipe: Recipe) -> dict[str, list[str]]:
    """By session, the cameras that label some trial."""
    used: dict[str, set[str]] = {}
    for trial in recipe.trials:
        used.setdefault(trial.session, set()).update(trial_cameras(recipe, trial))
    return {session: sorted(cameras) for session, cameras in sorted(used.items())}


def describe_trial(trial: Trial) -> str:
    return f"trial {trial.subject}/{trial.name}"


def _trial_problems(recipe: Recipe, trial: Trial) -> list[str]:
    if trial.session != DEFAULT_SESSION and trial.session not in recipe.sessions:
        return [f"there is no [sessions.{trial.session}]. {suggest(trial.session, recipe.sessions)}"]
    cameras = recipe.session(trial.session).cameras
    problems = [
        f"{key} names the unknown camera '{camera}'. {suggest(camera, cameras)}"
        for key in ("videos", "exclude")
        for camera in getattr(trial, key)
        if camera not in cameras
    ]
    problems += [
        f"{key} names '{camera}', which has no video in this trial. {suggest(camera, trial.videos)}"
        for key in ("offset_s", "near_s", "capture_fps", "accept")
        for camera in getattr(trial, key)
        if camera not in trial.videos
    ]
    problems += [
        f"camera {camera} has `hints`, which only solve = true uses. Add that, or remove them."
        for camera, settings in cameras.items()
        if settings.hints and not settings.solve
    ]
    if NO_CAMERA in cameras:
        problems.append(f"'{NO_CAMERA}' marks rows that have no camera. Give the camera another name.")
    has_cameras = recipe.cameras or any(session.cameras for session in recipe.sessions.values())
    if has_cameras and not trial_cameras(recipe, trial):
        problems.append("it has no camera. Name the trial's session, or exclude fewer.")
    return problems
