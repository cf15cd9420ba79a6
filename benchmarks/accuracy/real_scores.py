"""Our figures on real footage with people's labels, for any checkpoint: import, predict and golfswing-eval.

python benchmarks/accuracy/real_scores.py FOOTAGE [body] [club] [photos] [events] [--pose X] [--lifter Y]

FOOTAGE is the folder that real_footage.py imports. A set that the data home has is not imported again. Each
clip or picture goes through all that `run` does, whole and with no crop given.
"""

import argparse
import json
import shlex
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from real_footage import SETS, import_footage

from golfswing import home, open_release
from golfswing_eval import evaluate
from golfswing_eval.report.text import label

#: What `predict` is told for each set.
OPTIONS = {
    "body": ["--as-video"],
    "club": ["--as-video"],
    "photos": ["--as-video", "--split", "validation"],
    "events": ["--task", "events"],
}
SHOWN = ("PCK", "in_box_share", "found_share", "PCK_found", "found_far_share", "PCE", "PCE_inner")


def command(module, *arguments):
    """What a command prints, from the interpreter that runs this."""
    words = [sys.executable, "-c", f"from {module} import main; main()", *map(str, arguments)]
    return subprocess.run(words, check=True, stdout=subprocess.PIPE, text=True).stdout


def imported(footage, name):
    return f"real-{name}" if f"real-{name}" in home.installed() else import_footage(footage, name)


def scored(out, model, dataset, *options):
    """The result of `predict` and of the command that it names. Files that are there already are kept."""
    predictions, result = out.with_name(f"{out.name}.parquet"), out.with_name(f"{out.name}.json")
    if not result.exists():
        predictions.unlink(missing_ok=True)
        arguments = ["predict", model, "--dataset", dataset, "--out", predictions, *options]
        said = command("golfswing_baselines.cli.app", *arguments)
        command("golfswing_eval.cli", *shlex.split(said.splitlines()[-1])[1:], "--json", result)
    return json.loads(result.read_bytes())


def held_out_pce(predictions, dataset):
    """On the clips that set none of the events' constants: every second one, in the order of their names."""
    trials = [clip.trial for clip in open_release(dataset).clips("test")]
    return evaluate("events", predictions, dataset).detail.per_frame[np.argsort(trials)[1::2]].mean()


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("footage", type=Path)
    parser.add_argument("sets", nargs="*", metavar="SET", help=f"of {', '.join(SETS)}; by default all")
    parser.add_argument("--pose", default="mobile-pose")
    parser.add_argument("--lifter", default="ray-lifter")
    parser.add_argument("--keep", type=Path, help="a new folder for the predictions and results")
    given = parser.parse_args()
    with TemporaryDirectory() as scratch:
        (folder := given.keep or Path(scratch)).mkdir(exist_ok=not given.keep)
        for name in given.sets or SETS:
            dataset = imported(given.footage, name)
            result = scored(folder / name, given.pose, dataset, *OPTIONS[name], "--lifter", given.lifter)
            print(result["dataset"]["identity"])
            for key in filter(result["metrics"].__contains__, SHOWN):
                value, span = result["metrics"][key], result["intervals"][key]
                figure = "n/a" if value is None else f"{value:.3f}"
                print(f"  {label(key):20}{figure}" + (f"  ({span[0]:.3f} to {span[1]:.3f})" if span else ""))
            if name == "events":
                print(f"  {'PCE, held-out half':20}{held_out_pce(folder / 'events.parquet', dataset):.3f}")


if __name__ == "__main__":
    main()
