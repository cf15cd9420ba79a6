"""The subcommands of `golfswing-build`. Each imports its work when it runs, which keeps `--help` quick."""
