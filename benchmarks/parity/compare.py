"""Our image models against OpenMMLab's, with the same weights, in prediction and in a training step.

    python -m benchmarks.parity.compare THEIR_PYTHON             # the paper's sizes; 4 blocks of ViTPose
    python -m benchmarks.parity.compare THEIR_PYTHON --fixture   # narrow ones, whose answers the tests keep

docs/figures/parity.md says how to make their environment.
"""

import argparse
import subprocess
import tempfile
from pathlib import Path

import numpy as np
import torch

from benchmarks.parity import seeded
from golfswing_schemas.skeleton import GOLFPOSE


def ask_openmmlab(python, model, picture):
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        (folder / "config.json").write_text(model.config.model_dump_json())
        torch.save(model.network.state_dict(), folder / "weights.pth")
        np.savez(folder / "inputs.npz", picture=picture, boxes=seeded.BOXES, flip_order=GOLFPOSE.flip_order())
        np.savez(folder / "lesson.npz", **seeded.lesson(model))
        script = Path(__file__).with_name("run_openmmlab.py")
        subprocess.run([python, "-W", "ignore", script, folder], check=True)
        with np.load(folder / "answer.npz") as answer:
            return dict(answer)


def report(model, picture, theirs):
    images = seeded.prepared(model, picture)
    raw, ours = seeded.raw_outputs(model, images), seeded.decoded(model, picture)
    apart = seeded.distances_px(ours, [theirs[key] for key in ("values", "scores", "classes")])
    print(
        f"{model.config.model}: inputs differ by {np.abs(images.numpy() - theirs['input']).max():.2g}, "
        f"raw outputs by {np.abs(raw - theirs['raw']).max():.2g} (deviation {theirs['raw'].std():.2g}). "
        f"{len(ours[0])} objects against {len(apart)}, {(apart < 0.1).sum()} within 0.1 px, "
        f"the worst {apart.max():.2g} px."
    )
    for key, values in seeded.learnt(model, seeded.lesson(model)).items():
        print(f"  {key} differ by {seeded.relative_difference(values, theirs[key]):.2g} of their size")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("python", help="the interpreter of an environment with MMDetection and MMPose")
    parser.add_argument("--fixture", action="store_true", help="rewrite openmmlab.npz")
    arguments = parser.parse_args()
    picture, kept = seeded.frame(), {}
    for name, narrow in seeded.NARROW.items():
        full = ["network.backbone={depth=4,drop_path=0}"] if name == "vitpose" else []
        model = seeded.seeded_model(name, narrow if arguments.fixture else full)
        theirs = ask_openmmlab(arguments.python, model, picture)
        report(model, picture, theirs)
        for key, values in theirs.items():
            kept[f"{name}/{key}"] = (
                seeded.thinned(values) if key in ("input", "raw", "gradients", "statistics") else values
            )
    if arguments.fixture:
        np.savez_compressed(seeded.DATA / "openmmlab.npz", **kept)


if __name__ == "__main__":
    main()
