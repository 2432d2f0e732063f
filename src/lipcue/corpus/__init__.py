"""A user's own corpus: a recipe for it, and its way into data directories."""
