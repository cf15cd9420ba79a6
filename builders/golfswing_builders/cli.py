"""The `golfswing-build` command."""

from golfswing import console
from golfswing_builders.commands.calibrate import calibrate
from golfswing_builders.commands.import_golfpose import import_golfpose
from golfswing_builders.commands.init import init
from golfswing_builders.commands.inspect import inspect
from golfswing_builders.commands.run import run
from golfswing_builders.commands.sample import sample
from golfswing_builders.commands.simulate import simulate
from golfswing_builders.commands.split import split

app = console.new_app("Turn mocap and video recordings into golfswing releases.")
app.command()(run)
app.command()(init)
app.command()(calibrate)
app.command()(sample)
app.command()(simulate)
app.command()(inspect)
app.command()(split)
app.command()(import_golfpose)


def main() -> None:
    console.run(app)
