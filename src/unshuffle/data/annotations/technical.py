"""Which columns describe how samples were measured, and not what they are."""

import re

_UNITS = "batch|plate|lane|run|flow ?cell|chip|slide|array|pool|well|sentrix|channel|plex"
_TECHNICAL = re.compile(
    rf"\b((seq)?({_UNITS})|scan(ner|ned)?|instrument|machine|sequencer|platform|protocol|kit|"
    r"chemistry|laboratory|operator|technician|orig ident|extraction|preservation|ffpe|rin|"
    r"dv ?200|pmi|quality|qc|library|lib ?size|size factor|depth|coverage|reads|umis?|"
    r"mapp(ed|ing)|duplication|mito|(pct|percent)( counts)? mt|"
    r"(n|total) ?(counts?|genes?|features?)|"
    r"(source|collection) site|(seq|sequencing|processing|prep|hyb|submission) (date|day))\b|batch|"
    r"(^| )(cent(er|re)|hospital|institution|lab|study|cohort|dataset)( (id|name|code|no|nr))?$|"
    r"^(date|site|tss)$"
)
_BIOLOGICAL = re.compile(
    r"\b(invasion|tumou?r|lesion|breslow|germinal|life|sleep|water|soil|days|treatment|therapy)\b"
)


def is_technical(name: str) -> bool:
    return bool(_TECHNICAL.search(words_of(name))) and not _BIOLOGICAL.search(words_of(name))


def numbers_batches(name: str) -> bool:
    """Whether whole numbers in a column of this name are labels, however many there are."""
    units = (
        f"{_UNITS}|cent(er|re)|site|lab|study|cohort|patient|donor|subject|family|cluster|"
        "leiden|louvain"
    )
    return re.search(rf"\b({units})( (id|no|nr|number|code|\d+))?$", words_of(name)) is not None


def words_of(name: str) -> str:
    """Return "n count rna" for "nCount_RNA"."""
    return " ".join(re.findall(r"[^\W\d_]+|\d+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower()))
