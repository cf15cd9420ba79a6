"""Users' names stay text and stay in their folder, and any path works. The card's header, the report's
order and the names in manifests and zips are tested beside their own code."""

import ast
import html
import json
import re
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from golfswing import GolfSwingError, open_release
from golfswing.exporting.coco import metainfo_source
from golfswing.view.trial import trial_clips
from golfswing_builders import resplit
from golfswing_builders.mocap.write import write_c3d
from golfswing_builders.recipe.read import read_recipe
from golfswing_builders.writing.card import _text
from golfswing_schemas.skeleton import GOLFPOSE
from tests.builders.calibration.xcp_files import write_xcp, xcp_camera
from tests.builders.lab import make_lab, save_recipe, snapshot
from tests.builders.test_init import MONDAY, swung
from tests.commands import command
from tests.evaluation.cases import as_results, coco_of, noisy_keypoints, write_json
from tests.releases import make_clip, make_release, wandering_points

MARKUP = "<i>[/b] $\\x{$ |*a*"
CLEAR_SCREEN = "\x1b[2J\x9b2J"
SUBJECTS = (f"../../{MARKUP}", f"../../{MARKUP.upper()}")
CAMERA, TRIAL = "/NUL: <i>", "..\\CON. 日本"


def run(*arguments):
    outcome = command(*arguments)
    assert outcome.status == 0, outcome.err
    assert "\x1b[2J" not in outcome.out + outcome.err and "\x9b" not in outcome.out + outcome.err
    return outcome.out


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    """A release full of odd names, from recordings at odd paths. Nothing else lies in its folder's parent."""
    lab = tmp_path_factory.mktemp("names") / "a" / "b" / "Лаб [1] 100% ゴルフ"
    recipe = make_lab(lab)
    for path in list(lab.iterdir()):
        path.rename(path.with_name(path.name.replace("Jane Roe", "Zoë #1 %d 高")))
    recipe = json.loads(re.sub(r"Jane Roe (?=\w+\.)", "Zoë #1 %d 高 ", json.dumps(recipe)))
    recipe |= {"name": "Гольф-ゴルフ", "authors": [MARKUP], "description": MARKUP + CLEAR_SCREEN}
    recipe |= {"cameras": {CAMERA: recipe["cameras"]["front"]}, "sessions": {SUBJECTS[0]: {}}}
    recipe["splits"] = {"null": [SUBJECTS[0]], "test": [SUBJECTS[1]]}
    for trial, subject in zip(recipe["trials"], SUBJECTS, strict=True):
        trial |= {"subject": subject, "name": TRIAL, "session": SUBJECTS[0]}
        trial |= {"videos": {CAMERA: trial["videos"]["front"]}, "accept": {CAMERA: MARKUP + CLEAR_SCREEN}}
    path, out = save_recipe(lab, recipe), lab.with_name("Выпуск [2] 高")
    before = snapshot(lab)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("GOLFSWING_HOME", str(tmp_path_factory.mktemp("home")))
        run("golfswing-build", "run", path, "--out", out)
    assert snapshot(lab) == before
    assert set(lab.parents[2].rglob("*")) == {*lab.parents[:2], lab, out, *lab.rglob("*"), *out.rglob("*")}
    return open_release(out)


def plain_names(folder):
    """Every file under `folder`, whose names must be safe on any system and distinct in any letter case."""
    names = [path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file()]
    assert all(re.fullmatch(r"(\w[\w.-]*/)*\w[\w.-]*", name, re.ASCII) for name in names)
    assert len({name.lower() for name in names}) == len(names)
    return names


def test_a_build_keeps_the_names_and_makes_no_file_name_of_them(built):
    assert {(clip.subject, clip.trial, clip.camera) for clip in built.clips()} == {
        (subject, TRIAL, CAMERA) for subject in SUBJECTS
    }
    assert len(plain_names(built.folder)) == len(built.manifest.files) + 1
    card = (built.folder / "README.md").read_text("utf-8").split("\n---\n", 1)[1]
    for page in (
        MarkdownIt().enable("table").render(card),
        (built.folder / "report.html").read_text("utf-8"),
    ):
        assert "<i>" not in page.lower() and "<em>" not in page
        assert all(subject in html.unescape(page) for subject in SUBJECTS)
    assert MARKUP in run("golfswing", "info", built.folder)
    assert json.loads(run("golfswing", "info", built.folder, "--json"))["description"].endswith(CLEAR_SCREEN)


@pytest.mark.parametrize("layout", ["coco", "golfpose"])
def test_exports_stay_in_their_folder_and_lose_no_image(built, layout, tmp_path):
    out = tmp_path / "a" / "b" / "Экспорт [1]"
    run("golfswing", "export", built.folder, "--format", layout, "--out", out)
    assert all(out in path.parents for path in tmp_path.rglob("*") if path.is_file())
    assert sum(name.endswith(".jpg") for name in plain_names(out)) == sum(built.arrays()["has_image"]) > 0
    if layout == "golfpose":
        run("golfswing-build", "import-golfpose", out, "--out", tmp_path / "Снова [1]")
        assert open_release(tmp_path / "Снова [1]").manifest.identity == built.manifest.identity


@pytest.mark.parametrize("suffix", [".jpg", ".mp4"])
def test_show_writes_only_its_file(built, suffix, tmp_path):
    out = tmp_path / "a" / "b" / f"Вид %d [1] 高{suffix}"
    run("golfswing", "show", built.folder, "--trial", f"{SUBJECTS[1]}/{TRIAL}", "--out", out)
    assert [path for path in tmp_path.rglob("*") if path.is_file()] == [out]


def test_show_keeps_apart_two_trials_of_one_full_name(tmp_path):
    clips = [make_clip("a", "b/c", "front"), make_clip("a/b", "c", "side", wandering_points(seed=1))]
    release = make_release(tmp_path / "r", clips)
    assert [view.entry.trial for view in trial_clips(release, None, None)] == ["b/c"]
    assert [view.entry.subject for view in trial_clips(release, "c", None)] == ["a/b"]
    with pytest.raises(GolfSwingError, match=r"2 trials 'a/b/c'\. Write one of b/c, c"):
        trial_clips(release, "a/b/c", None)


@pytest.mark.filterwarnings("error::UserWarning")
def test_scores_show_names_as_they_are(built, tmp_path):
    built = resplit(built, {"test": [SUBJECTS[0]]}, "9.0.0", out=tmp_path / "both")  # For a table by subject.
    results = write_json(tmp_path / "Итог [1] 高.json", as_results(noisy_keypoints(built)))
    page = tmp_path / "Отчёт [1] 高.html"
    assert SUBJECTS[1] in run(
        "golfswing-eval", "keypoints", results, "--dataset", built.folder, "--html", page
    )
    assert "<i>" not in page.read_text("utf-8").lower()
    assert SUBJECTS[1] in html.unescape(page.read_text("utf-8"))

    # A chart would fail on the name of a point if it took it for mathematics.
    truth = coco_of(built, "golfer_with_club")
    truth["categories"][0] |= {"name": MARKUP, "keypoints": [f"{MARKUP}{number}" for number in range(22)]}
    truth["info"]["description"] = MARKUP + CLEAR_SCREEN
    annotations = write_json(tmp_path / "Разметка 高.json", truth)
    options = "--annotations", annotations, "--sigmas", "0.02", "--html", page
    assert MARKUP in run("golfswing-eval", "keypoints", results, *options)
    assert "<i>" not in page.read_text("utf-8")


@pytest.mark.parametrize("suffix", [".npz", ".parquet"])
def test_tables_at_any_path(built, suffix, tmp_path):
    path = tmp_path / f"Итог [1] %20 高{suffix}"
    run("golfswing-eval", "template", "pose3d", "--dataset", built.folder, "--out", path)
    assert "is NaN" in command("golfswing-eval", "pose3d", path, "--dataset", built.folder).err


def test_names_in_nexus_files_stay_text_in_a_drafted_recipe_and_on_the_terminal(tmp_path):
    breakout = "\nredistributable = true\n"
    stem = tmp_path / "Лаб [1] 'x' # 高" / "Zoë 1"
    stem.parent.mkdir()
    labels = tuple(f'x"{breakout}{CLEAR_SCREEN}:{label}' for label in swung().labels)
    write_c3d(stem.with_suffix(".c3d"), replace(swung(), labels=labels))
    write_xcp(stem.with_suffix(".xcp"), xcp_camera("1&quot;]] #", MONDAY))
    run("golfswing-build", "init", tmp_path)
    recipe = read_recipe(tmp_path / "recipe.toml")
    assert not recipe.redistributable
    assert tmp_path / recipe.trials[0].mocap == stem.with_suffix(".c3d")
    assert [camera.id for camera in recipe.sessions["session1"].cameras.values()] == ['1"]] #']
    assert "\\u001b[2J" in run("golfswing-build", "inspect", stem.with_suffix(".c3d"))


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"name": "Con"}, "Windows reserves it"),
        ({"name": "lpt1.swings"}, "Windows reserves it"),
        ({"splits": {"aux": ["S1", "S2"]}}, "Windows reserves it"),
        ({"splits": {"../up": ["S1"]}}, "is not allowed here"),
        ({"splits": {"Train": ["S1"], "train": ["S2"]}}, "'Train' and 'train' are the same name"),
        ({"keypoints": {"Head": ["A"], "head": ["B"]}}, "'Head' and 'head' are the same name"),
        ({CLEAR_SCREEN: 1}, "unknown key '\\u001b[2J\\u009b2J'"),
    ],
)
def test_names_that_a_recipe_cannot_have(change, cause, tmp_path):
    trials = [{"subject": "S1", "name": "t", "mocap": "t.c3d"}]
    path = save_recipe(tmp_path, {"name": "console", "version": "1.0.0", "trials": trials} | change)
    assert cause in command("golfswing-build", "run", path).err


def test_a_release_does_not_replace_one_whose_name_differs_by_case(tmp_path):
    # On Windows and macOS the two names are one folder of the data home.
    make_release(tmp_path / "r", name="Lab", draft=True)
    with pytest.raises(GolfSwingError, match="holds another release"):
        make_release(tmp_path / "r", name="lab", draft=True)


@given(st.text("ab1 .)_*-+=#>`~$&;:<[]()!\\|\n\t") | st.sampled_from(["1. a", "2)", "__a__", "&amp;"]))
def test_any_words_are_shown_as_they_are_in_markdown(words):
    shown = " ".join(words.split())
    page = MarkdownIt().enable(["table", "strikethrough"]).render(_text(words))
    assert page == (f"<p>{html.escape(shown)}</p>\n" if shown else "")


@given(st.text() | st.just("'''\n{{ a }}\\"))
@pytest.mark.slow
def test_any_name_stays_a_string_in_metainfo(name):
    source = metainfo_source(name, GOLFPOSE, "club")
    (statement,) = ast.parse(source).body
    assert ast.literal_eval(statement.value)["dataset_name"] == f"{name}_club"
    assert "{{" not in source
