"""Scores as one self-contained HTML page."""

from collections.abc import Mapping

from golfswing.view.pages import figure_uri, render_page
from golfswing_eval.report import pictures, text
from golfswing_eval.scores import FORMAT, Comparison, Scores
from golfswing_eval.truth.frames import ReleaseFrames


def to_html(scores: Scores, comparisons: Mapping[str, Comparison] | None = None) -> str:
    """The page, with the differences from each of the files in `comparisons`."""
    frames = scores.frames
    return render_page(
        "golfswing_eval",
        "scores.html",
        format=FORMAT,
        scores=scores,
        facts=text.facts(scores),
        summary=text.summary(scores, comparisons or {}),
        breakdowns=text.breakdowns(scores),
        joint_chart=figure_uri(pictures.joint_chart(scores)) if scores.per_joint else None,
        phase_chart=figure_uri(pictures.phase_chart(scores)) if "phase" in scores.groups else None,
        worst=[pictures.draw_frame(scores, frame) for frame in pictures.worst_frames(scores)],
        private=isinstance(frames, ReleaseFrames) and not frames.release.manifest.redistributable,
    )
