"""The manual's Python runs, and its links and the code's pointers into it lead somewhere."""

import re
import shutil
from pathlib import Path

import pytest

from tests.commands import command

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]


def anchors(page):
    """As GitHub makes them from headings."""
    headings = re.findall(r"^#+ (.+)", page.read_text("utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links(page):
    for path, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"


def python_blocks(page):
    return re.findall(r"^```python\n(.*?)^```", page.read_text("utf-8"), re.MULTILINE | re.DOTALL)


@pytest.fixture(scope="module")
def home_with_the_sample(tmp_path_factory):
    home = tmp_path_factory.mktemp("docs")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("GOLFSWING_HOME", str(home))
        assert command("golfswing-build", "sample").status == 0
        assert command("golfswing", "use", "golfswing-sim-sample").status == 0
    return home


@pytest.mark.parametrize("page", list(filter(python_blocks, PAGES)), ids=lambda page: page.name)
@pytest.mark.slow
def test_python(page, home_with_the_sample, data_home, tmp_path, monkeypatch):
    """A page's blocks run in order, in an empty folder, with the sample as the release `golfswing`."""
    blocks = python_blocks(page)
    if any(re.search("torch|golfswing_baselines", block) for block in blocks):
        pytest.importorskip("torch")
    shutil.copytree(home_with_the_sample, data_home, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    names = {"__name__": "__main__"}
    for number, block in enumerate(blocks, 1):
        exec(compile(block, f"{page.name}, block {number}", "exec"), names)


def test_the_readme_lists_every_page():
    readme = PAGES[0].read_text("utf-8")
    assert [page.name for page in PAGES[1:] if f"({page.relative_to(ROOT).as_posix()}" not in readme] == []


def test_pages_that_the_code_names():
    folders = ("baselines", "benchmarks", "builders", "evaluation", "golfswing", "schemas")
    text = "".join(path.read_text("utf-8") for folder in folders for path in (ROOT / folder).rglob("*.py"))
    named = set(re.findall(r"docs/[\w/-]+\.md", text))
    assert named and [name for name in named if not (ROOT / name).is_file()] == []
