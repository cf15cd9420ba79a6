"""The releases that need no recordings: `golfswing-sim`, and a small sample."""

from pathlib import Path
from tempfile import TemporaryDirectory

from golfswing.home import SIMULATED
from golfswing.store.release import Release
from golfswing_builders.build import build_release
from golfswing_builders.simulator.plan import Plan
from golfswing_builders.simulator.studio import write_studio

BUILT_IN = Plan(SIMULATED, golfers=8, swings=2)
SAMPLE = Plan(f"{SIMULATED}-sample", golfers=3, swings=1)


def build() -> None:
    """Build `golfswing-sim` in the data home. The loader calls this on first use, through an entry point."""
    simulate_and_build(BUILT_IN)


def simulate_and_build(plan: Plan, out: Path | None = None, *, draft: bool = False) -> Release:
    """Put simulated recordings through the real builder, and keep only the release."""
    with TemporaryDirectory(prefix="golfswing-") as scratch:
        return build_release(write_studio(Path(scratch) / "studio", plan), out, draft=draft)
