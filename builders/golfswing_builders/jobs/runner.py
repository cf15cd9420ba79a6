"""Running jobs whose results are not known yet."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TypeVar

from golfswing.cli.console import tell
from golfswing_builders.jobs.cache import ResultCache, from_json
from golfswing_builders.jobs.cluster import Cluster
from golfswing_builders.jobs.job import Job, Outcome, perform
from golfswing_builders.jobs.threads import run_on_threads
from golfswing_schemas.errors import GolfSwingError

Result = TypeVar("Result")


@dataclass(frozen=True, eq=False)
class JobRunner:
    cache: ResultCache
    #: Threads on this machine. None means one a core.
    workers: int | None = None
    cluster: Cluster | None = None

    def run(
        self,
        title: str,
        jobs: Sequence[Job[Result]],
        kind: type[Result],
        on_result: Callable[[int, Result], None] = lambda index, result: None,
    ) -> list[Result | GolfSwingError]:
        """Each job's result, of the type `kind`, or what is wrong with its input.

        A new result is remembered as soon as it is there, and given to `on_result` with its job's index.
        """
        known = {index: self.cache.get(job.key, kind) for index, job in enumerate(jobs)}
        results: dict[int, Result | GolfSwingError] = {i: r for i, r in known.items() if r is not None}
        if results:
            tell(f"{title}: {len(results)} of {len(jobs)} done before.")
        # The largest go first, so that the last to end are short.
        order = sorted((i for i in known if i not in results), key=lambda index: -jobs[index].steps)

        def take(position: int, outcome: Outcome) -> None:
            index = order[position]
            if isinstance(outcome, GolfSwingError):
                results[index] = outcome
                return
            results[index] = result = from_json(outcome, kind)
            if key := jobs[index].key:
                self.cache.put(key, result)
                self.cache.get(key, kind)  # That marks it as used, so the release keeps it.
            on_result(index, result)

        todo = [jobs[index] for index in order]
        if self.cluster:
            self.cluster(title, todo, take)
        else:
            run_on_threads(title, perform, todo, [job.steps for job in todo], take, self.workers)
        return [results[index] for index in range(len(jobs))]
