"""Labels that a model made. A score against them measures agreement, and nothing at all for that model."""

from collections.abc import Collection

from golfswing.store.release import Release
from golfswing_schemas.errors import GolfSwingError
from golfswing_schemas.skeleton import Provenance

ONLY_CORRECTED = (
    "This model made the labels, or started from the weights that did, so it is scored only on the points "
    "that people corrected. Those are the hardest, and say nothing of the rest."
)
#: So many digits of a SHA-256 name a file.
_LEAST_DIGITS = 12


def needs_corrections(task: str, release: Release, split: str, weights_sha256: Collection[str]) -> bool:
    """Whether any of these weights made the labels, so that only people's corrections may be scored.

    Raises `GolfSwingError` if there are none to score. 3D labels come from several cameras, and no lifter.
    """
    manifest = release.manifest
    hashes = tuple(one.lower() for one in weights_sha256 if len(one) >= _LEAST_DIGITS)
    makers = [model.name for model in manifest.label_models if (model.sha256 or "").startswith(hashes)]
    if not makers or manifest.labelled_by != "model" or task == "pose3d":
        return False
    if task == "keypoints" and Provenance.PERSON in release.arrays(split, ["provenance"])["provenance"]:
        return True
    remedy = (
        f"Score another model, or have people correct keypoints of the split '{split}': see "
        "`golfswing review`."
        if task == "keypoints"
        else f"People can correct only keypoints, so score {task} on a release that another source labelled."
    )
    raise GolfSwingError(
        f"These weights, or those that they started from, are of the {' and '.join(makers)} that made the "
        f"labels of {manifest.identity}, so they would be scored against themselves. {remedy}"
    )


def was_trained_on(release: Release, trained_on: str) -> bool:
    """Whether a submission's `trained_on` names a version of this release, or of one that it is made from."""
    names = {source.partition("@")[0].strip() for source in trained_on.split(";")}
    return any(one.name in names for one in release.manifest.lineage)
