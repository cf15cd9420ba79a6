import pytest

from golfswing_builders import import_known_set, import_labels, import_release
from tests.builders.importing import sets
from tests.builders.importing.golfpose.stand_in import write_stand_in
from tests.contract import Contract

SOURCES = {
    "golfpose": lambda folder, out: import_release(write_stand_in(folder).folder, out),
    "coco": lambda folder, out: import_labels(sets.roboflow(folder), "swings", "people", out),
    "yolo": lambda folder, out: import_labels(sets.ultralytics(folder), "clubs", "model", out),
    "golfdb": lambda folder, out: import_known_set(sets.golfdb(folder), "golfdb", out),
    "penn-action": lambda folder, out: import_known_set(sets.penn_action(folder), "penn-action", out),
}


@pytest.mark.slow
class TestImported(Contract):
    @pytest.fixture(scope="class", params=SOURCES)
    @classmethod
    def release(cls, request, tmp_path_factory):
        folder = tmp_path_factory.mktemp("imported")
        return SOURCES[request.param](folder / "golfswing", folder / "release")
