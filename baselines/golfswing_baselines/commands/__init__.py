"""The subcommands. Each imports its work when it runs."""
