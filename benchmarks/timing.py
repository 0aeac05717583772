"""What the speed benchmarks share. They run on Linux, which can hold a process to some cores."""

import os
import subprocess
import time
from contextlib import contextmanager
from pathlib import Path

from threadpoolctl import threadpool_limits

from unshuffle.datasets import GOLUB


@contextmanager
def cores(count):
    allowed = os.sched_getaffinity(0)
    os.sched_setaffinity(0, sorted(allowed)[:count])
    try:
        with threadpool_limits(count):
            yield
    finally:
        os.sched_setaffinity(0, allowed)


def seconds(work, repeats=1):
    """The median time of `work()`."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return sorted(times)[repeats // 2]


def r_nmf():
    """Run peers.R on the example with one core; return its rows of numbers."""
    with cores(1):
        command = ["Rscript", Path(__file__).with_name("peers.R"), GOLUB]
        output = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    return [[float(word) for word in line.split()] for line in output.splitlines()]
