"""The fit to group shares."""
