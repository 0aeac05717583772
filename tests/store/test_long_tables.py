import numpy as np
import pandas as pd

from unshuffle.store.tables import write_table


def test_many_rows_of_few_texts_are_written_as_pandas_writes_them(rng, tmp_path):
    n = 3000
    codes = rng.integers(-1, 2, (9, n))
    table = pd.DataFrame(
        {
            "id": [f"s,{row % 2000}" for row in range(n)],
            **{f"p{j}": pd.Categorical.from_codes(codes[j], ["A", "C,G"]) for j in range(9)},
            "size": rng.integers(200, size=n),
            "flag": codes[0] > 0,
            "share": np.where(codes[1] < 0, np.nan, 0.5),
        }
    )
    write_table(table, tmp_path / "table.csv")
    expected = table.to_csv(index=False, lineterminator="\n")
    assert (tmp_path / "table.csv").read_text("utf-8") == expected
