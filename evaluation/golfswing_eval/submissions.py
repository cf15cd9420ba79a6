"""Moved."""

from golfswing_eval.io.submissions import FORMATS as FORMATS
from golfswing_eval.io.submissions import read_submission as read_submission
