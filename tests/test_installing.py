"""The package as users get it: from a wheel, outside the checkout, without torch."""

import os
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
from hatchling.builders.wheel import WheelBuilder

from tests.builders.lab import make_lab, save_recipe

ROOT = Path(__file__).parents[1]
SCRIPT = """
import sys
from pathlib import Path

import golfswing, golfswing_eval.cli, golfswing_builders.build

assert Path(golfswing.__file__).parent.parent == Path(sys.argv[1])
golfswing_builders.build.build_release(Path("lab/recipe.toml"))
assert "torch" not in sys.modules
print(golfswing.load_dataset("lab", "poses").num_rows)
"""


@pytest.mark.slow
def test_the_wheel_holds_every_file_and_builds_and_loads_without_torch(tmp_path):
    builder = WheelBuilder(str(ROOT))
    with zipfile.ZipFile(next(builder.build(directory=str(tmp_path), versions=["standard"]))) as wheel:
        wheel.extractall(tmp_path / "site")
    for package in map(ROOT.joinpath, builder.config.packages):
        for file in package.rglob("*.*"):
            assert (
                "__pycache__" in file.parts or (tmp_path / "site" / file.relative_to(package.parent)).exists()
            )

    save_recipe(tmp_path / "lab", make_lab(tmp_path / "lab"))
    settings = {"PYTHONPATH": str(tmp_path / "site"), "HF_HOME": str(tmp_path / "hf"), "USE_TORCH": "0"}
    done = subprocess.run(
        [sys.executable, "-c", SCRIPT, tmp_path / "site"],
        cwd=tmp_path,
        env=os.environ | settings,
        capture_output=True,
        text=True,
    )
    assert done.stdout == "{'train': 15, 'test': 15}\n", done.stderr
