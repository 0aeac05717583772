"""The commands give data in memory what they give the same data in a file."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from PIL import Image

import unshuffle
from unshuffle import InputError


@pytest.fixture
def table():
    rng = np.random.default_rng(0)
    values = rng.random((30, 12)) + 4 * np.kron(np.eye(3), np.ones((10, 4)))
    ids = [f"s{number}" for number in range(30)]
    return pd.DataFrame(values, ids, [f"g{number}" for number in range(12)])


@pytest.fixture
def labelled(table):
    return table.assign(Tissue=np.repeat(["liver", "lung", "skin"], 10))


@pytest.fixture
def stripes():
    image = Image.fromarray(np.tile(np.repeat(np.arange(4, dtype=np.uint8), 12), (32, 1)))
    image.putpalette([255, 0, 0, 0, 0, 255, 0, 0, 255, 0, 0, 255])
    return image


@pytest.mark.parametrize(
    "options",
    [
        {"ignore": "tissue", "method": "ward"},
        {"ignore": pd.Index(["Tissue", "g0"]), "method": "ward"},
        {"classes": "tissue", "method": "fisher-nmf"},
    ],
)
def test_a_column_that_an_option_names_is_an_annotation(labelled, tmp_path, options):
    labelled.to_csv(tmp_path / "table.csv")
    in_file = unshuffle.cluster(tmp_path / "table.csv", 3, samples_in="rows", **options)
    in_memory = unshuffle.cluster(labelled, 3, **options)
    assert in_memory.labels.equals(in_file.labels)
    assert in_memory.source["n_features"] == in_file.source["n_features"]


def test_the_truth_may_be_a_column(labelled):
    compared = unshuffle.compare(labelled, 3, truth="tissue", methods=["kmeans"])
    assert compared.methods.loc["kmeans", "ari"] == 1
    assert compared.source["n_features"] == 12


def test_numbers_of_type_object_are_numbers(table):
    assert unshuffle.cluster(table.astype(object), 3).settings["method"] == "consensus"


def test_new_samples_may_come_as_the_first_did(labelled):
    found = unshuffle.cluster(labelled, 3, ignore="Tissue", method="ward")
    assert unshuffle.predict(found, labelled)["group"].tolist() == found.labels.tolist()
    images = labelled.drop(columns="Tissue").to_numpy().reshape(30, 3, 4)
    found = unshuffle.cluster(images, 3, method="ward")
    assert unshuffle.predict(found, images)["group"].tolist() == found.labels.tolist()


def test_matrices_with_the_same_ids_share_their_annotations(table, labelled):
    found = unshuffle.cluster((table, table), 3, method="joint-nmf", annotations=labelled["Tissue"])
    assert len(found.labels) == 60
    assert found.associations.set_index("annotation").loc["Tissue", "followed"]


def test_only_joint_nmf_stacks_files():
    with pytest.raises(InputError, match="Only joint-nmf"):
        unshuffle.compare([Path("a.csv"), Path("b.csv")])


def test_a_graph_keeps_the_ids_that_it_was_read_with(tmp_path):
    (tmp_path / "edges.csv").write_text("from,to\na,b\nb,c\na,c\nc,d\nd,e\ne,f\nd,f\n")
    found = unshuffle.cluster(unshuffle.read_edges(tmp_path / "edges.csv"), 2, kind="edges")
    assert found.labels["a"] == found.labels["c"] != found.labels["d"] == found.labels["f"]


def test_an_image_with_a_palette_is_divided_by_its_colours(stripes):
    assert unshuffle.segment(stripes, 2).sizes.tolist() == pytest.approx([1152, 384], abs=32)


def test_colour_must_come_last(stripes):
    with pytest.raises(InputError, match=r"not of shape \(3, 32, 48\)"):
        unshuffle.segment(np.asarray(stripes.convert("RGB")).transpose(2, 0, 1), 2)


@pytest.mark.parametrize("shape", [(32, 48), (32, 48, 1)])
def test_a_segmented_mask_is_stored_whole(stripes, tmp_path, shape):
    found = unshuffle.segment((np.asarray(stripes) > 0).reshape(shape), np.int64(2))
    assert unshuffle.save(found, tmp_path / "out") == []
    (tmp_path / "out" / "overlay.png").unlink()
    assert np.array_equal(unshuffle.load(tmp_path / "out").labels, found.labels)


def test_options_may_be_numpy_scalars(table, tmp_path):
    found = unshuffle.cluster(table, np.int64(3), method="kmeans", n_init=np.int64(2))
    unshuffle.save(found, tmp_path / "out")
    assert unshuffle.load(tmp_path / "out").settings["parameters"]["n_init"] == 2


def test_genotypes_need_ids_of_their_own(table):
    with pytest.raises(InputError, match="id of its own"):
        unshuffle.resolve((table > 2).astype(int).set_axis(["a"] * 30))


def test_the_last_step_of_the_progress_ends(table):
    events = []
    unshuffle.discover(table, 3, runs=5, progress=lambda *event: events.append(event))
    _, done, total = events[-1]
    assert done == total
