"""An import's steps up to the pairing, for tests that need no release written."""

from golfswing_builders.importing.golfpose.annotations import read_pictures
from golfswing_builders.importing.golfpose.facts import paper_facts
from golfswing_builders.importing.golfpose.folder import open_files
from golfswing_builders.importing.golfpose.pairing import pair
from golfswing_builders.importing.golfpose.sequences import read_views


def pictures_and_notes(stand_in):
    notes = []
    with open_files(stand_in.folder) as files:
        return read_pictures(files, paper_facts(True), notes), " ".join(notes)


def pairs(stand_in):
    """As `stand_in.truth`, for the images that were paired."""
    pictures, _ = pictures_and_notes(stand_in)
    with open_files(stand_in.folder) as files:
        views = read_views(files, paper_facts(True), [])
    found = pair(pictures, views).frames
    return {
        pictures[i].name: (views[view].subject, views[view].swing, frame)
        for i, (view, frame) in found.items()
    }
