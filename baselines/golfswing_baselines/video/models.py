"""The models that `run` uses: loading them, and refusing those that do not fit together.

The shipped models, and any that are fine-tuned from them, run in ONNX Runtime. Only the others import torch.
"""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cached_property, partial
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from golfswing.arrays import Floats
from golfswing_baselines.checkpoints.graphs import open_onnx
from golfswing_baselines.checkpoints.header import Header, find_checkpoint, is_exported, read_header
from golfswing_baselines.data.parts import COCO, JOINT, Target
from golfswing_baselines.data.view import View
from golfswing_baselines.inference.engines import Engine
from golfswing_baselines.inference.extras import require_extra
from golfswing_baselines.models.mobile_pose.crops import Picture
from golfswing_baselines.models.ray_lifter.inference import lift_clip
from golfswing_baselines.models.registry import MODELS, known_name, shipped_weights
from golfswing_baselines.video.pose2d.people import PeopleFinder, Person, find_people, find_with_mobile_pose
from golfswing_builders.jobs.threads import core_count
from golfswing_schemas.errors import GolfSwingError, Problems
from golfswing_schemas.skeleton import GOLFPOSE

#: A checkpoint, an exported model, a run's folder, or a model's name.
Name = str | Path
_WINDOWS_A_CORE = 4


@dataclass(frozen=True, eq=False)
class Lifting:
    #: From a clip's pixels (frames, `point_count`, 2), NaN where unknown, to metres from the root.
    #: One that `infers` gives metres from the camera.
    lift: Callable[[Floats, View], Floats]
    point_count: int
    #: Whether it is trained to guess the points that it is not given.
    infers: bool


@dataclass(frozen=True, eq=False)
class LoadedModel:
    path: Path
    header: Header
    #: One of the two: the model in ONNX Runtime, or as a torch `Model`.
    engine: Engine | None = None
    model: Any = None

    @property
    def needs_boxes(self) -> bool:
        """Whether it is a `TopDown` model. That class cannot be imported without torch."""
        return hasattr(self.model, "estimate")

    @property
    def name(self) -> str:
        return known_name(self.header.model)

    @cached_property
    def sha256(self) -> str:
        """Of its checkpoint, also if it is exported, so that labels name the same maker either way."""
        return self.header.origin.lineage(self.path)[0]


@dataclass(frozen=True, eq=False)
class Models:
    """Loaded once, for any number of videos. Several threads may use them at once."""

    find_people: PeopleFinder
    #: mobile-pose's network with its decoding, if that is the 2D model.
    engine: Engine | None
    finds_club: bool
    lifter: Lifting
    #: The detector if there is one, the 2D models, and the lifter.
    weights: tuple[LoadedModel, ...]


def load_models(
    pose: Name | Sequence[Name] | None = None,
    detector: Name | None = None,
    lifter: Name | None = None,
    device: str = "auto",
) -> Models:
    """The shipped models, but for those that are named. A top-down `pose` model takes yolox by default."""
    names = [pose] if isinstance(pose, str | Path) else [*(pose or ())]
    # A shipped model is given by its path, as its name would mean a run of that name in the working folder.
    names = names or ["hrnet" if detector else shipped_weights("mobile-pose")]
    poses = [_load(name, "--pose", "keypoints", device) for name in names]
    needs_boxes = any(one.needs_boxes for one in poses)
    boxes = _load(detector or "yolox", "--detector", "boxes", device) if needs_boxes else None
    lifted = _load(lifter or shipped_weights("ray-lifter"), "--lifter", "pose3d", device)
    _check_parts(boxes, poses, lifted, unused_detector=bool(detector) and not needs_boxes)
    engine = (poses[0].engine or poses[0].model.engine) if poses[0].name == "mobile-pose" else None

    def with_torch(picture: Picture) -> list[Person]:
        return find_people(picture.bgr(), boxes.model if boxes else None, [one.model for one in poses])

    return Models(
        partial(find_with_mobile_pose, engine) if engine else with_torch,
        engine,
        any(one.header.part != "golfer" for one in poses),
        _lifting(lifted),
        tuple(one for one in (boxes, *poses, lifted) if one),
    )


def _load(name: Name, option: str, task: str, device: str) -> LoadedModel:
    path = find_checkpoint(name)
    only_torch = not find_spec("onnxruntime") and find_spec("torch")
    prefers_onnx = is_exported(path) or (device != "cuda" and not only_torch)
    if prefers_onnx and (opened := open_onnx(path)):
        engine, header = opened
        loaded = LoadedModel(path, header, engine=engine)
    else:
        header = read_header(path)
        require_extra("--device cuda needs" if device == "cuda" else f"{path} needs")
        from golfswing_baselines.checkpoints.checkpoint import load_checkpoint
        from golfswing_baselines.inference.devices import choose_device

        loaded = LoadedModel(path, header, model=load_checkpoint(path, choose_device(device)).model)
    if MODELS[loaded.name].task != task:
        raise GolfSwingError(f"{option} needs a model for {task}, and {path} is {loaded.name}.")
    if loaded.model and (skeleton := loaded.model.config.skeleton) != GOLFPOSE:
        raise GolfSwingError(f"{path} is for the skeleton {skeleton.name}, and `run` needs golfpose.")
    return loaded


def _lifting(lifter: LoadedModel) -> Lifting:
    count = Target(GOLFPOSE, lifter.header.part).point_count
    if lifter.name != "ray-lifter":
        return Lifting(lifter.model.lift, count, infers=False)
    engine = partial(_on_all_cores, lifter.engine) if lifter.engine else lifter.model.engine
    return Lifting(partial(lift_clip, engine, lifter.header.config["network"]), count, infers=True)


def _on_all_cores(engine: Engine, windows: NDArray[Any], *facts: NDArray[Any]) -> list[NDArray[Any]]:
    """The lifter's `Engine`, given a few windows at a time. How many does not depend on the cores."""
    batches = np.split(windows, range(_WINDOWS_A_CORE, len(windows), _WINDOWS_A_CORE))
    with ThreadPoolExecutor(core_count()) as pool:
        results = pool.map(lambda batch: engine(batch, *facts), batches)
        return [np.concatenate(output) for output in zip(*results, strict=True)]


def _check_parts(
    detector: LoadedModel | None, poses: Sequence[LoadedModel], lifter: LoadedModel, *, unused_detector: bool
) -> None:
    problems, parts = Problems(), sorted(one.header.part for one in poses)
    if unused_detector:
        problems.add("only a top-down --pose model, such as hrnet, needs boxes. Leave out --detector.")
    if COCO in parts:
        problems.add("a stock COCO model has no root, spine or thorax, which the lifter needs.")
    elif parts not in ([JOINT], ["golfer"], ["club", "golfer"]):
        problems.add(f"--pose gives {' and '.join(parts)}. Give one model of {JOINT}, or golfer and club.")
    elif parts == ["golfer"] and lifter.header.part != "golfer" and lifter.name != "ray-lifter":
        problems.add(
            f"the lifter takes {Target(GOLFPOSE, lifter.header.part).point_count} points, and the 2D model "
            "gives 17. Give --pose once more, for the club."
        )
    classes = Target(GOLFPOSE, detector.header.part).box_classes if detector else ()
    for one in poses:
        if one.needs_boxes and one.header.part not in (*classes, COCO):
            problems.add(
                f"{one.name} needs boxes of {one.header.part}, and the detector finds "
                f"{' and '.join(classes) or 'none'}. Give another --detector."
            )
    problems.raise_if_any("Cannot run")
