"""False alarms, frames kept and missed faults of the sync and its checks, over varied simulated clips.

python -m benchmarks.accuracy.mocap.sync FOLDER [--clips 48] [--with-faults 15] [--only WORD …]

Every clip is checked as it is, with its offset stated and measured. Some also get every fifth fault.
Outcomes are kept in the folder, so a run can be taken up again; `--fresh` forgets them.
"""

import argparse
import json
import time
from collections import Counter
from dataclasses import dataclass, replace
from pathlib import Path

import cv2
import numpy as np

from benchmarks.cases import spoiling
from benchmarks.cases.clips import bumped, make_clip
from benchmarks.cases.scenes import without
from golfswing.geometry.projection import in_image
from golfswing.geometry.transform import Transform, camera_from_world, place_camera
from golfswing_builders.motion.shutter import observe
from golfswing_builders.sync import SyncInput, align
from golfswing_builders.video.grays import gray_store
from golfswing_schemas.skeleton import Provenance

WRONG_PX = 10


@dataclass(frozen=True)
class Case:
    """`words` should name the cause of a refusal. `true_s` are the frames' true times, if not the clip's."""

    given: SyncInput
    words: str = ""
    true_s: np.ndarray | None = None


def faults(clip, free, stated, rng):
    """Functions by name, each of which makes a case."""
    video, track, count = clip.video, clip.track, len(clip.video.times_s)
    either = free if rng.random() < 0.5 else stated
    sign, angle = rng.choice((-1, 1)), rng.uniform(0, 2 * np.pi)
    heads = track.at(video.times_s + clip.offset_s)[0][:, track.skeleton.index("hosel")]
    speeds = np.nan_to_num(np.linalg.norm(np.diff(heads, axis=0), axis=1)) * clip.fps
    at, fastest = int(rng.choice(np.flatnonzero(speeds > 2))), int(speeds.argmax())
    late = replace(stated, offset_s=clip.offset_s + sign * 2 / clip.fps)
    dropped, frozen = np.delete(np.arange(count), at), np.arange(count)
    frozen[at : at + 7] = at
    slowing = min(int(np.flatnonzero(speeds > 1)[-1]), count - 8)
    ramp = max(fastest - clip.fps // 4, 0), min(fastest + clip.fps // 4, count)

    def camera(words, changed):
        return lambda: Case(replace(either, cameras=(changed,)), words)

    def edit(words, changed, club=True):
        given = replace(either, video=changed, track=track if club else without(track))
        return lambda: Case(given, words, video.times_s[changed.shown] + clip.offset_s)

    def drifting():
        long_video, long_track = spoiling.there_and_back(video, track, clip.offset_s, 18, sign * 200e-6)
        given = replace(stated, video=long_video, track=long_track, span_s=(0, 18), offset_s=0.0)
        return Case(given, true_s=long_video.times_s * (1 + sign * 200e-6))

    shaftless = replace(stated, track=without(track, "shaft"))  # The club's head still has labels.
    early = spoiling.edited(video, np.delete(np.arange(count), 2))
    knocked = bumped(clip.camera, 15 * np.array([np.cos(angle), np.sin(angle)]))
    far = bumped(clip.camera, 0.08 * clip.px_per_m * np.array([np.cos(angle), np.sin(angle)]))
    return {
        "two frames early or late": lambda: Case(late, "starts"),
        "bumped 15 px": camera("bumped", knocked),
        "zoomed 4%": camera("zoomed", _zoomed(clip.camera, 1 + sign * 0.04)),
        "rolled 2°": camera("bumped", _rolled(clip.camera, sign * 2)),
        "a stabiliser's wobble of 12 px": edit("background moves", spoiling.wobbling(video, 12)),
        "one dropped frame": edit("dropped", spoiling.edited(video, dropped)),
        "six frames frozen": edit("repeated", spoiling.edited(video, frozen)),
        "six repeated frames put in": edit(
            "repeated", spoiling.edited(video, np.insert(np.arange(count), at, [at] * 6))
        ),
        "a slow-motion ramp": edit("ramp", spoiling.ramped(video, *ramp)),
        "2× slow motion": edit(f"capture_fps = {clip.fps}`", spoiling.edited(video, None, 2 / clip.fps)),
        "converted to 0.6 times the rate": edit("converted", spoiling.converted(video, 0.6)),
        "converted to 1.2 times the rate": edit("converted", spoiling.converted(video, 1.2)),
        # Played backwards, a rolling shutter would run the other way.
        "200 ppm of drift over 18 s": None if clip.readout_s else drifting,
        "the same golfer's next swing": lambda: Case(replace(free, track=clip.repeat()), "another"),
        "another golfer's swing": lambda: Case(replace(free, track=clip.stranger()), "another"),
        "swapped cameras": lambda: Case(
            replace(either, cameras=(clip.neighbour,), others={"b": clip.camera}), "swapped"
        ),
        "no club: sound": lambda: Case(replace(either, track=without(track))),
        "no club: two frames early or late": lambda: Case(replace(late, track=without(track)), "starts"),
        "no club: bumped 80 mm": lambda: Case(
            replace(either, track=without(track), cameras=(far,)), "bumped"
        ),
        "no club: one dropped frame": edit("dropped", spoiling.edited(video, dropped), club=False),
        "no club: the next swing": lambda: Case(replace(free, track=without(clip.repeat())), "another"),
        "six repeated frames put in near the finish": edit(
            "repeated", spoiling.edited(video, np.insert(np.arange(count), slowing, [slowing] * 6))
        ),
        "four frames dropped near the finish": edit(
            "dropped", spoiling.edited(video, np.delete(np.arange(count), range(slowing, slowing + 4)))
        ),
        "no shaft: sound": lambda: Case(shaftless),
        "no shaft: one frame dropped before the swing": lambda: Case(
            replace(shaftless, video=early), "starts", video.times_s[early.shown] + clip.offset_s
        ),
    }


def _zoomed(camera, factor):
    lens = camera.lens.model_copy(update={"focal_px": tuple(factor * f for f in camera.lens.focal_px)})
    return camera.model_copy(update={"lens": lens})


def _rolled(camera, degrees):
    turn = Transform(cv2.Rodrigues(np.radians([0.0, 0, degrees]))[0], np.zeros(3))
    return place_camera(camera.size_px, camera.lens, turn @ camera_from_world(camera))


def run_case(clip, case):
    """The verdict, the frames kept, and the error of the worst measured point that would ship."""
    given, start_s = case.given, time.process_time()
    answer = align(given)
    outcome = {
        "verdict": answer.verdict,
        "reason": answer.reason,
        "named": case.words in answer.reason,
        "cpu_ms": 1000 * (time.process_time() - start_s) / len(given.video.times_s),
    }
    if answer.verdict == "failed" or answer.doubtful.all():  # A build gives it no pictures.
        return outcome
    true_s = clip.video.times_s + clip.offset_s if case.true_s is None else case.true_s
    labelled = (answer.times_s >= given.track.start_s) & (answer.times_s <= given.track.end_s)
    _, labels, provenance = observe(given.track, given.cameras[0], answer.times_s, given.readout_s)
    true_track = clip.track if case.true_s is None else given.track
    truth = observe(true_track, clip.camera, true_s, given.readout_s)[1]
    if (maps := getattr(given.video, "maps", None)) is not None:
        truth = truth @ maps[:, :, :2].swapaxes(1, 2) + maps[:, None, :, 2]
    pictured = answer.keep & ~answer.doubtful
    ships = (provenance == Provenance.MEASURED) & in_image(clip.camera.size_px, labels) & pictured[:, None]
    return outcome | {
        "frames": int(labelled.sum()),
        "kept": int((labelled & pictured).sum()),
        "worst_px": float(np.nan_to_num(np.linalg.norm(labels - truth, axis=-1))[ships].max(initial=0)),
        "error_ms": 1000 * float(np.abs(answer.times_s - true_s)[labelled].max()),
    }


def run_clip(seed, cache, every, only, with_faults):
    with gray_store() as store:
        clip, outcomes = make_clip(seed, cache, store), {}
        span_s, readout_s = (clip.track.start_s, clip.track.end_s), (0.0, clip.readout_s)
        free = SyncInput(
            clip.video, clip.track, span_s, (clip.camera,), (), {}, "measured", None, None, readout_s
        )
        stated = replace(free, sync="given", offset_s=clip.offset_s)
        dealt = list(faults(clip, free, stated, np.random.default_rng(seed)).items())[seed % every :: every]
        sound = [
            ("sound, offset measured", lambda: Case(free)),
            ("sound, offset stated", lambda: Case(stated)),
        ]
        for name, make in sound + (dealt if with_faults else []):
            if make and any(word in name for word in only):
                row = outcomes[name] = run_case(clip, make())
                if row["verdict"] == "failed":
                    expected = row["named"] and "sound" not in name and "drift" not in name
                elif row["verdict"] == "unchecked":
                    expected = name.startswith("no ")
                else:
                    expected = row["worst_px"] <= WRONG_PX and (
                        "sound" not in name or row["kept"] == row["frames"]
                    )
                if not expected:
                    print(f"{seed} ({clip.about}), {name}: {row}", flush=True)
    return outcomes


def summarise(clips):
    print(
        f"| Case | Passed | Unchecked | Failed | Cause named | Frames kept | Over {WRONG_PX} px "
        "| Worst point, px | Clock error, ms: median, worst | CPU a frame, ms |"
    )
    print("|---" * 10 + "|")
    for name in sorted({name for outcomes in clips for name in outcomes}):
        rows = [outcomes[name] for outcomes in clips if name in outcomes]
        verdicts, built = Counter(row["verdict"] for row in rows), [row for row in rows if "kept" in row]
        worst, errors = [row["worst_px"] for row in built], [row["error_ms"] for row in built]
        cells = [
            name,
            *(verdicts[verdict] for verdict in ("passed", "unchecked", "failed")),
            sum(row["named"] and row["verdict"] == "failed" for row in rows),
            f"{sum(row['kept'] for row in built) / sum(row['frames'] for row in built):.2%}" if built else "",
            sum(px > WRONG_PX for px in worst),
            f"{max(worst):.1f}" if built else "",
            f"{np.median(errors):.2f}, {max(errors):.2f}" if built else "",
            f"{np.median([row['cpu_ms'] for row in rows]):.1f}",
        ]
        print("|", " | ".join(map(str, cells)), "|")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cache", type=Path, help="a scratch folder for the rendered clips and the outcomes")
    parser.add_argument("--first", type=int, default=2000, help="the first seed")
    parser.add_argument("--clips", type=int, default=48)
    parser.add_argument("--with-faults", type=int, default=15, help="the number of clips that get faults")
    parser.add_argument("--every", type=int, default=5, help="each clip gets every nth fault")
    parser.add_argument("--only", nargs="+", default=[""], help="the cases whose names hold one of these")
    parser.add_argument("--fresh", action="store_true")
    arguments = parser.parse_args()
    arguments.cache.mkdir(parents=True, exist_ok=True)
    cv2.setNumThreads(1)
    clips = []
    for seed in range(arguments.first, arguments.first + arguments.clips):
        kept = arguments.cache / f"{seed}.json"
        if arguments.fresh or not kept.exists():
            with_faults = seed < arguments.first + arguments.with_faults
            outcomes = run_clip(seed, arguments.cache, arguments.every, arguments.only, with_faults)
            kept.write_text(json.dumps(outcomes), encoding="utf-8")
        clips.append(json.loads(kept.read_text(encoding="utf-8")))
    summarise(clips)


if __name__ == "__main__":
    main()
