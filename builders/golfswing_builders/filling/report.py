"""What was done to a trial's markers, and how well."""

from dataclasses import dataclass


@dataclass(frozen=True)
class FillReport:
    """The errors are of filled samples, estimated by hiding measured ones; None where nothing was filled.

    `repairs` has a sentence for each spike and swap. It names markers without their subject.
    """

    error_mm: float | None = None
    error_p95_mm: float | None = None
    repairs: tuple[str, ...] = ()
