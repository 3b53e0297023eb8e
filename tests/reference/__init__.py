"""Brute-force implementations that share no code with the package."""
