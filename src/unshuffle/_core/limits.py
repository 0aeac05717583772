"""The sizes between which unshuffle works."""

MIN_SAMPLES = 6
MAX_SAMPLES = 20_000
MAX_CELLS = 250_000_000
MAX_FILE_BYTES = 4 * 2**30  # after decompression
MAX_K = 50
MAX_RUNS = 10_000
MAX_MAGNITUDE = 1e30  # sums of cells must stay finite in float32
