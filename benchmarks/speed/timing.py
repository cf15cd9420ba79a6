"""The time and memory of a whole process, for the speed benchmarks. It needs Linux."""

import os
import subprocess
import sys
import time
from tempfile import TemporaryFile
from typing import NamedTuple


class Cost(NamedTuple):
    wall_s: float
    cpu_s: float
    peak_mb: float
    printed: str


def time_process(*command, cwd=None, env=None):
    """Run a command to its end, with `env` added to the environment. If it fails, exit with its stderr."""
    with TemporaryFile("w+") as out, TemporaryFile("w+") as errors:
        settings, start = os.environ | (env or {}), time.perf_counter()
        child = subprocess.Popen(list(map(str, command)), cwd=cwd, env=settings, stdout=out, stderr=errors)
        _, child.returncode, usage = os.wait4(child.pid, 0)
        wall_s = time.perf_counter() - start
        out.seek(0)
        errors.seek(0)
        if child.returncode:
            sys.exit(f"This failed: {command}\n{errors.read()}")
        return Cost(wall_s, usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024 / 1e6, out.read())


def time_python(code, *arguments, **options):
    """`time_process` for Python code in a new interpreter."""
    return time_process(sys.executable, "-c", code, *arguments, **options)
