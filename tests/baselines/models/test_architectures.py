"""The networks against the authors' tensor lists, their lifter, and OpenMMLab."""

import numpy as np
import pytest
import torch
from torchvision.ops import deform_conv2d

from benchmarks.parity import seeded
from golfswing_baselines.checkpoints.checkpoint import shapes_of
from golfswing_baselines.models.config import PRESETS, build_model, load_preset
from golfswing_baselines.models.dekr.network import _AdaptiveBlock
from golfswing_baselines.models.mixste.network import MixSTE
from golfswing_baselines.models.registry import MODELS
from golfswing_baselines.models.shared.layers import SelfAttention, TransformerSize
from golfswing_schemas.skeleton import GOLFPOSE

PAPER = [
    ("yolox", "separate", "yolox_s_2cls", 8_938_069),
    ("faster-rcnn", "separate", "faster_rcnn_2cls", 41_353_306),
    ("hrnet", None, "hrnet_w48_22", 63_595_990),
    ("vitpose", None, "vitpose_h_22", 637_208_854),
    ("dekr", None, "dekr_22", 65_767_855),
    ("mixste", None, "mixste_22", 33_786_371),
]


def paper_network(model, part):
    with torch.device("meta"):
        return build_model(load_preset(model, "paper", part)).network


@pytest.mark.parametrize(("model", "part", "_", "parameters"), PAPER)
def test_paper_presets_have_the_authors_number_of_parameters(model, part, _, parameters):
    assert sum(tensor.numel() for tensor in paper_network(model, part).parameters()) == parameters


@pytest.mark.parametrize(("model", "part", "name", "_"), PAPER)
def test_paper_presets_have_exactly_the_authors_tensors(reference, model, part, name, _):
    rows = (line.split("\t") for line in (reference / f"{name}.tsv").read_text().splitlines())
    theirs = {
        key.removeprefix("module."): tuple(int(size) for size in shape.split("x") if size.isdigit())
        for key, shape in rows
    }
    assert shapes_of(paper_network(model, part).state_dict()) == theirs


@pytest.mark.parametrize("model", MODELS)
def test_every_preset_is_valid_for_every_part(model):
    for preset in PRESETS if not MODELS[model].shipped else ["small"]:
        for part in MODELS[model].parts(GOLFPOSE):
            assert load_preset(model, preset, part, from_scratch=True).part == part


def test_mixste_gives_the_authors_output(reference):
    with np.load(reference / "mixste_tiny.npz") as file:
        arrays = {name.removeprefix("module."): torch.from_numpy(file[name]) for name in file}
    given, expected = arrays.pop("input"), arrays.pop("output")
    network = MixSTE(27, 22, TransformerSize(width=32, depth=2, heads=8, drop_path=0.1)).eval()
    network.load_state_dict(arrays)
    assert (network(given) - expected).abs().max() < 1e-5


@pytest.mark.parametrize("name", seeded.NARROW)
@pytest.mark.slow
def test_image_models_predict_and_learn_as_openmmlab_did(name):
    with np.load(seeded.DATA / "openmmlab.npz") as file:
        given, raw, *theirs = (
            file[f"{name}/{key}"] for key in ("input", "raw", "values", "scores", "classes")
        )
    model, picture = seeded.seeded_model(name, seeded.NARROW[name]), seeded.frame()
    images = seeded.prepared(model, picture)
    assert seeded.thinned(images.numpy()) == pytest.approx(given, abs=1e-5)
    assert seeded.thinned(seeded.raw_outputs(model, images)) == pytest.approx(
        raw, abs=1e-3 * float(raw.std())
    )
    ours = seeded.decoded(model, picture)
    assert len(ours[0]) == len(theirs[0]) >= 2
    assert seeded.distances_px(ours, theirs).max() < 0.1
    assert np.sort(ours[1]) == pytest.approx(np.sort(theirs[1]), abs=1e-3)

    learnt = seeded.learnt(model, seeded.lesson(model))
    with np.load(seeded.DATA / "openmmlab.npz") as file:
        assert learnt["losses"] == pytest.approx(file[f"{name}/losses"], rel=1e-3)
        for key, limit in (("gradients", 0.02), ("statistics", 1e-4)):
            assert seeded.relative_difference(seeded.thinned(learnt[key]), file[f"{name}/{key}"]) < limit


def test_the_adaptive_block_is_a_deformable_convolution():
    torch.manual_seed(0)
    block, x = _AdaptiveBlock(6, 2).eval(), torch.randn(2, 6, 7, 9)
    torch.nn.init.normal_(block.transform_matrix_conv.weight, std=0.3)
    affine = block.transform_matrix_conv(x).unflatten(1, (2, 2, 3))
    shifts = torch.einsum("bkamhw,mt->bktahw", affine, block.regular_matrix).flatten(1, 3)
    expected = (x + block.norm(deform_conv2d(x, shifts, block.adapt_conv.weight, padding=1))).relu()
    assert torch.allclose(block(x), expected, atol=1e-4)


def test_attention_in_half_precision_on_a_cpu_agrees_with_torchs():
    torch.manual_seed(0)
    attention, tokens = SelfAttention(32, 4), 3 * torch.randn(2, 9, 32)
    with torch.autocast("cpu", torch.bfloat16):
        half = attention(tokens)
    assert torch.allclose(half.float(), attention(tokens), atol=0.06)
