import pytest

from golfswing_builders import import_release
from tests.builders.importing.stand_in import write_stand_in
from tests.contract import Contract


class TestImported(Contract):
    @pytest.fixture(scope="class")
    @classmethod
    def release(cls, tmp_path_factory):
        folder = tmp_path_factory.mktemp("imported")
        return import_release(write_stand_in(folder / "golfswing").folder, folder / "release")
