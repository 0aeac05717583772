"""The ids of the rows, where they are not simply the first column."""

import numpy as np
import pandas as pd
import pytest

VALUES = pd.DataFrame(
    np.random.default_rng(0).lognormal(14, 1, (12, 4)).round(), None, list("abcd")
)


def test_accessions_are_the_ids_wherever_they_are(table):
    accessions = [f"Q{9000 + row}1" for row in range(12)]
    about = pd.DataFrame({"Checked": False, "Master": "Master Protein", "Accession": accessions})
    found = table(about.join(VALUES.add_prefix("Abundance: F1: ")).to_csv(index=False))
    assert found.features.tolist() == accessions
    np.testing.assert_array_equal(found.values, VALUES.T)


@pytest.mark.parametrize("header", ["chr,start,end", "#'chr','start','end'", "seqnames,start,end"])
def test_regions_are_features(table, header):
    found = table(f"{header},a,b\nchr1,10,20,5,6\nchr1,30,40,7,8\nchr1,50,60,9,0\n")
    assert found.features.tolist() == ["chr1:10-20", "chr1:30-40", "chr1:50-60"]
    assert found.frame().T.to_dict("list") == {"a": [5, 7, 9], "b": [6, 8, 0]}


@pytest.mark.parametrize("heading", ["CustomerID", "patient_id"])
def test_numbers_of_people_are_no_measurement_in_any_column(table, heading):
    found = table(VALUES.assign(**{heading: range(101, 113)}).to_csv(index=False))
    assert found.samples[0] == "101"
    np.testing.assert_array_equal(found.values, VALUES)


def test_rows_above_the_header_may_describe_the_samples(table):
    bands = ",,,Class,x,x,y,y\n,,,Order,1,2,3,4\n"
    about = pd.DataFrame({"peak": [f"p{row}" for row in range(12)], "i": "u", "j": "v", "k": "w"})
    found = table(bands + about.join(VALUES).to_csv(index=False), samples_in="columns")
    assert found.samples.tolist() == list("abcd")
    np.testing.assert_array_equal(found.values, VALUES.T)
