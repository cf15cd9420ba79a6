"""A recipe's input files, named by role and hash. A lab's file names hold people's names, so none is kept."""

import hashlib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from golfswing.files.textfiles import require_file
from golfswing.skeletons import read_skeleton
from golfswing_builders.calibration.rig import calibration_inputs
from golfswing_builders.jobs.job import HashedFile, hash_file
from golfswing_builders.jobs.threads import each
from golfswing_builders.motion.keypoints import BUILT_IN, marker_set_file
from golfswing_builders.recipe.read import describe_trial, trial_cameras, used_cameras
from golfswing_builders.video.pictures import list_pictures
from golfswing_schemas.errors import Problems
from golfswing_schemas.manifest import Source
from golfswing_schemas.recipe import Recipe, Trial
from golfswing_schemas.skeleton import SKELETONS, Skeleton

_WITHHELD = "(see inputs)"


@dataclass(frozen=True, eq=False)
class Inputs:
    """A recipe, and all that it names."""

    recipe: Recipe
    path: Path
    skeleton: Skeleton
    files: dict[Path, HashedFile]
    source: Source

    @property
    def folder(self) -> Path:
        return self.path.parent


def hash_inputs(recipe: Recipe, recipe_path: Path, workers: int | None) -> Inputs:
    """Find and hash the recipe's files. All that are missing are told at once."""
    skeleton = read_skeleton(recipe.skeleton, recipe_path.parent)
    paths = _input_paths(recipe, recipe_path)
    distinct = sorted(set(paths.values()))
    files = dict(zip(distinct, each("Hashing inputs", hash_file, distinct, workers), strict=True))
    inputs = {role: files[path].sha256 for role, path in paths.items()}
    for trial in recipe.trials:
        if trial.prefix:
            # Often a person's name. Hashed along with the private recording, it cannot be found by guessing.
            salted = repr(trial.prefix).encode() + paths[f"{_role(trial)}/mocap"].read_bytes()
            inputs[f"{_role(trial)}/prefix"] = hashlib.sha256(salted).hexdigest()
    stored = _without_paths(recipe)
    if skeleton.name not in SKELETONS:
        _withhold(stored, "skeleton")
        inputs["skeleton"] = hashlib.sha256(skeleton.model_dump_json().encode()).hexdigest()
    elif "skeleton" in stored:
        stored["skeleton"] = skeleton.name
    source = Source(recipe=stored, inputs=dict(sorted(inputs.items())))
    return Inputs(recipe, recipe_path, skeleton, files, source)


def _role(trial: Trial) -> str:
    return f"trial/{trial.subject}/{trial.name}"


def _input_paths(recipe: Recipe, recipe_path: Path) -> dict[str, Path]:
    folder, problems, paths = recipe_path.parent, Problems(), {}
    for name, cameras in used_cameras(recipe).items():
        session = recipe.session(name)
        if session.mocap.marker_set:
            with problems.catching():
                paths[f"session/{name}/marker_set"] = marker_set_file(session.mocap.marker_set, folder)
        for camera in cameras:
            with problems.catching(f"camera {camera}"):
                files = calibration_inputs(session.cameras[camera], folder)
                if hints := session.cameras[camera].hints:
                    require_file(folder / hints)
                    files["hints"] = folder / hints
                paths |= {f"session/{name}/camera/{camera}/{role}": path for role, path in files.items()}
    for trial in recipe.trials:
        files = {"mocap": folder / trial.mocap}
        if trial.videos:
            files |= {f"video/{name}": folder / trial.videos[name] for name in trial_cameras(recipe, trial)}
        for role, path in files.items():
            with problems.catching(describe_trial(trial)):
                if role != "mocap" and path.is_dir():
                    list_pictures(path)
                else:
                    require_file(path)
                paths[f"{_role(trial)}/{role}"] = path
    problems.raise_if_any(recipe_path)
    return paths


def _without_paths(recipe: Recipe) -> dict[str, Any]:
    data = recipe.model_dump(mode="json", exclude_unset=True)
    for level in (data, *data.get("sessions", {}).values()):
        if level.get("mocap", {}).get("marker_set") not in BUILT_IN:
            _withhold(level.get("mocap", {}), "marker_set")
        for camera in level.get("cameras", {}).values():
            withhold_camera_paths(camera)
    for trial in data["trials"]:
        _withhold(trial, "mocap", "prefix")
        _withhold(trial.get("videos", {}), *trial.get("videos", {}))
    return data


def withhold_camera_paths(camera: dict[str, Any]) -> None:
    _withhold(camera, "calibration", "hints")
    _withhold(camera.get("board", {}), "images", "video")
    _withhold(camera.get("anchor", {}), "image", "mocap")


def _withhold(table: dict[str, Any], *keys: str) -> None:
    table.update({key: _WITHHELD for key in keys if key in table})
