import pytest

from tests.evaluation.cases import varied_release


@pytest.fixture(scope="session")
def release(tmp_path_factory):
    return varied_release(tmp_path_factory.mktemp("scoring") / "release")
