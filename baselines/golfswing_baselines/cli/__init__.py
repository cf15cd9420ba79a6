"""The `golfswing-baseline` command. Each subcommand imports its work when it runs."""
