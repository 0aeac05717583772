"""Machine code is reused between runs, and never across an upgrade."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import unshuffle

pytestmark = pytest.mark.slow

CALLEE = """
from unshuffle._core.jit import kernel

@kernel
def factor():
    return {}
"""
CALLER = """
from unshuffle._core.callee import factor
from unshuffle._core.jit import kernel

@kernel
def scaled(value):
    return value * factor()
"""
PROGRAM = """
from unshuffle._core.caller import scaled
print(scaled(5), "cached" if scaled.stats.cache_hits else "compiled")
"""


def test_an_upgrade_of_a_file_that_a_kernel_calls_into_takes_effect(tmp_path):
    package = tmp_path / "unshuffle"
    shutil.copytree(
        Path(unshuffle.__file__).parent, package, ignore=shutil.ignore_patterns("__pyc*")
    )
    (package / "_core/caller.py").write_text(CALLER)
    environment = os.environ | {"PYTHONPATH": str(tmp_path), "NUMBA_CACHE_DIR": ""}

    def run():
        return subprocess.check_output([sys.executable, "-c", PROGRAM], env=environment).split()

    (package / "_core/callee.py").write_text(CALLEE.format(2))
    assert run() == [b"10", b"compiled"]
    assert run() == [b"10", b"cached"]
    earlier_code = list(package.rglob("*.nbc"))

    (package / "_core/callee.py").write_text(CALLEE.format(30))
    assert run() == [b"150", b"compiled"]
    assert earlier_code and not any(file.exists() for file in earlier_code)
