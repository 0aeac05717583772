"""Draw the guide's pictures, from the bundled example and from simulated cells.

Usage: python docs/_pictures.py
"""

from io import BytesIO
from pathlib import Path

import numpy as np
import pandas as pd
from PIL import Image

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
    picture = Image.open(drawn).convert("RGB").quantize(256, dither=Image.Dither.NONE)
    picture.save(Path(__file__).with_name(name), optimize=True)


def main() -> None:
    data, diagnosis = load_golub()
    leukemia = unshuffle.discover(data, annotations=diagnosis)
    draw(leukemia, "markers", "markers.png")
    draw(leukemia, "evidence", "evidence.png")
    draw(unshuffle.discover(simulated_cells()), "samples", "cells.png")


if __name__ == "__main__":
    main()
