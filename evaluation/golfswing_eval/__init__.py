"""Score boxes, 2D keypoints and 3D poses against a release or a COCO file."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from golfswing_eval.comparison import compare
    from golfswing_eval.scores import Scores
    from golfswing_eval.scoring import evaluate

__all__ = ["Scores", "compare", "evaluate"]

# Imported on first use, so that --help does not wait for numpy and pyarrow.
_HOMES = {"Scores": "scores", "compare": "comparison", "evaluate": "scoring"}


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module 'golfswing_eval' has no attribute '{name}'")
    return getattr(import_module(f"golfswing_eval.{_HOMES[name]}"), name)
