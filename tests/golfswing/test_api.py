import runpy
from importlib import import_module
from pathlib import Path

import pytest

MAKER = runpy.run_path(str(Path(__file__).parents[2] / "docs/make_api.py"))


def test_the_page_is_current_and_dir_shows_every_public_name():
    pytest.importorskip("torchvision")
    assert MAKER["PAGE"].read_text("utf-8") == MAKER["page"](), "Run: python docs/make_api.py"
    for module in map(import_module, MAKER["PACKAGES"]):
        assert set(module.__all__) <= set(dir(module))
