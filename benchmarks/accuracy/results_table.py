"""The published table: every baseline on the simulated benchmark and on the real sets that we can import.

python benchmarks/accuracy/results_table.py SAMPLES WORK [--rows ROW...] [--sets SET...]

SAMPLES holds footage/, gears/ and studio/. The paper's six models are trained in WORK with their `small`
presets on the benchmark, and two of them also on the release that `training-set` writes. That takes hours on
a CPU. Models and results that WORK has are kept, and WORK/table.md has every result that is there.
"""

import argparse
import json
import tomllib
from pathlib import Path

import tomli_w
from real_scores import OPTIONS, command, imported, scored

from golfswing import home
from golfswing_eval import table

SIMULATED = "golfswing-sim@2.0.0"
#: The sets on which each task is scored.
SETS = {
    "boxes": ["sim"],
    "keypoints": ["sim", "body", "club", "photos"],
    "pose3d": ["sim", "gears"],
    "events": ["sim", "events"],
}
#: The paper's models, each with its task and its sets. A top-down model needs a person's true boxes.
#: One that is "all round" is trained on the training set.
PAPER = {
    "yolox": ("boxes", ["sim"]),
    "faster-rcnn": ("boxes", ["sim"]),
    "hrnet": ("keypoints", ["sim", "body"]),
    "hrnet all round": ("keypoints", ["sim", "body"]),
    "vitpose": ("keypoints", ["sim", "body"]),
    "dekr": ("keypoints", SETS["keypoints"]),
    "mixste": ("pose3d", SETS["pose3d"]),
    "mixste all round": ("pose3d", SETS["pose3d"]),
}
#: Mocap and people put address and finish in different places, so the other six events are shown too.
METRICS = {"events": ["PCE", "PCE_inner"]}
CHAIN = "mobile-pose + ray-lifter"
ROWS = ("blind", *PAPER, "mobile-pose", "ray-lifter", CHAIN)


def gears(samples, work):
    """The two real swings as motion alone, with the keypoints of the studio's recipe."""
    if "real-gears" not in home.installed():
        recipe = tomllib.loads((samples / "studio/recipe.toml").read_text("utf-8"))
        del recipe["cameras"]
        files = sorted((samples / "gears").resolve().glob("*.c3d"))
        trials = [{"subject": "S1", "name": file.stem, "mocap": str(file)} for file in files]
        (work / "gears.toml").write_text(
            tomli_w.dumps(recipe | {"name": "real-gears", "trials": trials}), "utf-8"
        )
        command("golfswing_builders.cli.app", "run", work / "gears.toml")
    return "real-gears"


def training_set(work):
    if not (folder := work / "training-set").exists():
        command("golfswing_builders.cli.app", "training-set", folder, "--golfers", 500)
    return folder


def runs_of(row, work):
    """Each of a row's runs: its task, its set, its model, and the options of `predict`."""
    if row == "blind":
        return [(task, name, row, ["--task", task]) for task, names in SETS.items() for name in names]
    if row in PAPER:
        return [(PAPER[row][0], name, work / row, []) for name in PAPER[row][1]]
    if row == "mobile-pose":
        return [("keypoints", name, row, ["--as-video"]) for name in SETS["keypoints"]]
    if row == "ray-lifter":
        return [("pose3d", name, row, []) for name in SETS["pose3d"]]
    lifted = ("pose3d", "sim", "ray-lifter", ["--keypoints", work / "mobile-pose.keypoints.sim.parquet"])
    return [lifted, *(("events", name, "mobile-pose", OPTIONS["events"]) for name in SETS["events"])]


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("samples", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("--rows", nargs="*", choices=ROWS, default=ROWS)
    parser.add_argument("--sets", nargs="*", choices=["sim", "gears", *OPTIONS])
    given = parser.parse_args()
    (work := given.work).mkdir(exist_ok=True)

    def dataset(name):
        if name in OPTIONS:
            return imported(given.samples / "footage", name)
        return SIMULATED if name == "sim" else gears(given.samples, work)

    results = {task: {} for task in SETS}
    for row in ROWS:
        if row in PAPER and row in given.rows:  # A run that has finished is left as it is.
            model, _, all_round = row.partition(" ")
            options = ["--dataset", training_set(work) if all_round else SIMULATED, "--out", work / row]
            options += ["--part", "separate"] * (PAPER[row][0] == "boxes")
            options += ["--init", work / "hrnet"] * (row == "dekr")
            command("golfswing_baselines.cli.app", "train", model, *options)
        for task, name, model, options in runs_of(row, work):
            out = work / f"{row}.{task}.{name}"
            if row in given.rows and name in (given.sets or [name]):
                scored(
                    out,
                    model,
                    dataset(name),
                    *options,
                    "--split",
                    "validation" if name == "photos" else "test",
                )
            if (path := out.with_name(f"{out.name}.json")).exists():
                results[task].setdefault(row, []).append(json.loads(path.read_bytes()))
    text = "\n".join(
        table(models, metrics=METRICS.get(task), intervals=False)
        for task, models in results.items()
        if models
    )
    (work / "table.md").write_text(text, encoding="utf-8")
    print(text)


if __name__ == "__main__":
    main()
