"""Text that is not Unicode: what is assumed, what is said, and how to override it."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, strategies as st

import unshuffle
from unshuffle import InputError

WORDS = {
    "windows-1251": "Опухоль",
    "cp1250": "Nádor_ščř",
    "GBK": "肿瘤",
    "Mac Roman": "Lésion_çè",
    "shift_jis": "腫瘍",
    "utf-16-le": "Tumour",
}


def matrix(word):
    header = ",".join(f"{word}{number}" for number in range(8))
    return f"gene,{header}\n" + "".join(f"g{row},{row},2,3,4,5,6,7,8\n" for row in range(5))


def sheet(word):
    return "id,kind\n" + "".join(f"{word}{n},{'ab'[n % 2]}\n" for n in range(8))


@pytest.fixture
def saved(tmp_path):
    def save(name, text, encoding="utf-8"):
        (tmp_path / name).write_bytes(text.encode(encoding) if isinstance(text, str) else text)
        return tmp_path / name

    return save


@pytest.mark.parametrize(("encoding", "word"), WORDS.items())
def test_a_named_encoding_is_used(saved, encoding, word):
    table = unshuffle.read(saved("m", matrix(word), encoding), encoding=encoding)
    assert table.index[0] == f"{word}0"
    about = unshuffle.read_annotations(saved("s", sheet(word), encoding), encoding=encoding)
    assert about.loc[f"{word}1", "kind"] == "b"


def test_by_every_function_that_reads_text(saved, tmp_path):
    edges = saved("edges", "source,target\nЯ,Ж\nЖ,Ю\n", "cp1251")
    assert list(unshuffle.read_edges(edges, encoding="cp1251")[1]) == [*"ЯЖЮ"]
    fasta = saved("fasta", ">Я\nACGT\n>Ж\nACGA\n", "cp1251")
    assert list(unshuffle.io.read_sequences(fasta, encoding="cp1251").index) == [*"ЯЖ"]
    (tmp_path / "texts").mkdir()
    saved("texts/a.txt", "Опухоль", "cp1251")
    saved("texts/b.txt", "Ткань")
    texts = unshuffle.io.read_texts(tmp_path / "texts", encoding="cp1251")
    assert list(texts) == ["Опухоль", "Ткань"]
    assert "Windows-1252" in str(unshuffle.inspect(tmp_path / "texts", kind="text"))


def test_an_assumed_encoding_is_shown_on_an_id(saved):
    data = saved("m", "Größen\n" + matrix("Bär"), "cp1252")
    notes = unshuffle.inspect(data, annotations=saved("s", sheet("Bär"), "cp1252")).facts()["notes"]
    assert "assumed to be Windows-1252, which gives 'Bär0'" in notes[-2]
    assert "encoding=" in notes[-2]
    assert notes[-1] == f"s: {notes[-2]}"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_unicode_needs_no_note_and_is_never_overridden(saved, encoding):
    facts = unshuffle.inspect(saved("m", matrix("Опухоль"), encoding), encoding="gbk").facts()
    assert (facts["first_sample"][:-1], len(facts["notes"])) == ("Опухоль", 1)


def test_a_unicode_sheet_joins_a_matrix_that_is_not(saved, run):
    files = saved("m", matrix("Опухоль"), "cp1251"), "--annotations", saved("s", sheet("Опухоль"))
    assumed = run("inspect", *files)
    assert assumed.exit_code == 2
    assert "which gives 'Îïóõîëü0'. If that is wrong, give --encoding" in assumed.stderr
    assert "kind (2 categories)" in run("inspect", *files, "--encoding", "windows-1251").stdout


@pytest.mark.parametrize(
    ("word", "last", "note"),
    [("s", "gène", "assumed to be Windows-1252"), ("Bär", "g\ufffdne", "were lost")],
)
def test_one_stray_byte_late_in_a_large_file(saved, word, last, note):
    rows = "".join(f"p{row},1,2,3,4,5,6,7,8\n" for row in range(20_000))
    path = saved("m", (matrix(word) + rows).encode() + b"g\xe8ne,1,2,3,4,5,6,7,8\n")
    dataset = unshuffle.inspect(path).dataset
    assert (dataset.samples[0], dataset.features[-1]) == (f"{word}0", last)
    assert note in dataset.notes[-1]
    assert last in dataset.notes[-1]


@pytest.mark.parametrize(
    ("encoding", "cause"),
    [
        ("utf-8", "is not written in utf-8"),
        ("klingon", "no known encoding"),
        ("hex", "no known encoding"),
        ("idna", "no known encoding"),
        (1251, "no known encoding"),
    ],
)
def test_an_encoding_that_cannot_be_right_is_refused(saved, encoding, cause):
    with pytest.raises(InputError, match=cause):
        unshuffle.read(saved("m", matrix("Опухоль"), "cp1251"), encoding=encoding)


@given(st.binary(max_size=12), st.sampled_from([None, "utf-8", "utf-16", "utf-32", *WORDS]))
def test_any_bytes_in_any_encoding_give_a_table_or_a_message(tmp_path_factory, word, encoding):
    path = tmp_path_factory.mktemp("any") / "m"
    path.write_bytes(matrix("@").encode().replace(b"@", word))
    try:
        assert unshuffle.read(path, encoding=encoding).size
    except InputError as error:
        assert str(error).startswith(str(path))


@pytest.mark.parametrize("command", ["discover", "cluster", "compare", "resolve"])
@pytest.mark.parametrize("name", ["values", "encoding"])
def test_the_options_of_files_are_refused_for_data_in_memory(command, name):
    with pytest.raises(InputError, match=f"{name}= says how a file is read"):
        getattr(unshuffle, command)(np.eye(8), **{name: "cp1251"})


@pytest.mark.slow
def test_but_the_encoding_serves_for_their_sheet(saved, cohort):
    data = cohort.add_prefix("Я", axis=0)
    about = saved("s", pd.Series([*"ab"] * 15, data.index, name="kind").to_csv(), "cp1251")
    found = unshuffle.cluster(data, 2, method="ward", annotations=about, encoding="cp1251")
    assert found.annotations["kind"].tolist() == [*"ab"] * 15
    assert found.steps[0].startswith("s: The text was read as cp1251")


@pytest.mark.slow
def test_the_result_records_the_options_and_predict_reads_by_them(saved, cohort, run):
    data = saved("m", cohort.add_prefix("Я").T.rename_axis("gene").to_csv(), "cp1251")
    run("cluster", data, "--k", 2, "--method", "kmeans", "--encoding", "cp1251", "-o", "out")
    found = unshuffle.load("out")
    assert (found.settings["encoding"], found.settings["values"]) == ("cp1251", None)
    assert unshuffle.predict("out", data)["group"].tolist() == found.labels.tolist()
