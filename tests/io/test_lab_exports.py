"""Real exports of labs' programs, against readings that were made independently."""

import json

import numpy as np
import pandas as pd
import pytest

import unshuffle
from unshuffle import InputError

pytestmark = pytest.mark.slow

# The independent readings keep decoys and contaminants. These are pandas' figures without them.
WITHOUT_DECOYS = {
    "maxquant_proteinGroups.txt": {"n_features": 357, "sum": 803168835590},
    "maxquant_proteinGroups_3.txt": {"n_features": 275, "sum": 428137862200},
    "alphapept_results_proteins.csv": {"n_features": 3743, "sum": 1106738988194, "n_missing": 476},
}
REFUSED = {"cyflow_cube_8.fcs", "metaboanalyst_cachexia.csv", "nanostring_long.csv"}


@pytest.fixture
def files(shared_data):
    return shared_data / "more_files"


@pytest.fixture
def expected(files):
    return json.loads((files / "expected.json").read_text())


def test_each_matrix_is_read_as_expected(files, expected, run):
    matrices = {name: facts for name, facts in expected.items() if "id_column" not in facts}
    assert len(matrices) > 40
    for name in matrices.keys() - REFUSED:
        wanted = matrices[name] | WITHOUT_DECOYS.get(name, {})
        facts = json.loads(run("inspect", files / name, "--json").stdout)
        for key in ("n_samples", "n_features", "n_missing"):
            assert facts[key] == wanted[key], (name, key)
        assert facts["sum"] == pytest.approx(wanted["sum"], rel=1e-6), name
        assert wanted["first_sample"] in (None, facts["first_sample"]), name


@pytest.mark.parametrize("name", sorted(REFUSED))
def test_a_refusal_names_its_cause(files, expected, name):
    with pytest.raises(InputError, match=expected[name]["or_refuse_naming"]):
        unshuffle.read(files / name)


@pytest.mark.parametrize(
    ("name", "n_samples", "k"),
    [
        ("xena_matrix.tsv", 24, 2),
        ("signals.tsv", 10, 1),
        ("beta_detection_p.tsv", 12, 1),
        ("protein_groups.txt", 8, 1),
        ("genalex_untyped.csv", 40, 2),
        ("six_digit_genotypes.csv", 40, 2),
        ("lfq_on_off.tsv", 24, 2),
        ("cust.csv", 400, 3),
    ],
)
def test_a_misreading_makes_no_groups_and_hides_none(shared_data, name, n_samples, k):
    found = unshuffle.discover(shared_data / "reported" / name, runs=20, n_jobs=1)
    assert (len(found.labels), found.k) == (n_samples, k)


def test_predict_takes_the_block_that_the_result_was_made_with(rng, run):
    def export(path, n):
        ids = [f"P{number:05}" for number in range(200)]
        levels = np.linspace(18, 28, 200)[:, None]
        shifts = 4 * np.outer(np.arange(200) % 5 == 0, np.arange(n) % 2)
        blocks = {"LFQ intensity": 0, "iBAQ": shifts}
        frames = [
            pd.DataFrame(2 ** (levels + shift + rng.normal(0, 0.3, (200, n))), ids).add_prefix(
                f"{label} {path[0]}"
            )
            for label, shift in blocks.items()
        ]
        pd.concat(frames, axis=1).to_csv(path, index_label="Protein IDs")

    export("cohort.csv", 16)
    export("new.csv", 4)
    assert (
        run("discover", "cohort.csv", "--values", "ibaq", "--runs", 10, "-o", "out").exit_code == 0
    )
    groups = unshuffle.load("out").labels
    placed = unshuffle.predict("out", "new.csv")["group"]
    assert placed.to_dict() == {f"n{row}": groups[f"c{row}"] for row in range(4)}


def test_a_suggested_pattern_is_safe_in_a_shell(files, run):
    assert '--values "*"' in run("inspect", files / "gistic_all_lesions.conf_99.txt").stdout
