"""What holds for every release, however it was made. Subclass `Contract` and give it a `release` fixture."""

import hashlib
import io
import json
import re
import shutil
from pathlib import Path

import cv2
import datasets
import numpy as np
import pyarrow.parquet as pq
import pytest
from PIL import ExifTags, Image
from pycocotools.coco import COCO

from golfswing import load_dataset, open_release
from golfswing.maintenance.verification import verify
from golfswing_builders import import_labels
from tests.commands import command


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
        skeleton = release.skeleton
        for split in (split for split in release.splits if skeleton.parts and release.has("pictures", split)):
            labels, others = release.arrays(split), release.others(split)
            detection = COCO(moved / f"coco/detection_{split}.json")
            assert list(detection.imgs) == labels["id"][labels["has_image"]].tolist()
            for part in skeleton.parts:
                points = skeleton.part_indices(part)
                files = [COCO(moved / f"coco/{part}_{split}.json")] if points else []
                expected = {frame_id: [] for frame_id in detection.imgs}
                for table in filter(None, (labels, others)):
                    crowd = table.get("crowd", np.zeros(len(table["id"]), bool))
                    for row in np.flatnonzero(table["has_image"] & ~crowd & ~np.isnan(table[f"area_{part}"])):
                        flags = table["visibility"][row, points, None]
                        triples = np.hstack([np.where(flags, table["keypoints_2d"][row, points], 0), flags])
                        expected[table["id"][row]].append(
                            (
                                table[f"box_{part}"][row].tolist(),
                                table[f"area_{part}"][row],
                                triples.ravel().tolist(),
                            )
                        )
                for coco in [*files, *[detection] * (part in skeleton.classes)]:
                    assert min(coco.anns, default=1) > 0
                    for frame_id, wanted in expected.items():
                        found = [
                            (one["bbox"], one["area"], one.get("keypoints"))[: 2 if coco is detection else 3]
                            for one in coco.imgToAnns[frame_id]
                            if not one["iscrowd"] and coco.cats[one["category_id"]]["name"] == part
                        ]
                        assert found == [one[: 2 if coco is detection else 3] for one in wanted]

    def test_frames_and_sequences_hold_the_rows_of_poses(self, release, moved):
        points = ["keypoints_2d", "keypoints_3d"] * bool(release.skeleton.keypoints)
        for split in release.splits:
            labels, clips = release.arrays(split), release.clips(split)
            filmed = np.repeat([not clip.stills for clip in clips], [clip.rows for clip in clips])
            if filmed.any():
                sequences = datasets.load_dataset(str(moved), "sequences", split=split)
                for name in ("id", *points):
                    np.testing.assert_array_equal(np.concatenate(sequences[name][:]), labels[name][filmed])
            shards = sorted(moved.glob(f"frames/{split}/*.parquet"))
            rows = [row for shard in shards for row in pq.read_table(shard).to_pylist()]
            for name in ("id", "frame", *points):
                expected = labels[name][labels["has_image"]]
                np.testing.assert_array_equal(
                    np.reshape([row[name] for row in rows], expected.shape), expected
                )
            for row in rows:
                image = Image.open(io.BytesIO(row["image"]["bytes"]))
                assert image.format == Image.registered_extensions()[Path(row["image"]["path"]).suffix]
                turned = image.getexif().get(ExifTags.Base.Orientation, 1) > 4
                assert image.size[:: -1 if turned else 1] == (row["width"], row["height"])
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
        placed = np.isfinite(labels["keypoints_world"][..., 0]) | np.isfinite(labels["keypoints_2d"][..., 0])
        assert (placed == (labels["provenance"] > 0)).all()
        assert np.isfinite(labels["keypoints_2d"][labels["visibility"] > 0]).all()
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
        assert bool(compared) == release.has("keypoints_3d")

    def test_the_card_and_the_report_say_what_the_data_is(self, release, moved):
        manifest = release.manifest
        for page in ("README.md", "report.html"):
            text = (moved / page).read_text(encoding="utf-8")
            assert manifest.name in text
            assert manifest.fingerprint[:12] in text
            assert ("This data is simulated" in text) == (manifest.origin == "simulated")
            assert ("model-labelled" in text) == (manifest.labelled_by == "model")

    def test_the_report_opens_with_its_verdict_and_labelled_pictures(self, release, moved):
        opening = (moved / "report.html").read_text(encoding="utf-8").split("<h2>")[0]
        assert 'id="verdict"' in opening
        assert ("<img" in opening) == bool(release.skeleton.parts or release.has("pictures"))

    def test_show_and_diff_work_or_say_what_is_lacking(self, release, moved, tmp_path):
        shown = command("golfswing", "show", moved, "--out", tmp_path / "sheet.jpg")
        if release.skeleton.parts or release.has("pictures"):
            assert cv2.imread(str(tmp_path / "sheet.jpg")).shape[1] == 2400, shown.err
        else:
            assert "has events alone" in shown.err
        assert "the same data" in command("golfswing", "diff", release.folder, moved).out

    def test_a_coco_export_comes_back_with_the_same_labels(self, release, moved, tmp_path):
        exported = command("golfswing", "export", moved, "--format", "coco", "--out", tmp_path / "coco")
        if not (release.skeleton.parts and release.has("pictures")):
            assert re.search("has no images|needs boxes", exported.err)
            return
        back = import_labels(tmp_path / "coco", "back", out=tmp_path / "back")
        kept = {"origin", "license", "redistributable", "labelled_by", "label_models", "credit", "skeleton"}
        assert back.manifest.model_dump(include=kept) == release.manifest.model_dump(include=kept)
        for split in (split for split in release.splits if release.has("pictures", split)):
            for part in [*filter(release.skeleton.part_indices, release.skeleton.parts), "detection"]:
                before, after = (one.coco(split, part) for one in (release, back))
                assert list(after.imgs) == list(before.imgs)
                assert _objects(after) == _objects(before)
        assert back.image(last := list(after.imgs)[-1]) == release.image(last)


def _objects(coco):
    """Its annotations but the crowds."""
    keys = ("image_id", "category_id", "bbox", "area", "keypoints")
    return [[one.get(key) for key in keys] for one in coco.anns.values() if not one["iscrowd"]]
