"""Moved."""

from golfswing_eval.options import Task as Task
