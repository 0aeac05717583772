"""Draw the guide's pictures, from the bundled example and from simulated cells.

Usage: python docs/_pictures.py, with the extra `test` and Chromium
"""

import shutil
import subprocess
import sys
from io import BytesIO
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from PIL import Image
from playwright.sync_api import sync_playwright

import unshuffle
from unshuffle.datasets import load_golub


def simulated_cells() -> pd.DataFrame:
    """Counts of six cell types of very different frequency, at uneven library sizes."""
    rng = np.random.default_rng(0)
    types = rng.choice(6, 2500, p=[0.38, 0.25, 0.17, 0.11, 0.06, 0.03])
    changes = rng.normal(0, 1, (6, 1000)) * (rng.random((6, 1000)) < 0.1)
    rates = np.exp(rng.normal(-1, 1, 1000) + changes)[types]
    counts = rng.poisson(rates * rng.lognormal(0, 0.3, (len(types), 1)))
    return pd.DataFrame(counts).add_prefix("gene").add_prefix("cell", axis=0)


def draw(found: unshuffle.Result, figure: str, name: str) -> None:
    drawn = BytesIO()
    found.figure(figure).savefig(drawn, format="png", dpi=130)
    write(drawn, name)


def draw_app() -> None:
    with TemporaryDirectory() as folder, sync_playwright() as playwright:
        command = [sys.executable, "-m", "unshuffle", "app", "--no-browser", "--folder", folder]
        app = subprocess.Popen(command, stdout=subprocess.PIPE, encoding="utf-8")
        try:
            browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
            page = browser.new_page(viewport={"width": 1200, "height": 1060})
            page.goto(app.stdout.readline().strip())
            page.get_by_role("button", name="Try the example").click()
            page.frame_locator("#report").locator("body.ready").wait_for()
            write(BytesIO(page.screenshot()), "app.png")
        finally:
            app.terminate()
            app.wait()


def write(drawn: BytesIO, name: str) -> None:
    picture = Image.open(drawn).convert("RGB").quantize(256, dither=Image.Dither.NONE)
    picture.save(Path(__file__).with_name(name), optimize=True)


def main() -> None:
    data, diagnosis = load_golub()
    leukemia = unshuffle.discover(data, annotations=diagnosis)
    draw(leukemia, "markers", "markers.png")
    draw(leukemia, "evidence", "evidence.png")
    draw(unshuffle.discover(simulated_cells()), "samples", "cells.png")
    draw_app()


if __name__ == "__main__":
    main()
