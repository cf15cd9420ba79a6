import sys

import pytest

from golfswing_eval.cli import main
from tests.evaluation.cases import swinging_release, varied_release


@pytest.fixture(scope="session")
def release(tmp_path_factory):
    return varied_release(tmp_path_factory.mktemp("scoring") / "release")


@pytest.fixture(scope="session")
def swings(tmp_path_factory):
    return swinging_release(tmp_path_factory.mktemp("swings") / "release")


@pytest.fixture
def command(monkeypatch, capsys, tmp_path):
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["golfswing-eval", *map(str, arguments)])
        with pytest.raises(SystemExit) as end:
            main()
        return end.value.code, *capsys.readouterr()

    return run
