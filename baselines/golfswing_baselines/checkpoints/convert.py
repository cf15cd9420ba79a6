"""Which model another program's checkpoint is, and whether it fits."""

import re
from pathlib import Path

import torch

from golfswing_baselines.checkpoints.checkpoint import Tensors, expected_shapes, shapes_of
from golfswing_baselines.checkpoints.foreign import Foreign, read_foreign
from golfswing_baselines.checkpoints.header import Origin, header_if_ours
from golfswing_baselines.data.parts import COCO, JOINT, Target
from golfswing_baselines.models.config import load_preset, preset_model
from golfswing_baselines.models.registry import MODELS, known_name
from golfswing_baselines.models.settings import Config
from golfswing_schemas.errors import GolfSwingError, some

# Not used in prediction: an old MMDetection's spare copy of the weights, and MMPose's preprocessing.
_SPARE = re.compile(r"ema_|data_preprocessor\.|head\.rescore_net\.")
_COUNTER = "num_batches_tracked"


def convert_checkpoint(
    path: Path, model: str | None = None, part: str | None = None, preset: str = "paper"
) -> tuple[Tensors, Config, Origin]:
    """What `save_checkpoint` takes. The model and its part are recognised unless given."""
    foreign = read_foreign(path)
    tensors = {name: tensor for name, tensor in foreign.tensors.items() if not _SPARE.match(name)}
    model = known_name(model or preset_model(preset) or _recognise(path, tensors))
    offered = load_preset(model, preset, part)
    configs = {name: load_preset(model, preset, name) for name in MODELS[model].parts(offered.skeleton)}
    shapes = {name: expected_shapes(config) for name, config in configs.items()}
    fitting = [name for name in configs if not _misfits(tensors, shapes[name])]
    if not fitting:
        nearest = min((_misfits(tensors, wanted) for wanted in shapes.values()), key=len)
        raise GolfSwingError(
            f"{path} does not fit {model} as the preset '{preset}' has it: {some(nearest, 3)}. Give another "
            "--model or --preset. A part of a model, such as a backbone, goes straight to `train --init`."
        )
    fitting = _agreeing(fitting, foreign)
    if part is not None and offered.part not in fitting:
        has = " or ".join(Target(offered.skeleton, name).describe(offered.task) for name in fitting)
        raise GolfSwingError(
            f"{path} has {has}, and was offered as {offered.target.describe(offered.task)}. Give --part "
            f"{fitting[0]}. `train --init` grows one into the other."
        )
    # The authors' one-class detectors find the golfer with the club.
    if part is None and len(fitting) > 1 and JOINT not in fitting:
        raise GolfSwingError(
            f"{path} has 17 points, and does not say whose. Give --part coco for a stock model (nose first), "
            "or --part golfer for one of the authors' (root first)."
        )
    chosen = offered.part if part else fitting[0]
    whole = {name: tensors.get(name, torch.tensor(0)) for name in shapes[chosen]}
    for name, tensor in whole.items():
        if not tensor.isfinite().all():
            raise GolfSwingError(f"{path}: {name} holds NaN or infinity. Its training had diverged.")
    earlier = header.origin if (header := header_if_ours(path)) else Origin()
    return whole, configs[chosen], Origin(source=foreign.source, started_from=earlier.lineage(path))


def _recognise(path: Path, tensors: Tensors) -> str:
    """The model whose tensors' names are most like these."""
    overlap = {}
    for model in (name for name, entry in MODELS.items() if not entry.shipped):
        names = expected_shapes(load_preset(model, "paper")).keys()
        overlap[model] = len(names & tensors.keys()) / len(names | tensors.keys())
    best = max(overlap, key=lambda model: overlap[model])
    if not overlap[best]:
        raise GolfSwingError(
            f"{path} is none of {', '.join(overlap)}: its tensors are {some(list(tensors), 3)}. "
            "A backbone alone goes straight to `train --init`."
        )
    return best


def _misfits(tensors: Tensors, wanted: dict[str, tuple[int, ...]]) -> list[str]:
    given = shapes_of(tensors)
    return [
        *(f"{n} is {given[n]}, not {wanted[n]}" for n in wanted if n in given and given[n] != wanted[n]),
        *(f"{name} is missing" for name in wanted if name not in given and not name.endswith(_COUNTER)),
        *(f"{name} is one too many" for name in given if name not in wanted),
    ]


def _agreeing(parts: list[str], foreign: Foreign) -> list[str]:
    """Of parts with the same number of points, the one that the file's own names of them allow."""
    named = {"nose": COCO, "root": "golfer"}.get(foreign.first_point or "")
    return [named] if named in parts else parts
