"""The fit to candidate sets."""
