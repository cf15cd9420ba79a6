"""Sync each video with its trial, and check the labels against the pixels. Start at `align`.

`motion_search` finds the offset roughly. `shaft` and `shaft_fit` measure the labels against a club or bat,
`body` against the body's outline, and `steadiness` and `frames` decide which frames may ship. `verdict` holds
those measurements against `limits`, and `alignment` looks for the cause when they fail.
"""

from golfswing_builders.sync.alignment import align
from golfswing_builders.sync.body import BodyFit, fit_body
from golfswing_builders.sync.motion_search import search
from golfswing_builders.sync.result import Alignment, SyncInput
from golfswing_builders.sync.scene import Scene
from golfswing_builders.sync.shaft import Footage, Sightings, load_footage, sight_shaft

__all__ = [
    "Alignment",
    "BodyFit",
    "Footage",
    "Scene",
    "Sightings",
    "SyncInput",
    "align",
    "fit_body",
    "load_footage",
    "search",
    "sight_shaft",
]
