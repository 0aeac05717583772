"""Numbers and dates in the cells of a table."""

import numpy as np
import pandas as pd
import pytest

from unshuffle.data.cells import as_dates, as_numbers, as_text


@pytest.mark.parametrize(
    ("cells", "numbers"),
    [
        (["1,5", "2", "3,25"], [1.5, 2, 3.25]),
        (["1,200,000", "950", "2,450"], [1_200_000, 950, 2450]),
        (["1.200,5", "950", "2.450,25"], [1200.5, 950, 2450.25]),
        (["1 200,5", "950,5", "\uff17"], [1200.5, 950.5, 7]),
        (["45%", "5.5 %", "−1"], [45, 5.5, -1]),
        (["1.5", "2,450", "7"], [1.5, np.nan, 7]),
        (["950", "2,450", "7"], [950, 2450, 7]),
        (["950", "2.450", "7"], [950, 2.45, 7]),
        (["3", "2,450", "7"], [3, np.nan, 7]),
        (["3", "2.450", "7"], [3, 2.45, 7]),
        (["950", "2.450", "1200"], [950, 2.45, 1200]),
        (["950", "2.450", "2.5", "700"], [950, 2.45, 2.5, 700]),
        (["999", "2.450", "999", "1.125"], [999, 2.45, 999, 1.125]),
        (["'--", "--", "4"], [np.nan, np.nan, 4]),
    ],
)
def test_numbers_as_people_type_them(cells, numbers):
    np.testing.assert_equal(as_numbers(as_text(pd.Series(cells))).to_numpy(), numbers)


@pytest.mark.parametrize(
    "cell",
    ["13/9/2020", "9/13/20", "2020/9/13", "13-SEP-20", "Sept. 13, 2020", "2020-09-13T08:00+02:00"],
)
def test_a_date_however_it_is_written(cell):
    assert as_dates(pd.DataFrame({"seen": [cell]})).iat[0, 0] == pd.Timestamp(2020, 9, 13)
