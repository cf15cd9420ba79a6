"""Finding a skeleton by its name or in a file."""

import os
from pathlib import Path

from golfswing.files.textfiles import read_toml
from golfswing_schemas.base import validate
from golfswing_schemas.errors import GolfSwingError, suggest
from golfswing_schemas.skeleton import SKELETONS, Skeleton


def read_skeleton(name: str | os.PathLike[str], folder: Path = Path()) -> Skeleton:
    """A built-in skeleton ("golfpose", "coco-17", "halpe-26"), or the one in a TOML file.

    A relative path starts from `folder`. The file's keys are the fields of `Skeleton`.
    """
    if built_in := SKELETONS.get(str(name).strip().lower().replace("_", "-")):
        return built_in
    path = folder / name
    if not path.suffix and not path.exists():
        raise GolfSwingError(
            f"There is no skeleton '{name}'. {suggest(str(name), SKELETONS)} Your own goes in a TOML file."
        )
    skeleton = validate(Skeleton, {"name": path.stem} | read_toml(path), path)
    if SKELETONS.get(skeleton.name, skeleton) != skeleton:
        raise GolfSwingError(f"{path}: {skeleton.name} is a built-in skeleton. Give yours another `name`.")
    if not skeleton.keypoints or not all(map(skeleton.part_indices, skeleton.parts)):
        raise GolfSwingError(f"{path}: give keypoints, and give each part either keypoints or a union.")
    for part in skeleton.classes:
        if not skeleton.parts[part].margin_px:  # The box of points in a line would have no area.
            raise GolfSwingError(f"{path}: parts.{part} needs a margin_px above 0, such as 50 for a body.")
    return skeleton
