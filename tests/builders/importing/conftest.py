import pytest

from golfswing_builders.writing import release as writer


@pytest.fixture
def no_report(monkeypatch):
    """The report takes most of the time of so small an import."""
    monkeypatch.setattr(writer, "render_report", lambda release: "")
