"""What holds for every release, however it was made. Subclass `Contract` and give it a `release` fixture."""

import hashlib
import io
import json
import shutil

import cv2
import datasets
import numpy as np
import pyarrow.parquet as pq
import pytest
from PIL import Image
from pycocotools.coco import COCO

from golfswing import load_dataset, open_release
from golfswing.store.verification import verify


def as_array(values, like):
    """A column of `datasets`, with its nulls as the npz has them."""
    blank = {"U": "", "i": -1}.get(like.dtype.kind, np.full(like.shape[1:], np.nan))
    return np.array([blank if value is None else value for value in values])


class Contract:
    @pytest.fixture(scope="class")
    @classmethod
    def moved(cls, release, tmp_path_factory):
        return shutil.copytree(release.folder, tmp_path_factory.mktemp("moved") / "1.0.0")

    def test_the_manifest_lists_every_file_with_its_hash(self, moved):
        listed = json.loads((moved / "manifest.json").read_text(encoding="utf-8"))["files"]
        on_disk = {path.relative_to(moved).as_posix(): path for path in moved.rglob("*") if path.is_file()}
        del on_disk["manifest.json"]
        hashes = {name: hashlib.sha256(path.read_bytes()).hexdigest() for name, path in on_disk.items()}
        assert {name: file["sha256"] for name, file in listed.items()} == hashes
        assert verify(open_release(moved)).whole

    def test_stock_datasets_numpy_and_our_readers_agree(self, release, moved):
        stock, ours = datasets.load_dataset(str(moved), "poses"), load_dataset(moved, "poses")
        assert list(stock) == list(ours) == list(release.splits)
        for split, rows in stock.items():
            columns, arrays = rows.to_dict(), release.arrays(split)
            with np.load(moved / f"npz/{split}.npz", allow_pickle=False) as npz:
                assert list(npz) == list(columns)
                for name, values in npz.items():
                    np.testing.assert_array_equal(as_array(columns[name], values), values, name)
                    np.testing.assert_array_equal(arrays[name], values, name)
            assert ours[split]["id"][:] == columns["id"]

    def test_pycocotools_agrees_row_by_row(self, release, moved):
        for split in release.splits:
            labels = release.arrays(split)
            rows = np.flatnonzero(labels["has_image"])
            if not len(rows):
                continue
            detection = COCO(moved / f"coco/detection_{split}.json")
            for part in release.skeleton.parts:
                points = release.skeleton.part_indices(part)
                coco = COCO(moved / f"coco/{part}_{split}.json")
                assert list(coco.imgs) == list(detection.imgs) == labels["id"][rows].tolist()
                assert min(coco.anns, default=1) > 0
                for row, frame_id in zip(rows, coco.imgs, strict=True):
                    box = labels[f"box_{part}"][row]
                    found = [one for one in coco.imgToAnns[frame_id] if not one["iscrowd"]]
                    expected = [] if np.isnan(box[0]) else [(box.tolist(), labels[f"area_{part}"][row])]
                    assert [(one["bbox"], one["area"]) for one in found] == expected
                    if part in release.skeleton.classes:
                        boxes = [one for one in detection.imgToAnns[frame_id] if not one["iscrowd"]]
                        own = [one for one in boxes if detection.cats[one["category_id"]]["name"] == part]
                        assert [(one["bbox"], one["area"]) for one in own] == expected
                    for one in found:
                        triples, flags = (
                            np.reshape(one["keypoints"], (-1, 3)),
                            labels["visibility"][row, points],
                        )
                        assert (triples[:, 2] == flags).all()
                        assert (
                            triples[flags > 0, :2] == labels["keypoints_2d"][row, points][flags > 0]
                        ).all()

    def test_frames_and_sequences_hold_the_rows_of_poses(self, release, moved):
        sequences = datasets.load_dataset(str(moved), "sequences")
        for split in release.splits:
            labels = release.arrays(split)
            for name in ("id", "keypoints_3d"):
                np.testing.assert_array_equal(np.concatenate(sequences[split][name][:]), labels[name])
            shards = sorted(moved.glob(f"frames/{split}/*.parquet"))
            rows = [row for shard in shards for row in pq.read_table(shard).to_pylist()]
            for name in ("id", "frame", "keypoints_2d"):
                expected = labels[name][labels["has_image"]]
                np.testing.assert_array_equal(
                    np.reshape([row[name] for row in rows], expected.shape), expected
                )
            for row in rows:
                image = Image.open(io.BytesIO(row["image"]["bytes"]))
                assert (image.format, image.size) == ("JPEG", (row["width"], row["height"]))
            if rows:
                first = next(iter(datasets.load_dataset(str(moved), split=split, streaming=True)))
                assert (first["id"], first["image"].width) == (rows[0]["id"], rows[0]["width"])
                assert release.image(rows[-1]["id"]) == rows[-1]["image"]["bytes"]

    def test_ids_are_unique_and_no_subject_is_in_two_splits(self, release):
        ids = release.arrays(columns=["id"])["id"]
        assert len(set(ids)) == len(ids)
        assert 0 < ids.min() <= ids.max() < 2**53
        subjects = [s for split in release.splits for s in set(release.arrays(split, ["subject"])["subject"])]
        assert sorted(subjects) == sorted(release.manifest.subjects)

    def test_opencv_takes_the_world_points_to_the_2d_labels(self, release, moved):
        labels = release.arrays()
        assert (np.isnan(labels["keypoints_world"][..., 0]) == (labels["provenance"] == 0)).all()
        compared = 0
        for session, cameras in json.loads((moved / "cameras.json").read_text(encoding="utf-8")).items():
            for name, camera in cameras.items():
                rows = (labels["session"] == session) & (labels["camera"] == name)
                points = (
                    labels["keypoints_world"][rows] @ np.transpose(camera["rotation"])
                    + camera["translation_m"]
                )
                np.testing.assert_allclose(points, labels["keypoints_3d"][rows], atol=1e-9)
                seen = (labels["visibility"][rows] > 0) & np.isfinite(points[..., 0])
                (fx, fy), (cx, cy) = camera["lens"]["focal_px"], camera["lens"]["centre_px"]
                matrix, distortion = (
                    np.array([[fx, 0, cx], [0, fy, cy], [0, 0, 1]]),
                    camera["lens"]["distortion"],
                )
                if seen.any():
                    pixels = cv2.projectPoints(
                        points[seen], np.zeros(3), np.zeros(3), matrix, np.array(distortion)
                    )[0]
                    np.testing.assert_allclose(
                        pixels.reshape(-1, 2), labels["keypoints_2d"][rows][seen], atol=0.05
                    )
                    compared += seen.sum()
        assert compared

    def test_the_card_and_the_report_say_what_the_data_is(self, release, moved):
        manifest = release.manifest
        for page in ("README.md", "report.html"):
            text = (moved / page).read_text(encoding="utf-8")
            assert manifest.name in text
            assert manifest.fingerprint[:12] in text
            assert ("This data is simulated" in text) == (manifest.origin == "simulated")
