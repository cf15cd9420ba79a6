"""The `golfswing` command."""

from golfswing.cli import console
from golfswing.cli.cleaning import cache, remove
from golfswing.cli.export import export
from golfswing.cli.releases import diff, info, list_releases, use, verify
from golfswing.cli.review import review
from golfswing.cli.sharing import cite, publish
from golfswing.cli.show import show

app = console.new_app("Find, check, view and share golfswing releases.")
app.command("list")(list_releases)
for command in (info, verify, diff, use, show, review, export, cite, publish, cache, remove):
    app.command()(command)


def main() -> None:
    console.run(app)
