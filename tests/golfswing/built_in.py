"""Tiny releases that are stored under names which the writer refuses."""

from golfswing import home
from golfswing.store.names import FROZEN_LABELS
from golfswing.store.release import write_manifest
from golfswing.store.resolve import open_folder
from golfswing_schemas.manifest import Source
from tests.releases import make_release


def stored_as(name, version, built_in=False, **changes):
    """In the data home. With `built_in`, it passes for a version of the benchmark."""
    scratch = make_release(None, name="scratch", version=version, redistributable=True)
    if built_in:
        changes["source"] = Source(recipe={}, inputs={FROZEN_LABELS: scratch.manifest.fingerprint})
    write_manifest(scratch.folder, scratch.manifest.model_copy(update={"name": name, **changes}))
    folder = home.release_folder(name, version)
    folder.parent.mkdir(exist_ok=True)
    return open_folder(scratch.folder.rename(folder))
