"""The example that ships with unshuffle. Its origin and terms are in NOTICE.txt."""

from pathlib import Path

import pandas as pd

from unshuffle.io import read

__all__ = ["GOLUB", "load_golub"]

GOLUB = Path(__file__).with_name("golub.gct.gz")


def load_golub() -> tuple[pd.DataFrame, pd.Series]:
    """Return 38 leukemia samples × 5,000 genes (Golub et al. 1999), and each one's diagnosis."""
    data = read(GOLUB)
    names = ["AML" if name.startswith("AML") else f"ALL-{name[-6]}" for name in data.index]
    return data, pd.Series(names, data.index, name="diagnosis")
