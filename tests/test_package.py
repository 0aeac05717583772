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


@pytest.mark.slow
def test_reading_a_table_waits_for_neither_numba_nor_scipy(tmp_path):
    (tmp_path / "table.csv").write_text("gene,a,b,c\ng1,1,2,3\ng2,4,5,7\n")
    script = (
        "import sys, unshuffle; unshuffle.inspect('table.csv').facts(); "
        "print(sorted({'numba', 'scipy'} & set(sys.modules)))"
    )
    run = subprocess.run([sys.executable, "-c", script], capture_output=True, cwd=tmp_path)
    assert run.stdout.strip() == b"[]"
