"""The fit behind our own estimators."""
