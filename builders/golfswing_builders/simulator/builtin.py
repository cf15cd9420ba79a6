"""The releases that need no recordings: `golfswing-sim`, and a small sample."""

from pathlib import Path
from tempfile import TemporaryDirectory

from golfswing.home import SIMULATED
from golfswing.store.release import Release
from golfswing_builders.simulator.benchmark.frozen import FILE, FINGERPRINT, FrozenLabels
from golfswing_builders.simulator.benchmark.pictures import draw_pictures
from golfswing_builders.simulator.plan import Plan
from golfswing_builders.writing.release import write_release
from golfswing_schemas.errors import GolfSwingError

__all__ = ["SAMPLE", "build", "draw_pictures", "simulate_and_build"]

SAMPLE = Plan(f"{SIMULATED}-sample", golfers=3, swings=1)


def build() -> None:
    """Write `golfswing-sim` in the data home. The loader calls this on first use, through an entry point."""
    content = FrozenLabels.read().content()
    if content.fingerprint() != FINGERPRINT:
        raise GolfSwingError(f"{FILE} does not give the labels of {SIMULATED}. Install golfswing again.")
    write_release(content)


def simulate_and_build(plan: Plan, out: Path | None = None, *, draft: bool = False) -> Release:
    """Put simulated recordings through the real builder, and return the release. Nothing else is kept."""
    # Here, so that the first use of golfswing-sim does not wait for them.
    from golfswing_builders.build import build_release
    from golfswing_builders.simulator.studio import write_studio

    with TemporaryDirectory(prefix="golfswing-") as scratch:
        return build_release(write_studio(Path(scratch) / "studio", plan), out, draft=draft)
