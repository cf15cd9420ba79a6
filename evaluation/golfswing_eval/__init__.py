"""Score predictions against a release or a COCO file. See docs/scoring.md."""

from typing import TYPE_CHECKING

from golfswing.lazy import lazy_names
from golfswing_eval.options import Task

if TYPE_CHECKING:
    from golfswing_eval.io.template import write_submission
    from golfswing_eval.metrics.averaging import paper_windows
    from golfswing_eval.report.table import table
    from golfswing_eval.scores import Scores, compare, main_metric
    from golfswing_eval.scoring import diagnose, evaluate, score

__all__ = [
    "Scores",
    "Task",
    "compare",
    "diagnose",
    "evaluate",
    "main_metric",
    "paper_windows",
    "score",
    "table",
    "write_submission",
]

_HOMES = {
    "write_submission": ".io.template",
    "table": ".report.table",
    "paper_windows": ".metrics.averaging",
    **dict.fromkeys(("Scores", "compare", "main_metric"), ".scores"),
    **dict.fromkeys(("diagnose", "evaluate", "score"), ".scoring"),
}
__getattr__ = lazy_names(__name__, _HOMES)


def __dir__() -> list[str]:
    return __all__
