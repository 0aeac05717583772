"""Which samples come from one patient, and so are not independent."""

import pandas as pd

from unshuffle.data.column_names import named_like
from unshuffle.data.ids import TCGA_PATIENT, tcga_sample_code

_is_heading = named_like(
    r"(?:bcr|cases|study|unique)?"
    r"(?:patient|subject|participant|donor|case|individual|person|animal|mouse|submitter)+"
    r"(?:id|identifier|no|nr|number|code|name|barcode|uuid)?|(?:pat|pt|p|usubj)id|mrn"
)
_MOST_CATEGORIES = 6


def repeated_patients(annotations: pd.DataFrame) -> pd.Series | None:
    """Each sample's patient, named after the column that says so. None unless one has several."""
    named = [cells for name, cells in annotations.items() if _is_heading(name) and _are_ids(cells)]
    patients = max(named, key=pd.Series.nunique, default=None)
    if all(TCGA_PATIENT.key(str(name)) for name in annotations.index):
        name = "TCGA barcode" if patients is None else patients.name
        patients = _barcodes(annotations.index).rename(name)
    return patients if patients is not None and not patients.dropna().is_unique else None


def _are_ids(cells: pd.Series) -> bool:
    """A column "case" or "donor" can also hold a few words, or 0 and 1."""
    distinct = pd.Series(cells.dropna().unique(), dtype=str)
    if len(distinct) > _MOST_CATEGORIES or distinct.str.contains(r"[^\W\d].*\d").any():
        return len(distinct) > 1
    return len(distinct) > 2 and bool(distinct.str.contains(r"\d|(?:\b|_)[A-Z]$").all())


def _barcodes(samples: pd.Index) -> pd.Series:
    return pd.Series([TCGA_PATIENT.key(str(name)) or None for name in samples], samples, object)


def patients_of(annotations: pd.DataFrame, time: pd.Series, happened: pd.Series) -> pd.Series:
    """By sample with a `time`, its patient. The sample that best stands for each comes first."""
    # In TCGA's codes a primary tumour comes before a metastasis, and both before normal tissue.
    samples = pd.Index(sorted(time.dropna().index, key=lambda name: tcga_sample_code(str(name))))
    barcodes = _barcodes(samples)
    if barcodes.notna().all():
        return barcodes
    named = [annotations[name][samples] for name in annotations if _is_heading(name)]
    columns = [cells for cells in named if _identifies(cells, time[samples], happened[samples])]
    return max([barcodes, *columns], key=pd.Series.nunique)


def _identifies(cells: pd.Series, time: pd.Series, happened: pd.Series) -> bool:
    """Whether the samples that share a cell share their fate.

    They do not if "case" or "donor" holds categories, or if each cage has its own mouse 1.
    """
    shared = cells.where(cells.duplicated(keep=False))
    have_one_time = (time.groupby(shared).nunique() == 1).mean() > 0.5
    # The time may run from the day on which each sample was taken.
    have_one_status = (happened.groupby(shared).nunique() == 1).all() and happened.nunique() > 1
    return cells.nunique() > 2 and bool(have_one_time or have_one_status)


def one_each(patients: pd.Series) -> pd.Index:
    """The first sample of each patient, and those of no known patient."""
    return patients.index[patients.isna() | ~patients.duplicated()]
