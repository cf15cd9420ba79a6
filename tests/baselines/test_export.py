"""The shipped graphs and exported models, against the torch code that they were traced from."""

from pathlib import Path

import numpy as np
import pytest

from golfswing.geometry.projection import project
from golfswing.store.files import file_sha256
from golfswing_baselines import estimate, load_checkpoint
from golfswing_baselines.checkpoints.graphs import open_onnx
from golfswing_baselines.data.view import View
from golfswing_baselines.inference.engines import torch_engine
from golfswing_baselines.models.mobile_pose.crops import cut_crop, golfer_height, square_about, to_picture
from golfswing_baselines.models.registry import shipped_weights
from golfswing_baselines.video.models import load_models
from golfswing_builders.simulator import (
    draw_golfer,
    draw_swing,
    render_frames,
    studio_cameras,
    true_keypoints,
)
from tests.baselines.figures import STANDING, painted
from tests.baselines.tiny import baseline, checkpoint, refusal

onnxruntime = pytest.importorskip("onnxruntime")

STALE = "The graph is stale. Run: python -m golfswing_baselines.checkpoints.tracing"


def inputs_for(model, frames=None):
    """Three at once, as a graph is traced with two."""
    if model == "mobile-pose":
        picture = painted(STANDING * (100, -100) + (160, 220))
        return [np.array([cut_crop(picture, np.array([160, 120, side])) for side in (250, 300, 400)])]
    rays = np.ones((3, frames, 22, 3), np.float32)
    rays[..., :2] = (STANDING - (0, 1)) * (0.2, -0.2) + np.random.default_rng(0).normal(
        0, 0.01, (3, frames, 22, 2)
    )
    rays[1, 3:9, 17:] = np.nan
    return [rays, *(np.array(fact, np.float32) for fact in ([0, -0.8, 0.6], [0.002], [0]))]


@pytest.mark.parametrize("name", ["mobile-pose", "ray-lifter"])
@pytest.mark.slow
def test_a_shipped_graph_computes_what_its_torch_code_does(name):
    from golfswing_baselines.checkpoints.tracing import with_decoding  # It imports onnx.

    engine, header = open_onnx(shipped_weights(name))
    inputs = inputs_for(name, header.config.get("network", {}).get("frames"))
    wanted = torch_engine(with_decoding(load_checkpoint(name).model)[0])(*inputs)
    for ours, theirs in zip(engine(*inputs), wanted, strict=True):
        assert ours == pytest.approx(theirs, rel=1e-3, abs=1e-3), STALE


@pytest.mark.slow
def test_an_exported_model_takes_pictures_and_gives_points_and_run_takes_it():
    baseline("export", "mobile-pose", "--out", "pose.onnx")
    baseline("export", "ray-lifter", "--out", "lifter.onnx")
    swing, camera = draw_swing(draw_golfer(11, "right"), 12), studio_cameras(width_px=320)["front"]
    (bgr,) = render_frames(swing, camera, [0])
    truth = project(camera, true_keypoints(swing, [0]))[0][0]
    square = square_about(truth[0], golfer_height(truth))
    points, confidence = onnxruntime.InferenceSession("pose.onnx").run(
        ["points", "confidence"], {"pictures": cut_crop(bgr, square)[None, ..., ::-1]}
    )
    errors_px = np.linalg.norm(to_picture(points[0, :, 0], square) - truth, axis=-1)
    assert errors_px.mean() < 0.03 * golfer_height(truth) and confidence[0, :, 0].mean() > 0.8

    shipped, exported = (
        estimate(bgr[..., ::-1]),
        estimate(bgr[..., ::-1], pose="pose.onnx", lifter="lifter.onnx"),
    )
    assert exported.keypoints_3d == pytest.approx(shipped.keypoints_3d, abs=1e-4)
    assert exported.models == shipped.models
    # Labels name one maker, whether it ran from its checkpoint or from an export.
    assert load_models("pose.onnx").weights[0].sha256 == file_sha256(shipped_weights("mobile-pose"))
    Path("cut.onnx").write_bytes(Path("pose.onnx").read_bytes()[:5000])
    assert "Export it again" in refusal("run", "a.mp4", "--pose", "cut.onnx")
    assert "--pose needs a model for keypoints" in refusal("run", "a.mp4", "--pose", "lifter.onnx")
    for other in (checkpoint("mixste"), "hrnet"):
        assert "Only mobile-pose and ray-lifter" in refusal("export", other, "--out", "a.onnx")


@pytest.mark.slow
def test_a_lifter_of_another_size_runs_on_torch_and_exports_with_a_graph_of_its_own():
    path = checkpoint("ray-lifter")
    assert open_onnx(path) is None
    baseline("export", path, "--out", "lifter.onnx")
    pixels, view = (
        np.array([STANDING * (100, -100) + (160 + n, 220) for n in range(20)]),
        View((320, 240), 30),
    )
    with_torch, exported = (
        load_models(lifter=name).lifter.lift(pixels, view) for name in (path, "lifter.onnx")
    )
    assert exported == pytest.approx(with_torch, abs=1e-4)
