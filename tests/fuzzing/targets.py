"""The parsers to fuzz, small files for each to start from, and what must hold of whatever they return."""

import io
import zipfile
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from golfswing_builders.calibration.files import describe_calibration
from golfswing_builders.cli.describe import describe_mocap
from golfswing_builders.mocap.markers import Markers
from golfswing_builders.mocap.read import read_mocap
from golfswing_builders.mocap.write import write_c3d
from golfswing_eval import write_submission
from golfswing_eval.io.submissions import read_submission
from golfswing_schemas.errors import GolfSwingError, Problems
from tests.builders.calibration.test_vendors import DATA, opencap_pickle
from tests.builders.mocap.texts import MOTIVE, NEXUS, OLDER_NEXUS, QTM, TRC

XCP = """<?xml version="1.0" encoding="UTF-8"?>
<Cameras VERSION="2.0"><Camera DEVICEID="21" DISPLAY_TYPE="Vue" SENSOR_SIZE="640 480" SYSTEM="DV" SKEW="0">
<KeyFrames><KeyFrame FOCAL_LENGTH="6e2" IMAGE_ERROR="0.25" ORIENTATION="0.5 0.5 0.5 0.5" POSITION="4e3 10 900"
PRINCIPAL_POINT="320 240" VICON_RADIAL2="Vicon3Parameter 321 239 1e-8 2e-14 3e-20"/></KeyFrames></Camera>
<Camera DEVICEID="22" ISDV="1"/></Cameras>"""
QCA = """<calibration><cameras><camera active="1" serial="7" model="Miqus Video" viewrotation="0">
<fov_video left="0" top="0" right="639" bottom="479"/>
<transform x="4e3" y="10" z="900" r11="0" r12="1" r13="0" r21="0" r22="0" r23="1" r31="1" r32="0" r33="0"/>
<intrinsic focalLengthU="38400" focalLengthV="38400" centerPointU="20480" centerPointV="15360" skew="0"
radialDistortion1="-4e-2" radialDistortion2="0.1" radialDistortion3="0" tangentalDistortion1="0"
tangentalDistortion2="0"/></camera></cameras></calibration>"""
TOML = """[cam]
name = "a"
size = [320, 240]
matrix = [[4e2, 0, 160], [0, 4e2, 120], [0, 0, 1]]
distortions = [1e-1, 0, 0, 0]
rotation = [1.5e0, 0, 0]
translation = [0, 1, 4e0]
fisheye = false
[metadata]
units = "m"
"""
YAML = """%YAML:1.0
---
image_width: 320
image_height: 240
camera_matrix: !!opencv-matrix
  data: [4e2, 0, 160, 0, 4e2, 120, 0, 0, 1]
distortion_model: plumb_bob
distortion_coefficients: [1e-1, 0, 0, 0, 0]
avg_reprojection_error: 0.3
"""
COLUMNS = {
    "keypoints": {
        "id": np.arange(1, 4),
        "score": np.ones(3),
        "keypoints_2d": np.arange(30.0).reshape(3, 5, 2),
    },
    "boxes": {
        "id": np.arange(1, 4),
        "score": np.ones(3),
        "category": np.array([1, 2, 1]),
        "box": np.arange(12.0).reshape(3, 4),
    },
}


@dataclass(frozen=True)
class Target:
    suffix: str
    #: From a path to the numbers (rows, items, axes) that were read, or to None.
    read: Callable
    #: From a path that is free to use to the contents of sound files.
    seeds: Callable

    def attempt(self, content, folder):
        """What is read from `content`; None if it is refused. Any other exception is a find."""
        path = folder / f"input{self.suffix}"
        path.write_bytes(content)
        try:
            return self.read(path)
        except GolfSwingError as error:
            assert path.name in str(error)
            return None


def mocap(path):
    markers = read_mocap(path)
    frames, count, _ = markers.positions_m.shape
    assert frames and count == len(markers.labels) > 0
    assert 0 < markers.rate_hz < 1e6 and abs(markers.start_s) < 1e10
    assert not (np.abs(markers.positions_m) > 1e9).any()
    describe_mocap(markers)
    return markers.positions_m


def calibration(path):
    for camera in describe_calibration(path)["cameras"].values():
        assert np.isfinite(camera.get("position_m", 0)).all()


def submission(path):
    """As whichever task takes it."""
    try:
        return _submitted(path, "keypoints")
    except GolfSwingError:
        return _submitted(path, "boxes")


def _submitted(path, task):
    found = read_submission(path, task, problems := Problems())
    problems.raise_if_any(path)
    assert len(found.id) == len(found.values) == len(found.score)
    assert np.isfinite(found.values).all() and np.isfinite(found.score).all()
    return np.atleast_3d(found.values)


def zipped_array(path):
    """A zip's checksums would turn away nearly every change to an array, so it is zipped after the change."""
    archive = io.BytesIO()
    np.savez(archive, id=np.arange(1, 4), score=np.ones(3))
    with zipfile.ZipFile(archive, "a") as file:
        file.writestr("keypoints_2d.npy", path.read_bytes())
    path.write_bytes(archive.getvalue())
    return _submitted(path, "keypoints")


def texts(*contents):
    return lambda _: [content.encode() for content in contents]


def c3d_seeds(path):
    positions = np.random.default_rng(0).uniform(-3, 3, (20, 3, 3))
    write_c3d(path, Markers(("A", "B", "C"), positions, 100.0, 1.0))
    return [path.read_bytes()]


def array_seeds(_):
    np.save(buffer := io.BytesIO(), COLUMNS["keypoints"]["keypoints_2d"].astype(np.uint8))
    return [buffer.getvalue()]


def written_submissions(path):
    for columns in COLUMNS.values():
        path.unlink(missing_ok=True)
        write_submission(path, columns)
        yield path.read_bytes()


def parquet_seeds(path):
    """Ours, and tables as pandas would write them: lists of any length, and classes by name."""
    yield from written_submissions(path)
    for columns in COLUMNS.values():
        table = {name: values.tolist() for name, values in columns.items()} | {"category": ["club"] * 3}
        options = {"compression": "none", "store_schema": False, "write_page_checksum": True}
        pq.write_table(pa.table(table), path, row_group_size=2, **options)
        yield path.read_bytes()


TARGETS = {
    "nexus": Target(".csv", mocap, texts(NEXUS, OLDER_NEXUS, NEXUS.replace(",", ";").replace(".", ","))),
    "trc": Target(".trc", mocap, texts(TRC)),
    "qtm": Target(".tsv", mocap, texts(QTM)),
    "motive": Target(".csv", mocap, texts(MOTIVE)),
    "c3d": Target(".c3d", mocap, c3d_seeds),
    "xcp": Target(".xcp", calibration, texts(XCP)),
    "toml": Target(".toml", calibration, texts(TOML, (DATA / "camera_array.toml").read_text())),
    "yaml": Target(".yml", calibration, texts(YAML, (DATA / "camchain.yaml").read_text())),
    "xml": Target(".xml", calibration, texts((DATA / "camera.xml").read_text())),
    "qca": Target(".qca.txt", calibration, texts(QCA)),
    "pickle": Target(".pickle", calibration, lambda _: [opencap_pickle()]),
    "json": Target(".json", submission, written_submissions),
    "npz": Target(".npz", submission, written_submissions),
    "npy": Target(".npz", zipped_array, array_seeds),
    "parquet": Target(".parquet", submission, parquet_seeds),
}
