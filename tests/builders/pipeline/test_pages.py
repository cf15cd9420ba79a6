import datasets
from markdown_it import MarkdownIt

from golfswing_builders.build import build_release
from tests.builders.lab import make_lab, save_recipe

MARKUP = '<script>alert(1)</script> | *a* [b](c) {{ 7*7 }}: "x"'


def test_users_text_stays_text_and_the_worst_trial_comes_first(tmp_path):
    recipe = make_lab(tmp_path)
    recipe |= {
        "description": f"---\nconfigs: []\n---\n{MARKUP}",
        "license": MARKUP,
        "citation": f"a\n\n{MARKUP}",
    }
    recipe["sessions"] = {"sparse": {"keypoints": {"head": []}}}
    recipe["trials"][1] |= {"name": MARKUP, "session": "sparse"}
    folder = build_release(save_recipe(tmp_path, recipe), tmp_path / "out").folder

    assert datasets.load_dataset(str(folder), "poses", split="test")[0]["trial"] == MARKUP
    body = (folder / "README.md").read_text(encoding="utf-8").split("\n---\n", 1)[1]
    report = (folder / "report.html").read_text(encoding="utf-8")
    for page in (MarkdownIt().enable("table").render(body), report):
        assert "&lt;script&gt;alert(1)&lt;/script&gt; | *a* [b](c) {{ 7*7 }}" in page
        assert "<script>" not in page
    assert 'class="bad">The pictures confirm the labels in 0 of 2 clips.' in report
    trials = report.split('id="trials"')[1]
    assert trials.index("S2/") < trials.index("S1/")
