"""The `golfswing-build` command."""

from golfswing.cli import console
from golfswing_builders.cli.calibrate import calibrate
from golfswing_builders.cli.correct import correct
from golfswing_builders.cli.importing import import_golfpose, import_set
from golfswing_builders.cli.init import init
from golfswing_builders.cli.inspect import inspect
from golfswing_builders.cli.run import run
from golfswing_builders.cli.simulate import sample, simulate, training_set
from golfswing_builders.cli.split import split

app = console.new_app("Turn mocap and video recordings into golfswing releases.")
app.command()(run)
app.command()(init)
app.command()(calibrate)
app.command()(sample)
app.command()(simulate)
app.command()(training_set)
app.command()(inspect)
app.command()(split)
app.command()(correct)
app.command("import")(import_set)
app.command()(import_golfpose)


def main() -> None:
    console.run(app)
