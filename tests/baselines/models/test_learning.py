"""Each model can fit a few samples, as the evaluator scores it. That ties its targets to its decoding."""

import pytest

from golfswing_baselines.checkpoints.checkpoint import load_checkpoint
from golfswing_baselines.data.frames import Frames
from golfswing_baselines.inference.prediction import predict
from golfswing_baselines.inference.scoring import measure
from golfswing_baselines.training.loop import train
from tests.baselines.figures import figure_clip
from tests.baselines.tiny import tiny_config
from tests.releases import make_release

SCENE = ["augmentation.zoom=1", "augmentation.shift=0", "augmentation.colour=none"]
CROP = [
    "augmentation.scale=0",
    "augmentation.shift=0",
    "augmentation.rotation_deg=0",
    "augmentation.colour=none",
]
FITS = {
    "yolox": (None, 200, [*SCENE, "network.input_px=[160,128]", "network.stem=8"]),
    "faster-rcnn": ("separate", 150, SCENE),
    "hrnet": (None, 150, [*CROP, "network.input_px=[96,96]", "network.sigma=1", "network.flip_test=false"]),
    "vitpose": (None, 200, [*CROP, "network.flip_test=false"]),
    "dekr": (None, 130, [*CROP[1:], "augmentation.scale=[1,1]", "network.flip_test=false"]),
    "mixste": (None, 150, ["augmentation.views=real", "augmentation.noise=0", "network.flip_test=false"]),
}


@pytest.mark.parametrize("model", FITS)
@pytest.mark.slow
def test_a_model_fits_a_few_samples(model, tmp_path):
    part, steps, changes = FITS[model]
    release = make_release(tmp_path / "release", [figure_clip("S1", frames=3)], {"train": ["S1"]})
    recipe = [
        "epochs=1",
        "batch_size=3",
        f"epoch_samples={3 * steps}",
        "optimizer=adamw",
        "learning_rate=0.01",
        "warmup_steps=10",
    ]
    config = tiny_config(model, part, *changes, "augmentation.flip=0", *(f"training.{one}" for one in recipe))
    train(config, release, tmp_path / "run", device="cpu", precision="fp32")
    frames = Frames.of(release, "train")
    scores = measure(config, predict(load_checkpoint(tmp_path / "run").model, frames), frames)
    assert scores["mpjpe_mm"] < 30 if model == "mixste" else scores["AP"] > 0.6
