"""How bad a model may be for its mistakes still to be named, and whether bad models are refused.

Run: python -m benchmarks.diagnosis [RELEASE], by default golfswing-sim-sample.
"""

import sys

import numpy as np

from golfswing import GolfSwingError, open_release
from golfswing_eval import diagnose
from tests.evaluation.test_diagnosis import MISTAKES_2D, MISTAKES_3D, bad_models, noisy, submission

SHOWN = (
    "left and right are swapped",
    "y points up",
    "COCO's order, nose first. Put",
    "root lies far from the body",
)


def main():
    release = open_release(sys.argv[1] if len(sys.argv) > 1 else "golfswing-sim-sample")
    labels = release.arrays("test")
    print(release.manifest.identity)

    def message(poses, **options):
        try:
            diagnose(*submission(labels, poses), release, **options)
        except GolfSwingError as error:
            return str(error)
        return ""

    for column, mistakes, step in (("keypoints_3d", MISTAKES_3D, 0.01), ("keypoints_2d", MISTAKES_2D, 1)):
        true = labels[column] = np.where(
            np.isnan(labels[column]), np.nanmean(labels[column], axis=1, keepdims=True), labels[column]
        )
        changes = {words: change for words, change in mistakes.items() if words.startswith(SHOWN)}
        if column == "keypoints_2d":
            changes["y points up"] = lambda p: p * (1, -1) + labels["height"][:, None, None] * (0, 1)
        for words, change in changes.items():
            steps = 0
            while words in message(change(noisy(true, step * (steps + 1)))):
                steps += 1
            error = noisy(true, step * steps) - true
            error = (error - error[:, :1]) * 1000 if column == "keypoints_3d" else error
            mean = np.linalg.norm(error, axis=-1).mean()
            print(f"{column}: '{words[:28]}' is named up to a mean error of {mean:.0f}")
        refused = [
            message(poses, only=labels["id"][np.isin(labels["camera"], cameras)])
            for seed, cameras in enumerate([np.unique(labels["camera"])] * 5 + [["front"]] * 5)
            for poses in bad_models(labels, column, seed)
        ]
        print(
            f"{column}: {sum(map(bool, refused))} of {len(refused)} bad models refused",
            *{*filter(None, refused)},
        )


if __name__ == "__main__":
    main()
