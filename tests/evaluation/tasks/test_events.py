import json

import numpy as np
import pandas as pd
import pytest
from scipy.io import savemat

from golfswing_eval import evaluate
from golfswing_schemas.tables import EVENTS
from tests.evaluation.cases import refusal, scored_release
from tests.releases import make_clip, wandering_points

# At 100 Hz, 100 frames from address to impact allow 3.
FRAMES = np.array([10, 40, 55, 80, 100, 110, 118, 150])


@pytest.fixture(scope="module")
def release(tmp_path_factory):
    """S1 swings twice; its side camera starts 0.2 s late, after the first address. S2 has no top."""
    world = wandering_points(360)
    late = make_clip(camera="side", world=world[20:], images=False, time_s=np.arange(20, 360) / 100)
    clips = [make_clip(world=world, images=False), late, make_clip("S2", world=world[:160], images=False)]
    clips[2].labels["check"] = np.full(160, "accepted")
    for clip in clips[:2]:
        clip.labels["check"] = np.full(len(clip.labels["id"]), "confirmed")
    swings = [
        {"subject": subject, "trial": "t1", "swing": n}
        | {f"{event}_s": (frame + 200 * n + 0.3) / 100 for event, frame in zip(EVENTS, FRAMES, strict=True)}
        for subject, n in (("S1", 0), ("S1", 1), ("S2", 0))
    ]
    swings[2]["top_s"] = None
    return scored_release(tmp_path_factory.mktemp("events") / "r", clips, swings=swings)


def perfect():
    keys = [
        ("S1", "front", 200),
        ("S1", "front", 0),
        ("S1", "side", -20),
        ("S1", "side", 180),
        ("S2", "front", 0),
    ]
    rows = [(subject, "t1", camera, *(FRAMES + shift)) for subject, camera, shift in keys]
    return pd.DataFrame(rows, columns=["subject", "trial", "camera", *EVENTS])


def test_pce_worked_out_on_paper(release):
    assert evaluate("events", perfect(), release).metrics["PCE"] == 1
    table = perfect().assign(impact=lambda t: t.impact + 3, finish=lambda t: t.finish - 4, toe_up=np.nan)
    scores = evaluate("events", table, release)
    assert scores.counts == {"clips": 5, "events": 38} and scores.swings == 3
    expected = {
        "PCE": 28 / 38,
        "PCE_inner": 24 / 29,
        "PCE_impact": 1,
        "PCE_finish": 0,
        "error_frames": 35 / 33,
    }
    assert {name: scores.metrics[name] for name in expected} == pytest.approx(expected)
    assert "misses: 5 of 38" in scores.notes[-1] and scores.not_confirmed == 1
    assert evaluate("events", table, release, confirmed_only=True).counts["events"] == 31
    assert evaluate("events", perfect()[1:], release).metrics["PCE"] == pytest.approx(30 / 38)


def test_a_row_goes_to_its_own_swing_when_another_shares_no_event_with_it(release):
    """The side camera misses the first address, so a row with the second address alone has none in common."""
    row = pd.DataFrame([("S1", "t1", "side", 190, *[np.nan] * 7)], columns=perfect().columns)
    assert evaluate("events", row, release).metrics["PCE"] == pytest.approx(1 / 38)


def test_the_highest_score_wins_among_rows_for_one_swing(release):
    twice = perfect().iloc[[0, 0]].assign(top=[0, 280], score=[0.9, 0.2])
    assert evaluate("events", twice, release).metrics["PCE"] == pytest.approx(7 / 38)


def test_mistakes_are_named_and_a_bad_model_is_scored(release):
    seconds = perfect()
    seconds[list(EVENTS)] = seconds[list(EVENTS)] / 100
    assert "are seconds" in refusal("events", seconds.assign(swing=[1, 0, 0, 1, 0]), release)
    assert "are seconds" in refusal("events", seconds[[False, True, True, False, True]], release)
    assert "several rows are for one swing" in refusal("events", perfect().iloc[[0, 0]], release)
    assert "has no swing 2" in refusal("events", perfect().assign(swing=2), release)
    assert "no column top" in refusal("events", perfect().drop(columns="top"), release)
    assert (
        evaluate(
            "events", perfect()[[False, True, True, False, True]].assign(**dict.fromkeys(EVENTS, 1)), release
        ).metrics["PCE"]
        == 0
    )


def test_the_command_scores_a_template_that_was_filled_in(command, release, tmp_path):
    command("template", "events", "--out", "t.csv", "--dataset", release.folder)
    table = pd.read_csv(tmp_path / "t.csv")
    table[list(EVENTS)] = perfect().iloc[[1, 0, 2, 3, 4], 3:].to_numpy()
    table.to_csv(tmp_path / "t.csv", index=False)
    status, out, _ = command("events", "t.csv", "--dataset", release.folder, "--json", "s.json")
    assert status == 0 and "PCE mid follow through" in out and "Simulated data" in out
    assert json.loads((tmp_path / "s.json").read_text())["metrics"]["PCE"] == 1


def test_golfdbs_annotations(tmp_path):
    """The file has the layout that GolfDB's `generate_splits.py` reads."""
    fields = ["id", "youtube_id", "player", "sex", "club", "view", "slow", "events", "bbox", "split"]
    records = np.zeros((1, 4), [(name, object) for name in fields])
    clips = np.array([[0, 10, 14, 20, 30, 35, 40, 44, 60, 70]]) * [[1], [1], [8], [1]]
    for n, events in enumerate(clips):
        records[0, n] = (
            n,
            "abc",
            "A B",
            "f",
            "driver",
            "face-on",
            int(n == 2),
            events + 400,
            [0.1] * 4,
            1 + n // 3,
        )
    savemat(path := tmp_path / "golfDB.mat", {"golfDB": records})
    # 30 frames from address to impact allow 1, and 240 allow 8.
    found = {"id": [2, 1, 0], "events": clips[[2, 1, 0], 1:9] + [[8], [2], [-1]]}
    scores = evaluate("events", found, split="1", annotations=path)
    assert scores.metrics["PCE"] == pytest.approx(2 / 3) and scores.groups["speed"]["real time"]["PCE"] == 0.5
    assert "Give --split 1" in refusal("events", found, annotations=path)
    assert evaluate("events", found, split="all", annotations=path).metrics["PCE"] == 0.5
    assert "YouTube" in refusal(
        "events", found | {"events": found["events"] + 400}, split="1", annotations=path
    )
    assert "id 9 is no clip" in refusal("events", found | {"id": [0, 1, 9]}, annotations=path)
    path.write_bytes(path.read_bytes()[:300])
    assert "not GolfDB's annotations" in refusal("events", found, annotations=path)
