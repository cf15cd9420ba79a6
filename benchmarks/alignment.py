"""False alarms, sync error and missed faults of the alignment, over varied simulated clips.

    python benchmarks/alignment.py CACHE_FOLDER [--first 2000] [--clips 100]

Every clip is checked twice as it is, and twice more with faults that are dealt in turn.
"""

import argparse
import time
from collections import Counter
from dataclasses import dataclass, replace
from pathlib import Path

import cv2
import numpy as np
from alignment_clips import Clip, bumped, make_clip

from golfswing.geometry.track import Track
from golfswing_builders.sync.alignment import align
from golfswing_builders.sync.result import SyncInput
from golfswing_schemas.skeleton import PARTS


@dataclass(frozen=True)
class Outcome:
    """`named` if the reason gives the planted cause; `error_ms` is that of a measured offset."""

    case: str
    verdict: str
    named: bool
    error_ms: float | None
    cpu_s: float


def cases(clip: Clip, seed: int) -> dict[str, tuple[SyncInput, str]]:
    """Questions by name, each with the words by which its reason should name the cause."""
    track, angle = clip.track, np.random.default_rng(seed).uniform(0, 2 * np.pi)
    span_s, readout_s = (track.start_s, track.end_s), (0.0, clip.readout_s)
    free = SyncInput(clip.video, track, span_s, (clip.camera,), (), {}, "measured", None, None, readout_s)
    stated = replace(free, sync="given", offset_s=clip.offset_s)
    knocked = (bumped(clip.camera, 15 * np.array([np.cos(angle), np.sin(angle)])),)
    sign = 1 if seed // 4 % 2 else -1
    either, late = free if sign > 0 else stated, replace(stated, offset_s=clip.offset_s + sign * 2 / clip.fps)
    faults = {
        "two frames off": (late, "starts"),
        "bumped 15 px": (replace(either, cameras=knocked), "bumped"),
        "same golfer's next swing": (replace(free, track=clip.repeat), "another"),
        "another golfer's swing": (replace(free, track=clip.stranger), "another"),
        "swapped cameras": (replace(either, cameras=(clip.neighbour,), others={"b": clip.camera}), "swapped"),
        "no club: sound": (replace(either, track=_without_club(track)), ""),
        "no club: two frames off": (replace(late, track=_without_club(track)), "starts"),
        "no club: next swing": (replace(free, track=_without_club(clip.repeat)), "another"),
    }
    dealt = dict(list(faults.items())[seed % 4 :: 4])
    return {"sound, offset measured": (free, ""), "sound, offset stated": (stated, ""), **dealt}


def _without_club(track: Track) -> Track:
    positions_m = track.positions_m.copy()
    positions_m[:, PARTS["club"]] = np.nan
    return replace(track, positions_m=positions_m)


def run_clip(seed: int, cache: Path) -> list[Outcome]:
    clip, outcomes = make_clip(seed, cache), []
    for name, (question, words) in cases(clip, seed).items():
        start_s = time.process_time()
        answer = align(question)
        cpu_s, named = time.process_time() - start_s, words in answer.reason
        measured = not words and question.offset_s is None and answer.offset_s is not None
        error_ms = abs(answer.offset_s - clip.offset_s) * 1000 if measured else None
        outcomes.append(Outcome(name, answer.verdict, named, error_ms, cpu_s))
        if answer.verdict != ("failed" if words else "passed") or not named:
            print(f"{seed} ({clip.about}), {name}: {answer.verdict}. {answer.reason}", flush=True)
    return outcomes


def summarise(outcomes: list[Outcome]) -> None:
    print(
        "| Case | Passed | Unchecked | Failed | Cause named | Sync error, ms: median, worst | CPU s, median |"
    )
    print("|---" * 7 + "|")
    for name in sorted({outcome.case for outcome in outcomes}):
        rows = [outcome for outcome in outcomes if outcome.case == name]
        verdicts = Counter(row.verdict for row in rows)
        errors = [row.error_ms for row in rows if row.error_ms is not None]
        cells = [
            name,
            *(verdicts[verdict] for verdict in ("passed", "unchecked", "failed")),
            "" if "sound" in name else sum(row.named and row.verdict == "failed" for row in rows),
            f"{np.median(errors):.2f}, {max(errors):.2f}" if errors else "",
            f"{np.median([row.cpu_s for row in rows]):.1f}",
        ]
        print("|", " | ".join(map(str, cells)), "|")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cache", type=Path, help="a scratch folder for the rendered clips")
    parser.add_argument("--first", type=int, default=2000, help="the first seed")
    parser.add_argument("--clips", type=int, default=100)
    arguments = parser.parse_args()
    arguments.cache.mkdir(parents=True, exist_ok=True)
    cv2.setNumThreads(1)
    seeds = range(arguments.first, arguments.first + arguments.clips)
    summarise([outcome for seed in seeds for outcome in run_clip(seed, arguments.cache)])


if __name__ == "__main__":
    main()
