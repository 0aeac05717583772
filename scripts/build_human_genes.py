"""Build the bundled table of human gene ids and the Gene Ontology's sets.

Usage: apt-get download r-bioc-org.hs.eg.db r-bioc-go.db, unpack both with dpkg-deb -x FILE ROOT,
and run python scripts/build_human_genes.py ROOT. If they are installed, ROOT is /.
Afterwards, copy the versions and dates that it prints into NOTICE.txt beside the files.
"""

import sqlite3
import sys
from contextlib import closing
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import sparse

Arrays = dict[str, np.ndarray]

TARGET = Path(__file__).parents[1] / "src/unshuffle/data/human"
LONGEST_SYMBOL = 20
SHORTEST_ALIAS = 4  # shorter ones mean too many other things
SET_SIZES = (15, 500)
ALIKE = 0.7  # the Jaccard index from which only the smaller of two terms is kept


def query(database: Path, sql: str) -> pd.DataFrame:
    with closing(sqlite3.connect(f"file:{database}?mode=ro", uri=True)) as connection:
        return pd.read_sql(sql, connection)


def id_arrays(human: Path) -> tuple[Arrays, pd.Series]:
    """Each kind of id in rising order, for a binary search, with the place of its gene."""
    genes = query(
        human,
        "select _id, cast(gene_id as integer) entrez, symbol, gene_type from genes "
        "join gene_info using (_id) join genetype using (_id) "
        "where gene_type != 'biological-region' order by entrez",
    )
    place = pd.Series(genes.index, genes["_id"])
    ensembl = query(human, "select _id, ensembl_id from ensembl")
    ensembl = ensembl.assign(
        number=ensembl["ensembl_id"].str[4:].astype(int), gene=ensembl["_id"].map(place)
    ).dropna()
    # Of several genes with one id, a read-through or a predicted one has the later number.
    ensembl = ensembl.sort_values(["number", "gene"]).drop_duplicates("number")
    on_mitochondrion = query(human, "select _id from chromosomes where chromosome = 'MT'")["_id"]
    aliases = query(human, "select distinct _id, upper(alias_symbol) name from alias")
    aliases = aliases.assign(gene=aliases["_id"].map(place)).dropna()
    symbols = approved_symbols(genes, genes["_id"].isin(on_mitochondrion))

    current = pd.DataFrame({"name": symbols.str.upper(), "gene": genes.index})
    usable = aliases["name"].str.fullmatch(rf"[A-Z][A-Z\d.-]{{{SHORTEST_ALIAS - 1},}}")
    aliases = aliases[usable].drop_duplicates("name", keep=False)
    names = pd.concat([current, aliases[["name", "gene"]]]).drop_duplicates("name")
    names = names[names["name"].str.len() <= LONGEST_SYMBOL].sort_values("name")
    return {
        "entrez": genes["entrez"].to_numpy(np.int32),
        "symbols": symbols.where(symbols.str.len() <= LONGEST_SYMBOL, "").to_numpy("S"),
        "ensembl": ensembl["number"].to_numpy(np.int32),
        "ensembl_genes": ensembl["gene"].to_numpy(np.uint16),
        "names": names["name"].to_numpy("S"),
        "name_genes": names["gene"].to_numpy(np.uint16),
    }, place


def approved_symbols(genes: pd.DataFrame, on_mitochondrion: pd.Series) -> pd.Series:
    """NCBI writes ND1 and COX1 for the genes that most data call MT-ND1 and MT-CO1."""
    respelt = genes["symbol"].replace({"^COX": "CO", "^CYTB": "CYB", "^TRN": "T"}, regex=True)
    return genes["symbol"].mask(on_mitochondrion, "MT-" + respelt)


def set_arrays(human: Path, ontology: Path, place: pd.Series) -> Arrays:
    """The biological processes, each with the genes of all the terms below it."""
    pairs = query(human, "select distinct go_id, _id from go_bp_all")
    pairs = pairs.assign(gene=pairs["_id"].map(place)).dropna()
    members = pairs.groupby("go_id")["gene"].agg(lambda genes: sorted(map(int, genes)))
    members = members[members.map(len).between(*SET_SIZES)]
    members = members.iloc[np.argsort(members.map(len).to_numpy(), kind="stable")]
    members = members[distinct(members)].sort_index()
    terms = query(ontology, "select go_id, term from go_term").set_index("go_id")["term"]
    date = query(ontology, "select value from metadata where name = 'GOSOURCEDATE'").iat[0, 0]
    return {
        "title": np.array(f"Gene Ontology biological processes of {date}"),
        "ids": members.index.to_numpy("S"),
        "names": terms[members.index].to_numpy("S"),
        "sizes": members.map(len).to_numpy(np.uint16),
        "genes": np.concatenate(members.to_list()).astype(np.uint16),
    }


def distinct(members: pd.Series) -> np.ndarray:
    """Whether each set differs enough from all the earlier ones that are kept."""
    sizes = members.map(len).to_numpy()
    genes = np.concatenate(members.to_list())
    matrix = sparse.csr_array((np.ones(len(genes), np.float32), genes, np.r_[0, sizes.cumsum()]))
    shared = (matrix @ matrix.T).toarray()
    kept = np.zeros(len(sizes), bool)
    for row, size in enumerate(sizes):
        kept[row] = not (shared[row] >= ALIKE * (size + sizes - shared[row]))[kept].any()
    return kept


def main() -> None:
    library = Path(sys.argv[1]) / "usr/lib/R/site-library"
    human = library / "org.Hs.eg.db/extdata/org.Hs.eg.sqlite"
    ids, place = id_arrays(human)
    assert len(place) < 2**16
    sets = set_arrays(human, library / "GO.db/extdata/GO.sqlite", place)
    np.savez_compressed(TARGET / "ids.npz", **ids)
    np.savez_compressed(TARGET / "processes.npz", **sets)
    print({name: array.size for name, array in (ids | sets).items()})
    print(query(human, "select * from metadata where name like '%DATE'").to_string(index=False))
    for package in ("org.Hs.eg.db", "GO.db"):
        lines = (library / package / "DESCRIPTION").read_text().splitlines()
        print(package, *(line for line in lines if line.startswith("Version")))


if __name__ == "__main__":
    main()
