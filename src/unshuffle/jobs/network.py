"""The network that a command is given."""

from typing import Any

import pandas as pd

from unshuffle import catalog, io
from unshuffle._core.errors import InputError
from unshuffle._core.options import option
from unshuffle.jobs.inputs import is_path


def network_setting(network: Any, method: str | None, encoding: str | None) -> dict[str, Any]:
    """The method's parameter `network`, as targets × regulators; nothing if it takes none."""
    if method is None or catalog.lookup(method).needs != "network":
        if network is not None:
            raise InputError(f"{option('network')} is for {option('method', 'nca')}.")
        return {}
    if network is None:
        raise InputError(f"{method} needs {option('network')}, a table of regulators and targets.")
    if is_path(network):
        network = io.read_network(network, encoding)
    if not isinstance(network, pd.DataFrame) or any(t.kind not in "biuf" for t in network.dtypes):
        raise InputError(
            "The network must be a file, or a DataFrame of numbers with a row for each target and "
            "a column for each regulator."
        )
    return {"network": network}
