"""Sync each video with its trial, and check the labels against the pixels. Start at `align`."""

from golfswing_builders.sync.alignment import align
from golfswing_builders.sync.examine import search
from golfswing_builders.sync.result import Alignment, SyncInput
from golfswing_builders.sync.scene import Scene
from golfswing_builders.sync.shaft import Footage, Sightings, load_footage, sight_shaft

__all__ = [
    "Alignment",
    "Footage",
    "Scene",
    "Sightings",
    "SyncInput",
    "align",
    "load_footage",
    "search",
    "sight_shaft",
]
