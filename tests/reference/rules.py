"""J&B by brute force, in exact fractions, for tables of text. It shares no code with the package."""

from collections import Counter, namedtuple
from fractions import Fraction
from itertools import accumulate, combinations
from math import ceil, log

import pandas as pd

Rule = namedtuple("Rule", "conditions label hits matches")


def list_conditions(row):
    return sorted((name, value) for name, value in row.items() if pd.notna(value))


def format_rule(rule):
    return " and ".join(f"{name}={value}" for name, value in rule.conditions)


class Reference:
    def __init__(self, table, target, support=0.01, confidence=0.6, coverage=0.9, max_conditions=4):
        self.labels = list(table[target])
        self.rows = [list_conditions(row) for row in table.drop(columns=target).to_dict("records")]
        sizes = Counter(self.labels)
        self.classes = sorted(sizes, key=lambda label: (-sizes[label], label))
        self.mined = self.mine(Fraction(str(support)), Fraction(str(confidence)), max_conditions)
        self.kept, self.coverages, uncovered = self.choose(Fraction(str(coverage)))
        left = Counter(self.labels[row] for row in uncovered)
        leaders = [label for label in left if left[label] == max(left.values())]
        self.default = leaders[0] if len(leaders) == 1 else self.classes[0]

    def mine(self, support, confidence, max_conditions):
        hits, matches = Counter(), Counter()
        for row, label in zip(self.rows, self.labels, strict=True):
            for size in range(1, max_conditions + 1):
                for conditions in combinations(row, size):
                    hits[conditions, label] += 1
                    matches[conditions] += 1
        rules = [
            Rule(conditions, label, count, matches[conditions])
            for (conditions, label), count in hits.items()
            if count >= ceil(support * len(self.rows)) and Fraction(count, matches[conditions]) >= confidence
        ]
        return sorted(
            rules,
            key=lambda rule: (
                -Fraction(rule.hits, rule.matches),
                -rule.hits,
                len(rule.conditions),
                [name for name, _ in rule.conditions],
                [value for _, value in rule.conditions],
                self.classes.index(rule.label),
            ),
        )

    def choose(self, coverage):
        rows = [set(row) for row in self.rows]
        kept, coverages, uncovered = [], [], set(range(len(rows)))
        for rule in self.mined:
            new = {
                i for i in uncovered if self.labels[i] == rule.label and rows[i].issuperset(rule.conditions)
            }
            if new:
                uncovered -= new
                kept.append(rule)
                coverages.append(1 - Fraction(len(uncovered), len(rows)))
                if coverages[-1] >= coverage:
                    break
        return kept, coverages, uncovered

    def list_matching_rules(self, row):
        return [rule for rule in self.kept if set(rule.conditions) <= set(list_conditions(row))]

    def predict(self, row):
        votes = [rule.label for rule in self.list_matching_rules(row)]
        # Of equals, max gives the first: the best-ranked rule's class.
        return max(votes, key=votes.count) if votes else self.default


class OrderedReference(Reference):
    """The default selection: sequential covering, by the best rule for the remaining rows."""

    def __init__(self, table, target, max_rules=64, confidence=0.2, **options):
        super().__init__(table, target, confidence=confidence, coverage=0.01, **options)
        names, self.max_rules = table.drop(columns=target), max_rules
        condition_nats = log(1 + sum(names[name].nunique(dropna=False) for name in names)) / 2
        sets = list(dict.fromkeys(rule.conditions for rule in self.mined))
        rows = [set(row) for row in self.rows]
        matching = {
            conditions: {i for i, row in enumerate(rows) if row.issuperset(conditions)} for conditions in sets
        }
        left, rules, total_nats = set(range(len(rows))), [], 0
        ends = [(self.compute_nats(left), 0, self.find_majority(left)[0])]
        while len(rules) < max_rules and len(rules) - min(ends)[1] < 6 + (-min(ends)[1]) % 6:
            candidates = [
                Rule(
                    conditions,
                    *self.find_majority(matching[conditions] & left),
                    len(matching[conditions] & left),
                )
                for conditions in sets
            ]
            candidates = [
                rule for rule in candidates if rule.hits >= 2 and rule.hits / rule.matches >= confidence
            ]
            if not candidates:
                break
            rules.append(
                best := max(candidates, key=lambda rule: (self.score_rule(rule), -len(rule.conditions)))
            )
            total_nats += (
                self.compute_nats(matching[best.conditions] & left) + len(best.conditions) * condition_nats
            )
            left -= matching[best.conditions]
            ends.append((total_nats + self.compute_nats(left), len(rules), self.find_majority(left)[0]))
        _, count, self.default = min(ends)
        self.kept = rules[:count]
        self.coverages = [Fraction(hits, len(rows)) for hits in accumulate(rule.hits for rule in self.kept)]

    def find_majority(self, rows):
        sizes = Counter(self.labels[row] for row in rows)
        return max(((label, sizes[label]) for label in self.classes), key=lambda pair: pair[1])

    def compute_nats(self, rows):
        return -sum(n * log(n / len(rows)) for n in Counter(self.labels[row] for row in rows).values())

    def score_rule(self, rule):
        size = len(self.rows)
        smoothing = 2 * len(rule.conditions) * max(1, (size / 500) ** 0.5, size / self.max_rules / 40)
        return round((rule.hits + smoothing / len(self.classes)) / (rule.matches + smoothing), 12)

    def list_matching_rules(self, row):
        return super().list_matching_rules(row)[:1]
