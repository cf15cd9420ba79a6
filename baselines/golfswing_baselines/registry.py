"""The models by name. A new one needs a class in `models`, an entry here and a preset."""

from dataclasses import dataclass
from pathlib import Path

from golfswing_baselines.parts import JOINT, parts_for
from golfswing_eval import Task
from golfswing_schemas.errors import GolfSwingError, suggest
from golfswing_schemas.skeleton import Skeleton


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
    #: Whether it knows only the skeleton golfpose, with all its 22 points.
    golf_only: bool = False

    def parts(self, skeleton: Skeleton) -> tuple[str, ...]:
        """The parts of `skeleton` that it can predict, with the default first."""
        return (JOINT,) if self.golf_only else parts_for(self.task, skeleton)


MODELS = {
    "yolox": Entry("boxes", "detectors.yolox:YoloxDetector", "YOLOX-s, a one-stage detector"),
    "faster-rcnn": Entry(
        "boxes", "detectors.faster_rcnn:FasterRcnnDetector", "Faster R-CNN R50-FPN, a two-stage detector"
    ),
    "hrnet": Entry("keypoints", "poses.top_down:HRNetPose", "HRNet-W48, heatmaps within a box"),
    "vitpose": Entry("keypoints", "poses.top_down:ViTPose", "ViTPose-H, heatmaps within a box"),
    "dekr": Entry("keypoints", "poses.dekr:DekrPose", "DEKR on HRNet-W48, poses with no detector"),
    "mobile-pose": Entry(
        "keypoints",
        "poses.mobile_pose:MobilePose",
        "MobileNetV3 that finds the golfer itself; comes trained",
        in_paper=False,
        weights=Path(__file__).parent / "weights" / "mobile-pose.safetensors",
        golf_only=True,
    ),
    "mixste": Entry("pose3d", "lifters.mixste:MixSTELifter", "MixSTE, from a sequence of 2D poses to 3D"),
    "ray-lifter": Entry(
        "pose3d",
        "rays.lifter:RayLifter",
        "Depths along calibrated rays; comes trained",
        in_paper=False,
        weights=Path(__file__).parent / "weights" / "ray-lifter.safetensors",
        golf_only=True,
    ),
}
#: A baseline that `predict` takes in a model's place. It has no weights.
TRIANGULATION = "triangulation"


def folded_name(name: str) -> str:
    """A name as typed, in the spelling of `MODELS`."""
    return name.strip().lower().replace("_", "-")


def known_name(name: str) -> str:
    """The key in `MODELS` of a name as typed. Any other name is refused."""
    folded = folded_name(name)
    if folded == TRIANGULATION:
        raise GolfSwingError(
            f"{TRIANGULATION} learns nothing. Run `golfswing-baseline predict {TRIANGULATION}`."
        )
    if folded not in MODELS:
        raise GolfSwingError(f"There is no model '{name}'. {suggest(name, MODELS)}")
    return folded
