"""Where and how work runs: threads, Dask, checkpoints, events and cancellation."""
