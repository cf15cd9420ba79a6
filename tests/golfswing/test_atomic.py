import os

import pytest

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
