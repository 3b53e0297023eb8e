"""A model's schema: its format, and how its versions are found, saved and dropped."""
