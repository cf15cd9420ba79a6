"""Moved."""

from golfswing_eval.tasks.frames import find as find
