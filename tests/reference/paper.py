"""`paper` and `pmc` by brute force, in exact fractions. It shares no code with the package."""

from collections import Counter, defaultdict
from fractions import Fraction
from math import ceil, log2


def list_rows(frame):
    return frame.astype(object).where(frame.notna(), None).to_dict("records")


def compute_entropy(labels):
    return -sum(n / len(labels) * log2(n / len(labels)) for n in Counter(labels).values())


def find_mdl_thresholds(pairs):
    """Fayyad and Irani's thresholds for (number, label) pairs."""
    pairs = sorted(pairs)
    labels, n = [label for _, label in pairs], len(pairs)
    indexes = [i for i in range(1, n) if pairs[i - 1][0] != pairs[i][0]]
    if not indexes:
        return []
    after = {
        i: (i * compute_entropy(labels[:i]) + (n - i) * compute_entropy(labels[i:])) / n for i in indexes
    }
    best = min(indexes, key=lambda i: (round(after[i], 9), i))
    whole, left, right = (
        len(set(part)) * compute_entropy(part) for part in (labels, labels[:best], labels[best:])
    )
    cost = (log2(n - 1) + log2(3 ** len(set(labels)) - 2) - whole + left + right) / n
    if compute_entropy(labels) - after[best] <= cost:
        return []
    return [
        *find_mdl_thresholds(pairs[:best]),
        (pairs[best - 1][0] + pairs[best][0]) / 2,
        *find_mdl_thresholds(pairs[best:]),
    ]


class Reference:
    def __init__(self, frame, target, by_count=False):
        self.rows, self.target, self.by_count = list_rows(frame), target, by_count
        self.sizes = Counter(row[target] for row in self.rows)
        names = [name for name in frame.columns if name != target]
        self.scores = {name: self.score_attribute(name) for name in names}
        ranked, n = sorted(names, key=lambda name: (-round(self.scores[name], 12), name)), len(names)
        self.weights = {name: Fraction(2 * (n - index), n * (n + 1)) for index, name in enumerate(ranked)}
        self.selected = ranked[: ceil(0.75 * n)]

    def score_set(self, labels):
        return sum((n / len(labels)) ** (n / len(labels)) for n in Counter(labels).values()) / len(self.sizes)

    def score_attribute(self, name):
        groups = defaultdict(list)
        for row in self.rows:
            groups[row[name]].append(row[self.target])
        mean = sum(len(group) / len(self.rows) * self.score_set(group) for group in groups.values()) / len(
            groups
        )
        return self.score_set([row[self.target] for row in self.rows]) - mean

    def predict(self, row, without=None):
        """(class, match count, average pattern score, probability)"""
        others = [other for other in self.rows if other is not without]
        agreeing = [[name for name in self.selected if other[name] == row[name]] for other in others]
        max_matches = max(map(len, agreeing))
        if max_matches == 0:
            label = min(self.sizes, key=lambda label: (-self.sizes[label], label))
            return label, 0, 0.0, self.sizes[label] / len(self.rows)
        kept = defaultdict(list)
        for other, names in zip(others, agreeing, strict=True):
            if len(names) == max_matches:
                kept[other[self.target]].append(sum(self.weights[name] for name in names))
        average = {label: sum(scores) / len(scores) for label, scores in kept.items()}
        strength = {label: len(scores) for label, scores in kept.items()} if self.by_count else average

        def build_sort_key(label):
            best = 0 if self.by_count else max(kept[label])
            return -strength[label], -best, -len(kept[label]), -self.sizes[label], label

        label = min(kept, key=build_sort_key)
        return label, max_matches, float(average[label]), float(strength[label] / sum(strength.values()))
