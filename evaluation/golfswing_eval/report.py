"""Scores as one self-contained HTML page."""

from golfswing.view.pages import figure_uri, render_page
from golfswing_eval import plots, tables
from golfswing_eval.comparison import Comparison
from golfswing_eval.frames import ReleaseFrames
from golfswing_eval.scores import FORMAT, Scores
from golfswing_eval.worst import draw_frame, worst_frames


def to_html(scores: Scores, comparison: Comparison | None = None) -> str:
    frames = scores.frames
    return render_page(
        "golfswing_eval",
        "scores.html",
        format=FORMAT,
        scores=scores,
        facts=tables.facts(scores),
        summary=tables.summary(scores, comparison),
        breakdowns=tables.breakdowns(scores),
        joint_chart=figure_uri(plots.joint_chart(scores)) if scores.per_joint else None,
        phase_chart=figure_uri(plots.phase_chart(scores)) if "phase" in scores.groups else None,
        worst=[draw_frame(scores, frame) for frame in worst_frames(scores)],
        private=isinstance(frames, ReleaseFrames) and not frames.release.manifest.redistributable,
    )
