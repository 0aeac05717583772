"""How alike sequences are: by alignment, by hidden Markov model, by edits or by k-mers."""

from collections.abc import Iterable

import numpy as np
from scipy.sparse import csr_array
from sklearn.preprocessing import normalize

from unshuffle._core.arrays import Floats, Ints
from unshuffle._core.errors import InputError
from unshuffle._core.extras import import_extra
from unshuffle._core.wording import check_choice
from unshuffle._runtime.parallel import in_blocks, thread_count
from unshuffle.similarity._alignment import local_scores, scoring
from unshuffle.similarity._alphabets import Sequences, as_sequences, reverse_complement
from unshuffle.similarity._hmm import hmm_bits

MEASURES = ("auto", "edit", "alignment", "hmm", "ngrams")
MAX_SEQUENCES = 10_000
MAX_LETTERS = 200_000_000
# The product of the two lengths, summed over the pairs. Each takes minutes on one core.
MAX_WORK = {"hmm": 1e11, "alignment": 3e12, "edit": 1e13}
MAX_ALIGNED_LENGTH = 100_000
# HMMER takes about 30 bytes for each pair of letters in a hit, and crashes if it cannot have them.
_MAX_LENGTH = {"hmm": 10_000, "alignment": MAX_ALIGNED_LENGTH}
_QUICK_WORK = 3e11
_SIGNIFICANT = 0.1  # the E-value of one pair, below which an alignment starts to count
_MIN_BITS = 8  # credited to a sequence against itself, for XXXX scores nothing


def sequence_similarity(
    sequences: Iterable[str], measure: str = "auto", n_jobs: int | None = None
) -> Floats:
    """Return the similarity of each pair of sequences.

    Case is ignored, and so are the gaps in proteins and nucleotides. Nucleotides of over 30
    letters are compared on both strands.

    Parameters
    ----------
    sequences : iterable of str
        Proteins, nucleotides or other strings; up to 10,000.
    measure : {"auto", "edit", "alignment", "hmm", "ngrams"}, default="auto"
        "edit" is 1 − the Levenshtein distance over the longer length. "alignment" is the evidence,
        in bits, that the best local alignment is not by chance, and "hmm" the bit score of phmmer;
        of both, log(1 + bits) is divided by the geometric mean of the two sequences' own. "ngrams"
        is the cosine between the sets of their k-mers. For "auto" see `default_measure`.
    n_jobs : int or None, default=None
        Threads; -1 uses every core. The result does not depend on it.

    Returns
    -------
    ndarray of shape (n_sequences, n_sequences)
        Symmetric, from 0 to 1, and 1 for identical sequences.
    """
    check_choice("measure", measure, MEASURES)
    given = as_sequences(sequences)
    if len(given.strings) > MAX_SEQUENCES:
        raise InputError(
            f"{len(given.strings):,} sequences are over the limit of {MAX_SEQUENCES:,}, as every "
            "pair is compared. Take a sample of them, or one of each set of near duplicates."
        )
    distinct = _distinct(given)
    if measure == "auto":
        measure = _default(distinct)
    _check(distinct, measure)
    compare = {"edit": _by_edits, "alignment": _by_alignment, "hmm": _by_hmm, "ngrams": _by_ngrams}
    similarity = compare[measure](distinct, n_jobs)
    np.fill_diagonal(np.clip(similarity, 0, 1, out=similarity), 1)
    place = {string: row for row, string in enumerate(distinct.strings)}
    rows = [place[string] for string in given.strings]
    return similarity[np.ix_(rows, rows)]


def default_measure(sequences: Iterable[str]) -> str:
    """Return the measure that "auto" stands for.

    That is "alignment" for proteins and nucleotides, and "edit" for other strings and those of up
    to 30 letters. Where that would be slow, it is "ngrams", except for proteins.
    """
    return _default(_distinct(as_sequences(sequences)))


def _distinct(sequences: Sequences) -> Sequences:
    """Sorted, so that the order of the input changes nothing."""
    return sequences._replace(strings=sorted(set(sequences.strings)))


def _default(sequences: Sequences) -> str:
    measure = "edit" if sequences.alphabet == "other" or sequences.are_short else "alignment"
    if sequences.alphabet == "protein":  # distant homologues share hardly any k-mers
        return measure
    too_long = max(map(len, sequences.strings)) > MAX_ALIGNED_LENGTH
    return "ngrams" if too_long or _work(sequences) > _QUICK_WORK else measure


def _work(sequences: Sequences) -> float:
    return sum(map(len, sequences.strings)) ** 2 / (1 if sequences.have_two_strands else 2)


def _check(sequences: Sequences, measure: str) -> None:
    if measure == "hmm" and sequences.alphabet != "protein":
        raise InputError(f"The measure 'hmm' is for proteins. Use '{_default(sequences)}'.")
    if measure == "alignment" and sequences.alphabet == "other":
        raise InputError("The measure 'alignment' is for proteins and nucleotides. Use 'edit'.")
    lengths = list(map(len, sequences.strings))
    if sum(lengths) > MAX_LETTERS:
        raise InputError(f"{sum(lengths):,} letters are over the limit of {MAX_LETTERS:,}.")
    longest = max(lengths)
    if longest > _MAX_LENGTH.get(measure, np.inf):
        roomier = "alignment" if longest <= MAX_ALIGNED_LENGTH else "ngrams"
        raise InputError(
            f"A sequence of {longest:,} letters is over the limit of {_MAX_LENGTH[measure]:,} "
            f"for the measure '{measure}'. Use '{roomier}'."
        )
    work = _work(sequences)
    if work > MAX_WORK.get(measure, np.inf):
        cheaper = "alignment" if work <= MAX_WORK["alignment"] else "ngrams"
        raise InputError(
            f"The measure '{measure}' would compare {work:.1e} pairs of letters, over its limit "
            f"of {MAX_WORK[measure]:.0e}. Use the measure '{cheaper}', or fewer sequences."
        )


def _by_edits(sequences: Sequences, n_jobs: int | None) -> Floats:
    rapidfuzz = import_extra("rapidfuzz", "sequences")

    def against(others: list[str]) -> Floats:
        return rapidfuzz.process.cdist(
            sequences.strings,
            others,
            scorer=rapidfuzz.distance.Levenshtein.normalized_similarity,
            dtype=np.float64,
            workers=thread_count(n_jobs),
        )

    similarity = against(sequences.strings)
    if sequences.have_two_strands:
        np.maximum(
            similarity, against(list(map(reverse_complement, sequences.strings))), out=similarity
        )
    return similarity


def _by_alignment(sequences: Sequences, n_jobs: int | None) -> Floats:
    """A raw score grows with length, even if unrelated. Its significance does not."""
    rules = scoring(sequences.alphabet)
    bits = local_scores(sequences.strings, rules, sequences.have_two_strands, n_jobs)
    log_lengths = np.log2([max(len(string), 1) for string in sequences.strings])
    bits *= rules.lambda_ / np.log(2)
    bits -= np.add.outer(log_lengths, log_lengths)
    bits -= np.log2(rules.K / _SIGNIFICANT) + sequences.have_two_strands
    # Cut off sharply at 0, weak matches would tie, and a distant homologue be misplaced.
    return _relative(np.logaddexp2(0, bits, out=bits))


def _by_hmm(sequences: Sequences, n_jobs: int | None) -> Floats:
    return _relative(hmm_bits(sequences.strings, n_jobs))


def _relative(bits: Floats) -> Floats:
    """Without the logarithm, long distant homologues would rank below short unrelated pairs."""
    np.log1p(np.maximum(bits, 0, out=bits), out=bits)
    own = np.sqrt(np.maximum(bits.diagonal(), np.log1p(_MIN_BITS)))
    bits /= np.outer(own, own)
    return bits


def _by_ngrams(sequences: Sequences, n_jobs: int | None) -> Floats:
    size = _kmer_size(sequences)
    kmers = [_kmers(string, size, sequences) for string in sequences.strings]
    found, columns = np.unique(np.concatenate(kmers), return_inverse=True)
    starts = np.cumsum([0, *map(len, kmers)])
    n = len(kmers)
    rows = normalize(csr_array((np.ones(len(columns)), columns, starts), (n, len(found) + 1)))
    by_kmer = rows.T.tocsr()
    cosines = np.vstack(in_blocks(lambda part: (rows[part] @ by_kmer).toarray(), n, 256, n_jobs))
    return np.maximum(cosines, cosines.T)


def _kmer_size(sequences: Sequences) -> int:
    """So long that by chance few of one sequence's k-mers turn up in another."""
    variety = {"nucleotide": 4, "protein": 16, "other": 12}[sequences.alphabet]
    length = max(float(np.median(list(map(len, sequences.strings)))), 1)
    return round(np.log(30 * length) / np.log(variety))


def _kmers(string: str, size: int, sequences: Sequences) -> Ints:
    """Its distinct k-mers as hashes. A k-mer and its reverse complement count as one."""
    if not sequences.have_two_strands:
        padded = f" {string} " if sequences.alphabet == "other" else string
        return np.unique(_hashes(padded, size))
    return np.unique(
        np.minimum(_hashes(string, size), _hashes(reverse_complement(string), size)[::-1])
    )


def _hashes(string: str, size: int) -> Ints:
    letters = np.frombuffer(string.encode("utf-32-le", "replace"), np.uint32)
    hashes = np.zeros(max(len(letters) - size + 1, 0), np.uint64)
    for offset in range(size):
        hashes = hashes * np.uint64(0x9E3779B97F4A7C15) + letters[offset : offset + len(hashes)]
    return hashes
