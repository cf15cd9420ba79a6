"""A release of format version 1 must always open. If this fails, mend the reader, not the release."""

import hashlib
import json
import shutil
from pathlib import Path

import cv2
import datasets
import numpy as np
import pytest

from golfswing import GolfSwingError, load_dataset, open_release, project
from golfswing.sharing.hub import publish
from golfswing_eval import evaluate
from tests.golfswing.readers import READERS, run

FOLDER = Path(__file__).parent / "release"
S1, S2 = 6571964608020480, 528127904186368
IDS = [S1, S1 + 1, S1 + 2, S2, S2 + 1]
COLOURS = {S1: (200, 40, 40), S1 + 2: (40, 200, 40), S2: (40, 40, 200), S2 + 1: (200, 200, 40)}
# Each row's points lie on a diagonal, from the root at (x, 44) up to the right.
PIXELS = np.array([[(x + 2 * k, 44 - 2 * k) for k in range(22)] for x in (12, 13, 14, 15, 16)], float)
PIXELS[2, 12] = PIXELS[3, 17:] = np.nan
IN_CAMERA = np.dstack([(PIXELS - (32, 24)) / 25, PIXELS[..., 0] * 0 + 4])


def close(found, wanted, tolerance=1e-9):
    np.testing.assert_allclose(np.asarray(found, float), wanted, rtol=0, atol=tolerance)


def test_it_is_the_release_that_was_made_then_and_is_whole():
    digest = hashlib.sha256((FOLDER / "manifest.json").read_bytes()).hexdigest()
    assert digest == "48a95a72a09a679485663b64c110cb102d86a639c6dfbfbd0e710747e07a587d"
    assert run("golfswing", "verify", FOLDER).startswith(
        "format-1@1.0.0 (simulated data, labels 39b4d7d02f1c)"
    )
    assert "64 x 48" in run("golfswing", "info", FOLDER)
    assert "the same data" in run("golfswing", "diff", FOLDER, FOLDER)


@pytest.mark.parametrize("way", READERS)
def test_every_reader_opens_it(hub, tmp_path, way):
    assert READERS[way].read(FOLDER, tmp_path / "out")


@pytest.mark.parametrize("place", ["folder", "hub"])
def test_arrays_cameras_and_images(hub, place):
    release = open_release(FOLDER)
    if place == "hub":
        publish(release, "lab/old")
        release = open_release("lab/old")
    labels = release.arrays()
    assert release.skeleton.name == "golfpose"
    assert release.manifest.splits == {"train": ("S1",), "test": ("S2",)}
    for name, wanted in {
        "id": IDS,
        "subject": ["S1", "S1", "S1", "S2", "S2"],
        "frame": [0, 1, 2, 0, 1],
        "phase": ["", "idle", "backswing", "downswing", "downswing"],
        "has_image": [True, False, True, True, True],
        "source_id": [-1] * 5,
        "check": ["unchecked"] * 5,
        "provenance": np.isfinite(PIXELS[..., 0]).tolist(),
        "visibility": (2 * np.isfinite(PIXELS[..., 0])).tolist(),
    }.items():
        assert labels[name].tolist() == wanted
    close(labels["time_s"], [0, 0.01, 0.02, 0, 0.01])
    close(labels["keypoints_2d"], PIXELS)
    close(labels["keypoints_3d"], IN_CAMERA)
    close(labels["keypoints_world"][0, [0, 21]], [(-0.8, 0, 0.2), (0.88, 0, 1.88)])
    close(labels["box_club"][[0, 3]], [(31, 0, 33, 28), [np.nan] * 4])
    close(labels["area_club"][[0, 3]], [41 * 41, np.nan])
    close(project(release.cameras["default"]["front"], [(0.4, 1, 1.5)])[0], [(40, 14)])
    assert not release.quality.clips
    for frame_id, colour in COLOURS.items():
        picture = cv2.imdecode(np.frombuffer(release.image(frame_id), np.uint8), cv2.IMREAD_COLOR_RGB)
        close(picture, np.full((48, 64, 3), colour), 2)


@pytest.mark.parametrize("streaming", [False, True])
@pytest.mark.parametrize("load", [load_dataset, datasets.load_dataset])
def test_each_config(load, streaming):
    def rows(config):
        return [row for split in load(str(FOLDER), config, streaming=streaming).values() for row in split]

    poses, frames, sequences, (swing,) = map(rows, ["poses", "frames", "sequences", "swings"])
    close([row["keypoints_2d"] for row in poses], PIXELS)
    absent = ("", [np.nan] * 4) if load is load_dataset else (None, None)
    np.testing.assert_equal((poses[0]["phase"], poses[3]["box_club"]), absent)
    assert [row["id"] for row in frames] == list(COLOURS)
    close([row["image"].getpixel((5, 5)) for row in frames], list(COLOURS.values()), 2)
    assert [row["id"] for row in sequences] == [IDS[:3], IDS[3:]]
    close(sequences[1]["keypoints_3d"], IN_CAMERA[3:])
    assert (swing["subject"], swing["handedness"], swing["impact_s"]) == ("S2", "left", 0.005)


def test_torch():
    pytest.importorskip("torch")
    from golfswing.torch import CropDataset, DetectionDataset, WindowDataset

    boxes, crop = DetectionDataset(FOLDER)[0], CropDataset(FOLDER, "test", "club")[0]
    assert (boxes["id"], boxes["boxes"].tolist()) == (S1, [[0, 0, 64, 48], [31, 0, 64, 28]])
    # The other image lacks an elbow, so its stored box is not trusted.
    assert (len(DetectionDataset(FOLDER)), len(DetectionDataset(FOLDER, classes=["club"]))) == (1, 2)
    close(crop["image"][:, 128, 96], COLOURS[S2 + 1], 3)
    close(crop["image_from_crop"].numpy() @ [*crop["keypoints"][0], 1], (50, 10), 1e-4)
    close(WindowDataset(FOLDER, length=3)[0]["keypoints_3d"][1, 10], (0.8, -0.8, 0), 1e-6)


def test_npz_coco_and_scores():
    close(np.load(FOLDER / "npz/test.npz")["keypoints_2d"], PIXELS[3:])
    (club,) = json.loads((FOLDER / "coco/club_test.json").read_text())["annotations"]
    assert club["image_id"] == S2 + 1
    close(club["keypoints"][:3], [50, 10, 2])
    exact = {"id": np.array(IDS[3:]), "keypoints_2d": np.nan_to_num(PIXELS[3:]), "score": np.ones(2)}
    assert evaluate("keypoints", exact, FOLDER).metrics["AP"] == pytest.approx(1)
    off = np.nan_to_num(IN_CAMERA[3:])
    off[:, 1:, 2] += 0.017
    scores = evaluate("pose3d", {"id": exact["id"], "keypoints_3d": off}, FOLDER)
    assert scores.metrics["mpjpe_club_mm"] == pytest.approx(17)


@pytest.mark.parametrize(
    ("old", "new", "field"),
    [
        ('"simulated"', '"recorded"', "origin"),
        ('"redistributable": true', '"redistributable": false', "redistributable"),
        ('"MIT"', '"CC0-1.0"', "license"),
        ('"check": null', '"check": "passed"', "verdicts"),
        ('"39b4', '"49b4', "fingerprint"),
        ('"1.0.0"', '"1.0.1"', "version"),
        ('"draft": false', '"draft": true', "draft"),
    ],
)
def test_verify_notices_an_edit_of_the_manifest(tmp_path, old, new, field):
    manifest = shutil.copytree(FOLDER, tmp_path / "r") / "manifest.json"
    manifest.write_text(manifest.read_text().replace(old, new, 1))
    with pytest.raises(GolfSwingError, match=f"was edited.*{field}"):
        run("golfswing", "verify", manifest.parent)
