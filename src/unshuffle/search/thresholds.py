"""The tuned thresholds of the search, each under the benchmark that set it."""

ALPHA = 0.05
SUBGROUP_ALPHA = ALPHA / 4  # stricter, because every group is tested

# Sizes, which bound the time and memory (benchmarks/large.py). Past each, a random sample is used.
MOST_SEARCHED = 20_000
MOST_RESAMPLED = 3000
MOST_STORED = 1000  # samples of a consensus matrix, and of the second opinions
MOST_PAIRED = 500  # samples, in the other steps that take all their pairs
MOST_SHOWN = 2000  # samples of the markers' ranks and of the heatmap
MOST_VALUES = 12_000_000  # of the searched samples, which limits the candidate features

# The views (benchmarks/real_data.py).
FOCUS = (125, 250, 500, 1000)  # each of these top sets of features gets the same total weight
FOCUSED_SCALES = ("counts", "linear", "log", "proportion")  # where a variance says something
WIDE = 3000  # features
RARE_VARIANT_DAMPING = 0.5  # of the median standard deviation, added to each genotype's
COMPONENTS = 50
CLUSTERED_COMPONENTS = 25
FLATTENING = 0.5  # a component is divided by this power of its length

# The choice of k (benchmarks/real_data.py).
RESAMPLED_SHARE = 0.8
PIECE_SIZE = 40  # samples
NEIGHBOURS = 15
RESOLUTION = 0.68  # of the modularity
EIGENGAP_WEIGHT = 0.15
REWARD = 0.015, 0.11  # for log k, without and with agreement between the runs
AGREED = 0.85, 0.89  # the silhouettes in the consensus matrix at which those apply
EVEN_WEIGHT_AT = 750  # samples, at which the modularity weighs 1
MOST_WEIGHT = 5

COPHENETIC_FALL = 0.02  # benchmarks/golub.py

# What a set that the consensus missed needs to join the chosen level (benchmarks/real_data.py).
PLAIN_GAP = 4.5
LEVEL_RATIO = 0.5  # of the mean squared distance from the level's groups to their nearest
FEW_SHARE = 0.2  # of the samples. So few may be foreign, and license no cut through the rest
DOUBT = 4  # times the noise in its mean is taken off, as a few samples may be relatives

# The evidence (benchmarks/calibration.py).
LEAST_GAP = 2.2  # an even gradient has √3 wherever it is cut
MODEST_P = 1e-4  # for gaps that are not plain
ON_CURVE = 0.25  # more, between even halves of data that one curve accounts for
PAST_ANY_CURVE = 3.4  # a gap that no curve gives among very many samples
STILL_VARIES = 1.015  # times the length of the first component of noise
CHANCE_HOLE = 3.2  # over √n, as a share of the distance between two stretches of a curve
CLEAR_HOLE = 1.8  # times that, for any of many divisions. Simulated curves reach 1.6
MOST_TESTED = 120  # samples. Among more, any null is rejected for the slightest skew
FEWEST_FOR_SHAPES = 30  # samples
TESTED_COMPONENTS = 10
NOISE_MARGIN = 1.1  # the estimate of the first component of noise can be a tenth too low
LEADING_AXIS = 2  # times the variance of the next component, for the word "continuum"
CAPPED_LENGTH = 1.4  # times the median, so that long tails are no groups
CURVE_DEGREE = 9
CURVE_MISFIT = 0.15  # of the first component, that a curve may leave and still account for the data
MUTED_LOADING = 2.5  # robust standard deviations
SHALLOW_SHORTFALL = 0.3  # of the common library size, from which on its mark is removed in full
NOISE_POWER = 0.75  # of a 0/1 sample's variance. At 0.5, the richest samples lead the components
MOST_STRETCH = 3  # of the deviations of a sample that is nearly all zeros
LEAST_RELIABILITY = 0.5  # a sample twice as noisy as the usual one enters no test
RELATIVE_RATIO = 0.96  # of the distance to any other sample
REPEAT_RATIO = 0.5
OUTLIER_RATIO = 1.5  # times the usual distance to the nearest sample
STRAY_SHARE = 0.015  # of the samples. If only so few lie apart, they are outliers
HANDFUL = 10  # samples: the most in a set of replicates, or among such outliers
DESIGN_SHARE = 0.75  # of the samples in tight sets, for these to be conditions

# The words for what was found. These follow convention.
STABLE = 0.75  # Hennig (2007)
LEAST_SILHOUETTE = 0.25  # of a level above
FAINT_SHARE = 0.01  # of the features, that differ twofold
