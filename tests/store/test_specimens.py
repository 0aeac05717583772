"""Result folders as released versions wrote them. Never regenerate one.

A report that carries Bokeh is left out of its specimen. Nothing reads a report again.
"""

import json

import pandas as pd
import pytest
from helpers import SPECIMENS

import unshuffle
from unshuffle._core.manifest import fingerprint

FOLDERS = ["0.4/discover", "0.4/compare", "0.5/discover", "0.6/discover", "0.6/cluster"]
FOLDERS += ["0.7/discover", "0.7/app/result-2"]


def opened_whole(path, tmp_path):
    """The result, once it has been seen to write every stored table again."""
    folder = SPECIMENS / path
    summary = json.loads((folder / "summary.json").read_text("utf-8"))
    assert summary["format"] == 1
    for name in summary["files"].keys() - {"report.html"}:
        assert fingerprint(folder / name) == summary["files"][name]

    found = unshuffle.load(folder)
    assert not unshuffle.save(found, tmp_path / "again")
    for table in folder.glob("*.csv"):
        stored, written = pd.read_csv(table), pd.read_csv(tmp_path / "again" / table.name)
        pd.testing.assert_frame_equal(written[stored.columns], stored)
    return found


@pytest.mark.parametrize("path", FOLDERS)
def test_it_opens_whole_and_predicts(path, tmp_path):
    found = opened_whole(path, tmp_path)
    assert (found.k, list(found.sizes)) == (2, [14, 10])
    data = unshuffle.read(SPECIMENS / "0.4" / "input.csv")
    assert found.predict(data)["group"].equals(found.labels)


def test_names_and_the_values_for_the_map_open():
    found = unshuffle.load(SPECIMENS / "0.7/app/result-2")
    assert (found.names, found.shades.shape) == ({"1": "B cell"}, (60, 12))


def test_a_validation_opens_whole(tmp_path):
    found = opened_whole("0.7/validate", tmp_path)
    assert found.replication["status"].tolist() == ["replicates"] * 2


def test_programmes_open_whole_and_predict(tmp_path):
    found = opened_whole("0.7/decompose", tmp_path)
    usage = found.predict(unshuffle.read(SPECIMENS / "0.4" / "input.csv"))
    pd.testing.assert_frame_equal(usage, found.usage, atol=1e-3)


def test_layers_open_whole_and_predict(tmp_path):
    found = opened_whole("0.7/layers", tmp_path)
    data = unshuffle.read(SPECIMENS / "0.4" / "input.csv")
    layers = {"first": data.iloc[:, ::2], "second": data.iloc[:, 1::2]}
    assert found.predict(layers)["group"].equals(found.labels)


def test_resolved_genotypes_open_whole(tmp_path):
    found = opened_whole("0.6/resolve", tmp_path)
    assert (found.labels.tolist(), found.optimal) == ([1, 1, 2, 2, 1], True)


def test_a_segmented_image_opens_whole(tmp_path):
    found = opened_whole("0.6/segment", tmp_path)
    assert found.labels.tolist() == [[1] * 20 + [2] * 12] * 24


def test_a_stored_result_of_format_1_opens_whole(tmp_path):
    found = unshuffle.load(SPECIMENS / "0.1")
    assert found.labels.fillna(0).tolist() == [1] * 8 + [2] * 6 + [0]
    assert found.labels.index[0] == "007"
    assert (found.preparation.scale, found.preparation.normalisation.log) == ("counts", "log2")
    assert found.markers["description"].str.startswith("gene").all()
    unshuffle.save(found, tmp_path / "again")
