"""From a video to golfer-and-club poses, and GolfPose's models on plain PyTorch. Needs the `baselines` extra.

`estimate("swing.mp4")` needs no training. See docs/reference/video.md.
"""

from typing import TYPE_CHECKING

from golfswing.lazy import lazy_names

if TYPE_CHECKING:
    from golfswing_baselines.config import load_preset
    from golfswing_baselines.frames import Frames
    from golfswing_baselines.prediction import predict
    from golfswing_baselines.training.loop import train
    from golfswing_baselines.video.pipeline import Estimate, estimate
    from golfswing_baselines.video.swings import Swing
    from golfswing_baselines.weights.checkpoint import load_checkpoint

__all__ = ["Estimate", "Frames", "Swing", "estimate", "load_checkpoint", "load_preset", "predict", "train"]

_HOMES = {
    "Estimate": ".video.pipeline",
    "Frames": ".frames",
    "Swing": ".video.swings",
    "estimate": ".video.pipeline",
    "load_checkpoint": ".weights.checkpoint",
    "load_preset": ".config",
    "predict": ".prediction",
    "train": ".training.loop",
}
__getattr__ = lazy_names(__name__, _HOMES)


def __dir__() -> list[str]:
    return __all__
