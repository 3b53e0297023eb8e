"""Naive Bayes on one column of free text, in plain Python."""

import math
import re
import unicodedata
from collections import Counter


def split_words(text):
    """With None where a clause ends."""
    text = unicodedata.normalize("NFC", text).lower()
    for word, separator in re.findall(r"(\w*)(\W*)", text):
        if word:
            yield word
        # A run of spaces or a run of punctuation joins two words. A mixture of both ends the clause.
        if separator.strip(" ") and " " in separator:
            yield None


def list_terms(text):
    words = list(split_words(text))
    for word, following in zip(words, [*words[1:], None], strict=False):
        if word:
            yield from (("word", word), ("stem", word[:4]))
            if following:
                yield "pair", (word[:4], following[:4])


def predict_naive_bayes(texts, labels, new_texts):
    """Each new text's probability of each class."""
    rows, sizes = [list(list_terms(text)) for text in texts], Counter(labels)
    document_counts = Counter(term for terms in rows for term in set(terms))
    weights = {
        term: (0.6 if term[0] == "pair" else 1) * math.sqrt(math.log(1 + len(rows) / count))
        for term, count in document_counts.items()
        if count >= 3 and not re.search(r"\d{7}", str(term[1]))
    }
    term_counts = {label: Counter(dict.fromkeys(weights, 0.1)) for label in sizes}
    for terms, label in zip(rows, labels, strict=True):
        term_counts[label].update(term for term in terms if term in weights)
    totals = {label: term_counts[label].total() for label in sizes}
    for text in new_texts:
        known_terms = Counter(term for term in list_terms(text) if term in weights)
        length = math.sqrt(sum(n * weights[term] ** 2 for term, n in known_terms.items())) or 1
        logits = {
            label: math.log(size)
            + sum(
                n * weights[t] * math.log(term_counts[label][t] / totals[label])
                for t, n in known_terms.items()
            )
            / length
            for label, size in sizes.items()
        }
        exp_logits = {label: math.exp(logit - max(logits.values())) for label, logit in logits.items()}
        yield {label: value / sum(exp_logits.values()) for label, value in exp_logits.items()}
