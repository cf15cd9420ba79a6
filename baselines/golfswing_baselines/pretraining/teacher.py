"""A larger network, on DINOv2, that learns from the simulator and rough labels, to label the photographs.

MediaPipe knows no club, often confuses hidden limbs, and puts joints elsewhere than we do.
"""

import re

import torch
from torch import Tensor, nn
from torch.nn import functional

from golfswing_baselines.mobile.framing import RISE, SPAN
from golfswing_baselines.mobile.maps import peaks, region_profiles
from golfswing_baselines.mobile.network import SIDE_PX, Attention, Maps, PoseNetwork, conv_layer
from golfswing_baselines.pretraining import photos as photo_set
from golfswing_baselines.pretraining.photos import HEAD, Labels, Photos, head_regions
from golfswing_baselines.pretraining.scenes import heights_of, inverse, moved, photo_view, placed
from golfswing_schemas.skeleton import GOLFPOSE

_WIDTH, _PATCH_PX, _PATCHES = 384, 14, 24
_RENAMED = {
    r"^encoder\.layer\.": "blocks.",
    r"attention\.output\.dense": "proj",
    r"mlp\.": "",
    r"^layernorm": "norm",
    r"^embeddings\.patch_embeddings\.projection": "patches",
}
#: Each photograph is seen at these sizes, and mirrored. The views vote.
_ZOOMS = (0.9, 1.05, 1.25)
#: A point is kept if the views are this sure of it, and most lie within this share of the golfer's height.
_SURE, _AGREEMENT = 0.55, 0.03


class Dino(nn.Module):
    """DINOv2's ViT-S/14 for the coarse features, and a few convolutions for the fine ones."""

    WIDTHS = (48, 64 + _WIDTH, _WIDTH, _WIDTH)

    def __init__(self) -> None:
        super().__init__()
        self.patches = nn.Conv2d(3, _WIDTH, _PATCH_PX, _PATCH_PX)
        self.places = nn.Parameter(torch.zeros(1, 1 + _PATCHES**2, _WIDTH))
        self.blocks = nn.Sequential(*(Attention(_WIDTH, 6, 4 * _WIDTH) for _ in range(12)))
        self.norm = nn.LayerNorm(_WIDTH, 1e-6)
        self.fine4 = nn.Sequential(conv_layer(3, 24, 3, 2), conv_layer(24, 48, 3, 2), conv_layer(48, 48))
        self.fine8 = nn.Sequential(conv_layer(48, 64, 3, 2), conv_layer(64, 64))

    def forward(self, images: Tensor) -> list[Tensor]:
        patches = self.patches(functional.interpolate(images, _PATCHES * _PATCH_PX, mode="bilinear"))
        tokens = functional.pad(patches.flatten(2).mT, (0, 0, 1, 0)) + self.places
        grid = self.norm(self.blocks(tokens))[:, 1:].mT.unflatten(2, (_PATCHES, _PATCHES))
        at8, at16 = (functional.interpolate(grid, SIDE_PX // stride, mode="bilinear") for stride in (8, 16))
        fine4 = self.fine4(images)
        return [fine4, torch.cat([self.fine8(fine4), at8], 1), at16, functional.avg_pool2d(at16, 2)]

    def load_published(self, tensors: dict[str, Tensor]) -> None:
        """Take the weights of facebook/dinov2-small."""
        given = {}
        for name, tensor in tensors.items():
            for pattern, replacement in _RENAMED.items():
                name = re.sub(pattern, replacement, name)
            given[name] = tensor.float()
        for block in (f"blocks.{number}." for number in range(len(self.blocks))):
            given[f"{block}gains"] = torch.stack([given[f"{block}layer_scale{n}.lambda1"] for n in (1, 2)])
            for kind in ("weight", "bias"):
                parts = [f"{block}attention.attention.{part}.{kind}" for part in ("query", "key", "value")]
                given[f"{block}qkv.{kind}"] = torch.cat([given[part] for part in parts])
        first, grid = torch.split(given["embeddings.position_embeddings"], [1, 37 * 37], 1)
        grid = functional.interpolate(grid.mT.unflatten(2, (37, 37)), _PATCHES, mode="bicubic")
        given["places"] = torch.cat([first + given["embeddings.cls_token"], grid.flatten(2).mT], 1)
        own = self.state_dict()
        self.load_state_dict({name: own[name] if name.startswith("fine") else given[name] for name in own})


@torch.no_grad()
def label(network: PoseNetwork, photos: Photos, *, use_boxes: bool = True) -> Labels:
    """The network's labels. With `use_boxes`, it looks for the club's head only within its box."""
    rough, parts = photo_set.rough_labels(photos), []
    for rows in torch.split(torch.arange(len(photos.pictures), device=photos.pictures.device), 96):
        boxes = photos.boxes[rows] if use_boxes else torch.full_like(photos.boxes[rows], torch.nan)
        parts.append(_label(network, photos.pictures[rows], boxes, {k: v[rows] for k, v in rough.items()}))
    labels = {name: torch.cat([part[name] for part in parts]) for name in parts[0]}
    # Where the head is painted out, its points are a guess.
    labels["weights"][:, HEAD] *= torch.where(photos.erased, 0.4, 1)[:, None]
    labels["visible"][:, HEAD] = labels["visible"][:, HEAD].masked_fill(photos.erased[:, None], -1)
    return labels


def _label(network: PoseNetwork, pictures: Tensor, boxes: Tensor, rough: Labels) -> Labels:
    unknown = rough["height"].isnan() | rough["root"][:, 0].isnan()
    root = rough["root"].masked_fill(unknown[:, None], photo_set.SIDE_PX / 2)
    height, stretch = rough["height"].masked_fill(unknown, photo_set.SIDE_PX / 2), rough["stretch"]
    for zooms in ((1.0,), (1.0,), _ZOOMS):
        views = [
            _view(network, pictures, boxes, root, height / zoom, stretch, mirror)
            for zoom in zooms
            for mirror in (False, True)
        ]
        places, sure, visible, wider = (torch.stack(column) for column in zip(*views, strict=True))
        points, stretch = places.quantile(0.5, dim=0), (stretch + wider.mean(0)).clamp(-0.7, 0.7)
        restored = torch.stack([(-stretch).exp(), torch.ones_like(stretch)], 1)[:, None]
        root, height = points[:, 0], heights_of(points * restored).clamp(40, 900)

    near = ((places - points) * restored).norm(dim=-1) < _AGREEMENT * height[:, None]
    kept = (near.float().mean(0) > 0.6) & (sure.mean(0) > _SURE)
    found = kept[:, GOLFPOSE.part_indices("golfer")].float().mean(1) > 0.5
    # A head that the views do not agree on is still known to be in its box.
    boxed = ~kept[:, HEAD] & boxes[:, :1].isfinite()
    regions = torch.zeros_like(points)
    regions[:, HEAD] = head_regions(boxes, height).nan_to_num() * boxed[..., None]
    points[:, HEAD] = torch.where(boxed[..., None], boxes[:, None, :2], points[:, HEAD])
    return {
        "points": points,
        "regions": regions,
        "weights": (kept | (regions[..., 0] > 0)).float(),
        "visible": visible.mean(0).masked_fill(~kept, -1),
        "root": root,
        "height": height.masked_fill(~found, torch.nan),
        "stretch": stretch,
    }


def _view(
    network: PoseNetwork,
    pictures: Tensor,
    boxes: Tensor,
    root: Tensor,
    height: Tensor,
    stretch: Tensor,
    mirror: bool,
) -> tuple[Tensor, Tensor, Tensor, Tensor]:
    """Points in the photograph, their confidence and visibility, and what stretch is left."""
    zoom = torch.stack([(-stretch).exp() * (1 - 2 * mirror), torch.ones_like(stretch)], 1)
    zoom = zoom * (SIDE_PX / SPAN / height)[:, None]
    placement = placed(root, root.new_tensor([SIDE_PX / 2, SIDE_PX * (0.5 + RISE / SPAN)]), zoom)
    with torch.autocast(pictures.device.type, torch.bfloat16, enabled=pictures.is_cuda):
        maps: Maps = network(photo_view(pictures, placement))
    middles = moved(boxes[:, None, :2], placement).expand(-1, len(HEAD), -1)
    along = region_profiles(middles, head_regions(boxes, height) * zoom.abs()[:, None])
    prior = (along[..., 0, None, :] * along[..., 1, :, None]).clamp(min=1e-6).log()
    maps.points[:, HEAD] += prior.nan_to_num()
    order = GOLFPOSE.flip_order() if mirror else slice(None)
    points, sure, visible = (values[:, order, 0] for values in peaks(maps))
    return moved(points, inverse(placement)), sure, visible, maps.stretch


def agreement(network: PoseNetwork, photos: Photos) -> dict[str, float]:
    """To compare runs: the share of heads within 16 px of their boxes, and of joints near MediaPipe's."""
    labels = label(network, photos, use_boxes=False)
    off = (labels["points"][:, HEAD].mean(1) - photos.boxes[:, :2]).abs() - photos.boxes[:, 2:]
    apart = (labels["points"] - photos.bodies).norm(dim=-1) / photo_set.rough_labels(photos)["height"][
        :, None
    ]
    return {
        "head_in_box": (off.amax(1) <= 16)[off[:, 0].isfinite()].float().mean().item(),
        "joints_agree": (apart < 0.05)[apart.isfinite()].float().mean().item(),
    }
