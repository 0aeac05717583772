"""`discover`, stopped once its labels are known. What follows takes as long, and changes none."""

import unshuffle


class _Known(Exception):
    pass


def _stop(table):
    raise _Known(table["group"].fillna(0).to_numpy(int))


def discovered_labels(X, **settings):
    """From 1; 0 for a sample without a group."""
    try:
        unshuffle.discover(X, on_labels=_stop, **settings)
    except _Known as known:
        return known.args[0]
