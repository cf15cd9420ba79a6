"""How bad a model may be for its mistakes still to be named: true poses get ever more noise, and one mistake.

python benchmarks/accuracy/diagnosis.py [RELEASE], by default golfswing-sim-sample
"""

import sys
from itertools import count

import numpy as np

from golfswing import GolfSwingError, open_release
from golfswing_eval import diagnose
from golfswing_schemas.skeleton import GOLFPOSE


def main(name="golfswing-sim-sample"):
    release = open_release(name)
    labels = release.arrays("test")
    print(release.manifest.identity)

    def is_named(words, task, column, poses):
        try:
            diagnose(task, {"id": labels["id"], "score": np.ones(len(poses)), column: poses}, release)
        except GolfSwingError as error:
            return words in str(error)
        return False

    def y_up(poses):
        return (
            poses * (1, -1, 1)
            if poses.shape[2] == 3
            else poses * (1, -1) + labels["height"][:, None, None] * (0, 1)
        )

    mistakes = {
        "left and right are swapped": lambda poses: poses[:, GOLFPOSE.flip_order()],
        "y points up": y_up,
        "root lies far from the body": lambda poses: poses * (np.arange(22) > 0)[:, None],
    }
    for task, column, step in (("pose3d", "keypoints_3d", 0.01), ("keypoints", "keypoints_2d", 1)):
        true = np.where(
            np.isnan(labels[column]), np.nanmean(labels[column], axis=1, keepdims=True), labels[column]
        )
        noise = np.random.default_rng(0).normal(0, step, true.shape)
        error = np.linalg.norm(1000 * (noise - noise[:, :1]) if task == "pose3d" else noise, axis=-1).mean()
        for words, change in mistakes.items():
            steps = next(
                n for n in count() if not is_named(words, task, column, change(true + (n + 1) * noise))
            )
            print(f"{task}: '{words}' is named up to a mean error of {steps * error:.0f}")


if __name__ == "__main__":
    main(*sys.argv[1:])
