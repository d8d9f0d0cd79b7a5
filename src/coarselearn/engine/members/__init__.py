"""The models that the engine mixes. Each learns from any evidence, and offers terms to the mix."""
