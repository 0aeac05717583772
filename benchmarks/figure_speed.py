"""The CPU time of the default report's figures, beside that of the same figures in Matplotlib.

Usage: python benchmarks/figure_speed.py [RESULT_FOLDER ...]
"""

import sys
import time

import unshuffle
from unshuffle.datasets import GOLUB
from unshuffle.report._drawing import drawn_svg
from unshuffle.report._pages import page_of


def least_cpu_seconds(work, repeats=3):
    times = []
    for _ in range(repeats):
        start = time.process_time()
        work()
        times.append(time.process_time() - start)
    return min(times)


def measure(title, found):
    drawings = page_of(found).drawings(found)
    ours = least_cpu_seconds(lambda: [drawn_svg(draw, found) for draw in drawings.values()])
    theirs = least_cpu_seconds(lambda: [found.figure(name)._repr_svg_() for name in drawings])
    print(f"{title}: {len(drawings)} figures in {ours:.3f} s; through figure(), {theirs:.2f} s")


if __name__ == "__main__":
    for folder in sys.argv[1:]:
        measure(folder, unshuffle.load(folder))
    if not sys.argv[1:]:
        measure("the example", unshuffle.discover(GOLUB))
