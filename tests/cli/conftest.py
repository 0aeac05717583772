import numpy as np
import pandas as pd
import pytest
from helpers import TRUTH


@pytest.fixture
def data(run):
    """Counts of 18 + 12 samples, saved as data.csv with their groups in sheet.csv."""
    rng = np.random.default_rng(0)
    rates = rng.gamma(20, 1, (30, 120))
    rates[:18, :25] *= 6
    rates[18:, 25:50] *= 6
    data = pd.DataFrame(rng.poisson(rates)).add_prefix("s", axis=0).add_prefix("g")
    data.T.to_csv("data.csv")
    pd.DataFrame({"kind": TRUTH}, data.index).to_csv("sheet.csv")
    return data
