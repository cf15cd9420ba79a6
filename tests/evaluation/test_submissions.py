import json

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from golfswing_eval import evaluate, write_submission
from golfswing_eval.io.template import blank_submission
from tests.evaluation.cases import as_results, noisy_boxes, noisy_keypoints, refusal, true_poses, write_json


def table_of(columns):
    return pa.table({name: np.asarray(values).tolist() for name, values in columns.items()})


def test_every_form_gives_the_same_score(release, tmp_path):
    columns = noisy_keypoints(release)
    results = as_results(columns)
    pq.write_table(table_of(columns | {"model": ["a"] * 36}), tmp_path / "p.PARQUET", row_group_size=7)
    np.savez(tmp_path / "p.npz", **columns)
    (tmp_path / "bom.json").write_text(json.dumps(results, indent=1), encoding="utf-8-sig", newline="\r\n")
    forms = [
        tmp_path / "p.PARQUET",
        str(tmp_path / "p.npz"),
        tmp_path / "bom.json",
        write_json(tmp_path / "p.json", results),
        write_json(tmp_path / "text_ids.json", [r | {"image_id": str(r["image_id"])} for r in results]),
        [r | {"image_id": np.int64(r["image_id"]), "keypoints": np.array(r["keypoints"])} for r in results],
        table_of(columns),
        table_of(columns).to_pandas(),
        columns | {"keypoints_2d": np.pad(columns["keypoints_2d"], ((0, 0), (0, 0), (0, 1)))},
        columns | {"id": columns["id"].astype(np.float64)},
    ]
    expected = evaluate("keypoints", columns, release).metrics
    assert [evaluate("keypoints", form, release).metrics for form in forms] == [expected] * len(forms)


def test_all_faults_of_a_json_file_are_told_at_once(release, tmp_path):
    results = as_results(noisy_keypoints(release))
    results[0]["keypoints"][0] = float("nan")
    results[1]["score"] = float("inf")
    results[2]["image_id"] = 77
    results[3]["keypoints"] = results[3]["keypoints"][:51]
    del results[4]["score"], results[5]["category_id"]
    results[6]["image_id"] = 2**70
    results[7]["keypoints"] = [[1, 2, 1]] * 22
    results[8]["keypoints"][4] = None
    message = refusal("keypoints", write_json(tmp_path / "p.json", results), release)
    assert message.startswith(f"{tmp_path / 'p.json'}: 8 problems")
    for words in (
        f"keypoints_2d is NaN, empty, infinite or overflowing at id {results[0]['image_id']}",
        f"score is NaN, empty, infinite or overflowing at id {results[1]['image_id']}",
        "id 77 is not in",
        f"has 51 numbers at id {results[3]['image_id']}",
        "entry 5: Object missing required field `score`",
        f"no category_id at id {results[5]['image_id']}",
        "entry 7: Expected `int`",
        "entry 8, 9: keypoints is nested, or holds null or text. Write one flat list",
    ):
        assert words in message


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        (lambda c: c["keypoints_2d"], "dict of arrays"),
        (lambda c: {"id": c["id"], "keypoints_3d": c["keypoints_2d"]}, "Did you mean `pose3d`?"),
        (lambda c: c | {"score": c["score"][1:]}, "differ in length"),
        (lambda c: c | {"score": 1.0}, "one entry for each"),
        (lambda c: c | {"id": c["id"].astype(np.float32)}, "lost digits as float32"),
        (lambda c: c | {"id": c["id"].astype(str)}, "not numbers"),
        (lambda c: c | {"keypoints_2d": c["keypoints_2d"].reshape(36, 44)}, "(rows, points, 2)"),
        (lambda c: c | {"keypoints_2d": c["keypoints_2d"][:, :20]}, "20 points"),
        (lambda c: c | {"keypoints_2d": [*c["keypoints_2d"][1:], np.zeros((5, 2))]}, "differ in shape"),
        (lambda c: table_of(c | {"score": [None, *c["score"][1:]]}), "score is NaN"),
    ],
)
def test_malformed_arrays_are_refused(release, change, expected):
    assert expected in refusal("keypoints", change(noisy_keypoints(release)), release)


@pytest.mark.parametrize("row", [None, [[1.0, 2.0]] * 17, [[1.0]] + [[1.0, 2.0]] * 21])
def test_a_ragged_table_names_its_row(release, row):
    columns = table_of(noisy_keypoints(release)).to_pydict()
    columns["keypoints_2d"][2] = row
    assert "in row 3." in refusal("keypoints", pa.table(columns), release)


@pytest.mark.parametrize("name", ["p.json", "p.npz", "p.parquet"])
def test_damaged_files_are_refused(release, tmp_path, name):
    path = tmp_path / name
    assert refusal("keypoints", path, release) == f"{path}: no such file."
    write_submission(path, noisy_keypoints(release))
    whole = path.read_bytes()
    for content in (b"", whole[: len(whole) // 2], whole[:200] + b"\xff" * 300 + whole[-900:]):
        path.write_bytes(content)
        assert refusal("keypoints", path, release).startswith(f"{path}: ")


def test_pickles_are_not_opened(release, tmp_path):
    np.savez(tmp_path / "p.npz", id=np.array([{}]))
    assert "plain arrays" in refusal("pose3d", tmp_path / "p.npz", release)


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"part": "clubs"}, "Did you mean 'club'?"),
        ({"sigmas": "0,02"}, "positive number"),
        ({"sigmas": 0}, "positive number"),
        ({"annotations": "gt.json"}, "one or the other"),
        ({"split": "tset"}, "Did you mean 'test'?"),
    ],
)
def test_wrong_options_are_refused(release, options, expected):
    assert expected in refusal("keypoints", [], release, **options)


@pytest.mark.parametrize("suffix", ["json", "npz", "parquet"])
def test_a_template_is_refused_until_it_is_filled_in(release, tmp_path, suffix):
    answers = {
        "keypoints": noisy_keypoints(release, 0),
        "boxes": noisy_boxes(release, {"golfer": 1, "club": 2}),
        "pose3d": true_poses(release),
    }
    for task, answer in list(answers.items())[: 2 if suffix == "json" else 3]:
        blank = blank_submission(task, release, "test", None)
        assert set(blank["id"]) == set(answer["id"])
        assert {k: v.shape[1:] for k, v in blank.items()} == {k: v.shape[1:] for k, v in answer.items()}
        write_submission(tmp_path / f"blank_{task}.{suffix}", blank)
        assert ("null" if suffix == "json" else "NaN") in refusal(
            task, tmp_path / f"blank_{task}.{suffix}", release
        )
        write_submission(path := tmp_path / f"{task}.{suffix}", answer)
        assert evaluate(task, path, release).metrics == evaluate(task, answer, release).metrics
