"""Gradient-boosted oblivious trees, which the user docs call pattern tables.

An oblivious tree has one split per depth, so a row's leaf index is the outcomes of those splits, as bits.
`fit` loops over `rounds`, which use `growing` for splits and `leaves` for leaf values. `trees` is the model.
"""
