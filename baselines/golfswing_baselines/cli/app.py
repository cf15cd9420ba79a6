"""The `golfswing-baseline` command."""

from golfswing.cli import console
from golfswing_baselines.cli.checkpoints import convert, list_models, reproduce
from golfswing_baselines.cli.predict import predict
from golfswing_baselines.cli.run import run
from golfswing_baselines.cli.train import train

app = console.new_app("Train and run GolfPose's detectors, 2D pose models and 3D lifter.")
app.command("list")(list_models)
app.command()(train)
app.command()(predict)
app.command()(run)
app.command()(convert)
app.command()(reproduce)


def main() -> None:
    console.run(app)
