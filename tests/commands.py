"""Running a command in this process, as a user would from a shell."""

import sys
from contextlib import redirect_stderr, redirect_stdout
from dataclasses import dataclass
from importlib.metadata import entry_points
from io import StringIO
from unittest.mock import patch


@dataclass
class Outcome:
    status: int
    out: str
    err: str


def command(name, *arguments):
    main = entry_points(group="console_scripts")[name].load()
    out, err, status = StringIO(), StringIO(), 0
    with patch.object(sys, "argv", [name, *map(str, arguments)]), redirect_stdout(out), redirect_stderr(err):
        try:
            main()
        except SystemExit as stop:
            status = stop.code
    return Outcome(status, out.getvalue(), err.getvalue())
