"""A build in a process of its own, which meets a fault at a chosen moment."""

import errno
import multiprocessing
import os
import signal
import sys
import time
from itertools import count

from golfswing import open_release
from golfswing.home import BUILT_IN, SIMULATED
from golfswing_builders.pipeline import label
from golfswing_builders.simulator import builtin
from golfswing_builders.writing import release as writer
from golfswing_builders.writing.work_folder import WorkFolder
from tests.builders.jobs.labs import no_report
from tests.commands import command
from tests.golfswing.built_in import stored_as


def start(target, *arguments):
    """The processes are forked from one that has imported the builder, which saves seconds each."""
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(
        ["golfswing_builders.build", "golfswing_builders.cli.app", "golfswing_builders.simulator.builtin"]
    )
    process = context.Process(target=_in_home, args=(os.environ["GOLFSWING_HOME"], target, arguments))
    process.start()
    return process


def finish(process):
    process.join(120)
    process.kill()
    return process.exitcode


def _in_home(home, target, arguments):
    os.environ["GOLFSWING_HOME"] = home
    signal.signal(signal.SIGINT, signal.default_int_handler)  # A shell's background jobs ignore it.
    writer.render_report = no_report
    target(*arguments)


def run_build(log, *arguments):
    outcome = command("golfswing-build", "run", *arguments)
    log.write_text(outcome.err, encoding="utf-8")
    sys.exit(outcome.status)


def build_with_fault(fault, moment, log, recipe, out):
    """`moment` is the n-th of an audit event on a path with some ending, or of the event "image"."""
    event, ending, nth = moment
    seen = count(1)

    def hook(name, details):
        if name == event and str(details[0]).endswith(ending) and next(seen) == nth:
            # The main thread may not yet have noted the shard before this one.
            while event == "image" and b'"sha256"' not in WorkFolder(out).journal.read_bytes():
                time.sleep(0.01)
            if fault == "full disk":
                raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
            os.kill(os.getpid(), signal.SIGKILL if fault == "kill" else signal.SIGINT)

    def encode(*details, real=label.encode_jpeg):
        sys.audit("image", "")
        return real(*details)

    label.encode_jpeg = encode
    sys.addaudithook(hook)
    run_build(log, recipe, "--out", out, "--workers", "1")


def build_with_small_files(log, *arguments):
    """The system refuses to let any file grow past 20 kB."""
    import resource

    resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, 20_000))
    run_build(log, *arguments)


def first_use(log):
    """Open the built-in dataset, with a tiny release in place of its simulation."""

    def note(word):
        with log.open("a") as file:
            file.write(f"{word}\n")

    def build_small():
        note("built")
        stored_as(SIMULATED, BUILT_IN[SIMULATED], built_in=True)

    builtin.build = build_small
    note(len(open_release().arrays()["id"]))
