"""The first `load_dataset("golfswing")` and a new split of it, in an empty data home and cache.

Run: python -m benchmarks.speed.first_use (needs Linux). Each step is a process, with its imports.
"""

from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.speed.timing import time_python

_LOAD = "import golfswing; data = golfswing.load_dataset('golfswing')"
STEPS = {
    "First load, and one picture": f"{_LOAD}; data['train'][0]['image']",
    "A later load, and that picture": f"{_LOAD}; data['train'][0]['image']",
    "A new split": "import golfswing, golfswing_builders as builders\n"
    "builders.resplit(golfswing.open_release(), {'validation': ['golfer001']}, '1.0.0', 'mine')",
}


def disk_mb(folder):
    return sum(path.stat().st_size for path in Path(folder).rglob("*") if path.is_file()) / 1e6


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        places = {"GOLFSWING_HOME": f"{scratch}/home", "HF_DATASETS_CACHE": f"{scratch}/datasets"}
        for name, code in STEPS.items():
            before = disk_mb(scratch)
            wall, cpu, *_ = time_python(code, env=places)
            disk = disk_mb(scratch) - before
            print(f"{name}: {wall:.1f} s, {cpu:.1f} s of CPU, {disk:.0f} MB more on disk")
