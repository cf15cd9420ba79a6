"""Builds on a real Dask scheduler and workers, which these tests start on the loopback interface."""

import os
import socket
import subprocess
import sys
from contextlib import ExitStack, contextmanager
from pathlib import Path

import pytest
from distributed import Client, LocalCluster

from golfswing import GolfSwingError
from golfswing_builders.build import build_release
from golfswing_builders.jobs import cache, cluster
from golfswing_builders.jobs.job import Job
from tests.builders.jobs.labs import count_work, lab_of
from tests.builders.lab import save_recipe, snapshot
from tests.commands import command

#: Run in each worker. The first to be 5 images into its shards dies, as if the system had killed it.
pytestmark = pytest.mark.slow

DIE_ONCE = """
import os, signal, itertools
from golfswing_builders.pipeline import label

def encode(*arguments, real=label.encode_jpeg, images=itertools.count(1)):
    if next(images) == 5:
        try:
            os.mkdir({mark!r})
        except FileExistsError:
            pass
        else:
            os.kill(os.getpid(), getattr(signal, "SIGKILL", signal.SIGTERM))
    return real(*arguments)

label.encode_jpeg = encode
"""


@contextmanager
def new_scheduler():
    settings = {"host": "127.0.0.1", "protocol": "tcp", "dashboard_address": "127.0.0.1:0"}
    with LocalCluster(n_workers=0, scheduler_kwargs={"dashboard": False}, **settings) as local:
        yield local


@contextmanager
def worker_of(address, folder):
    options = ["--host=127.0.0.1", "--no-dashboard", "--dashboard-address=127.0.0.1:0", "--no-nanny"]
    arguments = [sys.executable, "-m", "distributed.cli.dask_worker", address, "--nthreads=1", *options]
    with subprocess.Popen([*arguments, f"--local-directory={folder}"], cwd=folder) as process:
        try:
            yield process
        finally:
            process.kill()


@pytest.fixture(scope="module")
def farm(tmp_path_factory):
    """A client of a scheduler with two workers, and their processes."""
    with new_scheduler() as local, Client(local, set_as_default=False) as client, ExitStack() as stack:
        address = local.scheduler_address
        workers = [stack.enter_context(worker_of(address, tmp_path_factory.mktemp("w"))) for _ in range(2)]
        client.wait_for_workers(2, timeout=120)
        yield client, workers


@pytest.fixture
def recipe(tmp_path):
    return save_recipe(tmp_path / "lab", lab_of(tmp_path / "lab", 4))


def test_a_worker_is_killed_and_the_bytes_are_those_of_a_local_build(farm, recipe, tmp_path, monkeypatch):
    client, workers = farm
    local = snapshot(build_release(recipe, tmp_path / "local/out").folder)
    client.run(exec, DIE_ONCE.format(mark=str(tmp_path / "died")), {})
    here = count_work(monkeypatch)
    monkeypatch.chdir(tmp_path)
    outcome = command(
        "golfswing-build",
        "run",
        "lab/recipe.toml",
        "--out",
        "far/out",
        "--scheduler",
        client.scheduler.address,
    )
    assert outcome.status == 0, outcome.err
    assert sorted(worker.poll() is None for worker in workers) == [False, True]
    assert here == {"images": 1}  # To judge the room needed.
    assert snapshot(tmp_path / "far/out") == local
    assert [path.name for path in (tmp_path / "far").iterdir()] == ["out"]


def test_bad_input_is_told_as_in_a_local_build(farm, recipe):
    for number in (1, 2):
        recipe.with_name(f"{number}.mp4").write_text(f"video {number}")
    with pytest.raises(GolfSwingError, match=r"(?s)2 problems.*1.mp4: not a video.*2.mp4: not a video"):
        build_release(recipe, scheduler=farm[0].scheduler.address)


@pytest.mark.parametrize("part", ["golfswing", "golfswing's source", "OpenCV"])
def test_a_worker_with_other_software_is_refused(farm, recipe, monkeypatch, data_home, part):
    theirs = cache.SOFTWARE[part]
    monkeypatch.setitem(cache.SOFTWARE, part, "99")
    with pytest.raises(GolfSwingError, match=f"has {part} {theirs} in place of 99"):
        build_release(recipe, scheduler=farm[0].scheduler.address)
    assert not list(data_home.iterdir())


def test_a_worker_without_golfswing_is_refused(farm, recipe):
    client, name = farm[0], cluster.__name__
    client.run(exec, f"import sys; sys.modules[{name!r}] = None", {})
    try:
        with pytest.raises(GolfSwingError, match="cannot run this golfswing"):
            build_release(recipe, scheduler=client.scheduler.address)
    finally:
        client.run(exec, f"import sys; del sys.modules[{name!r}]", {})


@pytest.mark.skipif(sys.platform != "linux", reason="needs a path that means another place in each process")
def test_a_worker_that_cannot_see_the_recordings(farm, recipe, monkeypatch):
    monkeypatch.chdir(recipe.parent)
    with pytest.raises(GolfSwingError, match=r"cannot see /proc/self/cwd/\d.mp4.*shared file system"):
        build_release(Path("/proc/self/cwd/recipe.toml"), scheduler=farm[0].scheduler.address)


def test_a_worker_that_cannot_see_the_work_folder(farm, tmp_path):
    with (
        cluster.on_cluster(farm[0].scheduler.address, tmp_path / "absent") as run,
        pytest.raises(GolfSwingError, match=r"cannot see .*absent"),
    ):
        run("Testing", [Job(os.getpid)], print)


def test_a_scheduler_that_is_not_there(recipe, monkeypatch, data_home):
    monkeypatch.setattr(cluster, "_CONNECT_S", 0.3)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        for address in (f"127.0.0.1:{deaf.getsockname()[1]}", "nonsense://127.0.0.1"):
            outcome = command("golfswing-build", "run", recipe, "--scheduler", address)
            assert outcome.status == 1
            assert f"error: No Dask scheduler answers at {address}." in outcome.err
    assert not list(data_home.iterdir())


def test_a_scheduler_with_no_workers_is_waited_for_until_it_goes(recipe, monkeypatch):
    with new_scheduler() as local:
        told = []
        monkeypatch.setattr(cluster, "_PATIENCE_S", 0.1)
        monkeypatch.setattr(cluster, "_CONNECT_S", 1)
        monkeypatch.setattr(cluster, "tell", lambda message: (told.append(message), local.close()))
        with pytest.raises(GolfSwingError, match="has gone"):
            build_release(recipe, scheduler=local.scheduler_address)
    assert "has no workers" in told[0]


def test_without_dask_the_extra_is_named(recipe, monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(GolfSwingError, match=r'pip install "\.\[dask\]"'):
        build_release(recipe, scheduler="127.0.0.1:1")
