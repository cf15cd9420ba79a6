"""Labels that a model made. A score against them measures agreement, and nothing at all for that model."""

from collections.abc import Collection

from golfswing.store.release import Release
from golfswing_schemas.errors import GolfSwingError
from golfswing_schemas.skeleton import Provenance

ONLY_CORRECTED = (
    "This model made the labels, so it is scored only on the points that people corrected. Those are the "
    "hardest, and say nothing of the rest."
)


def needs_corrections(task: str, release: Release, split: str, weights_sha256: Collection[str]) -> bool:
    """Whether these weights made the labels, so that only people's corrections may be scored.

    Raises `GolfSwingError` if there are none to score. 3D labels come from several cameras, and no lifter.
    """
    manifest = release.manifest
    makers = [model.name for model in manifest.label_models if model.sha256 in weights_sha256]
    if not makers or manifest.labelled_by != "model" or task == "pose3d":
        return False
    if task == "keypoints" and Provenance.PERSON in release.arrays(split, ["provenance"])["provenance"]:
        return True
    raise GolfSwingError(
        f"These weights of {' and '.join(makers)} made the labels of {manifest.identity}, so they would be "
        f"scored against themselves. Score another model, or have people correct keypoints of the split "
        f"'{split}': see `golfswing review`."
    )
