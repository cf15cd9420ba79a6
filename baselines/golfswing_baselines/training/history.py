"""What each epoch gave, as a line, a table and curves."""

import csv
from collections.abc import Sequence
from pathlib import Path

from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from golfswing_schemas.base import Frozen


class Epoch(Frozen):
    #: From 1.
    number: int
    seconds: float
    losses: dict[str, float]
    #: The validation score, if there is one.
    score: float | None
    #: Whether it replaced the saved model.
    kept: bool

    @property
    def loss(self) -> float:
        return sum(self.losses.values())

    def line(self, epochs: int, metric: str) -> str:
        score = "" if self.score is None else f", validation {metric} {self.score:.4g}"
        kept = " (kept)" if self.kept else ""
        return f"Epoch {self.number}/{epochs}: loss {self.loss:.4g}{score}, {self.seconds:.0f} s{kept}"


def is_better(metric: str, value: float | None, earlier: Sequence[float | None]) -> bool:
    """Whether an epoch's score beats the earlier ones. A tie goes to the later, and so does having none."""
    known = [other for other in earlier if other is not None]
    if value is None or not known:
        return not known
    return value <= min(known) if metric.endswith("_mm") else value >= max(known)


def kept_epoch(history: Sequence[Epoch]) -> int:
    """The number of the epoch whose model is saved."""
    return max(epoch.number for epoch in history if epoch.kept)


def write_table(path: Path, history: Sequence[Epoch], metric: str) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        table = csv.writer(file)
        table.writerow(["epoch", "seconds", "loss", *history[0].losses, f"validation_{metric}", "kept"])
        for epoch in history:
            losses = [epoch.loss, *epoch.losses.values()]
            table.writerow([epoch.number, round(epoch.seconds, 1), *losses, epoch.score, epoch.kept])


def draw_curves(path: Path, history: Sequence[Epoch], metric: str, title: str) -> None:
    scored = [epoch for epoch in history if epoch.score is not None]
    figure = Figure(figsize=(10, 4), layout="constrained")
    figure.suptitle(title, fontsize=10, parse_math=False)
    panels = figure.subplots(1, 2 if scored else 1, squeeze=False)[0]
    for name in history[0].losses:
        panels[0].plot(
            [e.number for e in history], [e.losses[name] or None for e in history], ".-", label=name
        )
    panels[0].set(ylabel="training loss", yscale="log")
    panels[0].legend()
    if scored:
        panels[1].plot([epoch.number for epoch in scored], [epoch.score for epoch in scored], ".-")
        panels[1].set(ylabel=f"validation {metric}")
    for panel in panels:
        panel.set(xlabel="epoch")
        panel.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    figure.savefig(path, format="png")
