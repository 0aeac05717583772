"""The sizes between which unshuffle works."""

MIN_SAMPLES = 6
MAX_SAMPLES = 20_000  # for work on all of them at once
MAX_LARGE_SAMPLES = 5_000_000  # and for work in blocks
MAX_CELLS = 250_000_000
MAX_STORED = 1_000_000_000  # values in a sparse or h5ad file
MAX_FILE_BYTES = 4 * 2**30  # after decompression
MAX_WORKBOOK_BYTES = 2**30  # likewise; a sheet is held whole in memory
MAX_LINE_BYTES = 2**26
MAX_ANNOTATIONS = 1000  # columns
MAX_ANNOTATION_CELLS = 20_000_000
MAX_EDGES = 100_000_000  # stored entries of a graph, so all pairs of 10,000 points
MAX_LINKED = 30_000  # samples of a linkage, which holds all their distances
MAX_PIXELS = 64_000_000
MAX_SEGMENTS = 255
MAX_K = 50
MAX_RUNS = 10_000
MAX_MAGNITUDE = 1e30  # sums of cells must stay finite in float32
MAX_R_OBJECTS = 10_000_000  # in a file of R's, where each string is one
MAX_JSON_BYTES = 2**28  # a document is held whole in memory, at about 15 times its size
MAX_ARFF_CELLS = 20_000_000  # each is held as a string
MAX_GENOTYPES = 300_000_000  # individuals × variants of a VCF or .bed file; 8 bytes each in memory
MAX_VARIANTS = 5_000_000  # each has a name in memory
MAX_LONG_ROWS = 50_000_000  # of a long table, which has a row for each sample and feature
MAX_PIVOTED_CELLS = 200_000_000  # of its matrix, unless the pairs without a row are zeros
MAX_FOLDER_FILES = 500_000  # at any depth, in a folder of samples
MAX_PREVIEWED_CELLS = 100_000_000  # past which inspect prepares only some of the samples
