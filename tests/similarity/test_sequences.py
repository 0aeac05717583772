"""Similarities, profiles and consensus of sequences."""

import sys

import numpy as np
import pytest
from Bio.Align import PairwiseAligner, substitution_matrices
from hypothesis import given, strategies as st
from scipy.cluster.hierarchy import cut_tree, linkage
from scipy.spatial.distance import squareform
from sklearn.cluster import SpectralClustering
from sklearn.metrics import adjusted_rand_score

from unshuffle._core.errors import InputError
from unshuffle.io._registry import read_file
from unshuffle.preprocessing import TextFeatures
from unshuffle.similarity import consensus_sequence, sequence_profile, sequence_similarity
from unshuffle.similarity._alignment import local_scores, scoring
from unshuffle.similarity._alphabets import reverse_complement
from unshuffle.similarity._sequences import default_measure

PROTEIN, DNA = "ACDEFGHIKLMNPQRSTVWY", "ACGT"
MEASURES = ["edit", "alignment", "hmm", "ngrams"]


def drawn(letters, length, rng):
    return "".join(rng.choice(list(letters), length))


def mutated(sequence, letters, rate, rng):
    """Most changes are substitutions; the rest are deletions and insertions."""
    chances = [1 - rate, 0.8 * rate, 0.1 * rate, 0.1 * rate]
    changes = rng.choice(4, len(sequence), p=chances)
    others = drawn(letters, len(sequence), rng)
    return "".join((a, b, "", a + b)[c] for a, b, c in zip(sequence, others, changes, strict=True))


def families(letters, lengths, rate, size=8):
    rng = np.random.default_rng(0)
    roots = [drawn(letters, length, rng) for length in lengths]
    members = [mutated(root, letters, rate, rng) for root in roots for _ in range(size)]
    return members, np.repeat(range(len(roots)), size)


def agreement(similarity, labels):
    tree = linkage(squareform(1 - similarity), "average")
    return adjusted_rand_score(labels, cut_tree(tree, len(set(labels))).ravel())


@pytest.fixture(scope="module")
def proteins(shared_data):
    table = read_file(shared_data / "structures" / "protein_families.fasta")
    return table.strings, table.annotations[0]["family"]


def test_kitten_and_sitting():
    similarity = sequence_similarity(["kitten", "Sitting"])[0, 1]
    assert 1 - similarity == pytest.approx(0.428571, abs=1e-6) == 3 / 7


def test_the_textbook_alignment():
    assert local_scores(["HEAGAWGHEE", "PAWHEAE"], scoring("protein"))[0, 1] == 17


def peer(alphabet):
    if alphabet == "protein":
        matrix = substitution_matrices.load("BLOSUM62")
        return PairwiseAligner(
            mode="local", substitution_matrix=matrix, open_gap_score=-11, extend_gap_score=-1
        )
    return PairwiseAligner(
        mode="local", match_score=2, mismatch_score=-3, open_gap_score=-7, extend_gap_score=-2
    )


@pytest.mark.parametrize(
    ("alphabet", "letters"), [("protein", PROTEIN + "BZX"), ("nucleotide", DNA)]
)
def test_scores_are_those_of_biopython(alphabet, letters):
    sequences, _ = families(letters, [3, 20, 45, 60, 90], 0.2, size=15)
    sequences, aligner = list(filter(None, sequences)), peer(alphabet)
    expected = [[aligner.score(a, b) for a in sequences] for b in sequences]
    np.testing.assert_array_equal(local_scores(sequences, scoring(alphabet), n_jobs=2), expected)


@pytest.mark.slow
def test_the_protein_families(proteins):
    sequences, labels = proteins
    assert agreement(sequence_similarity(sequences), labels) >= 0.99
    assert agreement(sequence_similarity([s[:63] for s in sequences]), labels) >= 0.9


def test_models_find_the_families_too(proteins):
    sequences, labels = (part[::2] for part in proteins)
    assert agreement(sequence_similarity([s[:100] for s in sequences], "hmm"), labels) >= 0.9


@pytest.mark.slow
def test_raw_scores_edits_and_fragments_do_worse(proteins):
    sequences, labels = proteins
    scores = local_scores(sequences, scoring("protein"))
    own = np.sqrt(scores.diagonal())
    fragments = TextFeatures("ngrams", ngram_range=(3, 3)).fit_transform(sequences)
    model = SpectralClustering(8, affinity="precomputed", random_state=0)
    for similarity, expected, margin in [
        (scores / np.outer(own, own), 0.83, 0.02),
        (sequence_similarity(sequences, "edit"), 0.83, 0.02),
        ((fragments @ fragments.T).toarray(), 0.39, 0.1),
    ]:
        found = adjusted_rand_score(labels, model.fit_predict(similarity))
        assert found == pytest.approx(expected, abs=margin)


def test_far_long_families_beside_short_ones():
    long, long_labels = families(PROTEIN, [600, 800], 0.5)
    short, short_labels = families(PROTEIN[::-1], [40, 50, 60], 0.25)
    assert agreement(sequence_similarity(long + short), [*long_labels, *short_labels + 2]) == 1


@pytest.mark.parametrize("measure", ["auto", "edit", "ngrams"])
def test_either_strand_in_dna_or_rna(measure):
    sequences, labels = families(DNA, [150] * 3, 0.1)
    turned = [
        reverse_complement(s) if i % 2 else s.replace("T", "u") for i, s in enumerate(sequences)
    ]
    similarity = sequence_similarity(turned, measure)
    np.testing.assert_allclose(similarity, sequence_similarity(sequences, measure))
    assert agreement(similarity, labels) == 1


def test_barcodes_have_one_direction():
    assert sequence_similarity(["AAAACCCC", "GGGGTTTT"])[0, 1] == 0


@pytest.mark.parametrize(
    ("sequences", "measure"),
    [
        ([PROTEIN * 3, "X" + PROTEIN * 2], "alignment"),
        (["ACGUN-" * 20], "alignment"),
        (["ACGT" * 40_000], "ngrams"),
        (["ACGTACGT", "ACGTTCGT"], "edit"),
        (["Ann Smith", "Anne Smyth"], "edit"),
        (["The quick brown fox jumps over the lazy dog"], "edit"),
    ],
)
def test_default_measures(sequences, measure):
    assert default_measure(sequences) == measure


@pytest.mark.parametrize("measure", MEASURES)
def test_odd_letters_twins_order_and_threads(measure):
    sequences, labels = families(PROTEIN, [80] * 3, 0.2)
    sequences += ["XXXX", "", "MUBZJO*é1", "W", sequences[0].lower().replace("a", "a-")]
    similarity = sequence_similarity(sequences, measure)
    assert agreement(similarity[:24, :24], labels) == 1
    assert similarity[0, -1] == 1 and similarity[24:28, :24].max() < 0.3
    backwards = sequence_similarity(sequences[::-1], measure, n_jobs=2)
    np.testing.assert_array_equal(backwards[::-1, ::-1], similarity)


@given(
    st.sampled_from([DNA + "N-", PROTEIN, "ab 1字"]).flatmap(
        lambda letters: st.lists(st.text(letters, max_size=70), min_size=1, max_size=6)
    ),
    st.sampled_from(["auto", "edit", "ngrams"]),
)
def test_it_is_a_similarity(sequences, measure):
    similarity = sequence_similarity(sequences, measure)
    assert (similarity == similarity.T).all() and (similarity.diagonal() == 1).all()
    assert similarity.min() >= 0 and similarity.max() <= 1
    assert set(consensus_sequence(sequences)) <= set("".join(sequences).upper())


@pytest.mark.parametrize(
    ("sequences", "measure", "message"),
    [
        ("ACGT", "auto", "list or a Series"),
        ([], "auto", "no sequences"),
        (["AC", None], "auto", "Sequence 2"),
        (["AC"], "blast", "one of"),
        (["ACGT"], "hmm", "for proteins"),
        (["a b", "c d"], "alignment", "'edit'"),
        (["AC"] * 10_001, "auto", "limit of 10,000"),
        ([PROTEIN * 100 + "A" * i for i in range(300)], "hmm", "limit.*'alignment'"),
        ([PROTEIN * 500 + "A" * i for i in range(300)], "auto", "limit.*'ngrams'"),
        ([PROTEIN * 501], "hmm", "limit of 10,000 .*'alignment'"),
        ([PROTEIN * 5001], "alignment", "limit of 100,000 .*'ngrams'"),
    ],
    ids=range(11),
)
def test_refusals(sequences, measure, message):
    with pytest.raises(InputError, match=message):
        sequence_similarity(sequences, measure)


def test_a_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "rapidfuzz", None)
    with pytest.raises(InputError, match="extra 'sequences'"):
        sequence_similarity(["a", "b"])


def test_the_profile_of_an_alignment():
    profile = sequence_profile(["AC-T", "aGGT", "TCG.", "ACGT"])
    assert profile.to_dict("index") == {
        1: {"A": 0.75, "C": 0, "G": 0, "T": 0.25},
        2: {"A": 0, "C": 0.75, "G": 0.25, "T": 0},
    }
    with pytest.raises(InputError, match="one length"):
        sequence_profile(["AC", "A"])


@pytest.mark.parametrize(
    ("letters", "length"), [(PROTEIN, 120), (DNA, 200), ("ACGU", 20), ("AB 12/", 40), (DNA, 4000)]
)
def test_the_consensus_is_the_ancestor(letters, length):
    rng = np.random.default_rng(0)
    root = drawn(letters, length, rng)
    members = [mutated(root, letters, 0.02 if length > 1000 else 0.1, rng) for _ in range(70)]
    assert consensus_sequence(members) == root


def test_the_consensus_of_fragments_on_both_strands():
    rng = np.random.default_rng(0)
    root = drawn(DNA, 200, rng)
    members = [root, root, *(reverse_complement(root[:150]), root[50:]) * 3]
    assert len(consensus_sequence(members)) >= 150
    assert consensus_sequence(members) in root + " " + reverse_complement(root)
    assert consensus_sequence(["Jon Smith", "John Smyth", "John Smit"]) == "JOHN SMITH"
