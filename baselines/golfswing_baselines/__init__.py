"""From a video to golfer-and-club poses, and GolfPose's models on plain PyTorch.

`estimate("swing.mp4")` needs no training and no torch: see docs/video.md.
The rest needs the extra `baselines`.
"""

from typing import TYPE_CHECKING

from golfswing.lazy import lazy_names

if TYPE_CHECKING:
    from golfswing.swing import Swing
    from golfswing_baselines.checkpoints.checkpoint import load_checkpoint
    from golfswing_baselines.data.frames import Frames
    from golfswing_baselines.inference.prediction import predict
    from golfswing_baselines.models.config import load_preset
    from golfswing_baselines.training.loop import train
    from golfswing_baselines.video.pipeline import Estimate, estimate

__all__ = ["Estimate", "Frames", "Swing", "estimate", "load_checkpoint", "load_preset", "predict", "train"]

_HOMES = {
    "Estimate": ".video.pipeline",
    "Frames": ".data.frames",
    "Swing": "golfswing.swing",
    "estimate": ".video.pipeline",
    "load_checkpoint": ".checkpoints.checkpoint",
    "load_preset": ".models.config",
    "predict": ".inference.prediction",
    "train": ".training.loop",
}
__getattr__ = lazy_names(__name__, _HOMES)


def __dir__() -> list[str]:
    return __all__
