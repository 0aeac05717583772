"""GEO's series matrix, with what submitters put into it."""

import pytest
from hypothesis import given, strategies as st

import unshuffle
from unshuffle import InputError

SERIES = """!Series_title\t"A “study”"
!Series_summary\t"One part. Another, of 5 µg."

!Sample_title\t"first one"\t"second"
!Sample_characteristics_ch1\t"treatment: surgery"\t"treatment: surgery"
!Sample_characteristics_ch1\t"treatment: drug"\t"treatment: placebo"
!series_matrix_table_begin
"ID_REF"\t"GSM1"\t"GSM2"
"p1"\t1\t2
"p2"\t3\t4
!series_matrix_table_end
""".encode()
FORMS = {
    "clean": SERIES,
    "a carriage return in the summary": SERIES.replace(b"part. ", b"part.\r"),
    "paragraphs": SERIES.replace(b"part. ", b"part.\r\n\r\n1\t2\t3\n"),
    "a carriage return in a sample's field": SERIES.replace(b"first one", b"first\rone"),
    "a Latin-1 byte among UTF-8": SERIES.replace("µ".encode(), b"\xb5"),
    "no line before the table": SERIES.replace(b"!series_matrix_table_begin\n", b""),
    "nor the usual corner": SERIES.replace(b'!series_matrix_table_begin\n"ID_REF"', b"probe"),
    "windows": SERIES.replace(b"\n", b"\r\n"),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_values_and_the_characteristics(table, form):
    dataset = table(FORMS[form])
    assert dataset.frame().to_dict("list") == {"p1": [1, 2], "p2": [3, 4]}
    about = dataset.annotations[0].to_dict("list")
    assert about == {"title": ["first one", "second"], "treatment": ["drug", "placebo"]}


def test_a_key_that_varies_on_two_lines_gives_two_columns(table):
    about = table(SERIES.replace(b"surgery", b"none", 1)).annotations[0]
    assert about.loc["GSM1", ["treatment", "treatment (2)"]].tolist() == ["none", "drug"]


@given(st.integers(0, len(SERIES)), st.integers(0, 40), st.text('\n\r\t"!:,x1\xff', max_size=4))
def test_a_spoilt_series_is_read_or_refused(tmp_path_factory, at, cut, patch):
    path = tmp_path_factory.mktemp("any") / "series"
    path.write_bytes(SERIES[:at] + patch.encode("latin-1") + SERIES[at + cut :])
    try:
        assert unshuffle.inspect(path).facts()["notes"]
    except InputError as error:
        assert str(error).startswith(str(path))
