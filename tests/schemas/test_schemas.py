import json
from pathlib import Path

import pytest

from golfswing_schemas.base import validate
from golfswing_schemas.errors import GolfSwingError
from golfswing_schemas.json_schemas import MODELS
from golfswing_schemas.recipe import Recipe

BOARD = {"images": "a/*.jpg", "corners": [12, 8], "square_mm": 90}
ANCHOR = {"image": "a.jpg", "mocap": "a.c3d", "markers_mm": {"A": [0, 0, 0], "B": [9, 0, 0], "C": [0, 9, 0]}}


def recipe(**keys):
    trial = {"subject": "S1", "name": "t", "mocap": "t.c3d"}
    return validate(Recipe, {"name": "n", "version": "1.0.0", "trials": [trial], **keys}, "recipe.toml")


@pytest.mark.parametrize("name", MODELS)
def test_the_json_schemas_are_current(name):
    stored = json.loads((Path(__file__).parents[2] / "schemas" / name).read_text(encoding="utf-8"))
    assert stored == MODELS[name].model_json_schema(), "Run `make schemas`."


def test_all_of_a_recipes_problems_are_told_together():
    with pytest.raises(GolfSwingError) as caught:
        recipe(
            version="1.0",
            mocap={"up": "w"},
            subjects={"S1": {"handednes": "left"}},
            keypoints={"head": {"weights": {"A": 1, "B": 1}}},
            cameras={"front": {"snyc": "auto"}},
            trials=[{"subject": "S1", "name": "t", "mocap": "a\tb.c3d"}, {"subject": "S1", "mocap": "x"}],
        )
    for part in (
        "7 problems",
        '"1.0.0"',
        "mocap.up",
        "'handedness'",
        "add up to 1",
        "'sync'",
        "trials[2].name",
    ):
        assert part in str(caught.value)


def test_a_session_keeps_what_it_does_not_name_but_never_a_stale_anchor():
    def front(**own):
        base = {"front": {"board": BOARD, "anchor": ANCHOR, "sync": "hardware"}}
        return recipe(cameras=base, sessions={"b": {"cameras": {"front": own}}}).session("b").cameras["front"]

    moved = front(anchor=ANCHOR | {"image": "b.jpg"})
    assert (moved.board.images, moved.anchor.image, moved.sync) == ("a/*.jpg", "b.jpg", "hardware")
    assert front(board=BOARD).anchor is None
    from_file = front(calibration="b.xcp")
    assert (from_file.board, from_file.anchor, from_file.sync) == (None, None, "hardware")
    assert front(calibration="b.yml", anchor=ANCHOR).board.images is None
