"""The scales of values that preparation tells apart."""

SCALES = {
    "counts": "counts",
    "linear": "intensities on a linear scale",
    "log": "logs, or measurements that need none",
    "proportion": "proportions from 0 to 1, such as methylation betas",
    "binary": "0/1 values or genotypes",
    "table": "a table of measurements in their own units",
    "similarity": "similarities between the samples",
    "distance": "distances between the samples",
}
EXPRESSION_SCALES = ("counts", "linear", "log")
PAIRWISE_SCALES = ("similarity", "distance")
LAYERS = "layers"  # the scale of a result whose layers each have one of the above
MAX_TABLE_FEATURES = 40
MANY_FEATURES = 50  # from here on a sample's noise can be told from its signal
