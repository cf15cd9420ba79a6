"""Fuzz one parser with atheris, on Linux or macOS:

    python -m tests.fuzzing.run TARGET FOLDER [SECONDS]

A first run damages each byte of the seeds in turn, and prints what is misread. FOLDER keeps the corpus for
the next run, and any input that raises, takes over 5 s or needs over 1 GB.
"""

import sys
import warnings
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["golfswing_builders", "golfswing_eval", "golfswing_schemas"]):
    from tests.fuzzing.damage import misreadings
    from tests.fuzzing.targets import TARGETS


def main(name, folder, seconds="150"):
    target, folder = TARGETS[name], Path(folder, name)
    warnings.simplefilter("error", RuntimeWarning)  # An overflow is a find too.
    if not (corpus := folder / "corpus").exists():
        corpus.mkdir(parents=True)
        for number, seed in enumerate(target.seeds(folder / f"seed{target.suffix}")):
            (corpus / f"seed{number}").write_bytes(seed)
        for wrong in misreadings(target, folder):
            print(f"MISREAD {wrong}", flush=True)
    options = [f"-max_total_time={seconds}", "-timeout=5", "-rss_limit_mb=1000", "-use_value_profile=1"]
    atheris.Setup(
        [sys.argv[0], str(corpus), f"-artifact_prefix={folder}/", *options],
        lambda content: target.attempt(content, folder),
    )
    atheris.Fuzz()


if __name__ == "__main__":
    if len(sys.argv) not in (3, 4) or sys.argv[1] not in TARGETS:
        sys.exit(f"{__doc__}\nTargets: {', '.join(TARGETS)}")
    main(*sys.argv[1:])
