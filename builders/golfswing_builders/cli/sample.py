from golfswing.cli.console import announce
from golfswing_builders.cli.run import Out


def sample(out: Out = None) -> None:
    """Simulate three golfers, build a release of them, and say where its report is."""
    from golfswing_builders.simulator.builtin import SAMPLE, simulate_and_build

    # A draft, so that running the command again after an upgrade replaces it.
    announce(simulate_and_build(SAMPLE, out, draft=True))
