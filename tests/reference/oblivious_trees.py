"""Evaluates the printed conditions of oblivious trees by brute force."""

import re

import numpy as np
import pandas as pd


def match_conditions(table, conditions):
    """Which rows meet conditions such as "boxes <= 4 and carrier in (air, sea)"."""
    return np.logical_and.reduce([_match_condition(table, part) for part in conditions.split(" and ")])


def _match_condition(table, condition):
    name, test, value = re.fullmatch(
        r"(\w+(?: [-*/] \w+)?) (<=|>|=|<>|in|not in|is not|is) (.*)", condition
    ).groups()
    column = table[name] if name in table else table.eval(name).replace([np.inf, -np.inf], np.nan)
    if test in ("is", "is not"):
        return column.isna() == (test == "is")
    if test in ("<=", ">"):
        text = value.removesuffix(" (or missing)")
        bound = pd.Timestamp(text) if column.dtype.kind == "M" else float(text)
        return (column <= bound) | (column.isna() & (text != value)) if test == "<=" else column > bound
    return column.astype(str).isin(value.strip("()").split(", ")) == (test in ("=", "in"))
