"""The `small` presets made smaller still, and checkpoints of them."""

from pathlib import Path

import tomli_w
import torch

from golfswing_baselines.checkpoints.checkpoint import save_checkpoint
from golfswing_baselines.checkpoints.header import Origin
from golfswing_baselines.models.config import build_model, load_preset, preset_backbone
from tests.commands import command

_TRUNK = "network.backbone={stem=8,width=8,blocks=1,exchanges=[1,1,1]}"
TINY = {
    "yolox": ["network.input_px=[96,64]", "network.stem=4"],
    "faster-rcnn": [
        "network.input_px=[96,64]",
        "network.stem=8",
        "network.pyramid_width=8",
        "network.hidden_width=32",
    ],
    "hrnet": ["network.input_px=[64,64]", "network.coding=msra", _TRUNK, "network.backbone.width=16"],
    "vitpose": [
        "network.input_px=[64,64]",
        "network.backbone={width=32,depth=1,heads=2}",
        "network.head_width=32",
    ],
    "dekr": ["network.input_px=96", _TRUNK, "network.heatmap_width=16", "network.offset_width=2"],
    "mobile-pose": [],
    "mixste": ["network.frames=3", "network.transformer={width=32,depth=1,heads=2}"],
    "ray-lifter": [
        "network.frames=16",
        "network.step_s=0.125",
        "network.transformer={width=32,depth=1,heads=2}",
    ],
}
_BRIEF = ["training.epochs=2", "training.epoch_samples=4", "training.batch_size=2", "training.warmup_steps=2"]


def tiny_config(model, part=None, *changes):
    from_hub = bool(preset_backbone(model, "small"))
    return load_preset(model, "small", part, [*TINY[model], *_BRIEF, *changes], from_scratch=from_hub)


def tiny_preset(model, *changes):
    """A file for --preset, in the current folder."""
    path = Path(f"{model}.toml")
    path.write_text(tomli_w.dumps(tiny_config(model, None, *changes).model_dump(exclude_none=True)))
    return path


def untrained(model, part=None, *changes):
    torch.manual_seed(0)
    return build_model(tiny_config(model, part, *changes)).eval()


def checkpoint(model, part=None, dataset="toy@1.0.0 (simulated data, labels 0)"):
    """Of random weights, in the current folder."""
    made, path = untrained(model, part), Path(f"{model}-{part}.safetensors")
    save_checkpoint(path, made.network.state_dict(), made.config, Origin(dataset=dataset))
    return path


def baseline(*arguments):
    done = command("golfswing-baseline", *arguments)
    assert done.status == 0, done.err
    return done


def refusal(*arguments):
    done = command("golfswing-baseline", *arguments)
    assert done.status == 1
    return done.err[done.err.index("error: ") :]
