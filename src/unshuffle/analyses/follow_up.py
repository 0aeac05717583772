"""Each patient's survival time, kept with a result so that another level can be compared too."""

import pandas as pd

from unshuffle.analyses.groups import Groups, Tables
from unshuffle.data.annotations.endpoints import Endpoint
from unshuffle.data.annotations.survival_columns import SurvivalColumns


def follow_up(groups: Groups) -> Tables:
    tables = []
    for endpoint in groups.annotations.endpoints:
        time = endpoint.times_among(groups.independent.index)
        happened = endpoint.happened[time.index].astype(bool)
        tables.append(pd.DataFrame({"endpoint": endpoint.name, "time": time, "event": happened}))
    return {"follow_up": pd.concat(tables)} if tables else {}


def endpoints_of(table: pd.DataFrame) -> list[Endpoint]:
    """The reverse of `follow_up`. Its table has one sample of each patient."""
    return [
        Endpoint(
            name,
            SurvivalColumns(None, name, (name,)),
            rows["time"],
            rows["event"],
            pd.Series(None, rows.index, object),
            [],
        )
        for name, rows in (table.groupby("endpoint", sort=False) if len(table) else ())
    ]
