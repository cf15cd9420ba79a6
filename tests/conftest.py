import os
from pathlib import Path

import pytest
from hypothesis import settings

# It makes a compiled ezc3d importable, which tests use as their reference.
import golfswing_builders.mocap.ezc3d_writer  # noqa: F401

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def samples():
    """The folder of real sample files, which are not ours to commit."""
    folder = os.environ.get("GOLFSWING_SAMPLES")
    if not folder:
        pytest.skip("GOLFSWING_SAMPLES is not set")
    return Path(folder).resolve()


@pytest.fixture(autouse=True)
def data_home(tmp_path_factory, monkeypatch):
    """No test touches the user's releases."""
    home = tmp_path_factory.mktemp("home")
    monkeypatch.setenv("GOLFSWING_HOME", str(home))
    return home


@pytest.fixture(autouse=True, scope="session")
def datasets_cache(tmp_path_factory):
    """Nor the user's Hugging Face cache."""
    import datasets

    datasets.config.HF_DATASETS_CACHE = tmp_path_factory.mktemp("datasets")
