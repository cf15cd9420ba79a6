from importlib.util import find_spec

import pytest

from tests.baselines.figures import figure_clip
from tests.releases import make_release

if not all(map(find_spec, ("torch", "torchvision", "safetensors", "accelerate"))):
    collect_ignore_glob = ["*test_*.py"]


@pytest.fixture(scope="session")
def reference(samples):
    """What is known of the authors' checkpoints."""
    return samples.parent / "reference" / "checkpoints"


@pytest.fixture(scope="session")
def studio(tmp_path_factory):
    """A release of painted stick figures: S1 and S2 train, S3 validates and S4 tests."""
    clips = [figure_clip(f"S{number}", seed=number) for number in (1, 2, 3, 4)]
    splits = {"train": ["S1", "S2"], "validation": ["S3"], "test": ["S4"]}
    return make_release(tmp_path_factory.mktemp("studio") / "release", clips, splits)


@pytest.fixture(autouse=True)
def in_scratch(tmp_path, monkeypatch):
    """The commands write into the current folder by default."""
    monkeypatch.chdir(tmp_path)
