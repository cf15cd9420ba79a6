"""The build, from a recipe to a release."""

import os
from pathlib import Path

from golfswing.store.names import is_reserved
from golfswing.store.release import Release
from golfswing_builders.pipeline.check import check_clips, check_motions
from golfswing_builders.pipeline.content import gather_content
from golfswing_builders.pipeline.read import read_clips
from golfswing_builders.pipeline.solve import solve_cameras
from golfswing_builders.pipeline.videos import process_videos
from golfswing_builders.recipe.inputs import hash_inputs
from golfswing_builders.recipe.read import read_recipe
from golfswing_builders.writing.destination import destination
from golfswing_builders.writing.release import open_writer
from golfswing_schemas.errors import GolfSwingError


def build_release(
    recipe_path: str | os.PathLike[str],
    out: str | os.PathLike[str] | None = None,
    *,
    draft: bool = False,
    workers: int | None = None,
    scheduler: str | None = None,
    fresh: bool = False,
) -> Release:
    """Build the release that a TOML recipe describes, and return it. Bad input raises `GolfSwingError`.

    `out` is the release's own folder; by default it goes in the data home. A `draft` may be replaced later.
    `workers` videos are worked on at a time (by default one a core), or else they are spread over the Dask
    cluster at the address `scheduler`. With `fresh`, nothing is taken from earlier versions.
    """
    # A cluster's workers run in other folders.
    path = Path(recipe_path) if scheduler is None else Path(recipe_path).absolute()
    recipe = read_recipe(path)
    if is_reserved(recipe.name):
        raise GolfSwingError(f"{path}: the name {recipe.name} is kept for other data. Choose another.")
    place = destination(recipe, None if out is None else Path(out))
    inputs = hash_inputs(recipe, path, workers)

    with open_writer(
        recipe, inputs.source, place, workers=workers, scheduler=scheduler, fresh=fresh
    ) as writer:
        if isinstance(writer, Release):
            return writer
        clips = read_clips(inputs, writer.jobs)
        check_motions(clips, inputs)
        clips = solve_cameras(clips, inputs, writer.jobs)
        clips = process_videos(clips, writer.jobs, path)
        clips = check_clips(clips, inputs)
        for file in inputs.files.values():
            file.require_unchanged()
        return writer.finish(writer.write(gather_content(inputs, clips), draft))
