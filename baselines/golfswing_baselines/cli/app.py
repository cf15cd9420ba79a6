"""The `golfswing-baseline` command."""

from golfswing.cli import console
from golfswing_baselines.cli.checkpoints import convert, export, list_models, reproduce
from golfswing_baselines.cli.label import label
from golfswing_baselines.cli.predict import predict
from golfswing_baselines.cli.run import run
from golfswing_baselines.cli.train import train

app = console.new_app("Get golfer-and-club poses from videos, and train and score the models that find them.")
app.command("list")(list_models)
app.command()(train)
app.command()(predict)
app.command()(run)
app.command()(label)
app.command()(export)
app.command()(convert)
app.command()(reproduce)


def main() -> None:
    console.run(app)
