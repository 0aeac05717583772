"""The markers and annotations of each subgroup, against its siblings."""

import numpy as np
import pandas as pd
import pytest
from helpers import noise
from scipy import stats

import unshuffle

KINDS = np.repeat(["x", "y", "other"], [18, 14, 24])


@pytest.fixture(scope="module")
def found():
    values = pd.DataFrame(8 + noise(0, 56, 300)).add_prefix("g")
    values.iloc[32:, :80] += 5
    values.iloc[18:32, 100:120] += 3
    sheet = pd.DataFrame({"kind": KINDS, "age": 50 + noise(1, 56) + 2 * (KINDS == "y")})
    return unshuffle.discover(values, 2, annotations=sheet, runs=10)


def test_a_subgroup_is_marked_by_what_parts_it_from_its_siblings(found):
    assert found.samples["subgroup"].tolist() == ["1a"] * 18 + ["1b"] * 14 + ["2"] * 24
    markers = found.subgroup_markers.query("group == '1b' and parent == '1'")
    assert set(markers["feature"][:20]) == {f"g{j}" for j in range(100, 120)}
    assert markers["difference"][:20].mean() == pytest.approx(3, abs=0.3)


def test_annotations_are_tested_within_the_group(found):
    tests = found.subgroup_associations.set_index(["group", "annotation"])
    ages = found.annotations["age"]
    expected = stats.kruskal(ages[:18], ages[18:32]).pvalue
    assert tests["p_value"]["1b", "age"] == pytest.approx(expected)
    assert tests["leaning"].to_dict() == {
        ("1a", "kind"): "x",
        ("1b", "kind"): "y",
        ("1a", "age"): "lower",
        ("1b", "age"): "higher",
    }


@pytest.mark.slow
def test_both_are_in_the_folder_and_the_report(found, tmp_path):
    assert unshuffle.save(found, tmp_path) == []
    for name in ("subgroup_markers", "subgroup_associations"):
        pd.testing.assert_frame_equal(getattr(unshuffle.load(tmp_path), name), getattr(found, name))
        assert len(pd.read_csv(tmp_path / f"{name}.csv")) == len(getattr(found, name))
    row = (tmp_path / "report.html").read_text("utf-8").partition('id="subgroup-markers"')[2]
    assert found.subgroup_markers.query("group == '1b'")["feature"].iloc[0] in row
    assert "kind: y" in row
