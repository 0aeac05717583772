"""Time series in rows or in columns."""

import numpy as np
import pytest

NAN = np.nan


@pytest.mark.parametrize(
    "content",
    [
        "0.5,1.5\n1.5,2.5,3.5,4.5,5.5,6.5\n2.5,3,4,5,6\n",
        "a 0.5 1.5\nb 1.5 2.5 3.5 4.5 5.5 6.5\nc 2.5 3 4 5 6\n",
        "id;t1;t2;t3;t4;t5;t6\na;0,5;1,5\nb;1,5;2,5;3,5;4,5;5,5;6,5\nc;2,5;3;4;5;6\n",
        "0.5,1.5,,,,\n1.5,2.5,3.5,4.5,5.5,6.5\n2.5,3,4,5,6,\n",
        "1\t0.5\t1.5\tNaN\tNaN\tNaN\tNaN\n2\t1.5\t2.5\t3.5\t4.5\t5.5\t6.5\n1\t2.5\t3\t4\t5\t6\tNaN\n",
    ],
)
def test_series_of_unequal_length(table, content):
    expected = [[0.5, 1.5, *[NAN] * 4], np.arange(1.5, 7), [2.5, 3, 4, 5, 6, NAN]]
    np.testing.assert_array_equal(table(content, "series").frame(), expected)


def test_a_long_series_far_down(table):
    data = table("0.5,1.5,2.5\n" * 300 + "0.5,1.5,2.5,3.5\n", "series").frame()
    assert data.shape == (301, 4) and data.iat[-1, -1] == 3.5


@pytest.mark.parametrize(("spelling", "mark"), [("{:g}", "\t"), ("{:g}", ","), ("{:16.7e}", "")])
def test_the_class_of_a_ucr_file_is_no_measurement(table, spelling, mark):
    rows = np.c_[[1, -1, 1, -1], np.random.default_rng(0).normal(size=(4, 6)).round(3)]
    found = table("\n".join(mark.join(map(spelling.format, row)) for row in rows), "series")
    np.testing.assert_allclose(found.frame(), rows[:, 1:])
    assert list(found.annotations[0]["label"].astype(float)) == [1, -1, 1, -1]


def test_series_of_counts_keep_their_first_value(table):
    assert table("3,4,6,5\n3,2,4,4\n5,6,4,3\n5,4,6,7\n", "series").frame().shape == (4, 4)


@pytest.mark.parametrize(
    "content",
    [
        "Time (s),u,v\n0,1,4\n0.5,2,5\n1,3,6\n",
        "u,v,date\n1,4,2024-01-01\n2,5,2024-01-02\n3,6,2024-01-03\n",
        ",u,v\n2024-01-01,1,4\n2024-01-02,2,5\n2024-01-03,3,6\n",
    ],
)
def test_a_column_of_times(table, content):
    assert table(content, "series").frame().T.to_dict("list") == {"u": [1, 2, 3], "v": [4, 5, 6]}
    assert table(content, "phases").frame().to_dict("list") == {"u": [1, 2, 3], "v": [4, 5, 6]}


@pytest.mark.parametrize(
    ("content", "ids"),
    [
        ("4.5\n2\n7\n", ["1", "2", "3"]),
        ("flow\n4.5\n2\n7\n", ["1", "2", "3"]),
        ("flow\n4,5\n2\n7\n", ["1", "2", "3"]),
        ("flow,year\n4.5,1871\n2,1872\n7,1873\n", ["1871", "1872", "1873"]),
        ("year,month,flow\n1871,12,4.5\n1872,1,2\n1872,2,7\n", ["1871 12", "1872 1", "1872 2"]),
        ("time,flow\n10,4.5\n10,2\n11,7\n", ["1", "2", "3"]),
    ],
)
def test_one_channel(table, content, ids):
    data = table(content, "phases").frame()
    assert (data.to_numpy().tolist(), list(data.index)) == ([[4.5], [2], [7]], ids)
