"""`graded` by brute force with dense arrays. It shares no code with the package.

Covers a model of one block whose regression sees every row, with 2 to 16 classes in the column `label`.
Columns are lower-case text, or more than 32 floats of which none repeats often enough to fill a bin.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd

from reference.paper import compute_entropy

BINS = 32
BITS = 252


def softmax(scores):
    exp_logits = np.exp(scores - scores.max(axis=1, keepdims=True))
    return exp_logits / exp_logits.sum(axis=1, keepdims=True)


def round_to_scale(x, scale=1e9):
    """Bit allocation is discrete, so its inputs must be rounded as the method rounds them."""
    return np.floor(x * scale + 0.5) / scale


class Attribute:
    """A column's values: missing if training had it, then its categories or bins, and last the unseen."""

    def __init__(self, column, y):
        self.name, self.y = column.name, y
        self.is_number = pd.api.types.is_float_dtype(column)
        if self.is_number:
            numbers = column.dropna()
            bins = numbers.groupby((numbers.rank() - 0.5) * BINS // len(numbers))
            self.edges = (bins.max().to_numpy()[:-1] + bins.min().to_numpy()[1:]) / 2
            means = bins.mean().to_numpy()
            self.heights = round_to_scale((means - means[0]) / (means[-1] - means[0]))
        self.values = pd.Index(sorted(set(self.compute_keys(column))))
        self.codes = self.encode(column)
        self.counts = np.bincount(self.codes, minlength=len(self.values) + 1)
        self.is_bin = np.append(self.values != -1, False) & self.is_number
        self.ordinals = self.find_ordinals()
        self.gain = self.find_gain()

    def compute_keys(self, column):
        if self.is_number:
            return np.where(column.isna(), -1, np.searchsorted(self.edges, column))
        return column.fillna("")

    def encode(self, column):
        indexes = self.values.get_indexer(self.compute_keys(column))
        return np.where(indexes < 0, len(self.values), indexes)

    def find_ordinals(self):
        """Bins keep their order, and categories are ordered by frequency. Rare and unseen values get 0."""
        if self.is_number:
            return np.append(np.arange(len(self.values)) + 1, 0)
        rank = np.argsort(np.argsort(-self.counts, kind="stable")) + 1
        return rank * ((rank <= 32) & (self.counts >= (3 if len(self.values) > 32 else 1)))

    def find_gain(self):
        bands, sizes = self.ordinals.copy(), self.counts[self.is_bin]
        if self.is_number:
            bands[self.is_bin] = 64 + (sizes.cumsum() - sizes / 2) * 8 // sizes.sum()
        labels, (rows, classes) = self.y.argmax(1), self.y.shape
        groups = [labels[bands[self.codes] == band] for band in np.unique(bands[self.codes])]
        left = sum(len(group) * compute_entropy(group) for group in groups) / rows
        bias = (len(groups) - 1) * (classes - 1) / (2 * rows * np.log(2))
        return max(round_to_scale(compute_entropy(labels) - left - bias), 1e-4)

    def build_features(self):
        """A row per value, centred on the training rows. The unseen value scores 0."""
        x = np.sqrt(2) * np.eye(len(self.counts))[:, ~self.is_bin]
        if self.is_number:
            sizes, waves = self.counts[self.is_bin], np.arange(1, 17)
            rise = self.heights - np.average(self.heights, weights=sizes)
            slope = rise / np.sqrt(sizes @ rise**2 / len(self.codes))
            cosines = np.cos(np.pi * np.outer(np.arange(BINS) + 0.5, waves) / BINS) / waves
            smooth = np.zeros((len(x), 17))
            smooth[self.is_bin] = np.column_stack([np.sqrt(0.5) * slope, np.sqrt(0.6) * cosines])
            x = np.hstack([x, smooth])
        return (x - x[self.codes].mean(0)) * (self.counts > 0)[:, None]

    def list_split_groups(self):
        """The unsupervised orderings, and those by class rate. An ordering gives each value a level."""
        single_ordinals = sorted(set(self.ordinals[~self.is_bin]) - {0}, reverse=True)
        plain = [(self.ordinals == ordinal) * (0.5 if self.is_number else 1) for ordinal in single_ordinals]
        if self.is_number:
            plain.append(np.zeros(len(self.counts)))
            plain[-1][self.is_bin] = round_to_scale((np.linspace(0, 1, BINS) + self.heights) / 2)
        is_same_ordinal = self.ordinals[:, None] == self.ordinals[self.codes]
        shares = round_to_scale(
            (is_same_ordinal @ self.y + 2 * self.y.mean(0)) / (is_same_ordinal.sum(1, keepdims=True) + 2)
        )
        return plain, shares.T[get_output_mask(self.y)]


class Split(NamedTuple):
    attribute: int
    split_group: int
    is_above: np.ndarray
    mismatch: float
    weight: float


def get_output_mask(y):
    """With two classes, only the rarer has an output."""
    return np.arange(y.shape[1]) >= (y.shape[1] == 2)


def find_splits(attributes):
    """Every split between adjacent levels that separates training rows."""
    for number, attribute in enumerate(attributes):
        for split_group, axes in enumerate(attribute.list_split_groups(), 2 * number):
            gaps = []
            for axis in axes:
                levels = np.unique(axis)
                for level, gap in zip(levels[:-1], np.diff(levels), strict=True):
                    share = (axis[attribute.codes] <= level).mean()
                    if 0 < share < 1:
                        gaps.append((axis > level, gap, 2 * share * (1 - share)))
            mean_distance = sum(gap * mismatch for _, gap, mismatch in gaps)
            for is_above, gap, mismatch in gaps:
                weight = gap / mean_distance * np.sqrt(2 * mismatch) * attribute.gain**0.25
                yield Split(number, split_group, is_above, mismatch, weight)


def allocate_bits(splits, log_weights):
    """The splits at equal intervals of their cumulative weight."""
    cumulative_weights = np.cumsum(
        [int(1e7 * split.weight * np.exp(log_weights[split.split_group]) + 0.5) + 1 for split in splits]
    )
    steps = (2 * np.arange(BITS) + 1) * cumulative_weights[-1]
    return [splits[index] for index in np.searchsorted(2 * BITS * cumulative_weights, steps)]


def build_signatures(bits, codes):
    return np.column_stack([bit.is_above[codes[bit.attribute]] for bit in bits])


def compute_distances(query_signatures, reference_signatures):
    return np.array([(row != reference_signatures).sum(1) for row in query_signatures])


def shuffle_rows(attributes, labels, seed):
    """The indexes of the training rows, in the order of their seeded hashes."""

    def hash_seeded(seed, number):
        for x in (0, number):
            seed = ((seed + x) % 2147483647 * 1103515245 + 12345) % 2147483647
            seed = (seed * (seed % 1000003 + 7919) + 104729) % 2147483647
        return seed

    first_ids = np.cumsum([1] + [len(attribute.values) for attribute in attributes[:-1]])
    ids = np.column_stack([attribute.codes for attribute in attributes]) + first_ids
    fingerprints = (hash_seeded(1, ids) * 4096 + hash_seeded(2, ids) % 4096).sum(1)
    numbered = np.lexsort([labels, fingerprints])
    return numbered[np.argsort(hash_seeded(seed, np.arange(len(labels)) + 1), kind="stable")]


def fit_log_weights(bits, signatures, labels, group_count):
    """A log weight per split group, so that a probe's 32 neighbors share its class. Rows are shuffled."""
    probes = signatures[:300]
    distances = compute_distances(probes, signatures)
    np.fill_diagonal(distances, BITS + 1)
    near = np.argsort(distances, kind="stable")[:, : min(32, len(labels) - 1)]
    in_group = np.eye(group_count)[[bit.split_group for bit in bits]]
    gaps = (probes[:, None] != signatures[near]) @ in_group * 12 / sum(bit.mismatch for bit in bits)
    is_same = labels[:300, None] == labels[near]
    log_weights = np.zeros(group_count)
    for _ in range(4):
        factors = np.exp(log_weights)
        kernel_weights = softmax(-gaps @ factors)
        same_class_weight = (kernel_weights * is_same).sum(1, keepdims=True)
        gradients = factors * np.einsum(
            "pn,pnf->pf", kernel_weights * (same_class_weight - is_same) / (same_class_weight + 0.1), gaps
        )
        step = 0.7 * (gradients.sum(0) - log_weights) / ((gradients**2).sum(0) + 1)
        log_weights = round_to_scale(log_weights + step.clip(-0.7, 0.7), 2**20)
    return log_weights


def fit_logistic_regression(x, y):
    """L2 logistic regression by preconditioned conjugate gradients. Returns its `predict_proba`."""
    total = len(y) + y.shape[1] / 2
    prior = (y.sum(0) + 0.5) / total
    preconditioner = get_output_mask(y) / (
        1 + total * np.r_[1, x[:, 1:].var(0)][:, None] * prior * (1 - prior)
    )

    def compute_loss(weights):
        z = np.log(prior) + x @ weights
        return np.logaddexp.reduce(z, axis=1).sum() - (y * z).sum() + (weights**2).sum() / 2

    weights = direction = previous_gradient = np.zeros(preconditioner.shape)
    for _ in range(12):
        p = softmax(np.log(prior) + x @ weights)
        gradient = x.T @ (y - p) - weights
        beta = (preconditioner * gradient * (gradient - previous_gradient)).sum() / (
            (preconditioner * previous_gradient**2).sum() + 1e-12
        )
        direction, previous_gradient = preconditioner * gradient + max(beta, 0) * direction, gradient
        margin_update = x @ direction
        curvature = (
            (p * margin_update**2).sum()
            - ((p * margin_update).sum(1) ** 2).sum()
            + (direction**2).sum()
            + 1e-12
        )
        newton = (gradient * direction).sum() / curvature
        max_update = np.ptp(np.append(margin_update, 0)) * abs(newton) + 1e-9
        # Newton's step, one that is sure to descend, and their geometric mean. Near ties go to the longer.
        candidates = [
            weights + newton * (np.log1p(max_update) / max_update) ** (index / 2) * direction
            for index in range(3)
        ]
        weights = candidates[
            np.argmin([compute_loss(candidate) + 1e-6 * index for index, candidate in enumerate(candidates)])
        ]
    return lambda build_features: softmax(np.log(prior) + build_features @ weights)


def predict_linear(attributes, y, *tables):
    """The linear model's probabilities, for each table of codes."""
    # One logit that is the difference of two has twice the variance.
    variance_scale = 2 if y.shape[1] == 2 else 1
    mean_gain = np.mean([attribute.gain for attribute in attributes])
    scaled = [attribute.build_features() * np.sqrt(attribute.gain / mean_gain) for attribute in attributes]

    def build_features(codes):
        columns = [x[column] for x, column in zip(scaled, codes, strict=True)]
        return np.sqrt(variance_scale) * np.column_stack([np.ones(len(codes[0])), *columns])

    predict = fit_logistic_regression(build_features([attribute.codes for attribute in attributes]), y)
    return [predict(build_features(codes)) for codes in tables]


class GradedResult(NamedTuple):
    attributes: pd.DataFrame
    probabilities: pd.DataFrame
    match_count: np.ndarray
    pattern_score: np.ndarray


def predict_graded(train, test, seed=0):
    classes = sorted(set(train.label), key=lambda label: (-(train.label == label).sum(), label))
    y = pd.get_dummies(train.label)[classes].to_numpy(float)
    names = sorted(set(train) - {"label"})
    attributes = [Attribute(train[name], y) for name in names]
    # The rows are shuffled from here on, so that the lower shuffle rank wins every tie.
    order = shuffle_rows(attributes, y.argmax(1), seed)
    observed, training_codes = y[order], [attribute.codes[order] for attribute in attributes]
    query_codes = [attribute.encode(test[attribute.name]) for attribute in attributes]

    splits, group_count = list(find_splits(attributes)), 2 * len(attributes)
    first_bits = allocate_bits(splits, np.zeros(group_count))
    log_weights = fit_log_weights(
        first_bits, build_signatures(first_bits, training_codes), observed.argmax(1), group_count
    )
    bits = allocate_bits(splits, log_weights)
    weight_scale = np.average(
        [np.exp(log_weights[bit.split_group]) for bit in first_bits],
        weights=[bit.mismatch for bit in first_bits],
    )
    distance_decay = round_to_scale(9 * weight_scale / sum(bit.mismatch for bit in bits), 2**20)

    expected, probability = predict_linear(attributes, y, training_codes, query_codes)
    if len(classes) > 2:
        expected = expected * ((expected > 0.01) | (observed > 0))
    query_signatures, reference_signatures = (
        build_signatures(bits, query_codes),
        build_signatures(bits, training_codes),
    )
    distances = compute_distances(query_signatures, reference_signatures)
    kernel_weights = np.exp(-distance_decay * (distances - distances.min(1, keepdims=True)))
    smoothing = 0.3 * probability
    exp_logits = (
        probability
        * (1 + kernel_weights @ observed / smoothing)
        / (1 + kernel_weights @ expected / smoothing) ** 0.7
    )
    probabilities = (1 - 1e-6) * exp_logits / exp_logits.sum(1, keepdims=True) + 1e-6 / len(classes)

    attribute_bits = np.eye(len(names))[[bit.attribute for bit in bits]]
    agrees = (query_signatures != reference_signatures[distances.argmin(1)]) @ attribute_bits == 0
    return GradedResult(
        pd.DataFrame(
            {"score": [attribute.gain for attribute in attributes], "weight": attribute_bits.mean(0)}, names
        ),
        pd.DataFrame(probabilities, columns=classes),
        match_count=(agrees & attribute_bits.any(0)).sum(1),
        pattern_score=1 - distances.min(1) / BITS,
    )
