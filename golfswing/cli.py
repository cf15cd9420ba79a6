"""The `golfswing` command."""

from golfswing import console
from golfswing.commands.cache import cache
from golfswing.commands.export import export
from golfswing.commands.publish import publish
from golfswing.commands.releases import diff, info, list_releases, use, verify
from golfswing.commands.show import show

app = console.new_app("Find, check, view and share golfswing releases.")
app.command("list")(list_releases)
app.command()(info)
app.command()(verify)
app.command()(diff)
app.command()(use)
app.command()(show)
app.command()(publish)
app.command()(export)
app.command()(cache)


def main() -> None:
    console.run(app)
