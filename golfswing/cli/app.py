"""The `golfswing` command."""

from golfswing.cli import console
from golfswing.cli.cache import cache
from golfswing.cli.export import export
from golfswing.cli.publish import publish
from golfswing.cli.releases import diff, info, list_releases, use, verify
from golfswing.cli.show import show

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
