import numpy as np
import pytest
import tomli_w
import typer
from typer.testing import CliRunner

from golfswing.geometry.transform import look_at
from golfswing_builders.calibration.rig import calibrate_camera
from golfswing_builders.cli.calibrate import calibrate
from golfswing_schemas.errors import GolfSwingError
from golfswing_schemas.recipe import CameraSettings, MocapSettings
from tests.builders.calibration import scene
from tests.builders.calibration.scene import CHESSBOARD, LEVEL


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    app = typer.Typer()
    app.command()(calibrate)
    return lambda line: CliRunner().invoke(app, line, catch_exceptions=False).output


def write_recipe(folder, settings):
    recipe = {
        "name": "lab",
        "version": "1.0.0",
        "cameras": {"front": settings.model_dump(exclude_none=True)},
        "trials": [{"subject": "S1", "name": "a", "mocap": "a.c3d"}],
    }
    (folder / "recipe.toml").write_text(tomli_w.dumps(recipe))


def test_a_saved_camera_is_the_one_that_the_recipe_gives(run, tmp_path):
    settings = scene.write_anchor(tmp_path)
    write_recipe(tmp_path, settings)
    assert "stands at (0.30" in run("recipe.toml --out rig.json")
    direct = calibrate_camera(settings, MocapSettings(), tmp_path)
    reused = calibrate_camera(CameraSettings(calibration="rig.json", id="front"), MocapSettings(), tmp_path)
    assert reused.candidates == direct.candidates
    assert reused.quality.anchor_rms_px == direct.quality.anchor_rms_px
    with pytest.raises(GolfSwingError, match="exists already"):
        run("recipe.toml --out rig.json")


def test_a_saved_lens_serves_an_anchor_and_names_no_file(run, tmp_path):
    scene.write_photographs(tmp_path, CHESSBOARD)
    (tmp_path / "boards/private.png").write_bytes((tmp_path / "boards/0.png").read_bytes())
    assert "private.png: it repeats" in run("--images boards --corners 8 6 --square-mm 100 --out lens.json")
    assert "private" not in (tmp_path / "lens.json").read_text()
    settings = scene.write_anchor(tmp_path).model_copy(update={"calibration": "lens.json"})
    found = calibrate_camera(settings, MocapSettings(), tmp_path)
    assert scene.worst_error_px(found.candidates[0], LEVEL) < 0.1
    assert (found.quality.views_used, len(found.quality.corners_px)) == (9, 9 * 48)


def test_no_guess_at_the_turn_is_written(run, tmp_path):
    camera = look_at([0.2, -1.5, 1.7], [0, 0, 0], up=[0, 0, 1])
    floor = scene.placed(CHESSBOARD, np.zeros(3), (20, 180, 0))
    write_recipe(tmp_path, scene.write_anchor(tmp_path, camera, floor))
    before = set(tmp_path.iterdir())
    x, y = scene.true_pixels(camera @ floor, np.zeros(3))[0]
    with pytest.raises(GolfSwingError, match=rf"origin_px.*\[{x:.0f}, {y:.0f}\]"):
        run("recipe.toml --out rig.json")
    assert set(tmp_path.iterdir()) == before


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("--out a.json", "give a recipe"),
        ("recipe.toml --square-mm 5 --out a.json", "not both"),
        ("recipe.toml --out a.toml", "must end in .json"),
        ("recipe.toml --camera frnt --out a.json", "Did you mean 'front'"),
        ("recipe.toml --session monday --out a.json", "no session 'monday'"),
        ("--images . --corners 8 6 --out a.json", "square_mm: required"),
    ],
)
def test_wrong_options_are_refused(line, message, run, tmp_path):
    write_recipe(tmp_path, CameraSettings(calibration="lens.yml"))
    with pytest.raises(GolfSwingError, match=message):
        run(line)
