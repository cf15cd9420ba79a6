"""Score predictions against a release or a COCO file. See docs/scoring.md."""

from importlib import import_module
from typing import TYPE_CHECKING

from golfswing_eval.options import Task

if TYPE_CHECKING:
    from golfswing_eval.io.template import write_submission
    from golfswing_eval.metrics.averaging import paper_windows
    from golfswing_eval.report.table import table
    from golfswing_eval.scores import Scores, compare
    from golfswing_eval.scoring import diagnose, evaluate, score

__all__ = [
    "Scores",
    "Task",
    "compare",
    "diagnose",
    "evaluate",
    "paper_windows",
    "score",
    "table",
    "write_submission",
]

# Imported on first use, so that --help does not wait for numpy and pyarrow.
_HOMES = {
    "write_submission": "io.template",
    "table": "report.table",
    "paper_windows": "metrics.averaging",
    **dict.fromkeys(("Scores", "compare"), "scores"),
    **dict.fromkeys(("diagnose", "evaluate", "score"), "scoring"),
}


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module 'golfswing_eval' has no attribute '{name}'")
    return getattr(import_module(f"golfswing_eval.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
