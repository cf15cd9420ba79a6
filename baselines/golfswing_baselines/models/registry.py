"""The models by name. A new one needs a folder with `model.py` and `small.toml`, and a line here."""

from dataclasses import dataclass
from pathlib import Path

from golfswing_baselines.data.parts import JOINT, parts_for
from golfswing_eval import Task
from golfswing_schemas.errors import GolfSwingError, suggest
from golfswing_schemas.skeleton import Skeleton


@dataclass(frozen=True)
class Entry:
    task: Task
    #: The class in the model's `model.py`. It is only named, so that listing the models needs no torch.
    class_name: str
    summary: str
    #: Whether it comes trained. Such a model knows only the 22 points of the skeleton golfpose. The others
    #: are the paper's, and have the preset `paper`.
    shipped: bool = False
    #: Whether a shipped model also trains on other skeletons, on the points that it shares with them.
    shares_points: bool = False

    def parts(self, skeleton: Skeleton) -> tuple[str, ...]:
        """The parts of `skeleton` that it can predict, with the default first."""
        return (JOINT,) if self.shipped else parts_for(self.task, skeleton)


MODELS = {
    "yolox": Entry("boxes", "YoloxDetector", "YOLOX-s, a one-stage detector"),
    "faster-rcnn": Entry("boxes", "FasterRcnnDetector", "Faster R-CNN R50-FPN, a two-stage detector"),
    "hrnet": Entry("keypoints", "HRNetPose", "HRNet-W48, heatmaps within a box"),
    "vitpose": Entry("keypoints", "ViTPose", "ViTPose-H, heatmaps within a box"),
    "dekr": Entry("keypoints", "DekrPose", "DEKR on HRNet-W48, poses with no detector"),
    "mixste": Entry("pose3d", "MixSTELifter", "MixSTE, from a sequence of 2D poses to 3D"),
    "mobile-pose": Entry(
        "keypoints",
        "MobilePose",
        "MobileNetV3 that finds the golfer itself; comes trained",
        shipped=True,
        shares_points=True,
    ),
    "ray-lifter": Entry("pose3d", "RayLifter", "Depths along the camera's rays; comes trained", shipped=True),
}
SHIPPED = [name for name, entry in MODELS.items() if entry.shipped]
#: Baselines that `predict` takes in a model's place. They have no weights.
BLIND, TRIANGULATION = "blind", "triangulation"


def folded_name(name: str) -> str:
    """A name as typed, in the spelling of `MODELS`."""
    return name.strip().lower().replace("_", "-")


def known_name(name: str) -> str:
    """The key in `MODELS` of a name as typed. Any other name is refused."""
    folded = folded_name(name)
    if folded in (BLIND, TRIANGULATION):
        raise GolfSwingError(f"{folded} learns nothing. Run `golfswing-baseline predict {folded}`.")
    if folded not in MODELS:
        raise GolfSwingError(f"There is no model '{name}'. {suggest(name, MODELS)}")
    return folded


def model_folder(name: str) -> Path:
    """Where a model's code, presets and weights are."""
    return Path(__file__).with_name(known_name(name).replace("-", "_"))


def shipped_weights(name: str) -> Path:
    """The checkpoint that one of the `SHIPPED` models comes with."""
    return model_folder(name) / "weights.safetensors"
