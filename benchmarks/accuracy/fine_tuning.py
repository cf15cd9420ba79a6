"""Whether mobile-pose learns from a release with no club, and keeps the club: before and after fine-tuning.

python benchmarks/accuracy/fine_tuning.py FOOTAGE [--pose CHECKPOINT] [options of `train`]

It trains on every second golfer of J-HMDB's golf clips, and is scored on the others and on the sets of clubs.
"""

import argparse
from pathlib import Path
from tempfile import TemporaryDirectory

from real_scores import OPTIONS, command, imported, scored

from golfswing import open_release
from golfswing_builders import resplit


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("footage", type=Path)
    parser.add_argument("--pose", default="mobile-pose")
    given, options = parser.parse_known_args()
    sets = {name: imported(given.footage, name) for name in ("body", "club", "photos")}
    with TemporaryDirectory() as scratch:
        work, body = Path(scratch), open_release(sets["body"])
        halves = {"train": sorted(body.manifest.splits["test"])[::2]}
        sets["body"] = resplit(body, halves, "1.1.0", out=work / "halves").folder
        start = ["--dataset", sets["body"], "--init", given.pose, "--out", work / "run"]
        command("golfswing_baselines.cli.app", "train", "mobile-pose", *start, *options)
        for name, dataset in sets.items():
            before, after = (
                scored(work / f"{name}.{n}", model, dataset, *OPTIONS[name])["metrics"]
                for n, model in enumerate([given.pose, work / "run"])
            )
            metric = "in_box_share" if name == "photos" else "PCK"
            print(f"{name}, {metric}: {before[metric]:.3f} before, {after[metric]:.3f} after")


if __name__ == "__main__":
    main()
