"""The report of 100,000 cells in Chromium, and the app with a large file. Runs on Linux.

Usage: python benchmarks/browser_speed.py [CELLS]
"""

import shutil
import sys
import time
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
import psutil
from playwright.sync_api import sync_playwright
from single_cells import UNEVEN, single_cells
from timing import seconds

import unshuffle
from unshuffle._runtime.context import Failures
from unshuffle.analyses.shades import shade_tables
from unshuffle.datasets import load_golub
from unshuffle.discovery.cohort import groups_of
from unshuffle.report import _pages, _render, _scripts

sys.path.append(str(Path(__file__).parents[1] / "tests" / "support"))
from app_driver import App

# From the change of a control until the frame that shows its effect is on the screen.
RECOLOUR = """async ([id, value]) => {
    const start = performance.now();
    const key = document.querySelector("#key b");
    Object.assign(document.getElementById(id), { value }).dispatchEvent(new Event("change"));
    while (key.isConnected) await new Promise((done) => setTimeout(done));
    await Object.values(Bokeh.index)[0].ready;
    await new Promise((done) => requestAnimationFrame(() => setTimeout(done)));
    return (performance.now() - start) / 1000;
}"""


def cells(n):
    rng = np.random.default_rng(0)
    X, kinds = single_cells(n, 20_000, UNEVEN, programmes=4, density=0.05, markers=100, depth=0.6)
    barcodes = ["".join(bases) + "-1" for bases in rng.choice(list("ACGT"), (n, 20))]
    data = pd.DataFrame.sparse.from_spmatrix(X, barcodes, [f"G{j}" for j in range(X.shape[1])])
    sheet = {"type": kinds.astype(str), "lane": rng.choice(list("abcdefgh"), n)}
    sheet |= {f"score {number}": rng.normal(size=n) for number in range(8)}
    return unshuffle.discover(data, annotations=pd.DataFrame(sheet, barcodes))


def added_seconds(found, folder):
    """Of the values' shades, the page's data and scripts, and writing those."""
    groups = groups_of(found, found.labels)
    groups.tables.update(found.tables)
    shade_tables(groups)  # the groups' statistics are there already in a real run
    page = _pages.page_of(found)
    template = _render._environment().from_string("{{ data | tojson }}{{ script }}")

    def interactive_parts():
        shade_tables(groups)
        data = _render._page_data(found, page, {"samples": ""}, Failures())
        html = template.render(data=data, script=_scripts.plotting_script.__wrapped__())
        (folder / "parts").write_text(html, "utf-8")

    return seconds(interactive_parts, 3)


def report(name, found, folder, browser):
    unshuffle.save(found, folder / "out")
    path = folder / "out" / "report.html"
    opening = []
    for _ in range(3):
        page = browser.new_page()
        start = time.perf_counter()
        page.goto(path.as_uri())
        page.wait_for_selector("body.ready")
        opening.append(time.perf_counter() - start)
    genes = found.markers["feature"][:2].tolist()
    changes = [
        ("colour-by", "0"),
        ("colour-by", "1"),
        ("level", "2"),
        *(("gene", g) for g in genes),
    ]
    times = [page.evaluate(RECOLOUR, change) for change in changes]
    print(
        f"{name}: {path.stat().st_size / 1e6:.1f} MB, opens in {median(opening):.2f} s, recolours "
        f"in {median(times):.2f} s (at most {max(times):.2f}), adds "
        f"{added_seconds(found, folder):.2f} s to the command"
    )


def app_with_a_large_file(folder):
    app = App(folder / "home")
    server = psutil.Process(app.process.pid)
    page, size = app.create(), 2**30
    memory = [server.memory_info().rss]

    def chunks():
        for _ in range(size // 2**20):
            memory.append(server.memory_info().rss)
            yield bytes(2**20)

    url = app.post(f"{page}/uploads", role="data", count=1, size=size).json()["upload"]
    start = time.perf_counter()
    headers = {"content-length": str(size)}
    app.client.put(url, params={"name": "large"}, content=chunks(), headers=headers)
    app.post(f"{url}/finish").raise_for_status()
    print(
        f"1 GiB is taken in {time.perf_counter() - start:.1f} s; the server grows from "
        f"{memory[0] / 2**20:.0f} to {max(memory) / 2**20:.0f} MiB"
    )
    pages = [app.analyse(unshuffle.datasets.GOLUB, runs=10_000, method="nmf") for _ in range(2)]
    time.sleep(5)
    times = [1000 * seconds(lambda page=page: app.client.get(page)) for page in pages * 50]
    print(f"Beside two jobs, a page takes {median(times):.0f} ms (at most {max(times):.0f})")
    app.stop()


def main():
    n = int(sys.argv[1]) if sys.argv[1:] else 100_000
    with TemporaryDirectory() as name, sync_playwright() as playwright:
        folder = Path(name)
        quiet = ["--disable-background-networking", "--disable-component-update"]
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=quiet)
        data, diagnosis = load_golub()
        report("The example", unshuffle.discover(data, annotations=diagnosis), folder, browser)
        report(f"{n:,} cells", cells(n), folder, browser)
        browser.close()
        app_with_a_large_file(folder)


if __name__ == "__main__":
    main()
