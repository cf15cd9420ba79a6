"""Where one build does its work: it takes each result from memory if it can, and else runs the unit."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from typing import TypeVar
from uuid import uuid4

from golfswing.cli.console import tell
from golfswing.store.release import Release
from golfswing_builders.jobs.cluster import on_cluster
from golfswing_builders.jobs.folder import WorkFolder
from golfswing_builders.jobs.memory import Memory, earlier_releases
from golfswing_builders.jobs.results import from_json
from golfswing_builders.jobs.shards import Shards
from golfswing_builders.jobs.unit import Outcome, Runner, Unit, in_threads
from golfswing_schemas.errors import GolfSwingError

Result = TypeVar("Result")


@dataclass(frozen=True)
class Options:
    #: Threads on this machine. None means one a core.
    workers: int | None = None
    #: The address of a Dask scheduler.
    scheduler: str | None = None
    #: Take nothing from other releases.
    fresh: bool = False
    #: A release to share shards with, beside the earlier ones that are found by name.
    parent: Release | None = None


@dataclass(frozen=True, eq=False)
class Workshop:
    folder: WorkFolder
    memory: Memory
    shards: Shards
    workers: int | None
    runner: Runner

    def results(
        self, title: str, units: Sequence[Unit[Result]], kind: type[Result]
    ) -> list[Result | GolfSwingError]:
        """In the order of `units`. A new result passes through JSON too, so it equals a remembered one."""
        keys = [unit.basis.key if unit.basis else f"#{number}" for number, unit in enumerate(units)]
        outcomes: dict[str, Outcome] = {key: known for key in keys if (known := self.memory.recall(key))}
        if outcomes:
            tell(f"{title}: {sum(key in outcomes for key in keys)} of {len(keys)} done before.")
        missing = {key: unit for key, unit in zip(keys, units, strict=True) if key not in outcomes}
        outcomes |= zip(missing, self.run(title, list(missing.values())), strict=True)
        ordered = [outcomes[key] for key in keys]
        return [from_json(outcome, kind) if isinstance(outcome, str) else outcome for outcome in ordered]

    def run(self, title: str, units: Sequence[Unit[Result]]) -> list[Outcome]:
        """Run every one, and remember each result as soon as it is there."""
        # The largest go first, so that the last to end are short.
        order = sorted(range(len(units)), key=lambda index: -units[index].steps)
        outcomes: dict[int, Outcome] = {}

        def take(turn: int, outcome: Outcome) -> None:
            outcomes[order[turn]] = outcome
            if (basis := units[order[turn]].basis) and isinstance(outcome, str):
                self.memory.keep(basis.key, outcome)

        self.runner(title, [units[index] for index in order], take)
        return [outcomes[index] for index in range(len(units))]


@contextmanager
def open_workshop(name: str, folder: WorkFolder, options: Options) -> Iterator[Workshop]:
    earlier = [] if options.fresh else earlier_releases(name, folder.place)
    shards = Shards(folder, [*earlier, options.parent] if options.parent else earlier)
    with ExitStack() as stack:
        if options.scheduler is None:
            runner = in_threads(options.workers)
        else:
            # A worker's own disk may hold a folder with the same path, but not this file.
            (token := shards.folder / f".{uuid4().hex}").touch()
            runner = stack.enter_context(on_cluster(options.scheduler, token))
        yield Workshop(folder, Memory(folder.journal, earlier), shards, options.workers, runner)
