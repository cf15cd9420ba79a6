"""Moved."""

from golfswing_eval.io.template import write_submission as write_submission
