"""One piece of work, and how it is run, here or on a cluster's worker."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Generic, TypeVar

from golfswing_builders.jobs.files import HashedFile
from golfswing_builders.jobs.keys import Basis, basis_of
from golfswing_builders.jobs.results import to_json
from golfswing_builders.jobs.threads import spread
from golfswing_schemas.errors import GolfSwingError

Result = TypeVar("Result", covariant=True)

#: A result as JSON, or what is wrong with the unit's input.
Outcome = str | GolfSwingError


@dataclass(frozen=True, eq=False)
class Unit(Generic[Result]):
    """With no `basis`, its result is never used again. `steps` is its share of the progress bar."""

    call: Callable[[], Result]
    basis: Basis | None
    steps: int = 1


#: Runs units under a title, and hands each outcome over as it comes, with the unit's index.
Runner = Callable[[str, Sequence[Unit[object]], Callable[[int, Outcome], None]], None]


def keyed(call: "partial[Result]", inputs: Mapping[Path, HashedFile]) -> Unit[Result]:
    """A call whose result depends on its arguments alone."""
    return Unit(call, basis_of(call, inputs))


def perform(unit: Unit[object]) -> Outcome:
    files = unit.basis.files if unit.basis else ()
    for file in files:
        file.require_unchanged()
    try:
        return to_json(unit.call())
    except GolfSwingError as error:
        return error
    finally:
        for file in files:
            file.require_unchanged()


def in_threads(workers: int | None) -> Runner:
    return lambda title, units, take: spread(title, perform, units, [u.steps for u in units], take, workers)
