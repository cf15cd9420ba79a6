"""The `golfswing-build` command."""

from golfswing import console
from golfswing_builders.commands.inspect import inspect
from golfswing_builders.commands.run import run
from golfswing_builders.commands.split import split

app = console.new_app("Turn mocap and video recordings into golfswing releases.")
app.command()(run)
app.command()(inspect)
app.command()(split)


def main() -> None:
    console.run(app)
