"""The models by name. A new one needs a class in `models`, an entry here and a preset."""

from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

from golfswing_baselines.parts import JOINT, TASK_PARTS
from golfswing_eval.choices import Task
from golfswing_schemas.errors import GolfSwingError, suggest

if TYPE_CHECKING:
    from golfswing_baselines.config import Config
    from golfswing_baselines.models.base import Model


@dataclass(frozen=True)
class Entry:
    task: Task
    #: "module:Class" within `golfswing_baselines.models`, so that listing the models needs no torch.
    home: str
    summary: str
    #: Whether it is one of the paper's, and so has the preset `paper` beside `small`.
    in_paper: bool = True
    #: The file of weights that comes with golfswing, if any.
    weights: Path | None = None
    #: Whether it predicts only the golfer and the club together.
    joint_only: bool = False

    @property
    def parts(self) -> tuple[str, ...]:
        return (JOINT,) if self.joint_only else TASK_PARTS[self.task]


MODELS = {
    "yolox": Entry("boxes", "yolox:YoloxDetector", "YOLOX-s, a one-stage detector"),
    "faster-rcnn": Entry(
        "boxes", "faster_rcnn:FasterRcnnDetector", "Faster R-CNN R50-FPN, a two-stage detector"
    ),
    "hrnet": Entry("keypoints", "top_down:HRNetPose", "HRNet-W48, heatmaps within a box"),
    "vitpose": Entry("keypoints", "top_down:ViTPose", "ViTPose-H, heatmaps within a box"),
    "dekr": Entry("keypoints", "dekr:DekrPose", "DEKR on HRNet-W48, poses with no detector"),
    "mixste": Entry("pose3d", "mixste:MixSTELifter", "MixSTE, from a sequence of 2D poses to 3D"),
    "ray-lifter": Entry(
        "pose3d",
        "ray_lifter:RayLifter",
        "Depths along calibrated rays; comes trained",
        in_paper=False,
        weights=Path(__file__).parent / "weights" / "ray-lifter.safetensors",
        joint_only=True,
    ),
}
#: A baseline that `predict` takes in a model's place. It has no weights.
TRIANGULATION = "triangulation"


def folded_name(name: str) -> str:
    return name.strip().lower().replace("_", "-")


def known_name(name: str) -> str:
    folded = folded_name(name)
    if folded == TRIANGULATION:
        raise GolfSwingError(
            f"{TRIANGULATION} learns nothing. Run `golfswing-baseline predict {TRIANGULATION}`."
        )
    if folded not in MODELS:
        raise GolfSwingError(f"There is no model '{name}'. {suggest(name, MODELS)}")
    return folded


def model_class(name: str) -> "type[Model[Any]]":
    module, _, attribute = MODELS[known_name(name)].home.partition(":")
    found: type[Model[Any]] = getattr(import_module(f"golfswing_baselines.models.{module}"), attribute)
    return found


def build(config: "Config") -> "Model[Any]":
    """With random weights, on torch's default device."""
    return model_class(config.model)(config)
