"""The shipped graphs and exported models, against the torch code that they were traced from."""

import numpy as np
import pytest

from golfswing_baselines import load_checkpoint
from golfswing_baselines.checkpoints.graphs import open_onnx
from golfswing_baselines.inference.engines import torch_engine
from golfswing_baselines.models.mobile_pose.framing import cut
from golfswing_baselines.models.registry import shipped_weights
from tests.baselines.figures import STANDING, painted

pytest.importorskip("onnxruntime")
from golfswing_baselines.checkpoints.tracing import with_decoding

STALE = "The graph is stale. Run: python -m golfswing_baselines.checkpoints.tracing"


def inputs_for(model, frames=None):
    """Three at once, as a graph is traced with two."""
    if model == "mobile-pose":
        picture = painted(STANDING * (100, -100) + (160, 220))
        return [np.array([cut(picture, np.array([160, 120, side])) for side in (250, 300, 400)])]
    rays = np.ones((3, frames, 22, 3), np.float32)
    rays[..., :2] = (STANDING - (0, 1)) * (0.2, -0.2) + np.random.default_rng(0).normal(
        0, 0.01, (3, frames, 22, 2)
    )
    rays[1, 3:9, 17:] = np.nan
    return [rays, *(np.array(fact, np.float32) for fact in ([0, -0.8, 0.6], [0.002], [0]))]


@pytest.mark.parametrize("name", ["mobile-pose", "ray-lifter"])
def test_a_shipped_graph_computes_what_its_torch_code_does(name):
    engine, header = open_onnx(shipped_weights(name))
    inputs = inputs_for(name, header.config.get("network", {}).get("frames"))
    wanted = torch_engine(with_decoding(load_checkpoint(name).model)[0])(*inputs)
    for ours, theirs in zip(engine(*inputs), wanted, strict=True):
        assert ours == pytest.approx(theirs, rel=1e-3, abs=1e-3), STALE
