"""Contributions by brute force, from the definitions in docs/sql.md."""

from collections import Counter
from decimal import ROUND_HALF_UP, Decimal


def format_number(number):
    exact = Decimal(repr(float(number)))
    rounded = exact.quantize(Decimal(1).scaleb(min(exact.adjusted() - 3, 0)), ROUND_HALF_UP)
    return f"{rounded.normalize():f}"


def attribute_leaf(split_attributes, leaves, leaf_index):
    """Attribute -> its part of a leaf's logit, with the tree's mean as attribute 0.

    `split_attributes` has the attribute of each depth, and `leaves` each leaf's row count and logit.
    """

    def compute_mean(known_attributes):
        depths = [depth for depth, attribute in enumerate(split_attributes) if attribute in known_attributes]
        logits = [
            logit
            for index, (row_count, logit) in enumerate(leaves)
            if all(index >> depth & 1 == leaf_index >> depth & 1 for depth in depths)
            for _ in range(row_count)
        ]
        return sum(logits) / len(logits) if logits else leaves[leaf_index][1]

    parts, attributes = Counter({0: compute_mean([])}), list(dict.fromkeys(split_attributes))
    for order in (attributes, attributes[::-1]):
        for index, attribute in enumerate(order):
            parts[attribute] += (compute_mean(order[: index + 1]) - compute_mean(order[:index])) / 2
    return parts
