"""The manual's links, and the code's pointers into it, lead somewhere."""

import re
from pathlib import Path

import pytest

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


def test_the_readme_lists_every_page():
    readme = PAGES[0].read_text("utf-8")
    figures = (ROOT / "docs" / "figures.md").read_text("utf-8").replace("(figures/", "(docs/figures/")
    listed = readme + figures
    assert [page.name for page in PAGES[1:] if f"({page.relative_to(ROOT).as_posix()}" not in listed] == []


def test_pages_that_the_code_names():
    folders = ("baselines", "benchmarks", "builders", "evaluation", "golfswing", "schemas")
    text = "".join(path.read_text("utf-8") for folder in folders for path in (ROOT / folder).rglob("*.py"))
    named = set(re.findall(r"docs/[\w/-]+\.md", text))
    assert named and [name for name in named if not (ROOT / name).is_file()] == []
