"""Weights made from a seed, under which a network has clear peaks and several boxes, on a simulated frame.

compare.py gives the same weights to OpenMMLab, and keeps its answers in openmmlab.npz.
"""

import zlib
from functools import partial
from pathlib import Path
from unittest.mock import patch

import cv2
import numpy as np
import torch

from golfswing.torch.common import as_sample
from golfswing.view.drawing import decode_image
from golfswing_baselines.models.base import BottomUp, Detector
from golfswing_baselines.models.config import build_model, load_preset
from golfswing_baselines.models.dekr.model import square_sample
from golfswing_baselines.models.shared.crops import crop_sample

DATA = Path(__file__).parent
#: x1, y1, x2, y2. The second reaches past the frame's edge.
BOXES = np.array([[201.5, 22.25, 431.0, 350.5], [380.0, 100.0, 660.0, 230.0]])

_HRNET = ["network.backbone.stem=64", "network.backbone.width=8", "network.backbone.blocks=1"]
#: Changes that make each `paper` preset narrow or shallow. Its input and its decoding stay.
NARROW = {
    "yolox": ["network.stem=8"],
    "faster-rcnn": ["network.stem=8", "network.pyramid_width=16", "network.hidden_width=32"],
    "hrnet": _HRNET,
    "vitpose": ["network.backbone={width=64,depth=2,heads=4,drop_path=0}", "network.head_width=16"],
    "dekr": [*_HRNET, "network.input_px=320", "network.heatmap_width=8", "network.offset_width=2"],
}
# The last layers' scale and offset, so that some scores pass the thresholds and most do not.
_OUTPUTS = {
    "conv_obj": (2.5, -5),
    "conv_reg": (0.3, 0.8),
    "rpn_cls": (0.2, 0),  # MMDetection ranks proposals after a sigmoid, which makes ties of large logits.
    "rpn_reg": (0.05, 0),
    "fc_reg": (0.3, 0),
    "displacement_conv_layers.3": (8, 0),
    "heatmap_conv_layers.2": (0.1, 0.3),
    "transform_matrix_conv": (0.3, 0),
    "final_layer": (0.3, 0.1),
}


def frame():
    return decode_image((DATA / "frame.jpg").read_bytes())


def prepared(model, picture):
    """The network's input."""
    whole = isinstance(model, Detector | BottomUp)
    return (model.prepare(picture) if whole else model.prepare([picture] * len(BOXES), BOXES))[0]


def seeded_model(name, changes):
    model = build_model(
        load_preset(name, "paper", "separate" if name in ("yolox", "faster-rcnn") else None, changes)
    )
    for key, parameter in model.network.named_parameters():
        values = np.random.default_rng(zlib.crc32(key.encode())).standard_normal(parameter.shape, np.float32)
        scale, offset = next((pair for word, pair in _OUTPUTS.items() if word in key), (1, 0))
        if parameter.ndim > 1:
            values *= scale / np.sqrt(values[0].size)
            if "deconv" in key:  # Smooth kernels make round peaks, where noise would make a chequerboard.
                values[:] = values[..., :1, :1] * np.outer([1, 3, 3, 1], [1, 3, 3, 1])
        else:  # Most units stay above zero, or a deep random network would be chaotic.
            values = 0.1 * values + (0.7 if key.endswith("weight") else offset if scale != 1 else 0.5)
        parameter.data = torch.from_numpy(values)
    # Batch statistics of the frame itself keep every layer's values near 1.
    for module in model.modules():
        module.training = isinstance(module, torch.nn.BatchNorm2d)
    momenta = {module: module.momentum for module in model.modules() if module.training}
    for module in momenta:
        module.momentum = 1.0
    with torch.no_grad():
        model.network(prepared(model, frame()))
    for module, momentum in momenta.items():
        module.momentum = momentum
    return model.eval()


@torch.no_grad()
def raw_outputs(model, images):
    """Each of the network's maps, flat, in the order of OpenMMLab's."""
    output = model.network(images)
    if model.config.model == "yolox":
        output = [level[:, part] for part in (np.s_[5:], np.s_[:4], np.s_[4:5]) for level in output]
    elif model.config.model == "faster-rcnn":
        output = [*output[1], *output[2], *model.network.classify(output[0], [torch.tensor(BOXES).float()])]
    return torch.cat([maps.flatten() for maps in ([output] if torch.is_tensor(output) else output)]).numpy()


def decoded(model, picture):
    """Boxes or poses (N, values) in pixels, their scores, and their classes; best first but for crops."""
    if isinstance(model, Detector):
        boxes = model.detect(picture)
        return boxes.corners, boxes.scores, boxes.classes
    poses = (
        model.find(picture) if isinstance(model, BottomUp) else model.estimate([picture] * len(BOXES), BOXES)
    )
    scores = poses.scores if isinstance(model, BottomUp) else poses.confidence.mean(axis=1)
    return poses.points.reshape(len(scores), -1), scores, np.zeros(len(scores), int)


def lesson(model):
    """Two pictures to train on, with boxes and their classes, or with points in pixels."""
    size = model.config.network.input_px
    width, height = (256, 160) if isinstance(model, Detector) else np.broadcast_to(size, 2).tolist()
    pictures = np.stack([cv2.resize(picture, (width, height)) for picture in (frame(), frame()[::-1, 100:])])
    if isinstance(model, Detector):
        boxes = [[[80.5, 10, 170, 150], [150, 60.25, 230, 110]], [[20, 30, 120.5, 140], [60, 90, 85, 130]]]
        return {"pictures": pictures, "boxes": np.array(boxes), "classes": np.array([[0, 1], [0, 1]])}
    points = np.random.default_rng(0).uniform(0.1, 0.9, (2, 22, 2)) * (width, height)
    # Not labelled, at the edge, just outside, and far outside.
    points[0, :4] = (np.nan, np.nan), (1, 2), (width + 9, 50), (50, height + 90)
    return {"pictures": pictures, "points": points}


def learnt(model, given):
    """From one training step: its sorted losses, the gradients, and the batch statistics that it leaves."""
    if isinstance(model, Detector):
        rows = zip(*given.values(), strict=True)
        samples = [as_sample(picture=p, boxes=b, classes=c, mixed=False) for p, b, c in rows]
    else:
        make = square_sample if isinstance(model, BottomUp) else partial(crop_sample, model.config.network)
        samples = list(map(make, *given.values()))
    # Faster R-CNN trains on a random choice of boxes. Here, as on their side, it takes the first ones.
    with patch("torch.randperm", torch.arange):
        losses = model.train()(model.collate(samples))
    sum(losses.values()).backward()
    state, parameters = model.network.state_dict(), dict(model.network.named_parameters())
    return {
        "losses": np.sort([loss.item() for loss in losses.values()]),
        "gradients": _joined({name: p.grad for name, p in parameters.items() if p.grad is not None}),
        "statistics": _joined({name: state[name] for name in state if name.endswith("running_var")}),
    }


def _joined(tensors):
    return torch.cat([tensors[name].flatten() for name in sorted(tensors)]).numpy()


def relative_difference(ours, theirs):
    return float(np.linalg.norm(ours - theirs) / np.linalg.norm(theirs))


def thinned(values):
    """Evenly spread values, few enough to keep."""
    return values.ravel()[np.linspace(0, values.size - 1, 499).astype(int)]


def distances_px(ours, theirs):
    """For each of their objects: the largest difference of a coordinate from our nearest of its class."""
    apart = np.abs(theirs[0][:, None] - ours[0]).max(axis=-1)
    return np.where(theirs[2][:, None] == ours[2], apart, np.inf).min(axis=1)
