"""From a source to a stored model."""
