"""The fit behind our own estimators: members learn from the evidence in turn, and are mixed."""
