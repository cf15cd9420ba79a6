import re
from importlib import import_module
from pathlib import Path

import pytest

PAGE = (Path(__file__).parents[2] / "docs/reference/api.md").read_text(encoding="utf-8")
SECTIONS = dict(re.findall(r"^## `(\S+)`\n(.*?)(?=^## |\Z)", PAGE, re.DOTALL | re.MULTILINE))


@pytest.mark.parametrize("package", SECTIONS)
def test_the_reference_has_every_public_name_and_dir_shows_it(package):
    if package in ("golfswing.torch", "golfswing_baselines"):
        pytest.importorskip("torch")
    module = import_module(package)
    assert set(module.__all__) <= set(re.findall(r"`(\w+)", SECTIONS[package])) & set(dir(module))
    assert all(getattr(module, name) is not None for name in module.__all__)
