"""A lab whose trials all differ, and a count of the work that a build really does."""

from collections import Counter
from contextlib import contextmanager

from golfswing_builders.pipeline import label, sync
from golfswing_builders.video import reader, timeline
from tests.builders.lab import make_lab, write_markers
from tests.builders.videos import numbered, write_video

IMAGES_PER_CLIP = 15


def add_trial(folder, recipe, number):
    write_markers(folder / f"{number}.c3d", lift_m=0.01 * number)
    write_video(folder / f"{number}.mp4", [numbered(20 * number + frame, (320, 240)) for frame in range(20)])
    subject = "S1" if number % 2 else "S2"
    recipe["trials"].append(
        {
            "subject": subject,
            "name": f"t{number}",
            "mocap": f"{number}.c3d",
            "videos": {"front": f"{number}.mp4"},
        }
    )


def lab_of(folder, trials):
    recipe = make_lab(folder) | {"trials": []}
    for number in range(1, trials + 1):
        add_trial(folder, recipe, number)
    return recipe


def no_report(release):
    """Stands in for the report, whose plots take most of the time of so small a build."""
    return release.manifest.identity


def count_work(monkeypatch):
    """The videos read through, clips checked and images encoded from now on."""
    counts = Counter()

    def counting(module, function, name):
        real = getattr(module, function)

        def counted(*arguments):
            counts[name] += 1
            return real(*arguments)

        monkeypatch.setattr(module, function, counted)

    counting(timeline, "times_from_stamps", "read")
    counting(sync, "align", "checked")
    counting(label, "encode_jpeg", "images")
    return counts


def count_decoding(monkeypatch):
    """By file name, the frames that PyAV decodes from now on."""
    counts = Counter()

    class Counting:
        """Stands for a container or its stream."""

        def __init__(self, real, name):
            self.real, self.name = real, name

        def __getattr__(self, attribute):
            return getattr(self.real, attribute)

        def decode(self, source):
            for frame in self.real.decode(source):
                counts[self.name] += 1
                yield frame

    def counting(module, wrap):
        @contextmanager
        def opened(path, threads=1, real=module.opened):
            with real(path, threads) as parts:
                yield wrap(*parts, path.name)

        monkeypatch.setattr(module, "opened", opened)

    counting(timeline, lambda container, stream, name: (container, Counting(stream, name)))
    counting(reader, lambda container, stream, name: (Counting(container, name), stream))
    return counts
