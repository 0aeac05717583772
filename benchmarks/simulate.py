"""Matrices whose truth is known, for the benchmarks and the tests.

Sizes and strengths are drawn anew for each seed, so that no one setting is measured.
"""

import zlib

import numpy as np

SAMPLES = (40, 60, 100, 200)
FEATURES = (500, 1000, 2000)


class Draw:
    """Noise and building blocks for one matrix, in units of each feature's noise."""

    def __init__(self, kind, seed, n=None, p=None):
        self.rng = rng = np.random.default_rng([seed, zlib.crc32(kind.encode())])
        self.n, self.p = n or int(rng.choice(SAMPLES)), p or int(rng.choice(FEATURES))
        self.noise = rng.normal(size=(self.n, self.p))

    def pick(self, *options):
        return options[self.rng.integers(len(options))]

    def factors(self, count, strength):
        return self.rng.normal(size=(self.n, count)) @ self.rng.normal(0, strength, (count, self.p))

    def loadings(self, share, strength):
        return self.rng.normal(0, strength, self.p) * (self.rng.random(self.p) < share)

    def along(self, places):
        return np.outer((places - places.mean()) / places.std(), self.slopes())

    def slopes(self):
        return self.loadings(0.3, self.pick(0.3, 0.6, 1.2))

    def expression(self, standard):
        spread = self.rng.lognormal(-0.3, self.pick(0, 0.3), self.p)
        return self.rng.normal(7, 1.5, self.p) + standard * spread

    def counts(self, log_fold=0.0):
        """Negative binomial counts, with depths that are spread out or come in two batches."""
        rng = self.rng
        batches = np.where(rng.random(self.n) < self.pick(0.15, 0.5), 1, self.pick(4, 10, 30))
        depth = self.pick(rng.lognormal(0, 0.8, self.n), batches * rng.lognormal(0, 0.1, self.n))
        means = np.outer(depth / depth.min(), rng.lognormal(self.pick(-1, 1, 3), 1.8, self.p))
        shape = self.pick(3, 10, 1e4)
        return rng.poisson(means * 2**log_fold * rng.gamma(shape, 1 / shape, means.shape))


def independent(d):
    return d.expression(d.noise)


def correlated(d):
    return d.expression(d.noise + d.factors(d.pick(1, 2, 3, 8, 30), d.pick(0.2, 0.6)))


def heavy_tailed_samples(d):
    loudness = np.sqrt(5 / d.rng.chisquare(5, (d.n, 1)))
    return d.expression((d.noise + d.factors(d.pick(0, 2, 5), 0.4)) * loudness)


def heavy_tailed_cells(d):
    factors = d.rng.standard_t(4, (d.n, 3)) @ d.rng.normal(0, d.pick(0, 0.3), (3, d.p))
    return d.expression(d.rng.standard_t(3, (d.n, d.p)) + factors)


def even_gradient(d):
    return d.expression(d.noise + d.along(d.rng.random(d.n)) + d.factors(d.pick(0, 2), 0.15))


def skewed_gradient(d):
    places = d.pick(d.rng.exponential(size=d.n), d.rng.lognormal(0, 0.7, d.n))
    return d.expression(d.noise + d.along(places) + d.factors(d.pick(0, 2), 0.15))


def two_gradients(d):
    return d.expression(d.noise + d.along(d.rng.random(d.n)) + d.along(d.rng.random(d.n)))


def switching_gradient(d):
    past = d.rng.random((d.n, 1)) - d.rng.uniform(0.1, 0.9, d.p)
    signal = 3 * d.slopes() / (1 + np.exp(-d.pick(6, 10, 16) * past))
    return d.expression(d.noise + signal + d.factors(d.pick(0, 0, 2), 0.15))


def wave_gradient(d):
    past = d.rng.random((d.n, 1)) - d.rng.random(d.p)
    return d.expression(d.noise + 3 * d.slopes() * np.exp(-((past / d.pick(0.17, 0.35)) ** 2)))


def mixtures(d):
    """Every sample blends three or four sources, in any proportions."""
    sources = d.pick(3, 4)
    shares = d.rng.dirichlet(np.full(sources, d.pick(1, 2)), d.n)
    return d.expression(d.noise + shares @ d.rng.normal(0, d.pick(1, 2), (sources, d.p)))


def skewed_factors(d):
    count = d.pick(2, 5, 10)
    return d.expression(
        d.noise + d.rng.gamma(2, 0.7, (d.n, count)) @ d.rng.normal(0, 0.3, (count, d.p))
    )


def related_pairs(d):
    """Up to half of the samples have a relative. If all had one, the pairs would be a design."""
    families = np.arange(d.n) % (d.n - d.n // d.pick(4, 10))
    return d.expression(d.noise + d.rng.normal(0, d.pick(0.4, 0.7, 1), (d.n, d.p))[families])


def uneven_depth(d):
    return d.counts()


def uneven_depth_as_log_cpm(d):
    counts = d.counts()
    return np.log2(1 + 1e6 * counts / counts.sum(axis=1, keepdims=True)).round(4)


def uneven_depth_as_log_tpm(d):
    rates = d.counts() / d.rng.lognormal(0, 0.7, d.p)
    return np.log2(1 + 1e6 * rates / rates.sum(axis=1, keepdims=True)).round(4)


def uneven_depth_as_log_counts(d):
    return np.log2(1 + d.counts()).round(4)


def outliers(d):
    """Each lies off in its own way. Two or three that lay off together would be a group."""
    values = d.noise + d.factors(d.pick(0, 3), 0.3)
    count = d.pick(1, 2, 3)
    values[:count] += d.rng.normal(0, d.pick(1, 3, 6), (count, d.p))
    return d.expression(values)


def repeated_samples(d):
    distinct = d.n // d.pick(1.05, 1.1, 1.25)
    values = (d.noise + d.factors(d.pick(0, 3), 0.3))[np.arange(d.n) % int(distinct)]
    return d.expression(values + d.rng.normal(0, d.pick(0, 0.1, 0.5), values.shape))


def genotypes(d):
    return d.rng.binomial(2, d.rng.uniform(0.03, 0.5, d.p), (d.n, d.p))


def _mutations(d, burdens, rates):
    return (d.rng.poisson(np.outer(burdens, rates)) > 0).astype(int)


def _gene_panel(d, burdens):
    return _mutations(d, burdens, d.rng.lognormal(-4, 0.8, d.p))


def uneven_burden(d):
    return _gene_panel(d, d.rng.lognormal(0, d.pick(0.3, 0.6, 1), d.n))


def exomes(d):
    """Ten driver genes among ten times the usual number, most of them mutated once or never."""
    rates = d.rng.lognormal(-7, 1, 10 * d.p) * d.pick(0.5, 3)
    rates[:10] = d.rng.uniform(0.05, 0.4, 10)
    return _mutations(d, d.rng.lognormal(0, 0.7, d.n), rates)


def uneven_richness(d):
    """Which species were seen at each site."""
    log_odds = d.rng.normal(-1.5, 1.5, d.p) + d.rng.normal(0, d.pick(0.3, 0.6, 1), (d.n, 1))
    return (d.rng.logistic(log_odds) > 0).astype(int)


def small_table(d):
    width = d.pick(2, 4, 8, 20)
    values = d.noise[:, :width] + d.factors(d.pick(0, 2), 1)[:, :width]
    values = d.pick(values, np.exp(values / 2), d.rng.random(values.shape))
    return values * 10 ** d.rng.uniform(-2, 3, width)


WITHOUT_GROUPS = {
    make.__name__: make
    for make in (
        independent,
        correlated,
        heavy_tailed_samples,
        heavy_tailed_cells,
        even_gradient,
        skewed_gradient,
        two_gradients,
        switching_gradient,
        wave_gradient,
        mixtures,
        skewed_factors,
        related_pairs,
        uneven_depth,
        uneven_depth_as_log_cpm,
        uneven_depth_as_log_tpm,
        uneven_depth_as_log_counts,
        outliers,
        repeated_samples,
        genotypes,
        uneven_burden,
        exomes,
        uneven_richness,
        small_table,
    )
}


def _minority(d):
    return (np.arange(d.n) < round(d.n * d.rng.uniform(0.1, 0.15))).astype(int)


def _shifted(d, labels, strength, nuisance):
    """Each group but the first shifts a tenth of the features; three factors vary besides."""
    shifts = np.array([d.loadings(0.1, strength) for _ in range(labels.max() + 1)])
    if labels.max() == 1:
        shifts[0] = 0
    return d.expression(d.noise + shifts[labels] + d.factors(3, nuisance)), labels


def small_faint_group(d):
    return _shifted(d, _minority(d), 1, d.pick(0, 0.08, 0.2))


def small_group(d):
    return _shifted(d, _minority(d), 2, d.pick(0, 0.15, 0.4))


def small_group_in_counts(d):
    labels = _minority(d)
    return d.counts(np.outer(labels, d.loadings(0.1, 2))), labels


def two_groups(d):
    return _shifted(d, np.arange(d.n) % 2, 1.4, d.pick(0, 0.08, 0.2))


def three_groups(d):
    return _shifted(d, np.arange(d.n) % 3, 1, d.pick(0, 0.08, 0.2))


def five_groups(d):
    return _shifted(d, np.arange(d.n) % 5, 1.4, d.pick(0, 0.08, 0.2))


def _populations(d, shared, concentration):
    """Three, whose allele frequencies drift from the `shared`. Fst is 1 / (1 + concentration)."""
    labels = np.arange(d.n) % 3
    frequencies = d.rng.beta(concentration * shared, concentration * (1 - shared), (3, len(shared)))
    return d.rng.binomial(2, frequencies[labels]), labels


def three_populations(d):
    return _populations(d, d.rng.uniform(0.1, 0.9, d.p), 19)  # Fst = 0.05


def populations_with_rare_variants(d):
    """Four times the usual number of loci, half of them under a frequency of 4%."""
    shared = np.exp(d.rng.uniform(np.log(0.003), np.log(0.5), 4 * d.p))
    return _populations(d, shared, 49)  # Fst = 0.02


def hypermutated_group(d):
    labels = _minority(d)
    return _gene_panel(d, d.rng.lognormal(0, 0.3, d.n) * 12**labels), labels


def groups_in_a_table(d):
    k, width = d.pick(2, 3, 4), d.pick(3, 5, 12)
    labels = np.arange(d.n) % k
    corners = np.linalg.qr(d.rng.normal(size=(width, width)))[0]
    centres = np.vstack([np.zeros(width), 7 * corners])
    return (centres[labels] + d.noise[:, :width]) * 10 ** d.rng.uniform(-2, 3, width), labels


WITH_GROUPS = {
    make.__name__: make
    for make in (
        small_faint_group,
        small_group,
        small_group_in_counts,
        two_groups,
        three_groups,
        five_groups,
        three_populations,
        populations_with_rare_variants,
        hypermutated_group,
        groups_in_a_table,
    )
}


def without_groups(kind, seed, n=None, p=None):
    return WITHOUT_GROUPS[kind](Draw(kind, seed, n, p))


def with_groups(kind, seed, n=None, p=None):
    return WITH_GROUPS[kind](Draw(kind, seed, n, p))


PLAIN_DESIGNS = {
    "2 of 100": [100] * 2,
    "3 of 15": [15] * 3,
    "8 of 25": [25] * 8,
    "15 of 10": [10] * 15,
    "40 of 10": [10] * 40,
    "16 of 3": [3] * 16,
    "5 of 2": [2] * 5,
    "40 of 2": [2] * 40,
    "100 and 3": [100, 3],
    "100 down to 2": [100, 30, 10, 3, 2],
    "20 uneven": [60, 40, 30, 20, 20, 15, 10, 10, 8, 8, 6, 5, 5, 4, 4, 3, 3, 3, 2, 2],
}


def plain_groups(design, seed, *, counts=False):
    """Each group shifts 15% of 400 to 2,000 features by 2.5 SD, or in counts by 2 log2 units."""
    sizes = PLAIN_DESIGNS[design]
    d = Draw(design, seed, sum(sizes), (400, 1000, 2000)[seed % 3])
    labels = d.rng.permutation(np.repeat(range(len(sizes)), sizes))
    shape = len(sizes), d.p
    shifts = (d.rng.choice([-1, 1], shape) * (d.rng.random(shape) < 0.15))[labels]
    if not counts:
        return d.expression(d.noise + 2.5 * shifts), labels
    means = np.outer(d.rng.lognormal(0, 0.4, d.n), d.rng.lognormal(4, 1.5, d.p)) * 4.0**shifts
    return d.rng.poisson(means * d.rng.gamma(10, 0.1, means.shape)), labels
