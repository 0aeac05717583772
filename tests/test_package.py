"""What `import unshuffle` offers."""

import subprocess
import sys

import pytest


@pytest.mark.slow
def test_each_name_that_completion_offers_is_there_after_a_bare_import():
    script = "import unshuffle as u; print(u.datasets.GOLUB.name, [getattr(u, n) for n in dir(u)])"
    run = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True)
    assert run.stdout.startswith("golub")
    assert "unshuffle.spectral" in run.stdout
