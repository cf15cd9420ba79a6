"""The notebook's cells run in order, in a new data home. They are plain Python, so no kernel is needed."""

import json
from pathlib import Path

import matplotlib.pyplot as plt
import pytest

CELLS = json.loads((Path(__file__).parents[1] / "docs/tutorial.ipynb").read_text("utf-8"))["cells"]


@pytest.mark.slow
def test_the_notebook_runs_and_virtual_cameras_help_on_the_unseen_view():
    pytest.importorskip("torch")
    plt.switch_backend("agg")
    names = {"__name__": "__main__"}
    for cell in CELLS:
        if cell["cell_type"] == "code":
            exec(compile("".join(cell["source"]), cell["id"], "exec"), names)
    plt.close("all")
    real, virtual = (scores.groups["camera"]["rear"]["mpjpe_mm"] for scores in names["scores"].values())
    assert virtual < 110 and real > 1.5 * virtual
