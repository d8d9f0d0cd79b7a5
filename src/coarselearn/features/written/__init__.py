"""Columns as people write them, and how a model remembers the way in which its own were."""
