"""Small releases, written by the real writer from labels that a test may choose."""

import numpy as np

from golfswing.geometry.track import Track
from golfswing.geometry.transform import look_at, place_camera
from golfswing_builders.pipeline.label import label_frames
from golfswing_builders.video.pictures import encode_jpeg
from golfswing_builders.writing.content import Content, LabelledClip
from golfswing_builders.writing.release import write_release
from golfswing_builders.writing.rows import picture_labels
from golfswing_schemas.camera import OpenCVLens
from golfswing_schemas.manifest import About, Source
from golfswing_schemas.skeleton import COCO_17, GOLFPOSE, Skeleton
from golfswing_schemas.tables import EVENTS
from tests.builders.videos import numbered

LENS = OpenCVLens(focal_px=(300, 302), centre_px=(158, 121), distortion=(-0.1, 0.02, 0.001, -0.001, 0))
CAMERAS = {
    "front": place_camera((320, 240), LENS, look_at((4, 0, 1), (0, 0, 1), (0, 0, 1))),
    "side": place_camera((320, 240), LENS, look_at((0, -4, 1.3), (0, 0, 1), (0, 0, 1))),
}


def wandering_points(frames=10, seed=0, points=22):
    """(frames, points, 3) metres: points that drift about, in view of both cameras."""
    rng = np.random.default_rng(seed)
    start, swing = rng.uniform(-0.6, 0.6, (points, 3)), rng.uniform(-0.2, 0.2, (points, 3))
    return start + swing * np.sin(np.arange(frames) / 10)[:, None, None] + (0, 0, 1)


def make_clip(
    subject="S1", trial="t1", camera="front", world=None, images=True, skeleton=GOLFPOSE, **columns
):
    """A clip at 100 Hz whose images spell their frame numbers. `columns` replace those of its labels."""
    world = wandering_points(points=len(skeleton.keypoints)) if world is None else world
    track = Track(world, np.isfinite(world).all(axis=-1).astype(np.uint8), 100.0, 0.0, skeleton)
    key, frames = (subject, trial, camera), np.arange(len(world))
    labels = label_frames(key, "default", track, CAMERAS[camera], frames, track.times_s, has_image=images)
    labels |= columns
    shown = labels["frame"][labels["has_image"]]
    return LabelledClip(labels, lambda: (encode_jpeg(numbered(frame, (320, 240)), 90) for frame in shown))


def two_subjects(seed=0):
    """S1 with two cameras, a gap and a trial without video; S2 with one camera and no club at first."""
    first, second = wandering_points(10, seed), wandering_points(12, seed + 1)
    first[3:5, 12] = np.nan
    second[:2, 17:] = np.nan
    return [
        make_clip("S1", "t1", "front", first),
        make_clip("S1", "t1", "side", first),
        make_clip("S1", "t2", "front", wandering_points(5, seed + 2), images=False),
        make_clip("S2", "t1", "front", second),
    ]


def make_release(folder, clips=None, splits=None, swings=(), draft=False, skeleton=GOLFPOSE, **about):
    """Write into `folder`, or into the data home if that is None. By default S1 trains and the rest test."""
    clips = clips or two_subjects()
    subjects = sorted({clip.key[0] for clip in clips})
    content = Content(
        about=About(**{"name": "tiny", "version": "1.0.0", "origin": "simulated", **about}),
        source=Source(
            recipe={"sum": float(sum(np.nansum(c.labels["keypoints_2d"]) for c in clips))}, inputs={}
        ),
        splits=splits or {"train": subjects[:1], "test": subjects[1:]},
        cameras={"default": CAMERAS},
        up={"default": "z"},
        clips=clips,
        swings=swings,
        skeleton=skeleton,
    )
    return write_release(content, folder, draft=draft)


BALL = Skeleton(name="balls", keypoints=(), sigmas=(), root=(), parts={"ball": {}, "tee": {}})
NOTHING = Skeleton(name="events", keypoints=(), sigmas=(), root=(), parts={})


def make_footage(folder, kind="points", labelled_by="people", **changes):
    """A release with no mocap, of "points", "boxes" or "events". S1 trains and S2 tests, with 4 frames each.

    With points or boxes, frame 1 has a second person, frame 2 a crowd too, and frame 3 has nobody.
    """
    skeleton = {"points": COCO_17, "boxes": BALL, "events": NOTHING}[kind]
    clips = [_footage_clip(subject, skeleton, labelled_by) for subject in ("S1", "S2")]
    events = {f"{event}_frame": number // 2 for number, event in enumerate(EVENTS)}
    swings = [{"subject": s, "trial": "t1", "session": "default", "swing": 1} | events for s in ("S1", "S2")]
    fields = {
        "about": About(name=kind, version="1.0.0"),
        "source": Source(recipe={}, inputs={}),
        "splits": {"train": ["S1"], "test": ["S2"]},
        "clips": clips,
        "swings": swings if kind == "events" else (),
        "skeleton": skeleton,
        "labelled_by": labelled_by,
    }
    return write_release(Content(cameras={}, up={}, **(fields | changes)), folder)


def _footage_clip(subject, skeleton, labelled_by):
    def rows(frames, left):
        points = np.random.default_rng(left).uniform(20, 100, (len(frames), len(skeleton.keypoints), 2))
        points, box = np.add(points, (left, 0)), np.tile([left + 10.0, 10, 100, 100], (len(frames), 1))
        points[np.equal(frames, 3)], box[np.equal(frames, 3)], points[:, 1:2] = np.nan, np.nan, np.nan
        labels = picture_labels(
            (subject, "t1", "phone"),
            frames,
            (320, 240),
            skeleton,
            labelled_by,
            keypoints_2d=points,
            hidden=np.arange(len(skeleton.keypoints)) == 2,
            confidence=0.5 if labelled_by == "model" and skeleton.keypoints else None,
            boxes=dict.fromkeys(skeleton.classes[:1], box),
        )
        return labels | ({"source_id": np.array(frames)} if labelled_by == "people" else {})

    others = rows([1, 2], 200) | {"crowd": np.array([False, True])} if skeleton.parts else None
    pictures = [encode_jpeg(numbered(frame, (320, 240)), 90) for frame in range(4)]
    return LabelledClip(rows([0, 1, 2, 3], 0), pictures.__iter__, others=others)
