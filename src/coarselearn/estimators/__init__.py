"""Our own estimators: thin classes over the engine."""
