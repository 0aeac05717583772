"""Moving the work to a Dask cluster."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager

from unshuffle._core.errors import InputError, SchedulerError
from unshuffle._core.extras import import_extra
from unshuffle._core.options import option
from unshuffle._core.wording import counted
from unshuffle._runtime.context import current_context

_CONNECT_SECONDS = 3
_PATIENT_SECONDS = 15


@contextmanager
def on_cluster(address: str | None) -> Iterator[None]:
    """Spread the block's work over the workers of a scheduler. None leaves it here."""
    if address is None:
        yield
        return
    if not address.strip():
        raise InputError(f"{option('scheduler')} takes an address, such as tcp://host:8786.")
    distributed = import_extra("distributed", "dask")
    from joblib import parallel_config

    from unshuffle._runtime.parallel import active_cluster

    # It logs tracebacks for the losses that we recover from, or report in one line.
    logging.getLogger("distributed.client").disabled = True
    try:
        # A wrong address should show soon, but later on a busy scheduler deserves patience.
        distributed.Client(address, timeout=_CONNECT_SECONDS, set_as_default=False).close()
        client = distributed.Client(address, timeout=_PATIENT_SECONDS, set_as_default=False)
    except Exception as error:  # its kind depends on what is wrong with the address
        raise InputError(
            f"No Dask scheduler answers at {address} ({error}). Give the address that "
            "'dask scheduler' printed."
        ) from None
    with client, parallel_config(backend="dask", client=client):
        try:
            cluster = active_cluster()
            threads = cluster.workers() if cluster else {}
        except SchedulerError as error:
            raise InputError(str(error)) from None
        workers = counted(len(threads), "worker")
        in_all = counted(sum(threads.values()), "thread")
        current_context().notes([f"Using {workers} with {in_all} in all."])
        yield
