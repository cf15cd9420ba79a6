"""The teacher: a large model with mobile-pose's outputs, which labels the photographs for it.

It is DINOv2 (Oquab et al., 2024), whose features carry what the simulator teaches over to real people far
better than a small network's do. It needs a GPU, and does not ship.
"""

import re

import torch
from torch import Tensor, nn
from torch.nn import functional

from golfswing_baselines.inference.engines import Engine, torch_engine
from golfswing_baselines.models.mobile_pose.decoding import PoseWithDecoding
from golfswing_baselines.models.mobile_pose.model import MobilePose
from golfswing_baselines.models.mobile_pose.network import COARSE_STRIDE, POINTS, Maps, as_maps, normalised
from golfswing_baselines.models.shared.layers import TransformerBlock, named, start_small

_WIDTH, _HEADS, _DEPTH, _PATCH_PX, _POSITIONS = 768, 12, 12, 14, 37
_FROZEN_BLOCKS = 4
#: The last block learns as much slower than the head as if so many blocks lay between them.
_HEAD_START = 9
#: Hugging Face's names for DINOv2's layers, and ours.
_NAMES = {
    r"^embeddings\.patch_embeddings\.projection": "patches",
    r"^embeddings\.": "",
    r"^encoder\.layer": "blocks",
    r"attention\.output\.dense": "attn.proj",
    r"attention\.attention\.query": "attn.qkv",
    r"layer_scale1\.lambda1": "gains",
}


class _Dino(nn.Module):
    """From pictures (B, 3, 14 n, 14 n) to the class token (B, width) and the patches (B, width, n, n)."""

    def __init__(self) -> None:
        super().__init__()
        self.patches = nn.Conv2d(3, _WIDTH, _PATCH_PX, _PATCH_PX)
        self.cls_token = nn.Parameter(torch.zeros(1, 1, _WIDTH))
        self.position_embeddings = nn.Parameter(torch.zeros(1, 1 + _POSITIONS**2, _WIDTH))
        self.blocks, self.layernorm = nn.Sequential(), nn.LayerNorm(_WIDTH, eps=1e-6)
        for _ in range(_DEPTH):
            mlp = named(fc1=nn.Linear(_WIDTH, 4 * _WIDTH), act=nn.GELU(), fc2=nn.Linear(4 * _WIDTH, _WIDTH))
            self.blocks.append(TransformerBlock(_WIDTH, _HEADS, gain=1.0, mlp=mlp))

    def forward(self, images: Tensor) -> tuple[Tensor, Tensor]:
        patches = self.patches(images).permute(0, 2, 3, 1)
        side, places = patches.shape[1], self.position_embeddings
        # Places count from the middle, so that training can use a smaller input at the same scale.
        middle = slice(start := (_POSITIONS - side) // 2, start + side)
        patches = patches + places[:, 1:].view(1, _POSITIONS, _POSITIONS, -1)[:, middle, middle]
        first = (self.cls_token + places[:, :1]).expand(len(images), -1, -1)
        tokens = self.layernorm(self.blocks(torch.cat([first, patches.flatten(1, 2)], dim=1)))
        return tokens[:, 0], tokens[:, 1:].unflatten(1, (side, side)).permute(0, 3, 1, 2)


class TeacherNetwork(nn.Module):
    """As `PoseNetwork`. The picture is enlarged until a patch is one of the coarse cells."""

    def __init__(self) -> None:
        super().__init__()
        self.backbone = _Dino().requires_grad_(False)
        self.backbone.blocks[_FROZEN_BLOCKS:].requires_grad_(True)
        finer = nn.ConvTranspose2d(_WIDTH, 128, 2, 2), nn.GELU(), nn.Conv2d(128, 128, 3, padding=1), nn.GELU()
        self.points, self.coarse = nn.Conv2d(128, POINTS, 1), nn.Conv2d(_WIDTH, POINTS + 2, 1)
        self.finer, self.whole = nn.Sequential(*finer), nn.Linear(_WIDTH, POINTS)
        for head in (self.coarse, self.whole):
            start_small(head, 0.001)

    def forward(self, images: Tensor) -> Maps:
        side_px = images.shape[-1] // COARSE_STRIDE * _PATCH_PX
        with torch.autocast("cuda", torch.bfloat16, enabled=images.is_cuda):
            whole, cells = self.backbone(functional.interpolate(normalised(images), side_px, mode="bilinear"))
            return as_maps(self.points(self.finer(cells)), self.coarse(cells), self.whole(whole))


class Teacher(MobilePose):
    def make_network(self) -> nn.Module:
        return TeacherNetwork()

    def upgraded(self, tensors: dict[str, Tensor]) -> dict[str, Tensor]:
        """From DINOv2's tensors, as Hugging Face names them."""
        ours = {}
        for name, tensor in tensors.items():
            if ".query." in name:
                tensor = torch.cat([tensors[name.replace("query", one)] for one in ("query", "key", "value")])
            elif "layer_scale1" in name:
                tensor = torch.stack([tensor, tensors[name.replace("scale1", "scale2")]])
            for pattern, replacement in _NAMES.items():
                name = re.sub(pattern, replacement, name)
            ours[f"backbone.{name}"] = tensor
        return ours

    def depth_below_top(self, parameter: str) -> int:
        in_block = parameter.startswith("backbone.blocks.")
        return _HEAD_START + _DEPTH - int(parameter.split(".")[2]) if in_block else 0

    @property
    def engine(self) -> Engine:
        return torch_engine(PoseWithDecoding(self.network.eval()))
