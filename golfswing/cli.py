"""The `golfswing` command."""

from golfswing import console
from golfswing.commands.releases import diff, info, list_releases, use, verify

app = console.new_app("Find, check, view and share golfswing releases.")
app.command("list")(list_releases)
app.command()(info)
app.command()(verify)
app.command()(diff)
app.command()(use)


def main() -> None:
    console.run(app)
