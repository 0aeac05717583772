"""Contingency tables and flows."""

import pandas as pd
import pytest


@pytest.mark.parametrize("name", ["Total", "All", "Row total", "Everyone"])
def test_totals_are_set_aside(table, name):
    counts = pd.DataFrame([[4, 9, 7], [8, 2, 6], [5, 5, 11]], ["SD", "ND", "MN"], list("uvw"))
    totalled = counts.assign(**{name: counts.sum(axis=1)})
    totalled.loc[name] = totalled.sum()
    found = table(totalled.assign(note=list("abcd")).to_csv(), "counts")
    assert found.frame().to_dict() == counts.to_dict() and name in " ".join(found.notes)


def test_flows_between_numbered_places(table):
    data = table(
        "from,101,102,103,104\n101,0,5,2,1\n102,3,0,9,1\n103,4,4,0,2\n104,1,1,1,0\n", "flows"
    ).frame()
    assert list(data.index) == list(data.columns) == ["101", "102", "103", "104"]
