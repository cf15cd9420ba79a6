import pytest

from golfswing_builders import build_release
from golfswing_builders.writing import release as writer
from tests.builders.jobs.labs import no_report
from tests.builders.lab import make_lab, save_recipe


@pytest.fixture
def lab(tmp_path):
    return tmp_path / "lab"


@pytest.fixture
def recipe(lab):
    return make_lab(lab)


@pytest.fixture
def build(lab, recipe, tmp_path):
    return lambda out="out", **options: build_release(save_recipe(lab, recipe), tmp_path / out, **options)


@pytest.fixture
def quick_report(monkeypatch):
    monkeypatch.setattr(writer, "render_report", no_report)
