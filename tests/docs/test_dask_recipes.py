"""The commands that the manual and our messages give for Dask open nothing to the network."""

import os
import re
import shlex
import shutil
import socket
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import psutil
import pytest
from helpers import ROOT

pytestmark = pytest.mark.slow

PAGE = (ROOT / "docs" / "scaling.md").read_text("utf-8")
LOOPBACK = "127.0.0.1"


class Recipe:
    """Runs the page's commands as they stand, but on a free port and all on this machine."""

    def __init__(self, run):
        self.run = run
        self.processes = []
        with socket.socket() as probe:
            probe.bind((LOOPBACK, 0))
            self.port = probe.getsockname()[1]

    def commands(self, scheme):
        blocks = re.findall(r"```sh\n(dask scheduler.*?)\n```", PAGE, re.S)
        (block,) = [block for block in blocks if f"{scheme}://" in block]
        block = re.sub("SCHEDULER|WORKER", LOOPBACK, block.replace("8786", str(self.port)))
        return block.splitlines()

    def start(self, command):
        words = [sys.executable, "-m", *shlex.split(command)]
        self.processes.append(psutil.Popen(words, stderr=subprocess.DEVNULL))

    def wait_for_sockets(self, count):
        """The addresses on which the processes listen, once they have that many sockets."""
        for _ in range(600):
            sockets = []
            for process in self.family():
                with suppress(psutil.NoSuchProcess):  # one that only helped to start another
                    sockets += process.net_connections()
            listening = [each.laddr.ip for each in sockets if each.status == psutil.CONN_LISTEN]
            if len(listening) >= count:
                return set(listening)
            time.sleep(0.2)
        raise TimeoutError(f"only {listening}")

    def family(self):
        return [each for process in self.processes for each in (process, *process.children(True))]

    def unshuffle(self, command):
        return self.run(*shlex.split(command)[1:], "--k", 2)


# The scheduler listens for tasks and for its dashboard. So does a worker, and its nanny for orders.
SCHEDULER_SOCKETS = 2
WORKER_SOCKETS = 3


@pytest.fixture
def recipe(run, cohort, tmp_path, monkeypatch):
    monkeypatch.setenv("DASK_TEMPORARY_DIRECTORY", str(tmp_path))
    cohort.T.to_csv("cohort.csv")
    recipe = Recipe(run)
    yield recipe
    for process in recipe.family():
        with suppress(psutil.NoSuchProcess):
            process.kill()


def test_the_recipe_for_one_machine_listens_on_loopback_alone(recipe):
    scheduler, worker, discover = recipe.commands("tcp")
    recipe.start(scheduler)
    recipe.start(worker)
    recipe.wait_for_sockets(SCHEDULER_SOCKETS + 2 * WORKER_SOCKETS)
    assert recipe.unshuffle(discover).exit_code == 0
    assert recipe.wait_for_sockets(1) == {LOOPBACK}


def test_so_does_the_worker_that_our_message_suggests(recipe, monkeypatch):
    monkeypatch.setattr("unshuffle._runtime.dask_cluster._FIRST_WAIT", 0.2)
    scheduler, _, discover = recipe.commands("tcp")
    recipe.start(scheduler)
    recipe.wait_for_sockets(SCHEDULER_SOCKETS)
    recipe.start(recipe.unshuffle(discover).stderr.partition("Start one with: ")[2])
    assert recipe.wait_for_sockets(SCHEDULER_SOCKETS + WORKER_SOCKETS) == {LOOPBACK}


@pytest.mark.skipif(not shutil.which("openssl"), reason="openssl is not installed")
def test_the_recipe_with_tls_admits_only_those_with_the_key(recipe, tmp_path, monkeypatch):
    subprocess.run(shlex.split(re.search("^openssl.*", PAGE, re.M)[0]), check=True)
    Path("tls.yaml").write_text(re.search(r"```yaml\n(.*?)```", PAGE, re.S)[1])
    scheduler, worker, discover = recipe.commands("tls")
    with monkeypatch.context() as with_key:
        with_key.setenv("DASK_CONFIG", str(tmp_path / "tls.yaml"))
        recipe.start(scheduler)
        recipe.start(worker)
        recipe.wait_for_sockets(SCHEDULER_SOCKETS + 2 * WORKER_SOCKETS)
        # Dask reads its settings on import, so this takes a new process.
        command = [sys.executable, "-m", *shlex.split(discover), "--k", "2"]
        assert subprocess.run(command, env=os.environ).returncode == 0
    assert recipe.wait_for_sockets(1) == {LOOPBACK}
    for scheme in ("tcp", "tls"):
        assert "No Dask scheduler" in recipe.unshuffle(discover.replace("tls", scheme)).stderr
