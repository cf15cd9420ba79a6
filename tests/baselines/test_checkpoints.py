"""Converting other programs' checkpoints, and starting from them."""

import pickle
import zipfile
from collections import OrderedDict, defaultdict
from pathlib import Path

import numpy as np
import pytest
import torch
import torchvision
from safetensors.torch import save_file

from golfswing_baselines.checkpoints import convert, init_weights
from golfswing_baselines.checkpoints.checkpoint import expected_shapes, load_checkpoint
from golfswing_baselines.checkpoints.foreign import read_foreign
from golfswing_baselines.models.config import build_model, load_preset
from golfswing_schemas.errors import GolfSwingError
from tests.baselines.tiny import TINY, baseline, checkpoint, refusal, tiny_preset, untrained


class Trap:
    """Unpickling this the usual way makes a file."""

    def __reduce__(self):
        return exec, ("open('sprung', 'w')",)


class Log(list):
    """Like the objects that MMEngine keeps beside the weights."""


def authors_file(model, part, first_point=None, **options):
    tensors = OrderedDict(untrained(model, part).network.state_dict())
    if model == "mixste":
        content = {"model_pos": {f"module.{name}": t for name, t in tensors.items()}, "epoch": 60}
        content["random_state"] = np.random.RandomState(0)
    else:
        meta = {"dataset_meta": {"sigmas": np.ones(3), "keypoint_id2name": {0: first_point}}}
        content = {"meta": meta, "state_dict": tensors, "message_hub": defaultdict(list, loss=Log([1.0]))}
    torch.save(content | {"extra": Trap()}, "theirs.pth", **options)
    return tensors


@pytest.mark.parametrize(
    ("model", "part"),
    [
        *(("yolox", "separate"), ("yolox", "coco"), ("faster-rcnn", "golfer_with_club"), ("hrnet", "club")),
        *(("vitpose", "golfer_with_club"), ("dekr", "golfer_with_club"), ("mixste", "golfer+2")),
    ],
)
@pytest.mark.slow
def test_each_kind_converts_with_its_part_recognised_and_no_code_run(model, part):
    tensors = authors_file(model, part)
    baseline("convert", "theirs.pth", "--preset", tiny_preset(model))
    loaded = load_checkpoint("theirs.safetensors")
    assert (loaded.config.model, loaded.config.part) == (model, part)
    assert all(
        torch.equal(tensor, tensors[name]) for name, tensor in loaded.model.network.state_dict().items()
    )
    assert not Path("sprung").exists()
    assert "theirs" not in str(loaded.origin)


@pytest.mark.parametrize("options", [{"_use_new_zipfile_serialization": False}, {"pickle_protocol": 5}])
def test_old_and_new_formats_are_read(options):
    tensors = authors_file("mixste", None, **options)
    assert torch.equal(read_foreign(Path("theirs.pth")).tensors["head.1.bias"], tensors["head.1.bias"])
    assert not Path("sprung").exists()


@pytest.mark.slow
def test_each_model_is_recognised_by_its_tensors_names():
    for model in ("yolox", "hrnet", "dekr"):
        assert convert._recognise(Path("x"), expected_shapes(load_preset(model, "paper"))) == model
    with pytest.raises(GolfSwingError, match=r"none of yolox, .*, mixste:"):
        convert._recognise(Path("x"), {"conv1.weight": None})


def test_17_points_offered_as_22_are_refused_by_naming_both():
    authors_file("mixste", "golfer")
    message = refusal(
        "convert", "theirs.pth", "--preset", tiny_preset("mixste"), "--part", "golfer_with_club"
    )
    assert "has 17 points (golfer)" in message and "22 points (golfer_with_club)" in message
    assert not Path("theirs.safetensors").exists()
    assert "does not fit mixste" in refusal("convert", "theirs.pth", "--model", "mixste")


def test_whose_17_points_they_are_is_read_from_the_file_or_asked():
    arguments = ["convert", "theirs.pth", "--preset", tiny_preset("hrnet")]
    authors_file("hrnet", "golfer")
    assert "does not say whose" in refusal(*arguments)
    assert "(golfer)" in baseline(*arguments, "--part", "golfer", "--out", "a.safetensors").out
    authors_file("hrnet", "golfer", "nose")
    assert "has 17 points (coco)" in refusal(*arguments, "--part", "golfer")
    assert "(coco)" in baseline(*arguments).out
    assert "exists already" in refusal(*arguments)


@pytest.mark.slow
def test_what_is_no_checkpoint_is_refused():
    authors_file("mixste", None)
    whole = Path("theirs.pth").read_bytes()
    with zipfile.ZipFile("script.pth", "w") as archive:
        archive.writestr("model/constants.pkl", b"")
    assert "TorchScript" in refusal("convert", "script.pth")
    for content in (b"", b"<html>Sign in</html>", whole[: len(whole) // 2], pickle.dumps(Trap())):
        Path("bad.pth").write_bytes(content)
        assert "bad.pth: not a whole PyTorch checkpoint" in refusal("convert", "bad.pth")
    torch.save({"epoch": 3}, "bad.pth")
    assert "holds no weights" in refusal("convert", "bad.pth")
    assert not Path("sprung").exists()

    assert "golfswing-baseline convert" in refusal("predict", "theirs.pth", "--out", "a.npz")
    assert "golfswing-baseline train hrnet" in refusal("predict", "hrnet", "--out", "a.npz")
    ours = checkpoint("mixste")
    ours.write_bytes(ours.read_bytes()[:-100])
    assert "not a whole safetensors file" in refusal("predict", ours, "--out", "a.npz")


@pytest.mark.parametrize(
    ("model", "source", "restarted"),
    [
        ("mixste", "golfer", ["Spatial_pos_embed"]),
        ("hrnet", "coco", ["head.final_layer"]),
        ("faster-rcnn", "coco", ["roi_head.bbox_head.fc_cls", "roi_head.bbox_head.fc_reg"]),
        ("yolox", "coco", [f"bbox_head.multi_level_conv_cls.{level}" for level in range(3)]),
    ],
)
def test_fine_tuning_restarts_only_the_layers_whose_size_changes(model, source, restarted):
    tensors, ours = authors_file(model, source), untrained(model)
    for parameter in ours.network.parameters():
        parameter.data.fill_(7)
    assert list(init_weights.init_weights(ours, "theirs.pth").resized) == restarted
    for name, parameter in ours.network.named_parameters():
        assert (parameter == (7 if name.startswith(tuple(restarted)) else tensors[name])).all()


def test_training_lists_what_starts_anew_and_remembers_a_simulated_source(studio):
    arguments = ["train", "mixste", "--preset", tiny_preset("mixste"), "--dataset", studio.folder]
    assert "another architecture" in refusal(*arguments, "--init", checkpoint("hrnet"))
    assert (
        "size changes: Spatial_pos_embed"
        in baseline(*arguments, "--init", checkpoint("mixste", "golfer")).err
    )
    assert "toy@1.0.0 (simulated data" in load_checkpoint("mixste").origin.source


def test_a_backbone_from_the_hub_gives_the_features_that_it_gave_there(monkeypatch):
    resnet = torchvision.models.resnet18().eval()
    save_file(resnet.state_dict(), "hub.safetensors")
    monkeypatch.setattr(
        init_weights, "hf_hub_download", lambda name, file: {"org/net": "hub.safetensors"}[name]
    )
    config = load_preset("faster-rcnn", "small", None, ["network.stem=64", "network.blocks=[2,2,2,2]"])
    model, images = build_model(config).eval(), torch.randn(1, 3, 64, 64)
    assert "rpn_head.rpn_cls" in init_weights.init_weights(model, "hf:org/net").absent
    expected = torch.nn.Sequential(*list(resnet.children())[:-2])(images)
    assert torch.allclose(model.network.backbone(images)[-1], expected, atol=1e-5)


def test_a_square_pictures_positions_are_stretched_to_the_crop():
    model = untrained("vitpose", None, "network.input_px=[64,128]")
    network = model.network
    rows, columns = torch.meshgrid(torch.arange(16.0), torch.arange(16.0), indexing="ij")
    positions = torch.zeros(1, 1 + 16 * 16, 32)
    positions[0, 1:, 0], positions[0, 1:, 1] = rows.flatten(), columns.flatten()
    tensors = network.backbone.state_dict() | {"pos_embed": positions, "cls_token": torch.zeros(1, 1, 32)}
    save_file(tensors, "square.safetensors")
    assert not init_weights.init_weights(model, "square.safetensors").resized
    found = network.backbone.pos_embed.detach().reshape(8, 4, 32)
    # The middles of 8 rows and 4 columns, among 16. The edges bend the outermost a little.
    assert torch.allclose(found[..., 0], 0.5 + 2 * torch.arange(8.0)[:, None], atol=0.2)
    assert torch.allclose(found[..., 1], 1.5 + 4 * torch.arange(4.0), atol=0.2)


def test_a_preset_starts_from_its_backbone_unless_told_otherwise(studio, monkeypatch):
    save_file(untrained("vitpose").network.backbone.state_dict(), "hub.safetensors")
    asked = []
    monkeypatch.setattr(
        init_weights, "hf_hub_download", lambda name, file: asked.append(name) or "hub.safetensors"
    )
    changes = [
        f"--set={one}" for one in (*TINY["vitpose"], "training.epoch_samples=2", "training.batch_size=2")
    ]

    def source(out, *more):
        baseline("train", "vitpose", "--dataset", studio.folder, "--epochs", 1, *changes, "--out", out, *more)
        return load_checkpoint(out).origin.source

    assert source("scratch", "--init", "None") is None
    assert "SHA-256" in source("tuned", "--init", "scratch") and not asked
    named = load_preset("vitpose", "small").pretrained
    assert source("default") == named and asked == [named.removeprefix("hf:")]
    assert source("again", "--preset", "default/config.toml") == named
    assert source("scratch-again", "--preset", "scratch/config.toml") is None
