import pytest

from golfswing_builders import import_release
from tests.builders.importing.golfpose.stand_in import write_stand_in


@pytest.fixture
def stand_in(tmp_path):
    return write_stand_in(tmp_path / "golfswing")


@pytest.fixture
def npz_only(tmp_path):
    return write_stand_in(tmp_path / "golfswing", images=False)


@pytest.fixture(scope="session")
def imported(tmp_path_factory):
    """A stand-in and its release, neither of which a test may change."""
    folder = tmp_path_factory.mktemp("imported")
    stand_in = write_stand_in(folder / "golfswing")
    return stand_in, import_release(stand_in.folder, folder / "release")
