"""What predictions are scored against: a release, a COCO file, or GolfDB's table."""

from golfswing_eval.truth.coco_file import FileFrames
from golfswing_eval.truth.frames import ReleaseFrames

Frames = ReleaseFrames | FileFrames
