import os
import signal
import subprocess
import sys

import pytest

from golfswing import GolfSwingError
from golfswing.files.atomic import new_file, new_folder, replacing


@pytest.mark.skipif(os.name == "nt", reason="Windows has no modes")
def test_output_has_the_permissions_of_any_new_file(tmp_path):
    (tmp_path / "plain").mkdir()
    (tmp_path / "plain.txt").touch()
    with new_file(tmp_path / "weights") as path, new_folder(tmp_path / "export") as folder:
        path.touch(0o600)  # As safetensors does.
        assert (
            path.parent.stat().st_mode == folder.parent.stat().st_mode == (tmp_path / "plain").stat().st_mode
        )
    assert (tmp_path / "weights").stat().st_mode == (tmp_path / "plain.txt").stat().st_mode


def test_a_write_that_fails_leaves_the_old_file_and_nothing_else(tmp_path):
    (path := tmp_path / "a.txt").write_text("old")
    with pytest.raises(ZeroDivisionError), replacing(path) as staged:
        staged.write_text("new")
        raise ZeroDivisionError
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


KILLED = """
import os, pathlib, sys, time
from golfswing.files.atomic import new_folder
with new_folder(pathlib.Path(sys.argv[1])) as folder:
    (folder / "picture.jpg").touch()
    os.kill(os.getpid(), int(sys.argv[2]))
    time.sleep(60)
"""


@pytest.mark.skipif(os.name == "nt", reason="Windows has no signals to catch")
def test_a_killed_export_leaves_nothing_hidden_and_the_next_one_nothing_at_all(tmp_path):
    for number, left in ((signal.SIGTERM, []), (signal.SIGKILL, ["out.golfswing-partial"])):
        assert subprocess.run([sys.executable, "-c", KILLED, tmp_path / "out", str(int(number))]).returncode
        assert [path.name for path in tmp_path.iterdir()] == left
    with new_folder(tmp_path / "out"), pytest.raises(GolfSwingError, match="Another command is writing"):
        new_folder(tmp_path / "out").__enter__()
    assert list(tmp_path.rglob("*")) == [tmp_path / "out"]
