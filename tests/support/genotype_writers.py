"""One table of genotypes, written in each format.

`alleles` is individuals × loci × 2, with 0 for a gap. SNPs have the alleles 1 to 4 for ACGT.
"""

import gzip

import numpy as np

BASES = np.array(list("0ACGT"))


def two_populations(rng, n, n_loci, *, snps=False):
    """Sorted by population. The last individual repeats another, but with other gaps."""
    alleles = np.empty((n, n_loci, 2), int)
    for locus in range(n_loci):
        names = 100 + 10 * locus + 2 * rng.permutation(4)
        shares = np.array([0.7, 0.2, 0.05, 0.05])
        if snps:
            names, shares = 1 + rng.permutation(4)[:2], np.array([0.85, 0.15])
        alleles[: n // 2, locus] = rng.choice(names, (n // 2, 2), p=shares)
        alleles[n // 2 :, locus] = rng.choice(names, (n - n // 2, 2), p=shares[::-1])
    alleles[-1] = alleles[n // 2, :, ::-1]
    alleles[rng.random((n, n_loci)) < 0.03] = 0
    return alleles


def ids(alleles):
    return [f"ind{number}" for number in range(1, len(alleles) + 1)]


def loci(alleles):
    return [f"m{number}" for number in range(1, alleles.shape[1] + 1)]


def populations(alleles):
    return 1 + (np.arange(len(alleles)) >= len(alleles) // 2)


def lines(rows, separator=" "):
    return "".join(separator.join(map(str, row)) + "\n" for row in rows)


def individuals(alleles):
    return zip(ids(alleles), populations(alleles), alleles, strict=True)


def packed(genotypes, alleles):
    digits = 3 if alleles.max() > 99 else 2
    return [f"{first:0{digits}}{second:0{digits}}" for first, second in genotypes]


def genalex(alleles):
    n, n_loci, _ = alleles.shape
    header = ["Sample", "Pop", *(name for locus in loci(alleles) for name in (locus, ""))]
    top = [[n_loci, n, 2, n // 2, n - n // 2], ["Title", "", "", "P1", "P2"]]
    top = [row + [""] * (len(header) - len(row)) for row in top]
    rows = [[name, f"P{pop}", *own.ravel()] for name, pop, own in individuals(alleles)]
    return lines([*top, header, *rows], ",")


def structure(alleles, *, header=True, n_rows=2):
    coded = np.where(alleles == 0, -9, alleles)
    rows = [
        [name, pop, 1, *row]
        for name, pop, own in individuals(coded)
        for row in (own.T if n_rows == 2 else [own.ravel()])
    ]
    return lines([loci(alleles)] * header + rows, "\t")


def genepop(alleles):
    rows = [["Two made-up populations"], *([locus] for locus in loci(alleles))]
    for number, (name, _, own) in enumerate(individuals(alleles)):
        rows += [["Pop"]] * (number in (0, len(alleles) // 2))
        rows.append([f"{name} ,", *packed(own, alleles)])
    return lines(rows)


def fstat(alleles):
    counts = [2, alleles.shape[1], alleles.max(), 3 if alleles.max() > 99 else 2]
    rows = [[pop, *packed(own, alleles)] for _, pop, own in individuals(alleles)]
    return lines([counts, *([locus] for locus in loci(alleles)), *rows])


def in_cells(alleles, spelt, *, transposed=False):
    rows = [["", *loci(alleles)], *([name, *spelt(own)] for name, _, own in individuals(alleles))]
    return lines(zip(*rows, strict=True) if transposed else rows, ",")


def in_pairs(alleles):
    header = ["id", *(f"{locus}{end}" for locus in loci(alleles) for end in "ab")]
    return lines([header, *([name, *own.ravel()] for name, _, own in individuals(alleles))], ",")


def pedigrees(alleles):
    return [[f"P{pop}", name, 0, 0, 1, -9] for name, pop, _ in individuals(alleles)]


def places(alleles):
    return [[1, locus, 0, 1000 * number] for number, locus in enumerate(loci(alleles), 1)]


def ped(alleles, symbols):
    rows = zip(pedigrees(alleles), symbols, strict=True)
    text = lines([*pedigree, *own.ravel()] for pedigree, own in rows)
    return {"ped": text, "map": lines(places(alleles), "\t")}


def tped(alleles):
    rows = zip(places(alleles), BASES[alleles].swapaxes(0, 1), strict=True)
    text = lines([*place, *own.ravel()] for place, own in rows)
    return {"tped": text, "tfam": lines(pedigrees(alleles))}


def biallelic(alleles):
    """Each SNP's lower and higher allele, and the copies of the higher, with -1 for a gap."""
    lower = np.where(alleles == 0, 9, alleles).min(axis=(0, 2))
    higher = alleles.max(axis=(0, 2))
    copies = np.where(alleles[:, :, 0] == 0, -1, np.sum(alleles == higher[:, None], axis=2))
    return BASES[lower], BASES[higher], copies


def as_bed(copies):
    """Of individuals × variants."""
    bits = np.array([3, 2, 0, 1], np.uint8)[copies.T]
    bits = np.pad(bits, [(0, 0), (0, -len(copies) % 4)]).reshape(len(bits), -1, 4)
    return b"l\x1b\x01" + (bits << np.array([0, 2, 4, 6], np.uint8)).sum(2, np.uint8).tobytes()


def bed(alleles):
    lower, higher, copies = biallelic(alleles)
    bim = ([*place, *pair] for place, *pair in zip(places(alleles), higher, lower, strict=True))
    return {"bed": as_bed(copies), "bim": lines(bim, "\t"), "fam": lines(pedigrees(alleles))}


def raw(alleles):
    """As with --recode AD."""
    _, higher, copies = biallelic(alleles)
    header = ["FID", "IID", "PAT", "MAT", "SEX", "PHENOTYPE"]
    for locus, allele in zip(loci(alleles), higher, strict=True):
        header += [f"{locus}_{allele}", f"{locus}_HET"]
    cells = np.array(["0 0", "1 1", "2 0", "NA NA"])[copies]
    return lines([header, *([*a, *b] for a, b in zip(pedigrees(alleles), cells, strict=True))])


def vcf(alleles):
    lower, higher, copies = biallelic(alleles)
    header = ["#CHROM", "POS", "ID", "REF", "ALT", "QUAL", "FILTER", "INFO", "FORMAT"]
    rows = [["##fileformat=VCFv4.2"], header + ids(alleles)]
    calls = np.array(["0/0:9", "1|0:12", "1/1:7", "./.:."])[copies.T]
    for (_, locus, _, at), *pair, own in zip(places(alleles), lower, higher, calls, strict=True):
        rows.append([1, at, locus, *pair, ".", "PASS", ".", "GT:DP", *own])
    return lines(rows, "\t")


def bgzipped(text):
    """In several gzip members, the last of them empty, as bgzip writes."""
    parts = [text[: len(text) // 2], text[len(text) // 2 :], ""]
    return b"".join(gzip.compress(part.encode()) for part in parts)


def joined(mark):
    return lambda own: [mark.join(map(str, genotype)) for genotype in own]


def as_1_and_2(alleles):
    return np.where(alleles == 0, 0, 1 + (alleles == alleles.max(axis=(0, 2))[:, None]))


OF_ALLELES = {
    "GenAlEx": genalex,
    "STRUCTURE": structure,
    "STRUCTURE, no header": lambda alleles: structure(alleles, header=False),
    "STRUCTURE, one row": lambda alleles: structure(alleles, n_rows=1),
    "STRUCTURE, one row, no header": lambda alleles: structure(alleles, header=False, n_rows=1),
    "Genepop": genepop,
    "FSTAT": fstat,
    "152156": lambda alleles: in_cells(alleles, lambda own: packed(own, alleles)),
    "152/156": lambda alleles: in_cells(alleles, joined("/")),
    "152/156, loci in rows": lambda alleles: in_cells(alleles, joined("/"), transposed=True),
}
OF_SNPS = {
    "A/G": lambda alleles: in_cells(BASES[alleles], joined("/")),
    "AG": lambda alleles: in_cells(BASES[alleles], joined("")),
    "AG, SNPs in rows": lambda alleles: in_cells(BASES[alleles], joined(""), transposed=True),
    "bed": bed,
    "ped": lambda alleles: ped(alleles, BASES[alleles]),
    "ped, recode 12": lambda alleles: ped(alleles, as_1_and_2(alleles)),
    "tped": tped,
    "raw": raw,
    "VCF": vcf,
    "VCF, bgzip": lambda alleles: bgzipped(vcf(alleles)),
}


def saved(folder, content):
    """The path of the file, whose name tells nothing; or that of the first of a set, by ending."""
    folder.mkdir(parents=True, exist_ok=True)
    files = content if isinstance(content, dict) else {"txt": content}
    for ending, own in files.items():
        (folder / f"data.{ending}").write_bytes(own if isinstance(own, bytes) else own.encode())
    return folder / f"data.{next(iter(files))}"
