"""`train --init`: load the pretrained weights that fit, and leave the other layers random."""

import math
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from huggingface_hub import hf_hub_download
from torch import Tensor, nn
from torch.nn import functional as F

from golfswing_baselines.checkpoints.checkpoint import Tensors
from golfswing_baselines.checkpoints.foreign import read_foreign
from golfswing_baselines.checkpoints.header import MODEL_FILE, Origin, find_checkpoint, header_if_ours
from golfswing_baselines.models.base import Model
from golfswing_schemas.errors import GolfSwingError, some

HUB = "hf:"
# timm's vision transformer, in MMPose's words. Its other networks need only the prefix.
_FROM_TIMM = {
    r"^blocks\.": "layers.",
    r"\.norm([12])\.": r".ln\1.",
    r"\.mlp\.fc1\.": ".ffn.layers.0.0.",
    r"\.mlp\.fc2\.": ".ffn.layers.1.",
    r"^patch_embed\.proj\.": "patch_embed.projection.",
    r"^norm\.": "ln1.",
}


@dataclass(frozen=True)
class Initialisation:
    source: str
    taken: int
    #: Layers that start anew, because their size changes or because the source has no such layer.
    resized: tuple[str, ...]
    absent: tuple[str, ...]
    #: See `Origin.inherited`.
    subjects: dict[str, tuple[str, ...]]
    #: See `Origin.started_from`.
    lineage: tuple[str, ...]

    def __str__(self) -> str:
        lines = [f"Took {self.taken:,} tensors from {self.source}."]
        lines += [f"  Starts anew, as its size changes: {layer}" for layer in self.resized]
        if parts := sorted({".".join(layer.split(".")[:2]) for layer in self.absent}):
            lines.append(f"  Layers that the source lacks start anew, in: {', '.join(parts)}")
        return "\n".join(lines)


def init_weights(model: Model[Any], init: str) -> Initialisation:
    """`init` is a checkpoint of ours or another program's, or `hf:org/name` for a backbone on the Hub."""
    path = _from_hub(init.removeprefix(HUB)) if init.startswith(HUB) else find_checkpoint(init)
    network, foreign = model.network, read_foreign(path)
    own = network.state_dict()
    as_backbone = _as_backbone(foreign.tensors, getattr(network, "backbone", None))
    given = max(model.upgraded(foreign.tensors), as_backbone, key=lambda names: len(own.keys() & names))
    resized = {_layer(name) for name in own if name in given and given[name].shape != own[name].shape}
    taken = {name: given[name] for name in own if name in given and _layer(name) not in resized}

    parameters = dict(network.named_parameters())
    trunk = [name for name in parameters if name.startswith("backbone.")] or list(parameters)
    lacking = [name for name in trunk if name not in taken]
    if sum(parameters[name].numel() for name in lacking) > 0.25 * sum(parameters[n].numel() for n in trunk):
        raise GolfSwingError(
            f"{init} is of another architecture or size: it has nothing that fits {some(lacking, 3)}. "
            "Check the model and --preset, or give --init none to start from random weights."
        )
    network.load_state_dict(taken, strict=False)
    absent = {_layer(name) for name in parameters if name not in given}
    header = header_if_ours(path)
    origin = header.origin if header else Origin()
    # So that weights which began on simulated data still say so.
    history = f", which was trained on {origin.dataset}" if origin.dataset else ""
    source = init if init.startswith(HUB) else foreign.source + history
    anew = tuple(sorted(resized)), tuple(sorted(absent))
    return Initialisation(source, len(taken), *anew, origin.all_subjects, origin.lineage(path))


def _layer(name: str) -> str:
    return re.sub(r"\.(weight|bias|running_mean|running_var|num_batches_tracked)$", "", name)


def _as_backbone(tensors: Tensors, backbone: nn.Module | None) -> Tensors:
    renamed, patterns = {}, _FROM_TIMM if "pos_embed" in tensors else {}
    for name, tensor in tensors.items():
        for pattern, replacement in patterns.items():
            name = re.sub(pattern, replacement, name)
        renamed[f"backbone.{name}"] = tensor
    grid = getattr(backbone, "grid", None)  # A vision transformer's.
    if grid and {"cls_token", "pos_embed"} <= tensors.keys():
        # A classifier's first position is its class token's.
        renamed["backbone.pos_embed"] = _resized_positions(tensors["pos_embed"][:, 1:], grid)
    return renamed


def _resized_positions(positions: Tensor, grid: tuple[int, int]) -> Tensor:
    """The position embedding (1, patches, width) of a square picture, for these rows and columns."""
    side = math.isqrt(positions.shape[1])
    if side**2 != positions.shape[1]:
        return positions
    square = positions.float().mT.reshape(1, -1, side, side)
    return F.interpolate(square, grid, mode="bicubic", antialias=True).flatten(2).mT


def _from_hub(repository: str) -> Path:
    try:
        return Path(hf_hub_download(repository, MODEL_FILE))
    except (OSError, ValueError) as error:
        reason = str(error).strip().partition("\n")[0]
        raise GolfSwingError(
            f"{HUB}{repository}: cannot get its {MODEL_FILE} from the Hub ({reason}). Check the name and the "
            "connection, or download the file and give its path as --init. With --init none, training "
            "starts from random weights."
        ) from None
