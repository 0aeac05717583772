import os
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import settings
from optional import import_or_skip
from typer.testing import CliRunner

import unshuffle
from unshuffle._core import extras
from unshuffle.cli import app
from unshuffle.datasets import load_golub

# The workers inherit these. They fill the cores, where the libraries' own threads would only spin.
os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")
extras.import_module = import_or_skip
_PRIVILEGE_NOT_HELD = 1314  # Windows' error number
# These files take longest. Begun last, they would leave the other workers idle.
SLOWEST = (
    "search/test_calibration.py",
    "app/test_pages.py",
    "io/test_real_files.py",
    "docs/test_manual.py",
    "search/test_large.py",
    "store/test_interruptions.py",
    "discovery/test_discover.py",
)


def pytest_collection_modifyitems(items):
    items.sort(key=lambda item: not any(map(item.path.match, SLOWEST)))


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call():
    try:
        return (yield)
    except OSError as error:
        if getattr(error, "winerror", None) == _PRIVILEGE_NOT_HELD:
            pytest.skip("this account may not make symbolic links")
        raise


settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=40)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def shared_data():
    if "UNSHUFFLE_DATA" not in os.environ:
        pytest.skip("UNSHUFFLE_DATA is not set")
    return Path(os.environ["UNSHUFFLE_DATA"])


@pytest.fixture(scope="session")
def golub():
    return load_golub()


@pytest.fixture(scope="session")
def golub_found(golub):
    return unshuffle.discover(golub[0])


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture
def cohort():
    """Log expression of 18 + 12 samples; the second group is high in the first 30 genes."""
    values = np.random.default_rng(0).normal(8, 1, (30, 200)).round(3)
    values[18:, :30] += 3
    return pd.DataFrame(values, [f"s{i}" for i in range(30)], [f"g{j}" for j in range(200)])


@pytest.fixture
def counts():
    """Counts of 18 + 12 samples at uneven depth; the second group is high in the first 60 genes."""
    rng = np.random.default_rng(0)
    means = np.outer(rng.lognormal(0, 0.3, 30), rng.lognormal(3, 1.5, 400))
    means[18:, :60] *= 6
    values = rng.poisson(means * rng.gamma(8, 1 / 8, means.shape)).astype(float)
    return pd.DataFrame(values, [f"s{i}" for i in range(30)], [f"g{j}" for j in range(400)])


@pytest.fixture
def run(tmp_path, monkeypatch):
    """Run a command in an empty folder. A traceback fails the test."""
    monkeypatch.chdir(tmp_path)
    return lambda *words: CliRunner().invoke(app, list(map(str, words)), catch_exceptions=False)


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    program = shutil.which("chromium") or shutil.which("chromium-browser")
    if not program and "CI" not in os.environ:
        pytest.skip("Chromium is not installed")
    with sync_playwright() as playwright:
        quiet = ["--disable-background-networking", "--disable-component-update"]
        yield playwright.chromium.launch(executable_path=program, args=quiet)
