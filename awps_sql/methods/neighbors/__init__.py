"""The nearest-neighbor component: an index of training rows by bit signature, and their vote."""
