"""Files that are written in pieces, against the same files made whole; and the ids of their rows."""

import io
import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from golfswing.coco import coco_dataset, coco_kinds
from golfswing.labels import MAX_FRAMES, concatenate, frame_ids
from golfswing_builders.writing import tables
from golfswing_schemas.errors import GolfSwingError
from tests.releases import make_release, two_subjects


@pytest.mark.parametrize("rows", [1, 5, 7, 37])
@pytest.mark.slow
def test_the_size_of_the_pieces_does_not_show(tmp_path, monkeypatch, rows):
    monkeypatch.setattr(tables, "_ROWS_PER_GROUP", rows)
    monkeypatch.setattr(tables, "_CLIPS_PER_GROUP", 3)
    clips = two_subjects()
    release = make_release(tmp_path / "out", clips, {"train": ["S1", "S2"]})
    whole = concatenate([clip.labels for clip in clips])

    np.testing.assert_equal(release.arrays(), whole)
    assert release.table("sequences")["id"].to_pylist() == [clip.labels["id"].tolist() for clip in clips]
    np.savez(npz := io.BytesIO(), **{name: whole[name] for name in release.table("poses").column_names})
    assert (release.folder / "npz/train.npz").read_bytes() == npz.getvalue()
    for kind in coco_kinds(release.skeleton):
        written = json.loads((release.folder / f"coco/{kind}_train.json").read_text())
        assert written == coco_dataset(whole, kind, release.manifest)


@given(st.text(), st.text(), st.integers(0, MAX_FRAMES - 1))
def test_ids_are_positive_and_exact_as_floats(subject, trial, frame):
    (found,) = frame_ids(subject, trial, "front", np.array([frame]))
    assert 0 < found < 2**53
    assert found != frame_ids(subject, trial, "side", np.array([frame]))[0]


def test_a_frame_past_the_limit_is_refused():
    with pytest.raises(GolfSwingError, match="limit"):
        frame_ids("a", "b", "c", np.array([MAX_FRAMES]))
