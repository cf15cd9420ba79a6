"""A release of format version 2 must always open. If this fails, mend the reader, not the release.

Its camera stands at (0, −4, 1) and looks along y, so a point (x, 0, z) is at pixel (32 + 25 x, 49 − 25 z).
"""

import hashlib
from pathlib import Path

import datasets
import numpy as np
import pytest
from pycocotools.coco import COCO

from golfswing import load_dataset, open_release
from tests.commands import command

FOLDER = Path(__file__).parent / "release"
S1, S2 = 6571964608020480, 528127904186368
COLOURS = {S1: (200, 40, 40), S1 + 2: (40, 200, 40), S2: (40, 40, 200), S2 + 1: (200, 200, 40)}
CHECKS = ["confirmed", "unchecked", "confirmed", "accepted", "accepted"]
# Each row's five points lie on a diagonal. One row lacks a hand, and the next the bat's tip.
PIXELS = np.array([[(x + 5 * k, 36 - 5 * k) for k in range(5)] for x in (12, 13, 14, 15, 16)], float)
PIXELS[2, 1] = PIXELS[3, 4] = np.nan


def close(found, wanted, tolerance=1e-9):
    np.testing.assert_allclose(np.asarray(found, float), wanted, rtol=0, atol=tolerance)


def test_it_is_the_release_that_was_made_then_and_is_whole():
    digest = hashlib.sha256((FOLDER / "manifest.json").read_bytes()).hexdigest()
    assert digest == "dfb6a6757a995945081fa3730768a2ca89d8cca88295a5965dff94b03ab19fff"
    assert "labels 180674464d4e): all" in command("golfswing", "verify", FOLDER).out
    info = command("golfswing", "info", FOLDER).out
    for words in ("stick, 5 keypoints", "3 of 5 rows", "1 unchecked, 2 accepted", "no picture: 1", "solved"):
        assert words in info


def test_arrays_and_coco():
    release = open_release(FOLDER)
    labels = release.arrays()
    assert (release.skeleton.flip_order(), release.skeleton.classes) == ([0, 2, 1, 3, 4], ("body", "bat"))
    assert (labels["check"].tolist(), release.manifest.access.terms) == (CHECKS, "None at all.")
    close(labels["keypoints_2d"], PIXELS)
    close(labels["keypoints_3d"], np.dstack([(PIXELS - (32, 24)) / 25, PIXELS[..., 0] * 0 + 4]))
    close(labels["box_body"][2], (9, 21, 21, 21))
    close(labels["box_bat"][3:], [[np.nan] * 4, (26, 11, 16, 16)])
    close(np.load(FOLDER / "npz/test.npz")["keypoints_2d"], PIXELS[3:])
    for coco in (release.coco("test", "bat"), COCO(FOLDER / "coco/bat_test.json")):
        unknown, known = coco.anns.values()
        assert (unknown["iscrowd"], unknown["bbox"], known["image_id"]) == (1, [0, 0, 64, 48], S2 + 1)
        close(known["keypoints"], [31, 21, 2, 36, 16, 2])


@pytest.mark.parametrize("load", [load_dataset, datasets.load_dataset])
def test_each_config(load):
    def rows(config):
        return [row for split in load(str(FOLDER), config).values() for row in split]

    poses, frames, sequences = map(rows, ["poses", "frames", "sequences"])
    close([row["keypoints_2d"] for row in poses], PIXELS)
    assert [row["id"] for row in frames] == list(COLOURS)
    close([row["image"].getpixel((5, 5)) for row in frames], list(COLOURS.values()), 2)
    assert [row["check"] for row in sequences] == [CHECKS[:3], CHECKS[3:]]
