"""Features of texts, and the annotated suffix tree."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, strategies as st
from scipy.sparse import issparse
from sklearn.base import clone
from sklearn.cluster import KMeans
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.metrics import adjusted_rand_score, normalized_mutual_info_score
from sklearn.utils.estimator_checks import parametrize_with_checks

import unshuffle
from unshuffle._core.errors import InputError
from unshuffle.preprocessing import AnnotatedSuffixTree, TextFeatures

FEATURES = ["auto", "words", "ngrams", "suffix-tree"]
TOPICS = {
    "english": [
        "The cat chased the mouse",
        "A mouse hid from the cat",
        "That cat is purring",
        "Interest rates and the bank",
        "The bank raised its rates",
        "What rates has this bank",
    ],
    "german": [
        "Die Katze jagt Mäuse",
        "Katzen mögen Mäuse",
        "Eine Katze schläft",
        "Die Bank erhöht Zinsen",
        "Banken zahlen Zinsen",
        "Zinsen der Bank",
    ],
    "chinese": [
        "小猫在追老鼠",
        "老鼠害怕小猫",
        "小猫抓到老鼠了",
        "银行提高利率",
        "利率由银行决定",
        "这家银行的利率很低",
    ],
    "hindi": [
        "बिल्ली चूहा पकड़ती",
        "चूहा बिल्ली देखता",
        "बिल्ली सोती",
        "बैंक ब्याज बढ़ाता",
        "ब्याज बैंक देता",
        "बैंक खुला",
    ],
}


def dense(rows):
    return rows.toarray() if issparse(rows) else rows


@pytest.fixture(scope="module")
def titles(shared_data):
    return pd.read_csv(shared_data / "structures" / "stackoverflow_titles.csv")


def agreement(titles, rows, seed=0, n_init=10):
    labels = KMeans(20, n_init=n_init, random_state=seed).fit_predict(rows)
    return normalized_mutual_info_score(titles["label"], labels)


@parametrize_with_checks([TextFeatures()])
def test_scikit_learn_checks(estimator, check):
    check(estimator)


def test_tf_idf_by_hand():
    model = TextFeatures("words", min_df=1, sublinear_tf=False)
    rows = model.fit_transform(["aa bb", "aa cc", "aa bb bb"]).toarray()
    assert list(model.get_feature_names_out()) == ["aa", "bb", "cc"]
    np.testing.assert_allclose(rows[2], [0.36197, 0.93219, 0], atol=1e-5)
    once = model.transform(["aa bb cc"]).toarray()[0]
    np.testing.assert_allclose(once / once[0], [1, 1.28768, 1.69315], atol=1e-5)


def test_fragments_are_those_of_the_library():
    texts = TOPICS["english"] + TOPICS["german"]
    peer = TfidfVectorizer(analyzer="char_wb", ngram_range=(3, 5), min_df=2, sublinear_tf=True)
    ours = TextFeatures("ngrams")
    np.testing.assert_allclose(dense(ours.fit_transform(texts)), dense(peer.fit_transform(texts)))
    new = ["cats banking"]
    np.testing.assert_allclose(dense(ours.transform(new)), dense(peer.transform(new)))


def test_words_of_the_titles(titles):
    rows = TextFeatures("words").fit_transform(titles["text"])
    assert (rows.shape[1], np.sum(np.diff(rows.indptr) == 0)) == (1225, 11)
    assert agreement(titles, rows) >= 0.635
    assert agreement(titles, TfidfVectorizer().fit_transform(titles["text"])) < 0.585


@pytest.mark.slow
def test_fragments_of_the_titles(titles):
    rows = TextFeatures("ngrams").fit_transform(titles["text"])
    assert np.diff(rows.indptr).all()
    assert agreement(titles, rows) >= 0.625


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(3))
def test_the_default_route_finds_the_tags(titles, seed):
    rows = TextFeatures(n_components=40, random_state=seed).fit_transform(titles["text"])
    labels = unshuffle.method("kmeans", n_clusters=20, random_state=seed).fit_predict(rows)
    assert normalized_mutual_info_score(titles["label"], labels) >= 0.63


@pytest.mark.parametrize("language", TOPICS)
def test_a_few_texts_in_any_language(language):
    model = TextFeatures(n_components=4)
    labels = KMeans(2, n_init=10, random_state=0).fit_predict(model.fit_transform(TOPICS[language]))
    assert adjusted_rand_score([0, 0, 0, 1, 1, 1], labels) == 1
    assert bool(model.stop_words_) == (language == "english")


@pytest.mark.parametrize(("language", "word"), [("chinese", "银行"), ("hindi", "बिल्ली")])
def test_words_in_other_scripts(language, word):
    assert word in TextFeatures("words").fit(TOPICS[language]).terms_


@pytest.mark.parametrize("features", FEATURES)
@pytest.mark.parametrize("n_components", [None, 50])
def test_rows_have_unit_length_and_new_texts_fit_in(features, n_components):
    texts = [*TOPICS["english"], "", None]
    model = clone(TextFeatures(features, n_components=n_components))
    rows = model.fit_transform(iter(texts))
    assert issparse(rows) == (n_components is None)
    np.testing.assert_allclose(np.linalg.norm(dense(rows), axis=1), [1] * 6 + [0, 0])
    np.testing.assert_allclose(dense(model.transform(pd.DataFrame(texts))), dense(rows), atol=1e-12)
    assert len(set(model.get_feature_names_out())) == rows.shape[1]
    assert not dense(model.transform([""])).any()


@pytest.mark.parametrize("texts", [["one"], ["red", "blue"], ["the", "the and"], ["x", "?!"]])
def test_tiny_collections(texts):
    rows = TextFeatures(n_components=4).fit_transform(texts)
    np.testing.assert_allclose(np.linalg.norm(rows, axis=1), 1)


@pytest.mark.parametrize(
    ("settings", "texts", "message"),
    [
        ({}, "one string", "list or a Series"),
        ({}, [], "no texts"),
        ({}, ["", " "], "no words"),
        ({}, ["a", 3], "Text 2"),
        ({"features": "words"}, ["x", "y"], "ngrams"),
        ({"features": "letters"}, ["a"], "one of"),
        ({"phrases": ["a"]}, ["a"], "suffix-tree"),
    ],
)
def test_refusals(settings, texts, message):
    with pytest.raises(InputError, match=message):
        TextFeatures(**settings).fit(texts)


def test_the_published_suffix_tree():
    tree = AnnotatedSuffixTree(["XABXAC", "HI"])
    assert tree.score("ABCI") == tree.score("ab ci") == pytest.approx(0.1875)
    assert tree.score("NOPE") == tree.score("") == AnnotatedSuffixTree([]).score("A") == 0


def score_by_counting(strings, query):
    def count(part):
        return sum(s.startswith(part, i) for s in strings for i in range(len(s)))

    def along(path):
        ends = [end for end in range(1, len(path) + 1) if count(path[:end])]
        return np.mean([count(path[:end]) / count(path[: end - 1]) for end in ends] or 0)

    return np.mean([along(query[start:]) for start in range(len(query))])


@given(st.lists(st.text("ab字", max_size=20), max_size=4), st.text("ab字c", min_size=1, max_size=9))
def test_scores_agree_with_counting(strings, query):
    score = AnnotatedSuffixTree(strings).score(query)
    assert score == pytest.approx(score_by_counting(strings, query))


def test_a_table_of_texts_by_phrases():
    phrases = ["cats", "bank rate"]
    model = TextFeatures("suffix-tree", phrases=phrases)
    rows = model.fit_transform(["The cat chased a mouse", "", "Rates of banks"]).toarray()
    for row, strings in [(0, ["thecatchased", "amouse"]), (2, ["ratesofbanks"])]:
        scores = np.array([score_by_counting(strings, p.replace(" ", "")) for p in phrases])
        np.testing.assert_allclose(rows[row], scores / np.linalg.norm(scores))
    assert list(model.get_feature_names_out()) == phrases
